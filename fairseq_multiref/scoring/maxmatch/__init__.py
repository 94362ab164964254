"""M2 MaxMatch (Dahlmeier and Ng 2012)."""

from .counting import MaxMatch

__all__ = ["MaxMatch"]
