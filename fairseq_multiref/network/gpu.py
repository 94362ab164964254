"""Choosing a device, and noticing a GPU that torch can't use: work would otherwise go to the CPU without a word."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ..errors import InputError

_NO_DEVICES = ("", "-1", "NoDevFiles")  # values of CUDA_VISIBLE_DEVICES; Slurm sets the last in a job without GPUs


def _nvidia_smi() -> str:
    """What NVIDIA's driver says of its GPUs. Empty on a machine without it."""
    try:
        done = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, timeout=60)
    except OSError, subprocess.TimeoutExpired:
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


def choose_device(name: str | None) -> torch.device:
    """The device with this name, such as cpu or cuda:1. For None, a GPU if there is one, and else the CPU."""
    if name is None:
        refuse_unusable_gpu("--device cpu")
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.empty(1, device=device)
    except RuntimeError, AssertionError, ImportError:
        raise InputError(f"there is no device {name!r} here; try cpu or cuda") from None
    return device


@contextmanager
def without_cudnn_attention(device: torch.device) -> Iterator[None]:
    """A block that avoids cuDNN's attention, which recent GPUs prefer, and which compiles anew for each batch shape."""
    if device.type != "cuda" or not torch.backends.cuda.cudnn_sdp_enabled():
        yield
        return
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cuda.enable_cudnn_sdp(True)
