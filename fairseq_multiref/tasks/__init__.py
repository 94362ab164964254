"""fairseq imports this for `--user-dir`. Importing it yourself registers the plugin too."""

from .. import compat
from .multiref import MultirefTask

__all__ = ["MultirefTask"]

compat.install()
