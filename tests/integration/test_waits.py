"""How often the host would wait for a GPU. These tests need none."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from building import batch, build
from fairseq import utils
from fairseq.logging import metrics
from searching import decode
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from fairseq_multiref.network.tree import network as tree_network
from fairseq_multiref.network.tree.stepper import Stepper
from fairseq_multiref.training.source_dropout import drop_source

aten = torch.ops.aten


class Calls(TorchFunctionMode):
    """Notes each call by which Python reads a tensor's values, or makes a tensor of its own values."""

    READS = ("item", "tolist", "numpy", "__bool__", "__int__", "__float__", "__index__")
    UPLOADS = ("tensor", "new_tensor", "as_tensor")

    def __init__(self):
        super().__init__()
        self.reads, self.uploads = [], []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        if name in self.READS:
            self.reads.append(name)
        if name in self.UPLOADS or (name == "to" and any(isinstance(arg, torch.device) for arg in args)):
            self.uploads.append(name)
        if name in ("__getitem__", "__setitem__"):
            indices = args[1] if isinstance(args[1], tuple) else [args[1]]
            self.uploads += [name for index in indices if isinstance(index, list | np.ndarray)]
        return function(*args, **kwargs)


class Kernels(TorchDispatchMode):
    """Notes each kernel, forward or backward, whose result's shape depends on the values."""

    def __init__(self):
        super().__init__()
        self.waits = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        if function.overloadpacket in (aten.index, aten.index_put, aten.index_put_):
            waits = any(index is not None and index.dtype == torch.bool for index in args[1])
        else:
            waits = {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output} & set(function.tags)
        if waits:
            self.waits.append(function)
        return function(*args, **(kwargs or {}))


OPTIONS = ["--label-smoothing 0.1", "--label-smoothing 0 --reference-loss sum"]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("model", ["bart", "anchored"])
@pytest.mark.parametrize(("criterion", "waits"), [("multiref_avg", 0), ("multiref_min", 1)])
def test_a_training_step(english, criterion, waits, model, options, monkeypatch):
    monkeypatch.setattr(tree_network, "_takes_sparse_gradient", lambda *args: False)  # as on a GPU
    task, network, loss = build(english, *options.split(), model=model, criterion=criterion)
    sample = batch(task, range(12))
    with Calls() as calls, Kernels() as kernels:
        value, _, log = loss(network, drop_source(sample, network, task.vocabulary, 0.1))
        value.backward()
    assert len(calls.reads + kernels.waits) == waits, calls.reads + kernels.waits
    with Calls() as calls, metrics.aggregate(new_root=True):
        loss.reduce_metrics([log, log])
    assert calls.reads == ["tolist"]


@pytest.mark.parametrize("model", ["bart", "anchored"])
def test_the_average_loss_runs_on_a_device_whose_values_cant_be_read(english, model, monkeypatch):
    """The meta device has shapes and no values. It also takes the branches that are meant for a GPU."""
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda device: False)  # autocast doesn't know this device
    monkeypatch.setattr(torch, "autocast", lambda *args, **kwargs: nullcontext())
    task, network, loss = build(english, "--dropout", 0.1, model=model)
    sample = utils.apply_to_sample(lambda tensor: tensor.to("meta"), batch(task, range(12)))
    loss(network.to("meta"), sample)[0].backward()
    assert network.encoder.layers[0].fc1.weight.grad.is_meta


def test_a_search_pass_has_one_upload_and_one_read_back(english, monkeypatch):
    task, network, _ = build(english, model="bart")
    calls, kernels, counts, extend = Calls(), Kernels(), [], Stepper.extend

    def counting_extend(*args, **kwargs):
        counts.append((len(calls.uploads), len(calls.reads + kernels.waits)))
        return extend(*args, **kwargs)

    monkeypatch.setattr(Stepper, "extend", counting_extend)
    sample = batch(task, range(4))
    with calls, kernels:
        decode(task, [network], sample, "guided", max_len_a=0, max_len_b=6, min_len=3)
    between_passes = np.diff(counts[1:], axis=0)  # the first pass only converts the weights
    assert len(between_passes) >= 3 and (between_passes == 1).all()
