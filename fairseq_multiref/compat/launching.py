"""Patches to how fairseq finds its processes and devices."""

import os
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import torch
from fairseq.dataclass.configs import DistributedTrainingConfig, FairseqConfig
from fairseq.distributed import utils

from ..network.gpu import refuse_unusable_gpu
from .patching import command, wrap


def under_torchrun() -> bool:
    """Whether this is one of several processes that torchrun has started."""
    return int(os.environ.get("WORLD_SIZE", 1)) > 1 and "LOCAL_RANK" in os.environ


def join_torchrun(settings: Namespace | DistributedTrainingConfig, cpu: bool) -> None:
    """Writes this process's place among torchrun's into `settings`. `cpu` says whether the user asked for the CPU.

    fairseq overlooks torchrun on a node with fewer than two GPUs, where each process would then train alone.
    """
    settings.distributed_init_method = "env://"
    settings.distributed_no_spawn = True
    settings.distributed_world_size = int(os.environ["WORLD_SIZE"])
    settings.distributed_rank = int(os.environ["RANK"])
    settings.device_id = int(os.environ["LOCAL_RANK"])
    if cpu or not torch.cuda.is_available():
        settings.distributed_backend = "gloo"


def _start_training(original: Callable[..., Any], cfg: FairseqConfig) -> None:
    """Checks the GPU and joins torchrun for fairseq-hydra-train, whose options don't pass through arguments.py.

    That command loads the plugin only after it has decided to train alone. The patched function is its next step.
    """
    original(cfg)
    if not cfg.common.cpu:
        refuse_unusable_gpu("common.cpu=true")
    if under_torchrun() and not torch.distributed.is_initialized():
        join_torchrun(cfg.distributed_training, cfg.common.cpu)
        cfg.bmuf.distributed_world_size = cfg.distributed_training.distributed_world_size
        if torch.cuda.is_available() and not cfg.common.cpu:
            torch.cuda.set_device(cfg.distributed_training.device_id)
        utils.distributed_init(cfg)


def _infer_from_slurm(original: Callable[..., Any], cfg: DistributedTrainingConfig, *args: Any) -> bool:
    """fairseq takes any process in a Slurm allocation for one of srun's tasks, and crashes or waits for the rest."""
    in_allocation = "SLURM_JOB_NODELIST" in os.environ
    if in_allocation and int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) == 1:
        utils._infer_single_node_init(cfg)
        return True
    return original(cfg, *args)


def install() -> None:
    wrap(utils, "_infer_slurm_init", _infer_from_slurm)
    if train := command("train"):
        wrap(train, "add_defaults", _start_training)
