"""Noticing a GPU that torch can't use. Work would otherwise go to the CPU without a word."""

import os
import subprocess
import sys

import torch

from ..errors import InputError

_NO_DEVICES = ("", "-1", "NoDevFiles")  # values of CUDA_VISIBLE_DEVICES; Slurm sets the last in a job without GPUs


def _nvidia_smi() -> str:
    """What NVIDIA's driver says of its GPUs. Empty on a machine without it."""
    try:
        done = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout + done.stderr


def refuse_unusable_gpu(cpu_option: str = "--cpu") -> None:
    """Raises InputError, with the remedy, if this process has an NVIDIA GPU that torch can't use.

    Don't call it when the user asked for the CPU. `cpu_option` is how they would.
    """
    if torch.cuda.is_available() or os.environ.get("CUDA_VISIBLE_DEVICES") in _NO_DEVICES:
        return
    report = _nvidia_smi()
    if "version mismatch" in report:
        remedy = "NVIDIA's driver and its libraries have different versions. Have the machine restarted"
    elif "GPU 0:" not in report:
        return
    elif torch.version.cuda is None:
        release = torch.__version__.split("+")[0]
        remedy = (
            f"torch {torch.__version__} is a CPU build. "
            f"Install a CUDA one with `{sys.executable} -m pip install --force-reinstall torch=={release}`, "
            "or in a checkout with `bash scripts/setup.sh --gpu`"
        )
    else:
        remedy = (
            f"torch {torch.__version__} needs a driver for CUDA {torch.version.cuda}. Check CUDA_VISIBLE_DEVICES, "
            "then update the driver, or install a torch for the CUDA version that nvidia-smi shows"
        )
    raise InputError(f"there is a GPU that torch can't use: {remedy}. To use the CPU, give {cpu_option}")
