"""The checkpoint that fairseq-train starts from: finding it, and fitting it to the data-bin."""

from functools import partial
from pathlib import Path
from typing import Any

import torch

from ..network.checkpoints import Checkpoint, task_state
from ..network.vocabulary import Vocabulary
from .config import MultirefTaskConfig


def starting_checkpoint(cfg: MultirefTaskConfig) -> Path | None:
    """The file that fairseq-train is about to load, if any. This follows `checkpoint_utils.load_checkpoint`."""
    name = cfg.restore_file.replace(".pt", f"{cfg.checkpoint_suffix or ''}.pt")
    if cfg.restore_file != "checkpoint_last.pt":
        return Path(name) if Path(name).exists() else None
    if Path(cfg.save_dir, name).exists():
        return Path(cfg.save_dir, name)
    first = cfg.continue_once or cfg.finetune_from_model
    return Path(first) if first else None


def adopt_vocabulary(ours: Vocabulary, theirs: Vocabulary | None, name: object) -> None:
    """Hold the data-bin's vocabulary against that of the checkpoint `name`, and take that one's default level."""
    if theirs:
        ours.agree_with(theirs, name)
        ours.levels = theirs.levels


def check_start(cfg: MultirefTaskConfig, vocabulary: Vocabulary, state: Checkpoint, path: Path) -> None:
    """Raise InputError unless training on a data-bin with this `vocabulary` can start from the checkpoint `state`.

    A model without edit levels may gain them, unless it goes on with its optimizer's state.
    """
    theirs = Vocabulary.from_task_state(task_state(state), path)
    is_finetuned = cfg.finetune_from_model is not None and path == Path(cfg.finetune_from_model)
    has_new_optimizer = cfg.reset_optimizer or is_finetuned or not state.get("last_optimizer_state")
    if has_new_optimizer and vocabulary.levels and theirs and not theirs.levels:
        vocabulary.with_levels(None).agree_with(theirs, path)
    else:
        adopt_vocabulary(vocabulary, theirs, path)


def _add_level_rows(level_ids: range, model: Any, weights: dict[str, torch.Tensor], *unused: object) -> None:
    for name, wanted in model.state_dict().items():
        has_row_per_token = wanted.shape[:1] == (level_ids.stop,)
        if has_row_per_token and name in weights and len(weights[name]) == level_ids.start:
            old = weights[name]
            seeded = torch.Generator().manual_seed(0)  # anew for each table, so that tied ones get equal rows
            noise = torch.randn(len(level_ids), *old.shape[1:], generator=seeded)
            weights[name] = torch.cat([old, old.mean(0) + old.std(0) * noise.to(old)])


def accept_weights_without_levels(model: torch.nn.Module, level_ids: range) -> None:
    """Let the model load weights that lack the levels' tokens. Those get random rows, like the other tokens' rows."""
    model.register_load_state_dict_pre_hook(partial(_add_level_rows, level_ids))
