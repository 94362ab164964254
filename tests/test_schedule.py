"""What the recipes need in order to match the paper's updates."""

import pytest
from building import build
from commands import train


def test_the_rate_warms_up_then_falls_to_zero_at_the_last_epoch_also_across_a_resume(toy, tmp_path):
    flags = ["--lr-scheduler", "linear_over_epochs", "--lr", 0.01, "--warmup-updates", 4, "--max-epoch", 2]
    flags += ["--update-freq", 4, "--log-interval", 1, "--criterion", "multiref_avg"]
    logs = train(toy, tmp_path, *flags, "--max-update", 6).logs("train_inner")
    logs += train(toy, tmp_path, *flags).logs("train_inner")
    total = len(logs)
    expected = [0.01 * min(done / 4, (total - done) / (total - 4)) for done in range(1, total + 1)]
    assert total > 12 and [float(log["lr"]) for log in logs] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("references", ["all", "concat", "closest"])
def test_batches_can_be_counted_in_source_tokens(english, references):
    dataset = build(english, "--count-source-tokens", "--references", references)[0].dataset("train")
    batches = dataset.batch_by_size(dataset.ordered_indices(), max_tokens=500)
    sizes = [sum(len(dataset[index].source) for index in batch) for batch in batches]
    assert max(sizes) <= 500 < min(sizes[:-1]) + dataset.source_sizes.max()
    assert sum(map(len, batches)) == len(dataset)
