"""fairseq imports this for `--user-dir`. Importing it yourself registers the plugin too."""

from .. import compat, models
from .multiref import MultirefTask

__all__ = ["MultirefTask", "models"]

compat.install()
