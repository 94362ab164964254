"""The report's pictures, as SVG."""

import io
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ..combining.analysis import Analysis
from ..corpus import read_corpus
from ..corpus.statistics import describe, plot_histograms
from .runs import Part
from .tables import NAMES

# Title, tag of the log's records, and key in them.
_LOSS_PANELS = [
    ("Training, average", "train", "avg_loss"),
    ("Validation, average", "valid", "avg_loss"),
    ("Validation, minimum", "valid", "min_loss"),
]


def _figure() -> Figure:
    return Figure(figsize=(9, 3.6), layout="constrained")


def _svg(figure: Figure) -> bytes:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(picture := io.BytesIO(), format="svg")
    return picture.getvalue()


def loss_curve(log: Sequence[dict[str, Any]], key: str) -> list[tuple[int, float]]:
    """Updates and the loss `key`. fairseq's own criteria log only `loss`, which stands for their `avg_loss`."""
    if key == "avg_loss" and not any(key in record for record in log):
        key = "loss"
    return [(int(record["num_updates"]), float(record[key])) for record in log if key in record]


def losses(part: Part) -> bytes:
    """Plots avg_loss and min_loss, since loss and nll_loss change their meaning at the second stage."""
    figure = _figure()
    for axes, (title, tag, key) in zip(figure.subplots(1, len(_LOSS_PANELS)), _LOSS_PANELS, strict=True):
        for number, (system, seeds) in enumerate(part.seeds.items()):
            color = f"C{number}"
            for seed in seeds:
                curve = dict(loss_curve(part.log(system, seed, tag), key))
                if not curve:
                    continue
                label = NAMES.get(system, system) if seed == seeds[0] else None
                axes.plot(list(curve), list(curve.values()), ".-", color=color, label=label, linewidth=1)
                chosen = part.chosen_updates.get((system, seed))
                if tag == "valid" and chosen in curve:
                    axes.plot(chosen, curve[chosen], "o", color=color, fillstyle="none", markersize=9)
            if (switch := part.switch(system, seeds[0])) is not None:
                axes.axvline(switch, color=color, linestyle="--", linewidth=1)
        axes.set(title=title, xlabel="Updates")
    figure.axes[0].set(ylabel="Bits per token")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    return _svg(figure)


def precision_and_recall(analysis: Analysis) -> bytes:
    figure = _figure()
    axes = figure.subplots()
    for key, label in {"precision": "Precision", "recall": "Recall", "f": "F0.5"}.items():
        axes.plot(analysis.levels.numbers, [100 * score.values[key] for score in analysis.scores], "o-", label=label)
    axes.set(xticks=analysis.levels.numbers, xlabel="Edit level", ylabel="Percent")
    axes.legend(frameon=False)
    return _svg(figure)


def edit_rates(part: Part) -> bytes:
    corpora = {name: read_corpus(part.folder / path) for name, path in part.rows["corpus"]}
    corpora |= {name: list(scorer.metric.gold) for name, scorer in part.scorers.items()}
    with tempfile.TemporaryDirectory() as scratch:
        plot_histograms({name: describe(records) for name, records in corpora.items()}, Path(scratch, "rates.svg"))
        return Path(scratch, "rates.svg").read_bytes()
