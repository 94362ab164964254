"""ChERRANT at character level (Zhang et al. 2022)."""

from .extraction import Cherrant

__all__ = ["Cherrant"]
