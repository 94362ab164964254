"""The part of the task that builds a model, and holds a checkpoint against the data-bin."""

from argparse import Namespace
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import torch
from fairseq.models import ARCH_CONFIG_REGISTRY
from omegaconf import DictConfig, open_dict

from ..compat.checkpoints import patience
from ..network.checkpoints import WithoutInitialisation, model_settings, read_checkpoint
from ..network.direction import direction_state, languages_are_reversed
from ..network.pretrained.architecture import settings_to_adopt
from ..network.vocabulary import Vocabulary
from .correction import CorrectionTask


def _add_level_rows(level_ids: range, model: Any, weights: dict[str, torch.Tensor], *unused: object) -> None:
    """The tokens start as random rows with the others' mean and spread, and tied tables get equal ones."""
    for name, wanted in model.state_dict().items():
        if name in weights and wanted.shape[:1] == (level_ids.stop,) and len(old := weights[name]) == level_ids.start:
            noise = torch.randn(len(level_ids), *old.shape[1:], generator=torch.Generator().manual_seed(0))
            weights[name] = torch.cat([old, old.mean(0) + old.std(0) * noise.to(old)])


class LoadingTask(CorrectionTask):
    def state_dict(self) -> dict[str, Any]:
        reverse = languages_are_reversed(self.cfg.source_lang, self.cfg.target_lang)
        return self.vocabulary.task_state | direction_state(reverse)

    def load_state_dict(self, state_dict: dict[str, Any], name: object = "the checkpoint") -> None:
        if theirs := Vocabulary.from_task_state(state_dict, name):
            self.vocabulary.agree_with(theirs, name)
            self.vocabulary.levels = theirs.levels  # with the model's own default

    def get_checkpoint_dict(self) -> dict[str, Any]:
        return {type(self).__name__: {"patience": patience()}}

    def set_checkpoint_dict(self, state: dict[str, Any]) -> None:
        if not (self.cfg.reset_optimizer or self.cfg.reset_meters):
            patience().update(state["patience"])

    def _starting_checkpoint(self) -> Path | None:
        """The file that fairseq-train is about to load, if any."""
        cfg = self.cfg
        name = cfg.restore_file.replace(".pt", f"{cfg.checkpoint_suffix or ''}.pt")
        if cfg.restore_file != "checkpoint_last.pt":
            return Path(name) if Path(name).exists() else None
        last, first = Path(cfg.save_dir, name), cfg.continue_once or cfg.finetune_from_model
        return last if last.exists() else Path(first) if first else None

    def _check_start(self, state: dict[str, Any], path: Path) -> None:
        """A model without edit levels may gain them, unless it goes on with its optimizer's state."""
        theirs, tuned = Vocabulary.from_task_state(state.get("task_state", {}), path), self.cfg.finetune_from_model
        afresh = self.cfg.reset_optimizer or not state.get("last_optimizer_state") or (tuned and path == Path(tuned))
        if afresh and self.vocabulary.levels and theirs and not theirs.levels:
            self.vocabulary.with_levels(None).agree_with(theirs, path)
        else:
            self.load_state_dict(state.get("task_state", {}), path)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        """Most architectures expect a Namespace, which hydra doesn't give."""
        legacy = isinstance(cfg, DictConfig) and cfg._name in ARCH_CONFIG_REGISTRY
        args = Namespace(**{"task": "multiref", **cfg}) if legacy else cfg
        if start := not from_checkpoint and self._starting_checkpoint():
            self._check_start(state := read_checkpoint(start), start)
            if isinstance(args, Namespace):
                vars(args).update(settings_to_adopt(vars(args), model_settings(state), start))
        with WithoutInitialisation() if from_checkpoint else nullcontext():
            model = super().build_model(args, from_checkpoint)
        if start and self.vocabulary.levels:
            model.register_load_state_dict_pre_hook(partial(_add_level_rows, self.vocabulary.level_ids))
        if legacy:
            with open_dict(cfg):
                cfg.update(vars(args))
        return model
