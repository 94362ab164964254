"""Figures that describe a corpus."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..files import staged
from ..text.distance import edit_rate
from .cleaning import count_references, merge
from .progress import progress
from .records import Record

BIN_EDGES = [tenths / 10 for tenths in range(11)]  # each bin's highest edit rate; one more bin is open-ended
BIN_LABELS = ["0", *(f"to {edge:.1f}" for edge in BIN_EDGES[1:]), "over 1"]


@dataclass(frozen=True)
class Statistics:
    """The figures of `multiref stats`, which docs/corpora.md defines. A mean or a share of nothing is None.

    The first three count the file as written. The others count distinct pairs, with annotators' markers resolved.
    """

    sources: int
    references: int
    references_per_source: float | None
    distinct_sources: int
    sources_without_references: int
    pairs: int
    pairs_per_source: float | None
    share_with_several: float | None
    share_unchanged_sources: float | None
    share_unchanged_pairs: float | None
    mean_edit_rate: float | None
    unit: str
    histogram: dict[str, int]


def _ratio(part: float, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None


def describe(records: Sequence[Record], chinese: bool) -> Statistics:
    """A corpus's figures. Edit rates count characters if it is `chinese`, and otherwise words."""
    merged = merge(records)
    rates_by_source = []
    for record in progress(merged, "edit rates"):
        rates = [edit_rate(record.source, target, chinese) for target in set(record.targets)]
        if rates:
            rates_by_source.append(rates)
    all_rates = sorted(rate for rates in rates_by_source for rate in rates)
    bins = Counter(bisect_left(BIN_EDGES, rate) for rate in all_rates)
    references, annotated = count_references(records), len(rates_by_source)
    return Statistics(
        sources=len(records),
        references=references,
        references_per_source=_ratio(references, len(records)),
        distinct_sources=len(merged),
        sources_without_references=len(merged) - annotated,
        pairs=len(all_rates),
        pairs_per_source=_ratio(len(all_rates), annotated),
        share_with_several=_ratio(sum(len(rates) > 1 for rates in rates_by_source), annotated),
        share_unchanged_sources=_ratio(sum(not any(rates) for rates in rates_by_source), annotated),
        share_unchanged_pairs=_ratio(bins[0], len(all_rates)),
        mean_edit_rate=_ratio(sum(all_rates), len(all_rates)),
        unit="characters" if chinese else "words",
        histogram={label: bins[index] for index, label in enumerate(BIN_LABELS)},
    )


def plot_histograms(corpora: Mapping[str, Statistics], path: Path) -> None:
    """Draws the named corpora's histograms of edit rates side by side. The picture's type is `path`'s suffix."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes = figure.subplots()
    ticks = range(len(BIN_LABELS))
    width = 0.8 / len(corpora)
    bars = []
    for index, statistics in enumerate(corpora.values()):
        shares = [count / max(1, statistics.pairs) for count in statistics.histogram.values()]
        left_edges = [tick - 0.4 + index * width for tick in ticks]
        bars.append(axes.bar(left_edges, shares, width, align="edge"))
    axes.set(xticks=ticks, xticklabels=BIN_LABELS, xlabel="Edit rate", ylabel="Share of pairs")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    labels = [f"{name} ({statistics.unit})" for name, statistics in corpora.items()]
    for text in axes.legend(bars, labels, frameon=False).get_texts():
        text.set_parse_math(False)  # a file's name may hold $
    with staged(path) as temporary:
        figure.savefig(temporary, format=path.suffix[1:].lower(), dpi=150)
