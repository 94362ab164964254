"""fairseq-train in several processes, and killed."""

import os
import subprocess
import sys

import pytest
import torch
from commands import LOOPBACK, PLUGIN, ROOT, fairseq, train, train_line
from small_bin import prepare_small

TWO_STAGE = ["--criterion", "multiref_two_stage", "--first-stage-updates"]


def weights(folder):
    return torch.load(folder / "checkpoint_last.pt")["model"]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return prepare_small(tmp_path_factory.mktemp("small"))


@pytest.mark.parametrize(
    ("backend", "flags"),
    [("pytorch_ddp", [*TWO_STAGE, 4]), ("legacy_ddp", ["--criterion", "label_smoothed_cross_entropy"])],
)
def test_two_processes_equal_one_also_on_uneven_batches_and_after_a_resume(small, tmp_path, torchrun, backend, flags):
    """With three passes a process, the last update of an epoch ends in a dummy batch on one of them."""
    flags = [*flags, "--batch-size", 4 if TWO_STAGE[1] in flags else 8, "--cpu"]
    flags += ["--adam-eps", 1, "--lr", 0.1]  # so that the step grows with the gradient
    one = train(small, tmp_path / "one", *flags, "--update-freq", 6, "--max-epoch", 3)
    for epochs in (1, 3):
        more = ["--update-freq", 3, "--max-epoch", epochs, "--ddp-backend", backend, "--num-workers", 0]
        two = torchrun("fairseq-train", *train_line(small, tmp_path / "two", *flags, *more))
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), atol=1e-5, rtol=1e-4)
    for tag in ("train", "valid"):
        assert float(two.logs(tag)[-1][f"{tag}_loss"]) == pytest.approx(
            float(one.logs(tag)[-1][f"{tag}_loss"]), abs=2e-3
        )


def test_spawned_workers_find_the_plugin(small, tmp_path):
    """fairseq's own launcher, with two CPU processes in the place of two GPUs."""
    driver = "import torch; torch.cuda.device_count = lambda: 2; from fairseq_cli.train import cli_main; cli_main()"
    flags = ["--criterion", "multiref_min", "--batch-size", 4, "--max-epoch", 1, "--num-workers", 0]
    flags += ["--cpu", "--distributed-backend", "gloo"]
    line = [sys.executable, "-c", driver, *train_line(small, tmp_path, *flags)]
    subprocess.run(line, env=os.environ | LOOPBACK, check=True, capture_output=True, timeout=300)
    assert torch.load(tmp_path / "checkpoint_last.pt")["optimizer_history"][-1]["num_updates"] == 5


def test_killed_and_resumed_across_the_switch_equals_unbroken(small, tmp_path, quick_environment):
    """An epoch has 18 updates. The first kill comes before the switch, and the second after it."""
    flags = [*TWO_STAGE, 16, "--dropout", 0.1, "--batch-size", 2, "--max-epoch", 3, "--log-interval", 1]
    flags += ["--source-dropout", 0.1, "--batch-size-valid", 11]
    flags += ["--save-interval-updates", 7, "--keep-interval-updates", 1]
    whole = train(small, tmp_path / "whole", *flags)
    assert [record["stage"] for record in whole.logs("train_inner")][15:17] == ["1", "2"]
    assert {"refs_per_source", "min_is_closest"} <= whole.logs("train_inner")[0].keys()

    for mark in ("(epoch 1 @ 7 updates", "begin training epoch 2"):
        line = ["fairseq-train", *train_line(small, tmp_path / "broken", *flags, "--num-workers", 0)]
        with subprocess.Popen(line, env=quick_environment(), stdout=subprocess.PIPE, text=True) as process:
            next(row for row in process.stdout if mark in row)
            process.kill()
            process.stdout.read()  # until the process is gone
    assert 0 < len(train(small, tmp_path / "broken", *flags).logs("train_inner")) < len(whole.logs("train_inner"))
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "whole"), atol=0, rtol=0)


def test_hydra_also_under_torchrun(small, tmp_path, shell, torchrun):
    sizes = [f"+model.{side}_{size}" for side in ("encoder", "decoder") for size in ("layers=1", "embed_dim=24")]
    line = ["fairseq-hydra-train", "--config-dir", ROOT / "configs" / "hydra", "--config-name", "two_stage"]
    line += [f"common.user_dir={PLUGIN}", f"checkpoint.save_dir={tmp_path}", "optimization.max_epoch=2", *sizes]
    line += ["lr_scheduler._name=linear_over_epochs", "lr_scheduler.warmup_updates=1"]
    assert "training on 2 devices" in torchrun(*line, f"task.data={small}", f"hydra.run.dir={tmp_path}").out
    assert fairseq("interactive", small, "--path", tmp_path / "checkpoint_best.pt", stdin="abx\n").lines("D")
    shell(*line, "task.data=/missing", cwd=tmp_path, check=False).refuses("no such data-bin")


# The second process fails in the first pass of one update, and halfway through the last backward pass of another.
RUNS_OUT = """
import os, torch
from fairseq.tasks import FairseqTask
from fairseq_cli.train import cli_main

def fail(*unused):
    raise torch.OutOfMemoryError("CUDA out of memory")

def train_step(task, sample, model, *rest, passes=[], original=FairseqTask.train_step, **named):
    passes.append(os.environ["RANK"])
    if passes == ["1"] * 3:
        fail()
    if passes == ["1"] * 8:
        with model.encoder.layers[0].fc1.weight.register_hook(fail):
            return original(task, sample, model, *rest, **named)
    return original(task, sample, model, *rest, **named)

FairseqTask.train_step = train_step
cli_main()
"""


def test_all_processes_skip_an_update_in_which_one_runs_out_of_memory(small, tmp_path, torchrun):
    flags = ["--criterion", "multiref_min", "--update-freq", 2, "--max-update", 4, "--cpu", "--num-workers", 0]
    result = torchrun("run-python", RUNS_OUT, *train_line(small, tmp_path, *flags, "--batch-size", 1))
    assert (result.out + result.err).count("all skip this update") == 4  # twice in each process
    assert torch.load(tmp_path / "checkpoint_last.pt")["optimizer_history"][-1]["num_updates"] == 4
