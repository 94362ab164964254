"""What a cluster brings: GPUs that don't work, Slurm, large batches, and fairseq's less common options."""

from argparse import Namespace

import pytest
import torch
from building import build
from commands import PLUGIN, run, train
from fairseq import options
from fairseq.dataclass.configs import DistributedTrainingConfig
from fairseq.distributed import utils as distributed
from omegaconf import OmegaConf
from toy_task import toy_rows, write_jsonl

from fairseq_multiref.errors import InputError
from fairseq_multiref.network.gpu import refuse_unusable_gpu

A_GPU = "GPU 0: NVIDIA A100 (UUID: GPU-1)"


def last(folder):
    return torch.load(folder / "checkpoint_last.pt")


def prepare(folder, rows):
    files = ["--train", write_jsonl(folder / "train", rows), "--valid", write_jsonl(folder / "dev", toy_rows(2, 0))]
    run("multiref", "prepare", *files, "--characters", "--out", folder / "bin")
    return folder / "bin"


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a program that prints a fixed text on the PATH."""
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    def install(name, text):
        (tmp_path / name).write_text(f"#!/bin/sh\necho '{text}'\n")
        (tmp_path / name).chmod(0o755)

    return install


@pytest.fixture
def no_cuda(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


@pytest.mark.usefixtures("no_cuda")
@pytest.mark.parametrize(
    ("report", "cuda", "remedy"),
    [
        (A_GPU, None, "pip install --force-reinstall torch"),
        (A_GPU, "13.0", "a driver for CUDA 13.0"),
        ("Failed to initialize NVML: Driver/library version mismatch", "13.0", "restarted"),
    ],
)
def test_an_unusable_gpu_is_refused_unless_the_cpu_is_asked_for(toy, program, monkeypatch, report, cuda, remedy):
    program("nvidia-smi", report)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    with pytest.raises(InputError, match=remedy):
        build(toy)
    with pytest.raises(InputError, match=remedy):
        options.parse_args_and_arch(options.get_generation_parser(), [str(toy)])
    assert options.parse_args_and_arch(options.get_generation_parser(), [str(toy), "--cpu"]).cpu
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert refuse_unusable_gpu() is None


@pytest.mark.usefixtures("no_cuda")
def test_a_driver_without_a_gpu_is_no_fault(program):
    program("nvidia-smi", "No devices found.")
    assert refuse_unusable_gpu() is None


def placement(monkeypatch, world_size, **variables):
    """Where fairseq puts a process in a Slurm allocation on a node with two GPUs."""
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    for name, value in ({"JOB_NODELIST": "localhost", "JOB_ID": 7, "NNODES": 1, "NODEID": 0} | variables).items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    settings = DistributedTrainingConfig(distributed_world_size=world_size, tpu=False)
    cfg = OmegaConf.structured(settings)
    distributed.infer_init_method(cfg)
    return Namespace(size=cfg.distributed_world_size, rank=cfg.distributed_rank, spawns=not cfg.distributed_no_spawn)


@pytest.mark.parametrize("world_size", [1, 2])
@pytest.mark.parametrize("allocation", [{}, {"NTASKS": 8, "PROCID": 0, "LOCALID": 0}, {"NTASKS": 2, "NNODES": 2}])
def test_a_command_in_a_slurm_allocation_runs_as_outside_it(program, monkeypatch, world_size, allocation):
    program("scontrol", "localhost")
    assert placement(monkeypatch, world_size, **allocation) == Namespace(size=world_size, rank=0, spawns=True)


def test_the_tasks_of_srun_still_join(program, monkeypatch):
    program("scontrol", "localhost")
    found = placement(monkeypatch, 2, NTASKS=2, STEP_NUM_TASKS=2, PROCID=1, LOCALID=0)
    assert found == Namespace(size=2, rank=1, spawns=False)


def test_counting_sources_bounds_each_pass_and_keeps_the_update(tmp_path):
    data = prepare(tmp_path, [(source, [source + "a" * n for n in range(1, 9)]) for source, _ in toy_rows(12, 0)])
    dataset = build(data, "--count-source-tokens")[0].dataset("train")
    (indices,) = dataset.batch_by_size(dataset.ordered_indices(), max_tokens=100)
    parts = dataset.split_into_passes(dataset.collater([dataset[index] for index in indices]), 100)
    assert len(parts) > 2 and all(part["target"].numel() <= 400 for part in parts)

    flags = ["--criterion", "multiref_avg", "--count-source-tokens", "--max-update", 1, "--adam-eps", 1, "--lr", 0.1]
    for max_tokens in (100, 10_000):
        train(data, tmp_path / str(max_tokens), *flags, "--max-tokens", max_tokens)
    split, whole = (last(tmp_path / name)["model"] for name in ("100", "10000"))
    torch.testing.assert_close(split, whole, atol=1e-6, rtol=1e-4)
    assert any(not torch.equal(split[name], whole[name]) for name in split)  # the sums were taken in another order


@pytest.mark.parametrize(("count", "length"), [(5000, 1), (100, 400)])
def test_a_source_with_too_many_references_is_named(tmp_path, count, length):
    data = prepare(tmp_path, [("ab", ["ac"]), ("crowded", [f"{number}{'a' * length}" for number in range(count)])])
    dataset = build(data)[0].dataset("train")
    with pytest.raises(InputError, match=f"train: the source 'crowded' has {count:,} references"):
        dataset.batch_by_size(dataset.ordered_indices(), max_tokens=600)


def test_a_moving_average_starts_from_the_tuned_model_and_survives_a_resume(toy, toy_model, tmp_path):
    flags = ["--finetune-from-model", toy_model, "--store-ema", "--ema-fp32", "--ema-decay", 0.5]
    name, start = "encoder.layers.0.fc1.weight", torch.load(toy_model)["model"]
    average = start[name]
    for updates in (1, 2):
        train(toy, tmp_path, *flags, "--max-update", updates)
        average = (average + last(tmp_path)["model"][name]) / 2
        torch.testing.assert_close(last(tmp_path)["extra_state"]["ema"][name], average)


def test_a_resumed_fp16_run_equals_an_unbroken_one(toy, tmp_path):
    flags = ["--fp16", "--cpu", "--fp16-no-flatten-grads", "--fp16-init-scale", 1, "--fp16-scale-window", 3]
    flags += ["--lr", 1e-5, "--max-tokens", 40, "--disable-validation", "--max-update", 4]
    train(toy, tmp_path, *flags, "--save-interval-updates", 2)
    train(toy, tmp_path / "resumed", *flags, "--restore-file", tmp_path / "checkpoint_1_2.pt")
    whole, resumed = last(tmp_path), last(tmp_path / "resumed")
    torch.testing.assert_close(resumed["model"], whole["model"], atol=0, rtol=0)
    assert resumed["last_optimizer_state"]["loss_scale"] == whole["last_optimizer_state"]["loss_scale"] == 2


def test_each_shard_writes_its_own_files():
    line = ["bin", "--cpu", "--num-shards=3", "--shard-id=1", "--candidates=a/all.jsonl", "--results-path=b"]
    args = options.parse_args_and_arch(options.get_generation_parser(), line)
    assert (args.candidates, args.results_path) == ("a/all.shard1.jsonl", "b/shard1")


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("train", ["--source-dropout", "--first-stage-updates", "--warmup-updates"]),
        ("generate", ["--search", "--edit-level"]),
        ("interactive", ["--search"]),
        ("validate", ["--references"]),
    ],
)
def test_help_shows_the_plugins_options(command, shown):
    text = run(f"fairseq-{command}", "--user-dir", PLUGIN, "--help").out
    assert all(option in text for option in shown)
