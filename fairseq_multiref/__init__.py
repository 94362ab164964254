"""Grammatical error correction with fairseq: `--user-dir fairseq_multiref`.

Importing this package loads neither torch nor fairseq. fairseq imports `tasks`, which registers the plugin.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .correction import Corrector

__all__ = ["Corrector"]


def __getattr__(name: str) -> Any:
    """Commands that don't correct anything shouldn't wait for the tokenizers' imports."""
    if name != "Corrector":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .correction import Corrector

    return Corrector
