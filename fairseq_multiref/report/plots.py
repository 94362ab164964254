"""The report's pictures, as SVG."""

import io
import tempfile
from pathlib import Path

from matplotlib.figure import Figure

from ..corpus import read_corpus
from ..corpus.statistics import describe, plot_histograms
from .runs import Part
from .tables import NAMES


def _figure() -> Figure:
    return Figure(figsize=(9, 3.6), layout="constrained")


def _svg(figure: Figure) -> bytes:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(picture := io.BytesIO(), format="svg")
    return picture.getvalue()


def losses(part: Part) -> bytes:
    """The unsmoothed loss per token, which means the same under every strategy."""
    figure = _figure()
    for axes, tag, title in zip(figure.subplots(1, 2), ("train", "valid"), ("Training", "Validation"), strict=True):
        for number, (system, seeds) in enumerate(part.seeds.items()):
            for seed in seeds:
                log = part.log(system, seed, tag)
                points = [(int(row["num_updates"]), float(row.get("nll_loss", row["loss"]))) for row in log]
                label = NAMES.get(system, system) if seed == seeds[0] else None
                axes.plot(*zip(*points, strict=True), ".-", color=f"C{number}", label=label, linewidth=1)
            if (switch := part.switch(system, seeds[0])) is not None:
                axes.axvline(switch, color=f"C{number}", linestyle="--", linewidth=1)
        axes.set(title=title, xlabel="Updates", ylabel="Bits per token")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return _svg(figure)


def precision_and_recall(part: Part, name: str) -> bytes:
    figure = _figure()
    axes, (analysis, *_) = figure.subplots(), part.analyses[name]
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
