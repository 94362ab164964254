"""The choice of checkpoint, and --patience, across the switch of multiref_two_stage."""

import pytest
import torch
from commands import fairseq, run, train
from toy_task import toy_rows, write_jsonl

from fairseq_multiref.network.direction import is_reverse

TWO_STAGE = ["--criterion", "multiref_two_stage", "--first-stage-updates"]
NEVER_BEGAN = "the second stage never began"


@pytest.fixture(scope="module")
def one_batch(tmp_path_factory):
    """An epoch is one update."""
    folder = tmp_path_factory.mktemp("one_batch")
    rows = write_jsonl(folder / "rows", toy_rows(12, seed=1))
    run("multiref", "prepare", "--train", rows, "--valid", rows, "--characters", "--out", folder / "bin")
    return folder / "bin"


def updates(path):
    return torch.load(path)["optimizer_history"][-1]["num_updates"]


@pytest.mark.parametrize("stops", [[], [2, 3, 4]], ids=["unbroken", "resumed before, at and after the switch"])
def test_the_best_checkpoint_and_patience_start_afresh(one_batch, tmp_path, stops):
    """The loss is maximised here, so that every validation is worse than all before it."""
    flags = [*TWO_STAGE, 3, "--maximize-best-checkpoint-metric", "--patience", 2, "--keep-best-checkpoints", 1]
    flags += ["--lr-scheduler", "reduce_lr_on_plateau", "--lr-patience", 9, "--lr", 1e-3]
    results = [train(one_batch, tmp_path, *flags, "--max-epoch", epoch) for epoch in [*stops, 20]]
    logs = [log for result in results for log in result.logs("valid")]
    assert [log["valid_stage"] for log in logs] == ["1", "1", "1", "2", "2", "2"]
    assert all(log["valid_loss"] == log["valid_avg_loss"] != log["valid_min_loss"] for log in logs[:3])
    assert all(log["valid_loss"] == log["valid_min_loss"] != log["valid_avg_loss"] for log in logs[3:])
    assert updates(tmp_path / "checkpoint_best.pt") == 4
    assert list(map(updates, tmp_path.glob("checkpoint.best_*"))) == [4]
    assert list(map(updates, tmp_path.glob("stage1.checkpoint.best_*"))) == [1]
    plateau = torch.load(tmp_path / "checkpoint_last.pt")["optimizer_history"][-1]["lr_scheduler_state"]
    assert (plateau["best"], plateau["num_bad_epochs"]) == (float(logs[3]["valid_loss"]), 1)
    assert [NEVER_BEGAN in result.out for result in results] == [epoch <= 3 for epoch in [*stops, 20]]


def test_a_checkpoint_saved_without_validation_holds_no_first_stage_score(one_batch, tmp_path):
    flags = [*TWO_STAGE, 2, "--maximize-best-checkpoint-metric", "--validate-interval", 2]
    train(one_batch, tmp_path, *flags, "--max-epoch", 3)
    assert "best" not in torch.load(tmp_path / "checkpoint_last.pt")["extra_state"]
    validate = ["--max-tokens", 600, "--log-format", "json", "--path"]
    first, second = (
        fairseq("validate", one_batch, *validate, tmp_path / name).logs("valid")[-1]
        for name in ("checkpoint_best.pt", "checkpoint_last.pt")
    )
    assert first["valid_loss"] == first["valid_avg_loss"] != first["valid_min_loss"]
    assert second["valid_loss"] == second["valid_min_loss"] != second["valid_avg_loss"]


@pytest.mark.parametrize("flags", ["--max-update 2", "--stop-min-lr 1"])
def test_any_end_in_the_first_stage_is_warned_of(one_batch, tmp_path, flags):
    assert NEVER_BEGAN in train(one_batch, tmp_path, *TWO_STAGE, 2, *flags.split(), "--no-save").out


def test_a_checkpoint_tells_its_direction(one_batch, tmp_path):
    for reverse, flags in {False: [], True: ["--source-lang", "tgt", "--target-lang", "src"]}.items():
        train(one_batch, tmp_path / str(reverse), "--max-update", 1, *flags)
        state = torch.load(tmp_path / str(reverse) / "checkpoint_last.pt")
        assert is_reverse(state) is reverse
        del state["task_state"]["reverse"]  # as the first release saved it
        assert is_reverse(state) is reverse
        state["optimizer_history"][-1]["criterion_name"] = ""  # as it exported it
        assert is_reverse(state) is None
