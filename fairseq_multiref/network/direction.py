"""Whether a model corrects text, or is a reverse model that writes errors into it. Needs no torch."""

from argparse import Namespace
from typing import Any

STATE_KEY = "reverse"  # in a checkpoint's `task_state`
_REVERSE_BY_LANGUAGES = {("src", "tgt"): False, ("tgt", "src"): True}


def languages_are_reversed(source_lang: str | None, target_lang: str | None) -> bool | None:
    """Whether these are the languages of a reverse model. None for names that `multiref prepare` doesn't use."""
    if source_lang is None or target_lang is None:
        return False  # fairseq then takes both from the data-bin's file names
    return _REVERSE_BY_LANGUAGES.get((source_lang, target_lang))


def is_reverse(state: dict[str, Any]) -> bool | None:
    """Whether a loaded checkpoint was trained with `--source-lang tgt --target-lang src`. None if it doesn't say."""
    task_state = state.get("task_state") or {}
    if STATE_KEY in task_state:
        return task_state[STATE_KEY]
    history = state.get("optimizer_history")
    if not history or not history[-1].get("criterion_name"):
        return None  # imported or exported: its languages are not those of a training run
    settings = state.get("args") or state["cfg"].get("task") or {}
    if isinstance(settings, Namespace):
        settings = vars(settings)
    return languages_are_reversed(settings.get("source_lang"), settings.get("target_lang"))
