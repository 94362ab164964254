"""Settings of glibc's allocator. They hold for the whole process, so only commands change them."""

import ctypes
import platform

import torch

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4  # from malloc.h


def mallopt(option: int, value: int) -> bool:
    """Set one of malloc's options, and say whether it was set. With a GPU the tensors are elsewhere, so it isn't."""
    if platform.libc_ver()[0] != "glibc" or torch.cuda.is_available():
        return False
    return bool(ctypes.CDLL(None).mallopt(option, value))


def keep_freed_memory() -> None:
    """Stop glibc from handing each large tensor back to the kernel, after which the next one faults in page by page."""
    mallopt(M_MMAP_MAX, 0)
    mallopt(M_TRIM_THRESHOLD, -1)
