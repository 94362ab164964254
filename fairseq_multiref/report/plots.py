"""The report's pictures, as SVG."""

import io
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..corpus import read_corpus
from ..corpus.statistics import describe, plot_histograms
from ..scoring import EditScore
from ..text.language import is_chinese
from .runs import Experiment, display_name
from .training_log import Split


class _LossPanel(NamedTuple):
    title: str
    split: Split
    loss: Literal["avg_loss", "min_loss"]


# Not `loss` and `nll_loss`, which change their meaning when a two-stage loss turns from the average to the minimum.
_LOSS_PANELS = [
    _LossPanel("Training, average", "train", "avg_loss"),
    _LossPanel("Validation, average", "valid", "avg_loss"),
    _LossPanel("Validation, minimum", "valid", "min_loss"),
]


def _figure() -> Figure:
    return Figure(figsize=(9, 3.6), layout="constrained")


def _svg(figure: Figure) -> bytes:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    figure.savefig(picture, format="svg")
    return picture.getvalue()


def _draw_losses(axes: Axes, panel: _LossPanel, experiment: Experiment) -> None:
    for number, (system, runs) in enumerate(experiment.runs.items()):
        color = f"C{number}"
        for run in runs:
            curve = experiment.logs[run].curve(panel.split, panel.loss)
            if not curve:
                continue
            label = display_name(system) if run == runs[0] else None
            axes.plot(list(curve), list(curve.values()), ".-", color=color, label=label, linewidth=1)
            chosen = experiment.manifest.checkpoints.get(run)
            if chosen is None:
                continue
            if panel.split == "valid" and chosen.updates in curve:
                axes.plot(chosen.updates, curve[chosen.updates], "o", color=color, fillstyle="none", markersize=9)
            if chosen.first_stage_updates is not None and run == runs[0]:
                axes.axvline(chosen.first_stage_updates, color=color, linestyle="--", linewidth=1)
    axes.set(title=panel.title, xlabel="Updates")


def losses(experiment: Experiment) -> bytes:
    """Each run's loss curves, with a ring on its chosen checkpoint and a dashed line where the second stage starts."""
    figure = _figure()
    for axes, panel in zip(figure.subplots(1, len(_LOSS_PANELS)), _LOSS_PANELS, strict=True):
        _draw_losses(axes, panel, experiment)
    figure.axes[0].set(ylabel="Bits per token")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    return _svg(figure)


def precision_and_recall(by_level: Sequence[EditScore]) -> bytes:
    """Precision, recall and F against the edit level. `by_level` starts at level 1."""
    figure = _figure()
    axes = figure.subplots()
    levels = range(1, len(by_level) + 1)
    axes.plot(levels, [100 * score.precision for score in by_level], "o-", label="Precision")
    axes.plot(levels, [100 * score.recall for score in by_level], "o-", label="Recall")
    axes.plot(levels, [100 * score.f for score in by_level], "o-", label="F0.5")
    axes.set(xticks=levels, xlabel="Edit level", ylabel="Percent")
    axes.legend(frameon=False)
    return _svg(figure)


def edit_rates(experiment: Experiment) -> bytes:
    """The histograms of `multiref stats`, for the training corpora and the sets."""
    corpora = {}
    for name, path in experiment.manifest.corpora.items():
        records = read_corpus(path)
        chinese = is_chinese((record.source for record in records), experiment.manifest.language)
        corpora[name] = describe(records, chinese)
    for name, scorer in experiment.scorers.items():
        corpora[name] = describe(scorer.metric.gold, scorer.chinese)
    with tempfile.TemporaryDirectory() as scratch:
        plot_histograms(corpora, Path(scratch, "rates.svg"))
        return Path(scratch, "rates.svg").read_bytes()
