"""Superseded by prefix_tree.py."""

from .prefix_tree import prefix_tree

__all__ = ["prefix_tree"]
