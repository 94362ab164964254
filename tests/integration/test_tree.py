"""The tree decoder's parts, against the plain way. test_criteria.py holds its losses and gradients."""

import numpy as np
import pytest
import torch
from building import batch, build, gradients
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.network.tree import attention, trainable
from fairseq_multiref.network.tree.dropout import dropout
from fairseq_multiref.network.tree.kernels import Frozen
from fairseq_multiref.network.tree.network import is_supported
from fairseq_multiref.network.tree.selecting import top_choices
from fairseq_multiref.training.prefix_tree import number_prefixes


@given(st.lists(st.tuples(st.integers(0, 2), st.lists(st.integers(2, 4), min_size=1, max_size=5)), min_size=1))
def test_each_distinct_prefix_is_one_node(rows):
    padded = np.array([tokens + [1] * (5 - len(tokens)) for _, tokens in rows])
    plan, nodes = number_prefixes(padded, np.array([owner for owner, _ in rows]), pad=1)
    pairs = {
        ((owner, *tokens[: at + 1]), int(nodes[row, at]))
        for row, (owner, tokens) in enumerate(rows)
        for at in range(len(tokens))
    }
    assert sorted(node for _, node in pairs) == list(range(len(dict(pairs)))) == plan.keys.ravel()[plan.cells].tolist()


@pytest.mark.parametrize("flags", ["", "--no-token-positional-embeddings", "--share-all-embeddings --sentence-avg"])
@pytest.mark.parametrize("criterion", ["multiref_avg", "multiref_min"])
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("bf16", 0.05)])
def test_gradients_equal_the_plain_paths(english, flags, criterion, precision, tolerance, monkeypatch):
    monkeypatch.setattr(trainable, "_CPU_COLUMNS", 128)  # so that the output layer's gradient has several parts
    found = []
    for path in (["--precision", precision], ["--plain-path"]):
        task, model, loss = build(english, *flags.split(), *path, criterion=criterion)
        assert is_supported(model)
        sample = batch(task, range(6))
        found.append(torch.cat([part.flatten() for part in gradients(model, loss(model, sample)[0]).values()]))
    assert (found[0] - found[1]).norm() < tolerance * found[1].norm()


def test_skipping_the_losers_changes_no_gradient_under_dropout(english, monkeypatch):
    flags = ["--dropout", 0.2, "--attention-dropout", 0.2, "--activation-dropout", 0.2]
    task, model, criterion = build(english, *flags, model="bart", criterion="multiref_min")

    def step():
        torch.manual_seed(1)
        return gradients(model, criterion(model, batch(task, range(12)))[0])

    skipping = step()
    always_none = property(lambda self: None, lambda self, nodes: None)
    monkeypatch.setattr(trainable.Trainable, "needed", always_none, raising=False)
    torch.testing.assert_close(skipping, step())


@pytest.mark.parametrize(
    "flags",
    [
        "--encoder-layerdrop 0.1",
        "--decoder-layerdrop 0.1",
        "--checkpoint-activations",
        "--decoder-output-dim 16",
        "--cross-self-attention",
    ],
)
def test_other_layers_take_the_plain_path(english, flags):
    task, model, criterion = build(english, *flags.split())
    assert not is_supported(model)
    assert gradients(model, criterion(model, batch(task, range(4)))[0])


def test_dropout_keeps_its_share_and_follows_the_seed():
    torch.manual_seed(0)
    first, second = (dropout(torch.ones(333, 301), 0.1) for _ in range(2))
    assert first.unique().tolist() == pytest.approx([0, 1 / 0.9])
    assert first.mean().item() == pytest.approx(1, abs=0.005)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(0.01, abs=0.002)
    torch.manual_seed(0)
    assert dropout(torch.ones(333, 301), 0.1).equal(first)
    x, outer = torch.rand(50, requires_grad=True), torch.rand(50)
    y = dropout(x, 0.5)
    torch.testing.assert_close(torch.autograd.grad(y, x, outer)[0], outer * y / x)


@pytest.mark.parametrize("mask", [None, torch.tensor([True, False, True, True]).expand(2, 1, 1, 4)])
def test_unfused_attention_equals_the_fused_one(mask):
    parts = torch.randn(3, 2, 3, 4, 8).unbind()
    fused = torch.nn.functional.scaled_dot_product_attention(*parts, mask, is_causal=mask is None)
    torch.testing.assert_close(attention._unfused_attention(*parts, mask, 0), fused)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-6), (torch.bfloat16, 0.01), (torch.int8, 0.02)])
@torch.no_grad()
def test_frozen_layers(dtype, tolerance):
    if dtype == torch.int8 and not torch.cpu._is_avx2_supported():
        pytest.skip("needs a processor with AVX2")
    layers, x = [torch.nn.Linear(96, size) for size in (40, 7)], torch.randn(5, 96) * torch.logspace(-1, 3, 5)[:, None]
    plain = torch.cat([layer(x) for layer in layers], 1)
    assert ((Frozen(dtype)(x, *layers) - plain).norm(dim=1) < tolerance * plain.norm(dim=1)).all()


@pytest.mark.skipif(not torch.cpu._is_avx2_supported(), reason="needs a processor with AVX2")
@torch.no_grad()
def test_int8_sums_dont_overflow():
    """An odd width is not rotated, so all weights and inputs stay at the top of their range."""
    layer, x = torch.nn.Linear(255, 32), torch.ones(8, 255)
    layer.weight.fill_(1)
    torch.testing.assert_close(Frozen(torch.int8)(x, layer), layer(x))


@given(st.integers(1, 7000), st.integers(1, 12))
def test_top_choices_equal_topk(size, k):
    scores = torch.stack([torch.randperm(size), torch.arange(size)]).float()
    torch.testing.assert_close(tuple(top_choices(scores, k)), tuple(scores.topk(min(k, size))))
