"""Data-bins and checkpoints that the released commits write must still open."""

import io
import json
import subprocess
import tarfile

import pytest
import torch
from commands import ROOT, SETTINGS, TINY, fairseq, run, train
from toy_task import toy_rows, write_jsonl

from fairseq_multiref.decoding import load_decoder

FLAGS = ["--criterion", "multiref_avg", "--max-epoch", 1]


def unpack(commit, folder):
    archive = subprocess.run(["git", "archive", commit, "fairseq_multiref"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs commit {commit}, which this checkout's history lacks")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize(("commit", "number", "levels"), [("5d40b41", 1, []), ("6577c95", 2, ["--edit-levels", 2])])
def test_a_released_format_decodes_and_resumes(tmp_path, monkeypatch, commit, number, levels):
    old, data, checkpoint = unpack(commit, tmp_path / "old"), tmp_path / "bin", tmp_path / "checkpoint_last.pt"
    rows = [(" ".join(source), [" ".join(text) for text in texts]) for source, texts in toy_rows(8, seed=0)]
    corpus = write_jsonl(tmp_path / "corpus", rows)
    decoding = ["--path", checkpoint, "--gen-subset", "valid", "--beam", 2, "--max-len-b", 6]
    with monkeypatch.context() as patch:
        patch.syspath_prepend(old)  # the commands' processes take this one's path
        common = [data, "--user-dir", old / "fairseq_multiref", "--num-workers", 0]
        run("multiref", "prepare", "--train", corpus, "--valid", corpus, "--characters", *levels, "--out", data)
        run("fairseq-train", *common, "--save-dir", tmp_path, *TINY, *SETTINGS, *FLAGS)
        expected = run("fairseq-generate", *common, *decoding)
    state = torch.load(checkpoint)
    assert json.loads((data / "multiref.json").read_text())["format"] == number
    assert state["task_state"]["multiref"]["format"] == number and "source_lengths" not in state["task_state"]

    decoded = fairseq("generate", data, *decoding)
    assert [decoded.lines(kind) for kind in "STH"] == [expected.lines(kind) for kind in "STH"]
    assert len(decoded.lines("H")) == len(rows)
    assert bool(load_decoder(checkpoint).vocabulary.levels) == bool(levels)

    (log,) = train(data, tmp_path, *FLAGS, "--max-epoch", 2).logs("train")
    updates = state["optimizer_history"][-1]["num_updates"]
    assert (log["epoch"], int(log["train_num_updates"])) == (2, 2 * updates)
    assert torch.load(checkpoint)["last_optimizer_state"]["state"][0]["step"] == 2 * updates
