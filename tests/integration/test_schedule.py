"""The learning rate and the batches of Liu et al. 2024."""

import pytest
from building import build
from commands import run, train
from small_bin import prepare_small
from toy_task import toy_rows, write_jsonl

LINEAR = ["--lr-scheduler", "linear_over_epochs", "--lr", 0.01, "--warmup-updates", 4, "--log-interval", 1]
LINEAR += ["--criterion", "multiref_avg"]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return prepare_small(tmp_path_factory.mktemp("small"))


def assert_linear_to_zero(logs):
    total = len(logs)
    expected = [0.01 * min(done / 4, (total - done) / (total - 4)) for done in range(1, total + 1)]
    assert total > 8 and [float(log["lr"]) for log in logs] == pytest.approx(expected, rel=1e-4)


def test_the_rate_warms_up_then_falls_to_zero_at_the_last_epoch_also_across_a_resume(small, tmp_path):
    flags = [*LINEAR, "--max-epoch", 2, "--batch-size", 1, "--update-freq", 4]
    logs = train(small, tmp_path, *flags, "--save-interval-updates", 6).logs("train_inner")
    assert_linear_to_zero(logs)
    flags += ["--restore-file", tmp_path / "checkpoint_1_6.pt", "--no-save"]
    assert_linear_to_zero(logs[:6] + train(small, tmp_path, *flags).logs("train_inner"))


@pytest.mark.parametrize("flags", [[], ["--max-epoch", 50]])
def test_the_rate_falls_to_zero_at_max_update(small, tmp_path, flags):
    assert_linear_to_zero(train(small, tmp_path, *LINEAR, *flags, "--max-update", 9, "--no-save").logs("train_inner"))


def test_the_rate_falls_evenly_over_data_bins_of_different_sizes(small, tmp_path):
    rows = write_jsonl(tmp_path / "rows", toy_rows(10, seed=5))
    run("multiref", "prepare", "--train", rows, "--like", small, "--out", tmp_path / "smaller")
    result = train(
        f"{small}:{tmp_path / 'smaller'}", tmp_path, *LINEAR, "--max-epoch", 2, "--batch-size", 4, "--no-save"
    )
    assert_linear_to_zero(result.logs("train_inner"))


@pytest.mark.parametrize("references", ["all", "concat", "closest"])
def test_batches_can_be_counted_in_source_tokens(english, references):
    dataset = build(english, "--count-source-tokens", "--references", references)[0].dataset("train")
    batches = dataset.batch_by_size(dataset.ordered_indices(), max_tokens=500)
    sizes = [sum(len(dataset[index].source) for index in batch) for batch in batches]
    assert max(sizes) <= 500 < min(sizes[:-1]) + dataset.source_sizes.max()
    assert sum(map(len, batches)) == len(dataset)


def test_a_schedule_without_an_end_is_refused(small, tmp_path):
    train(small, tmp_path, *LINEAR, check=False).refuses("needs --max-epoch or --max-update")
