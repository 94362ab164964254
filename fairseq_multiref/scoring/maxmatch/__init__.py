"""M2 MaxMatch (Dahlmeier and Ng 2012).

A hypothesis can be cut into edits in many ways, and MaxMatch takes the way that agrees most with the annotator.
`lattice` holds the ways as a graph, `listed` and `swept` find its best path, and `counting` scores that path's edits.
"""

from .counting import MaxMatch

__all__ = ["MaxMatch"]
