"""ChERRANT at character level (Zhang et al. 2022).

`tokens` splits the sentences, `costs` aligns them, `merging` turns the alignments into edits, and `extraction` writes
those as M2 blocks. `tables` fetches the thesaurus and the lists of confusable characters.
"""

from .extraction import Cherrant

__all__ = ["Cherrant"]
