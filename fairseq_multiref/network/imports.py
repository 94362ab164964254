"""Importing large libraries into someone else's program, and leaving its settings as they were."""

import gc
import logging
import os
import random
import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_side_effects() -> Iterator[None]:
    """A block in which to import torch, fairseq or transformers.

    `import fairseq` sets up logging unless the program already has a handler, and it draws from `random`. The others
    add warning filters and environment variables. The garbage collector is paused, because imports make many objects
    and no garbage.
    """
    was_collecting, variables, random_state = gc.isenabled(), set(os.environ), random.getstate()
    handler = logging.NullHandler()
    gc.disable()
    logging.root.addHandler(handler)
    try:
        with warnings.catch_warnings():
            yield
    finally:
        logging.root.removeHandler(handler)
        random.setstate(random_state)
        for name in set(os.environ) - variables:
            del os.environ[name]
        if was_collecting:
            gc.enable()
