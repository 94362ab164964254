"""Progress bars."""

import sys
from collections.abc import Iterable


def progress[Item](items: Iterable[Item], work: str, unit: str = "records") -> Iterable[Item]:
    """Gives the `items`. On a terminal, a bar named `work` counts them in `unit`s, once they have taken a second."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm  # slow to import, for a command that is over in a moment

    return tqdm(items, desc=work, unit=f" {unit}", delay=1, leave=False)
