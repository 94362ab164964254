"""Superseded by losses.py and prefix_tree.py."""

from .plain_loss import PlainLosses as TreeLosses
from .prefix_tree import prefix_tree

__all__ = ["TreeLosses", "prefix_tree"]
