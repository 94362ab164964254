import pytest
import torch
from building import MODELS, batch, build, gradients
from commands import train
from fairseq import checkpoint_utils
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from toy_task import TOY_TRAINING

SOURCES = range(12)


def one_at_a_time(model, example, eos, per_token, smoothing=0.1):
    """Each reference's loss, from an unpadded pass of the whole model."""
    losses = []
    for target in example.targets:
        shifted = torch.cat([torch.tensor([eos]), target[:-1]])
        logits = model(example.source[None], torch.tensor([len(example.source)]), shifted[None])[0][0]
        lprobs = logits.log_softmax(-1)
        right = lprobs[range(len(target)), target]
        others = (lprobs.sum(-1) - right) / (lprobs.shape[1] - 1)
        loss = -((1 - smoothing) * right + smoothing * others).sum()
        losses.append(loss / len(target) if per_token else loss)
    return torch.stack(losses)


@pytest.mark.parametrize("reduction", ["mean", "sum"])
@pytest.mark.parametrize(("criterion", "combine"), [("multiref_avg", torch.mean), ("multiref_min", torch.min)])
@pytest.mark.parametrize(("name", "flags"), [*((name, []) for name in MODELS), ("bart", ["--plain-path"])])
def test_loss_and_gradients_equal_one_reference_at_a_time(english, name, flags, criterion, combine, reduction):
    task, model, criterion = build(english, "--reference-loss", reduction, *flags, model=name, criterion=criterion)
    sample = batch(task, SOURCES)
    assert len(set(sample["owner"].bincount().tolist())) > 2
    loss, size, _ = criterion(model, sample)
    examples = (task.dataset("train")[index] for index in SOURCES)
    plain = sum(combine(one_at_a_time(model, one, task.tgt_dict.eos(), reduction == "mean")) for one in examples)
    torch.testing.assert_close(loss, plain)
    scale = size / len(SOURCES)
    torch.testing.assert_close(gradients(model, loss / scale), gradients(model, plain / scale), atol=2e-5, rtol=1e-3)
    assert reduction == "sum" or size == len(SOURCES)


@pytest.mark.parametrize("criterion", ["multiref_avg", "multiref_min"])
def test_summed_loss_on_single_references_is_fairseqs(english, criterion):
    task, model, ours = build(english, "--reference-loss", "sum", "--references", "concat", criterion=criterion)
    sample = batch(task, SOURCES)
    loss, size, log = ours(model, sample)
    stock_loss, stock_size, stock_log = LabelSmoothedCrossEntropyCriterion(task, False, 0.1)(model, sample)
    torch.testing.assert_close((loss, log["nll_loss"]), (stock_loss, stock_log["nll_loss"]))
    assert size == stock_size


@pytest.mark.parametrize("name", ["fconv", "lstm"])
def test_each_source_is_encoded_once(english, name):
    task, model, criterion = build(english, model=name)
    encoded = []
    model.encoder.register_forward_pre_hook(lambda _, inputs: encoded.append(len(inputs[0])))
    criterion(model, batch(task, SOURCES))
    assert encoded == [len(SOURCES)]


@pytest.mark.parametrize("name", MODELS)
def test_bf16_is_close_to_fp32(english, name):
    losses = []
    for flags in ([], ["--bf16"]):
        task, model, criterion = build(english, *flags, model=name)
        losses.append(criterion(model, batch(task, SOURCES))[0])
        assert all(
            value.dtype == torch.float32 and value.isfinite().all() for value in gradients(model, losses[-1]).values()
        )
    assert losses[0] != losses[1]
    torch.testing.assert_close(*losses, rtol=0.01, atol=0)


def test_validation_reports_the_stage_of_the_latest_update(english):
    task, model, criterion = build(english, "--first-stage-updates", 5, criterion="multiref_two_stage")
    sample = batch(task, SOURCES)

    def loss(updates, training):
        criterion.updates = updates
        return criterion.train(training)(model, sample)[0].item()

    average, minimum = (
        build(english, criterion=name)[2](model, sample)[0].item() for name in ("multiref_avg", "multiref_min")
    )
    assert minimum < average
    assert [loss(4, True), loss(5, True)] == pytest.approx([average, minimum])
    assert [loss(5, False), loss(6, False)] == pytest.approx([average, minimum])


def test_the_minimums_nll_is_that_of_the_chosen_references(english):
    task, model, criterion = build(english, criterion="multiref_min")
    log = criterion.eval()(model, batch(task, SOURCES))[2]
    nll = tokens = 0
    for example in (task.dataset("train")[index] for index in SOURCES):
        chosen = one_at_a_time(model, example, task.tgt_dict.eos(), per_token=True).argmin()
        nll += one_at_a_time(model, example, task.tgt_dict.eos(), per_token=False, smoothing=0)[chosen].item()
        tokens += len(example.targets[chosen])
    assert (log["nll_loss"].item(), log["nll_tokens"].item()) == pytest.approx((nll, tokens), rel=1e-5)
    assert log["loss"] == log["min_loss"] < log["avg_loss"]


def share_of_likelier_reference(checkpoint):
    (model,), _, task = checkpoint_utils.load_model_ensemble_and_task([str(checkpoint)])
    task.references = "all"
    task.load_dataset("valid")
    with torch.no_grad():
        losses = torch.stack([one_at_a_time(model.eval(), task.dataset("valid")[at], 2, False, 0) for at in range(40)])
    assert losses.min(1).values.median() < 1.5  # the task was learnt
    return (-losses).softmax(1).max(1).values.mean()


def test_minimum_settles_on_one_reference_where_average_keeps_both(toy, toy_model, tmp_path):
    for name in ("avg", "min"):
        train(toy, tmp_path / name, *TOY_TRAINING, "--criterion", f"multiref_{name}")
    assert share_of_likelier_reference(tmp_path / "avg" / "checkpoint_last.pt") < 0.65
    assert share_of_likelier_reference(tmp_path / "min" / "checkpoint_last.pt") > 0.95
    assert share_of_likelier_reference(toy_model) > 0.95
