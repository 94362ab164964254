"""glibc's allocator. Its settings hold for the whole process, so only commands change them."""

import ctypes
import platform

import torch

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4  # from malloc.h


def _has_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"


def return_freed_memory() -> None:
    """Hand the heap's free pages back to the kernel, once. This changes no setting."""
    if _has_glibc():
        ctypes.CDLL(None).malloc_trim(0)


def mallopt(option: int, value: int) -> bool:
    """Set one of malloc's options, and say whether it was set. With a GPU the tensors are elsewhere, so it isn't."""
    if not _has_glibc() or torch.cuda.is_available():
        return False
    return bool(ctypes.CDLL(None).mallopt(option, value))


def keep_freed_memory() -> None:
    """Stop glibc from handing each large tensor back to the kernel, after which the next one faults in page by page."""
    mallopt(M_MMAP_MAX, 0)
    mallopt(M_TRIM_THRESHOLD, -1)
