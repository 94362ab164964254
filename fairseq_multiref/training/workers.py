"""How the worker processes of fairseq's data loader and binarizer start."""

import multiprocessing
import sys


def fork_workers() -> None:
    """On Linux, forks them. With Python's default, each would import fairseq again and be sent a copy of the data."""
    if sys.platform == "linux" and multiprocessing.get_start_method() == "forkserver":
        multiprocessing.set_start_method("fork", force=True)
