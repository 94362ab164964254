"""Groups of words or characters that are mistaken for each other."""

from collections.abc import Iterable, Sequence


def alternatives(groups: Iterable[Sequence[str]]) -> dict[str, list[str]]:
    """For each member of the groups, the others that share a group with it."""
    found: dict[str, list[str]] = {}
    for group in groups:
        for member in group:
            found.setdefault(member, []).extend(other for other in group if other != member)
    return found
