"""The task's options."""

import argparse
from dataclasses import dataclass, field
from typing import Optional

from fairseq.dataclass.constants import StrEnum
from fairseq.tasks.translation import TranslationConfig
from omegaconf import II

from ..combining.consensus import THRESHOLD
from ..decoding.generator import MAX_REGRET

# The translation task's options that grouped references don't support.
UNSUPPORTED = ["load_alignments", "left_pad_target", "truncate_source", "num_batch_buckets", "eval_bleu"]


class References(StrEnum):
    all = "all"
    concat = "concat"
    closest = "closest"


class Precision(StrEnum):
    fp32 = "fp32"
    bf16 = "bf16"
    int8 = "int8"
    auto = "auto"


class SearchKind(StrEnum):
    beam = "beam"
    guided = "guided"


class Rerank(StrEnum):
    softmax = "softmax"
    lm = "lm"
    consensus = "consensus"


@dataclass
class MultirefTaskConfig(TranslationConfig):
    references: Optional[References] = field(
        default=None,
        metadata={
            "help": "train on all of a source's references together (the default for multiref criteria), "
            "on each as its own example (concat, the default for others), or on the closest to the source"
        },
    )
    keep_unchanged_references: bool = field(
        default=False, metadata={"help": "train on a reference that equals its source even beside a changed one"}
    )
    count_source_tokens: bool = field(
        default=False, metadata={"help": "in training, --max-tokens bounds the sum of a batch's source lengths"}
    )
    source_dropout: float = field(
        default=0.0, metadata={"help": "in training, hide each source token from the model with this probability"}
    )
    precision: Precision = field(
        default=Precision.fp32,  # type: ignore[assignment]
        metadata={
            "help": "bf16 is autocast on fp32 weights; auto takes it where the processor has it; "
            "int8 is for guided and greedy search on the CPU"
        },
    )
    search: SearchKind = field(
        default=SearchKind.beam,  # type: ignore[assignment]
        metadata={"help": "guided checks drafts copied from the source, with at most --beam hypotheses open"},
    )
    max_regret: float = field(
        default=MAX_REGRET,
        metadata={"help": "guided search follows hypotheses this far, in nats, from the greedy choices"},
    )
    edit_level: Optional[int] = field(
        default=None, metadata={"help": "how much to correct, from 1; default: the level picked on the dev set"}
    )
    rerank: Optional[Rerank] = field(
        default=None, metadata={"help": "decode at all edit levels, and choose among or combine their outputs"}
    )
    rerank_lm: Optional[str] = field(default=None, metadata={"help": "the KenLM model for --rerank lm"})
    consensus_threshold: float = field(
        default=THRESHOLD, metadata={"help": "--rerank consensus keeps edits with more than this share of the votes"}
    )
    candidates: Optional[str] = field(
        default=None, metadata={"help": "decode at all edit levels, and write every candidate to this JSON Lines file"}
    )
    edit_bias: float = field(
        default=0.0, metadata={"help": "for anchored_bert: makes each edit e to this power times as likely"}
    )
    noise_beta: float = field(
        default=0.0, metadata={"help": "beam search adds a random amount up to this to each candidate's score"}
    )
    eval_metric: Optional[str] = field(
        default=None,
        metadata={
            "help": "decode the dev set and score it with a metric or preset of `multiref score`; this adds precision, "
            "recall and f, or gleu, for --best-checkpoint-metric"
        },
    )
    eval_beam: int = field(default=5, metadata={"help": "the beam for --eval-metric"})
    # Not an option: compat/arguments.py notes here that the command line had --max-len-a or --max-len-b.
    length_limit_given: bool = field(default=False, metadata={"help": argparse.SUPPRESS})
    best_checkpoint_metric: str = II("checkpoint.best_checkpoint_metric")
    seed: int = II("common.seed")
    save_dir: str = II("checkpoint.save_dir")
    restore_file: str = II("checkpoint.restore_file")
    checkpoint_suffix: str = II("checkpoint.checkpoint_suffix")
    finetune_from_model: Optional[str] = II("checkpoint.finetune_from_model")
    reset_optimizer: bool = II("checkpoint.reset_optimizer")
    reset_meters: bool = II("checkpoint.reset_meters")
    continue_once: Optional[str] = II("checkpoint.continue_once")
