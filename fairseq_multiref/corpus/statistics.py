"""Figures that describe a corpus."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..files import staged
from ..text.distance import edit_rate
from ..text.language import is_chinese
from .cleaning import count_references, merge
from .progress import progress
from .records import Record

EDGES = [tenths / 10 for tenths in range(11)]  # each bin's highest rate; one more bin is open-ended
BINS = ["0", *(f"to {edge:.1f}" for edge in EDGES[1:]), "over 1"]


def _share(part: float, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None


def describe(records: Sequence[Record]) -> dict[str, Any]:
    """The first three figures count the file as written. The others count distinct pairs, with markers resolved."""
    chinese = is_chinese(record.source for record in records)
    merged = merge(records)
    rates = [
        [edit_rate(record.source, target, chinese) for target in set(record.targets)]
        for record in progress(merged, "edit rates")
    ]
    rates = list(filter(None, rates))
    flat = sorted(rate for own in rates for rate in own)
    bins = Counter(bisect_left(EDGES, rate) for rate in flat)
    return {
        "sources": len(records),
        "references": count_references(records),
        "references_per_source": _share(count_references(records), len(records)),
        "distinct_sources": len(merged),
        "sources_without_references": len(merged) - len(rates),
        "pairs": len(flat),
        "pairs_per_source": _share(len(flat), len(rates)),
        "share_with_several": _share(sum(len(own) > 1 for own in rates), len(rates)),
        "share_unchanged_sources": _share(sum(not any(own) for own in rates), len(rates)),
        "share_unchanged_pairs": _share(bins[0], len(flat)),
        "mean_edit_rate": _share(sum(flat), len(flat)),
        "unit": "characters" if chinese else "words",
        "histogram": {label: bins[number] for number, label in enumerate(BINS)},
    }


def plot_histograms(reports: Mapping[str, dict[str, Any]], path: Path) -> None:
    """The corpora's bars side by side. The picture's type is `path`'s suffix."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes, width = figure.subplots(), 0.8 / len(reports)
    bars = []
    for number, report in enumerate(reports.values()):
        shares = [count / max(1, report["pairs"]) for count in report["histogram"].values()]
        bars.append(axes.bar([at - 0.4 + number * width for at in range(len(BINS))], shares, width, align="edge"))
    axes.set(xticks=range(len(BINS)), xticklabels=BINS, xlabel="Edit rate", ylabel="Share of pairs")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    labels = [f"{name} ({report['unit']})" for name, report in reports.items()]
    for text in axes.legend(bars, labels, frameon=False).get_texts():
        text.set_parse_math(False)
    with staged(path) as place:
        figure.savefig(place, format=path.suffix[1:].lower(), dpi=150)
