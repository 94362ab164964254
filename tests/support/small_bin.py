"""A data-bin of the toy task on which an epoch takes a moment."""

from commands import run
from toy_task import toy_rows, write_jsonl


def prepare_small(folder):
    """At --batch-size 4, it has nine batches to train on and three to validate."""
    files = [write_jsonl(folder / str(count), toy_rows(count, seed=count)) for count in (35, 11)]
    run("multiref", "prepare", "--train", files[0], "--valid", files[1], "--characters", "--out", folder / "bin")
    return folder / "bin"
