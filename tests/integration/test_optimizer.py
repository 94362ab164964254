import copy

import pytest
import torch
from fairseq import optim, options
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.optim import adam

import fairseq_multiref.tasks  # noqa: F401
from fairseq_multiref.training.optimizer import FusedAdam


def take_steps(optimizer, weights, steps, late=()):
    """The weights whose positions are in `late` get no gradient in the first step."""
    for step in steps:
        torch.manual_seed(step)
        for position, weight in enumerate(weights):
            weight.grad = None if step == 0 and position in late else 0.1 * torch.randn_like(weight)
        optimizer.step()


def new_weights(dtype=torch.float32):
    torch.manual_seed(0)
    return [torch.nn.Parameter(torch.randn(shape).to(dtype)) for shape in ((7, 5), (33,))]


@pytest.mark.parametrize(("dtype", "late"), [(torch.float32, ()), (torch.float32, (1,)), (torch.bfloat16, ())])
def test_fused_adam_equals_fairseqs(dtype, late):
    results = []
    for optimizer_class in (FusedAdam, adam.Adam):
        weights = new_weights(dtype)
        optimizer = optimizer_class(weights, lr=0.1, eps=0.01, weight_decay=0.1)
        take_steps(optimizer, weights, range(5), late)
        results.append((weights, optimizer.state_dict()["state"]))
    torch.testing.assert_close(*results)


def optimizer_config(*flags):
    line = ["data", "--arch", "transformer_tiny", "--cpu", "--lr", "0.1", *flags]
    return convert_namespace_to_omegaconf(options.parse_args_and_arch(options.get_training_parser(), line)).optimizer


@pytest.mark.parametrize(
    ("flags", "expected"), [("adam", FusedAdam), ("fused_adam", FusedAdam), ("adam --use-old-adam", adam.Adam)]
)
def test_the_optimizer_resumes_from_stock_adam(flags, expected):
    """fairseq compares the names of the classes, and then loads the state."""
    cfg = optimizer_config("--optimizer", *flags.split())
    stock_weights = new_weights()
    stock = adam.FairseqAdam(cfg, stock_weights)
    take_steps(stock, stock_weights, range(2))

    weights = copy.deepcopy(stock_weights)
    ours = optim.build_optimizer(cfg, weights)
    assert type(ours).__name__ == type(stock).__name__
    assert type(ours.optimizer) is expected
    ours.load_state_dict(copy.deepcopy(stock.state_dict()))
    take_steps(stock, stock_weights, range(2, 4))
    take_steps(ours, weights, range(2, 4))
    torch.testing.assert_close(weights, stock_weights)
