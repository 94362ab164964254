"""The average of several checkpoints' weights."""

from collections.abc import Sequence

import torch

from ..errors import InputError
from . import tuned
from .checkpoints import Checkpoint, read_checkpoint, task_state, without_optimizer


def _shapes(state: Checkpoint) -> dict[str, torch.Size]:
    return {name: weight.shape for name, weight in state["model"].items()}


def _symbols(state: Checkpoint) -> list[list[str] | None]:
    vocabulary = task_state(state).get("multiref", {})
    return [vocabulary.get("source"), vocabulary.get("target")]


def _mean_weights(states: Sequence[Checkpoint]) -> dict[str, torch.Tensor]:
    weights = dict(states[0]["model"])
    means = {}  # by a tensor's place in memory, so that tied weights stay one tensor
    for name, weight in weights.items():
        if not weight.is_floating_point():
            continue
        place = weight.data_ptr(), weight.shape
        if place not in means:
            total = sum((state["model"][name].double() for state in states[1:]), start=weight.double())
            means[place] = (total / len(states)).to(weight.dtype)
        weights[name] = means[place]
    return weights


def average_checkpoints(paths: Sequence[str]) -> Checkpoint:
    """The first checkpoint of `paths`, with the mean of all their weights.

    It has no optimizer's state, and no tuned settings, since those were picked for other weights.
    """
    states = [read_checkpoint(path) for path in paths]
    first = states[0]
    for path, state in zip(paths, states, strict=True):
        if _shapes(state) != _shapes(first):
            raise InputError(f"{path} has another architecture than {paths[0]}")
        if _symbols(state) != _symbols(first):
            raise InputError(f"{path} has another vocabulary than {paths[0]}")

    average = without_optimizer(first) | {"model": _mean_weights(states)}
    task_state(average).pop(tuned.STATE_KEY, None)
    return average
