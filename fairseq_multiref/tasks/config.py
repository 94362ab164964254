"""The task's options."""

import argparse
from dataclasses import dataclass, field, fields
from typing import Any, Optional

from fairseq.dataclass.configs import GenerationConfig
from fairseq.dataclass.constants import StrEnum
from fairseq.tasks.translation import TranslationConfig
from omegaconf import II

from ..combining.consensus import THRESHOLD
from ..decoding.options import DecodingOptions, StockOptions
from ..errors import InputError

# The translation task's options that grouped references don't support.
_UNSUPPORTED = ["load_alignments", "left_pad_target", "truncate_source", "num_batch_buckets", "eval_bleu"]
# The options of fairseq-generate that `DecodingOptions` has under the same names.
_SEARCH_OPTIONS = [
    "beam",
    "nbest",
    "max_len_a",
    "max_len_b",
    "min_len",
    "lenpen",
    "unnormalized",
    "unkpen",
    "temperature",
]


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
    none = "none"


class SplitSentences(StrEnum):
    long = "long"
    always = "always"
    never = "never"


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
    max_regret: Optional[float] = field(
        default=None,
        metadata={
            "help": "guided search opens every branch within this many nats of the greedy choices "
            "(default: it decides at each branch, by how unsure the model is there)"
        },
    )
    split_sentences: SplitSentences = field(
        default=SplitSentences.long,  # type: ignore[assignment]
        metadata={
            "help": "which lines to decode sentence by sentence: long ones (the default: those longer than the "
            "model's training sentences), always or never"
        },
    )
    edit_level: Optional[int] = field(
        default=None, metadata={"help": "how much to correct, from 1; default: the level picked on the dev set"}
    )
    rerank: Optional[Rerank] = field(
        default=None,
        metadata={
            "help": "decode at all edit levels, and choose among or combine their outputs; "
            "none turns off a choice that `multiref tune` stored"
        },
    )
    rerank_lm: Optional[str] = field(default=None, metadata={"help": "the KenLM model for --rerank lm"})
    consensus_threshold: Optional[float] = field(
        default=None,
        metadata={
            "help": "--rerank consensus keeps edits with more than this share of the votes; "
            f"default: the model's tuned value, or {THRESHOLD}"
        },
    )
    candidates: Optional[str] = field(
        default=None, metadata={"help": "decode at all edit levels, and write every candidate to this JSON Lines file"}
    )
    edit_bias: Optional[float] = field(
        default=None,
        metadata={
            "help": "for anchored_bert: makes each edit e to this power times as likely; "
            "default: the model's tuned value, or 0"
        },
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

    # These are not the task's own options either: they mirror other parts of fairseq's configuration.
    model_path: Optional[str] = II("common_eval.path")  # only the commands that decode give one to the task
    criterion: Optional[str] = II("criterion._name")
    batch_tokens: Optional[int] = II("dataset.max_tokens")
    batch_sentences: Optional[int] = II("dataset.batch_size")
    valid_batch_tokens: Optional[int] = II("dataset.max_tokens_valid")
    valid_batch_sentences: Optional[int] = II("dataset.batch_size_valid")
    score_reference: bool = II("generation.score_reference")
    prefix_size: int = II("generation.prefix_size")
    constraints: Any = II("generation.constraints")
    print_alignment: Any = II("generation.print_alignment")
    best_checkpoint_metric: str = II("checkpoint.best_checkpoint_metric")
    seed: int = II("common.seed")
    save_dir: str = II("checkpoint.save_dir")
    restore_file: str = II("checkpoint.restore_file")
    checkpoint_suffix: str = II("checkpoint.checkpoint_suffix")
    finetune_from_model: Optional[str] = II("checkpoint.finetune_from_model")
    reset_optimizer: bool = II("checkpoint.reset_optimizer")
    reset_meters: bool = II("checkpoint.reset_meters")
    continue_once: Optional[str] = II("checkpoint.continue_once")


def check_config(cfg: MultirefTaskConfig) -> None:
    """Raise InputError for options that the task doesn't support, or not in this command."""
    unsupported = [f"--{name.replace('_', '-')}" for name in _UNSUPPORTED if getattr(cfg, name)]
    if unsupported:
        raise InputError(f"the multiref task doesn't support {', '.join(unsupported)}; --task translation does")
    if not 0 <= cfg.source_dropout < 1:
        raise InputError(f"--source-dropout must be at least 0 and below 1, not {cfg.source_dropout}")
    for option, given in (
        ("--candidates", cfg.candidates),
        ("--precision int8", cfg.precision == "int8"),
        ("--edit-bias", cfg.edit_bias),
    ):
        if given and not cfg.model_path:
            raise InputError(f"{option} is for decoding only")


def _decoding_options(cfg: MultirefTaskConfig, **others: Any) -> DecodingOptions:
    return DecodingOptions(
        search=str(cfg.search),
        precision=str(cfg.precision),
        max_regret=cfg.max_regret,
        edit_level=cfg.edit_level,
        rerank=None if cfg.rerank is None else str(cfg.rerank),
        rerank_lm=cfg.rerank_lm,
        consensus_threshold=cfg.consensus_threshold,
        edit_bias=cfg.edit_bias,
        all_levels=bool(cfg.candidates),
        split_sentences=str(cfg.split_sentences),
        noise_beta=cfg.noise_beta,
        seed=cfg.seed,
        **others,
    )


def generation_options(cfg: MultirefTaskConfig, args: Any, builder_arguments: dict[str, Any]) -> DecodingOptions:
    """How fairseq-generate and fairseq-interactive decode. `args` has any of fairseq's generation options."""
    search = {name: getattr(args, name) for name in _SEARCH_OPTIONS if hasattr(args, name)}
    stock = {option.name: getattr(args, option.name) for option in fields(StockOptions) if hasattr(args, option.name)}
    # fairseq's default limit of 200 tokens has nothing to do with the source's length, so ours stands in for it.
    limits = {"max_len_a": GenerationConfig.max_len_a, "max_len_b": GenerationConfig.max_len_b}
    if not cfg.length_limit_given and all(search.get(name) == default for name, default in limits.items()):
        del search["max_len_a"], search["max_len_b"]
    return _decoding_options(
        cfg,
        batch_tokens=cfg.batch_tokens,
        batch_sentences=cfg.batch_sentences,
        stock=StockOptions(**stock, builder_arguments=builder_arguments),
        **search,
    )


def validation_options(cfg: MultirefTaskConfig) -> DecodingOptions:
    """How --eval-metric decodes a dev set."""
    return _decoding_options(
        cfg, beam=cfg.eval_beam, batch_tokens=cfg.valid_batch_tokens, batch_sentences=cfg.valid_batch_sentences
    )
