"""torch keeps oneDNN's kernels for 1,024 shapes of matrix, and batches of text never stop giving new shapes."""

import os


def limit_kernel_cache(shapes: int) -> None:
    """Keep the kernels of only this many `shapes`. This works only before the first matrix product.

    A user's own setting stands.
    """
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, str(shapes))
