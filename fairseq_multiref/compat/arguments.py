"""Patches to how fairseq's commands read their options."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fairseq import options
from fairseq.criterions import CRITERION_REGISTRY
from fairseq.dataclass.configs import GenerationConfig
from fairseq.models import MODEL_REGISTRY
from fairseq.optim.lr_scheduler import LR_SCHEDULER_REGISTRY
from fairseq.tasks import TASK_REGISTRY

from ..errors import InputError
from ..network.gpu import refuse_unusable_gpu
from .launching import join_torchrun, under_torchrun
from .patching import wrap

_LENGTH_LIMITS = ("max_len_a", "max_len_b")


def _has_option(parser: ArgumentParser, option: str) -> bool:
    return option in parser._option_string_actions


def _trains(parser: ArgumentParser) -> bool:
    """Whether this is the parser of fairseq-train."""
    return _has_option(parser, "--update-freq")


def _decodes(parser: ArgumentParser) -> bool:
    """Whether this is the parser of fairseq-generate or fairseq-interactive."""
    return _has_option(parser, "--max-len-b")


def _change_defaults(parser: ArgumentParser) -> None:
    # The task comes from the command line alone. fairseq-validate has no default, and crashes without one.
    if parser.get_default("task") in ("translation", None):
        parser.set_defaults(task="multiref")
    if parser.get_default("ddp_backend") == "pytorch_ddp":
        parser.set_defaults(ddp_backend="legacy_ddp")  # it can go on after running out of memory: see memory.py
    if _decodes(parser):
        parser.set_defaults(**dict.fromkeys(_LENGTH_LIMITS))  # None, to tell whether the user gave one


def _add_plugin_help(parser: ArgumentParser) -> None:
    """fairseq prints --help before it has added the options of any task, criterion or model."""
    sections = {"The multiref task": TASK_REGISTRY["multiref"]}
    if _trains(parser):
        sections["--criterion multiref_avg, multiref_min, multiref_two_stage"] = CRITERION_REGISTRY[
            "multiref_two_stage"
        ]
        sections["--lr-scheduler linear_over_epochs"] = LR_SCHEDULER_REGISTRY["linear_over_epochs"]
        for name, model in MODEL_REGISTRY.items():
            if model.__module__.startswith("fairseq_multiref."):
                sections[f"The {name} model"] = model
    for title, registered_class in sections.items():
        registered_class.add_args(parser.add_argument_group(title, conflict_handler="resolve"))


def _use_autocast_for_bf16(args: Namespace) -> None:
    """fairseq's --bf16 implies a TPU, and casts the weights. Autocast keeps them in fp32."""
    args.tpu = False
    if getattr(args, "task", "multiref") == "multiref" and not getattr(args, "memory_efficient_bf16", False):
        args.bf16, args.precision = False, "bf16"


def _fill_length_limits(args: Namespace) -> None:
    """Notes whether the user gave a limit on the output's length, and restores fairseq's defaults for the others."""
    args.length_limit_given = any(getattr(args, name) is not None for name in _LENGTH_LIMITS)
    for name in _LENGTH_LIMITS:
        if getattr(args, name) is None:
            setattr(args, name, getattr(GenerationConfig, name))


def _choose_shard(args: Namespace) -> None:
    """fairseq-generate offers --num-shards, but shards by --distributed-world-size. Each shard gets its own files."""
    if not 0 <= args.shard_id < args.num_shards:
        raise InputError(f"--shard-id must be at least 0 and below --num-shards, which is {args.num_shards}")
    if args.num_shards > 1:
        is_interactive = hasattr(args, "buffer_size")
        if is_interactive:
            raise InputError("--num-shards is for fairseq-generate; split the input of fairseq-interactive instead")
        args.distributed_world_size, args.distributed_rank = args.num_shards, args.shard_id
        if args.results_path:
            args.results_path = str(Path(args.results_path, f"shard{args.shard_id}"))
    if args.distributed_world_size > 1 and getattr(args, "candidates", None):
        path = Path(args.candidates)
        args.candidates = str(path.with_stem(f"{path.stem}.shard{args.distributed_rank}"))


def _parse_args(
    original: Callable[..., Any],
    parser: ArgumentParser,
    input_args: list[str] | None = None,
    *extra: Any,
    **kwargs: Any,
) -> Any:
    words = sys.argv[1:] if input_args is None else input_args
    runs_model = _has_option(parser, "--max-tokens")  # unlike fairseq-preprocess
    on_tpu = "--tpu" in words  # args.tpu can't tell, since fairseq also sets it for --bf16
    _change_defaults(parser)
    if runs_model and ("--help" in words or "-h" in words):
        _add_plugin_help(parser)

    parsed = original(parser, input_args, *extra, **kwargs)
    args = parsed[0] if isinstance(parsed, tuple) else parsed  # a tuple with parse_known=True
    if runs_model and not getattr(args, "cpu", False) and not on_tpu:
        refuse_unusable_gpu()
    if getattr(args, "bf16", False) and not on_tpu:
        _use_autocast_for_bf16(args)
    if _decodes(parser):
        _fill_length_limits(args)
        _choose_shard(args)
    if _trains(parser) and under_torchrun():
        join_torchrun(args, args.cpu)
    return parsed


def install() -> None:
    wrap(options, "parse_args_and_arch", _parse_args)
