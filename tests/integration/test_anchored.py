"""The anchored decoder: its fast paths against the plain ones, and that it copies from the start."""

import pytest
import torch
from building import batch, build, gradients
from searching import assert_same, decode

from fairseq_multiref.errors import InputError
from fairseq_multiref.network.tree.stepper import Stepper
from fairseq_multiref.training.source_dropout import drop_source


def disturbed(model, size=0.05):
    """Many weights start at zero, which would hide the paths behind them."""
    torch.manual_seed(1)
    for weight in model.parameters():
        weight.data += size * torch.randn_like(weight)
    return model


@pytest.mark.parametrize(
    "flags", ["--label-smoothing 0", "--label-smoothing 0.1", "--label-smoothing 0 --freeze-layers 1"]
)
@pytest.mark.parametrize("criterion", ["multiref_avg", "multiref_min"])
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("bf16", 0.08)])
def test_the_tree_path_equals_the_plain_one(english, flags, criterion, precision, tolerance):
    found = []
    for path in (["--precision", precision], ["--plain-path"]):
        task, model, loss = build(english, *flags.split(), *path, model="anchored", criterion=criterion)
        sample = drop_source(batch(task, range(6)), disturbed(model, 0.02), task.vocabulary, 0.2)
        value = loss(model, sample)[0]
        weights = gradients(model, value)
        assert set(weights) == {name for name, weight in model.named_parameters() if weight.requires_grad}
        found.append((value, torch.cat([part.flatten() for part in weights.values()])))
    for tree, plain in zip(*found, strict=True):
        assert (tree - plain).norm() < tolerance * plain.norm()


def test_frozen_layers_get_no_gradient(english):
    task, model, loss = build(english, "--freeze-layers", 1, model="anchored")
    trained = " ".join(gradients(model, loss(model, batch(task, range(4)))[0]))
    assert "encoder.layers.1." in trained
    assert not any(name in trained for name in ("encoder.layers.0.", "embed_tokens", "embed_positions"))


def test_the_output_is_a_distribution_whatever_the_padding(english):
    task, model, _ = build(english, "--references", "concat", model="anchored")
    model = disturbed(model).eval()
    inputs = batch(task, range(0, 40, 5))["net_input"]
    together = model(**inputs)[0]
    torch.testing.assert_close(together.logsumexp(2), torch.zeros(together.shape[:2]), atol=1e-5, rtol=0)
    source, previous = (inputs[key][-1][inputs[key][-1] != 1][None] for key in ("src_tokens", "prev_output_tokens"))
    assert source.shape[1] < inputs["src_tokens"].shape[1]
    torch.testing.assert_close(
        model(source, None, previous)[0][0], together[-1, : previous.shape[1]], atol=1e-4, rtol=0
    )


def test_a_dropped_token_is_hidden_from_the_encoder_but_can_be_copied(english):
    task, model, _ = build(english, "--references", "concat", model="anchored")
    sample = drop_source(batch(task, [0]), model, task.vocabulary, 0.999)
    source, dropped = sample["net_input"]["src_tokens"], sample["net_input"]["src_dropped"]
    other = source.masked_fill(dropped, 9)
    assert torch.equal(*(model.encoder(tokens, src_dropped=dropped)[0].states for tokens in (source, other)))
    assert torch.equal(model(source, None, source.roll(1, 1), src_dropped=dropped)[0].argmax(2), source)


def for_decoding(data, members=1, disturbance=0.0):
    task = build(data, model="anchored")[0]
    task.references = None
    task.load_dataset("valid")
    models = [disturbed(build(data, model="anchored")[1], disturbance + 0.01 * n).eval() for n in range(members)]
    return task, models, batch(task, range(10), "valid")


@pytest.mark.parametrize(("search", "beam"), [("stock", 1), ("stock", 5), ("guided", 1), ("guided", 5)])
@pytest.mark.parametrize("data", ["toy", "english"])
def test_it_copies_before_any_training(request, data, search, beam):
    task, models, sample = for_decoding(request.getfixturevalue(data))
    outputs = [best.tokens for best, *_ in decode(task, models, sample, search, beam=beam)]
    assert outputs == [source[source != 1].tolist() for source in sample["net_input"]["src_tokens"]]


@pytest.mark.parametrize(("members", "options"), [(1, {}), (1, {"temperature": 0.7}), (2, {})])
def test_greedy_with_drafts_equals_stock_greedy(english, members, options):
    setting = for_decoding(english, members, disturbance=0.08)
    ours = decode(*setting, "guided", beam=1, **options)
    assert_same(ours, decode(*setting, "stock", beam=1, **options))
    sources = setting[2]["net_input"]["src_tokens"]
    assert any(best.tokens != row[row != 1].tolist() for (best,), row in zip(ours, sources, strict=True))


def test_skipping_the_head_changes_no_search(english, monkeypatch):
    setting = for_decoding(english, disturbance=0.04)
    prefix = setting[2]["target"].flip(0)[:, :2]
    skipping = [decode(*setting, "guided", start, beam=5) for start in (None, prefix)]
    extend = Stepper.extend
    monkeypatch.setattr(Stepper, "extend", lambda self, plan, wanted, margins=None: extend(self, plan, wanted))
    for start, found in zip((None, prefix), skipping, strict=True):
        assert_same(found, decode(*setting, "guided", start, beam=5), nbest=5)


def test_an_edit_bias_multiplies_the_odds_against_the_anchor(english):
    task, (model,), sample = for_decoding(english)
    source = sample["net_input"]["src_tokens"][:1, -2:]  # two different tokens

    def odds():
        copied = model(source, None, source[:, -1:])[0][0, 0, source[0, 0]].exp()
        return (1 - copied) / copied

    before = odds()
    decode(task, [model], sample, "guided", beam=1, edit_bias=1.5)
    assert (odds() / before).log().item() == pytest.approx(1.5, abs=1e-4)
    with pytest.raises(InputError, match="--edit-bias needs an anchored_bert"):
        decode(task, [build(english)[1]], sample, "guided", edit_bias=1.5)
    with pytest.raises(InputError, match="--edit-bias is for decoding only"):
        build(english, "--edit-bias", 1, model="anchored")


def test_it_learns_the_toy_task_and_guided_search_equals_beam_search(toy):
    task, model, criterion = build(toy, "--label-smoothing", 0, model="anchored")
    optimizer = torch.optim.Adam(model.parameters(), 2e-3)
    for step in range(80):
        examples = [task.dataset("train")[index] for index in range(16 * step, 16 * step + 16)]
        for target in (target for example in examples for target in example.targets):
            target[target == task.tgt_dict.index("z")] = task.tgt_dict.index("y")
        rows = task.dataset("train").collater(examples)
        gradients(model, criterion(model, rows)[0])
        optimizer.step()
    task, _, sample = for_decoding(toy)
    guided = decode(task, [model.eval()], sample, "guided", beam=12)
    assert_same(guided, decode(task, [model], sample, "stock", beam=12))
    texts = [task.vocabulary.text(row.tolist()) for row in sample["net_input"]["src_tokens"]]
    assert [task.vocabulary.text(best.tokens) for best, *_ in guided] == [t.replace("x", "y") for t in texts]
