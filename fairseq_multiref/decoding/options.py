"""How to decode. Needs no torch."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ..errors import InputError
from ..network.tuned import TunedSettings

_PLAIN_BOUND = 1.2  # in nats
MAX_LEN_A, MAX_LEN_B = 2.0, 20  # an output may have A times its source's tokens, plus B
MAX_EDIT_BIAS = 5

_CHOICES = {
    "search": ("auto", "guided", "beam"),
    "precision": ("fp32", "bf16", "int8", "auto"),
    "rerank": ("softmax", "lm", "consensus", "none"),
    "split_sentences": ("long", "always", "never"),
}


@dataclass(frozen=True)
class StockOptions:
    """The options that only fairseq's own generator has. Each means what it does to fairseq-generate.

    `builder_arguments` are further keyword arguments of `FairseqTask.build_generator`, such as a language model.
    """

    constraints: str | None = None
    diverse_beam_groups: int = -1
    diverse_beam_strength: float = 0.5
    diversity_rate: float = -1.0
    lm_path: str | None = None
    match_source_len: bool = False
    no_repeat_ngram_size: int = 0
    print_alignment: str | None = None
    retain_dropout: bool = False
    sampling: bool = False
    sampling_topk: int = -1
    sampling_topp: float = -1.0
    score_reference: bool = False
    builder_arguments: Mapping[str, Any] = field(default_factory=dict)

    @property
    def flags(self) -> list[str]:
        """The options that are in use, as the command line spells them."""
        details = ("diverse_beam_strength", "sampling_topk", "sampling_topp", "builder_arguments")
        return [
            f"--{name.replace('_', '-')}"
            for name, value in vars(self).items()
            if name not in details and value != getattr(StockOptions, name)
        ]


@dataclass(frozen=True)
class DecodingOptions:
    """The options of a `Decoder`. Those that are not listed below mean what they do to fairseq-generate.

    Attributes:
        search: "guided" checks drafts copied from the source, "beam" is fairseq's beam search, and "auto" is guided
            search wherever the model and the other options allow it.
        precision: of the matrix products: "fp32", "bf16", "int8", or "auto" for bf16 where the processor has it.
        max_regret: how far, in nats, guided search follows a hypothesis away from the greedy choices. None lets it
            decide at each branch, by how unsure the model is there.
        edit_level: how much a model with edit levels corrects, from 1.
        rerank: decode at all levels, and choose by "softmax", "lm" or "consensus". "none" turns a tuned choice off.
        rerank_lm: the KenLM file for `rerank="lm"`.
        consensus_threshold: `rerank="consensus"` keeps the edits with more than this share of the votes.
        edit_bias: makes each edit of an anchored_bert model e to this power times as likely.
        all_levels: decode at all levels even without `rerank`, so that the results have every level's proposals.
        split_sentences: which lines `decode_lines` cuts into sentences: "long" ones, "always" or "never".
        noise_beta: beam search adds a random amount up to this to each candidate's score, drawn from `seed`.
        batch_tokens, batch_sentences: the limits of a batch. Without either, the device decides.

    `edit_level`, `rerank`, `consensus_threshold` and `edit_bias` are None to take the model's own tuned value.
    """

    beam: int = 5
    nbest: int = 1
    search: str = "auto"
    precision: str = "fp32"
    max_regret: float | None = None

    edit_level: int | None = None
    rerank: str | None = None
    rerank_lm: str | None = None
    consensus_threshold: float | None = None
    edit_bias: float | None = None
    all_levels: bool = False

    split_sentences: str = "long"
    noise_beta: float = 0.0
    seed: int = 1
    batch_tokens: int | None = None
    batch_sentences: int | None = None

    max_len_a: float = MAX_LEN_A
    max_len_b: int = MAX_LEN_B
    min_len: int = 1
    lenpen: float = 1.0
    unnormalized: bool = False
    unkpen: float = 0.0
    temperature: float = 1.0
    stock: StockOptions = field(default_factory=StockOptions)

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            value = getattr(self, name)
            if value not in choices and not (name == "rerank" and value is None):
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        if min(self.beam, self.nbest, self.temperature) <= 0 or not self.plain_bound >= 0:
            raise InputError("--beam, --nbest and --temperature must be above 0, and --max-regret at least 0")
        if self.noise_beta and (self.stock.flags or not 0 < self.noise_beta < math.inf):
            raise InputError("--noise-beta takes a number from 0 up, and plain beam search")
        if self.search == "guided" and self.beam_search_flags:
            raise InputError(f"--search guided doesn't support {', '.join(self.beam_search_flags)}")
        if (self.rerank == "lm") != bool(self.rerank_lm):
            raise InputError("--rerank lm and --rerank-lm FILE go together")
        if self.reranks and self.edit_level is not None:
            raise InputError("--rerank decodes at every level; leave --edit-level out")
        if self.edit_bias is not None and not abs(self.edit_bias) <= MAX_EDIT_BIAS:
            raise InputError(f"--edit-bias must be from -{MAX_EDIT_BIAS} to {MAX_EDIT_BIAS}")

    @property
    def beam_search_flags(self) -> list[str]:
        """The options in use that guided search doesn't support, as the command line spells them."""
        return ["--noise-beta"] if self.noise_beta else self.stock.flags

    @property
    def plain_bound(self) -> float:
        """The regret within which a search that needs alternatives opens every branch."""
        return _PLAIN_BOUND if self.max_regret is None else self.max_regret

    @property
    def reranks(self) -> bool:
        """Whether the output is chosen among all levels' outputs."""
        return self.rerank not in (None, "none")

    @property
    def rejoined(self) -> bool:
        """Whether guided search also returns the branches that it dropped, for their edits to be voted on."""
        return self.rerank == "consensus" or self.all_levels

    def with_tuned(self, tuned: TunedSettings) -> Self:
        """These options, with a model's `tuned` values wherever the user gave none.

        A level and a reranker exclude each other, so giving either sets both tuned values aside. Sampling and the
        other stock options set a tuned reranker aside too: they ask for the outputs of one search.
        """
        changes: dict[str, Any] = {}
        if self.edit_level is None and not self.reranks:
            if tuned.rerank and self.rerank is None and not self.beam_search_flags:
                changes["rerank"] = tuned.rerank
            else:
                changes["edit_level"] = tuned.edit_level
        if self.consensus_threshold is None:
            changes["consensus_threshold"] = tuned.consensus_threshold
        if self.edit_bias is None:
            changes["edit_bias"] = tuned.edit_bias
        return replace(self, **changes)
