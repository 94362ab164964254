"""The average of several checkpoints' weights."""

from collections.abc import Sequence
from typing import Any

import torch

from ..errors import InputError
from .checkpoints import read_checkpoint


def _shapes(state: dict[str, Any]) -> dict[str, torch.Size]:
    return {name: weight.shape for name, weight in state["model"].items()}


def _symbols(state: dict[str, Any]) -> list[list[str] | None]:
    vocabulary = (state.get("task_state") or {}).get("multiref", {})
    return [vocabulary.get("source"), vocabulary.get("target")]


def average_checkpoints(paths: Sequence[str]) -> dict[str, Any]:
    """The first checkpoint, with the mean of all their weights and without its optimizer's state."""
    states = [read_checkpoint(path) for path in paths]
    first = states[0]
    for path, state in zip(paths, states, strict=True):
        if _shapes(state) != _shapes(first):
            raise InputError(f"{path} has another architecture than {paths[0]}")
        if _symbols(state) != _symbols(first):
            raise InputError(f"{path} has another vocabulary than {paths[0]}")

    weights, means = dict(first["model"]), {}
    for name, weight in weights.items():
        if weight.is_floating_point():
            place = weight.data_ptr(), weight.shape  # tied weights stay one tensor
            if place not in means:
                means[place] = (sum(state["model"][name].double() for state in states) / len(states)).to(weight.dtype)
            weights[name] = means[place]
    return {key: value for key, value in first.items() if key != "last_optimizer_state"} | {"model": weights}
