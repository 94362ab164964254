"""A score's figures as people read them, the same in the terminal and on a page."""

from collections.abc import Mapping

Figures = Mapping[str, float | str | None]  # by their names in `multiref score --json`

_PERCENTAGES = {"precision", "recall", "f", "gleu", "deviation", "low", "high"}
_HEADINGS = {
    "tp": "TP",
    "fp": "FP",
    "fn": "FN",
    "precision": "P",
    "recall": "R",
    "gleu": "GLEU",
    "edit_rate": "edit rate",
    "low": "95% from",
    "high": "to",
}


def percent(share: float) -> str:
    return f"{100 * share:.2f}"


def heading(name: str, beta: float) -> str:
    """The column heading of a figure."""
    return f"F{beta:g}" if name == "f" else _HEADINGS.get(name, name)


def table_row(figures: Figures, beta: float) -> dict[str, str]:
    """The figures as text under their headings, with scores from 0 to 100."""
    row = {}
    for name, value in figures.items():
        if value is None:
            text = ""
        elif name in _PERCENTAGES:
            text = percent(float(value))
        else:
            text = str(value)
        row[heading(name, beta)] = text
    return row
