"""What decides a score, and each benchmark's protocol."""

from dataclasses import dataclass, fields

from ..errors import InputError

_SPAN_OPTIONS = ["beta", "mode", "max_references", "only_references"]
# The settings that each metric reads.
OPTIONS = {
    "cherrant": [*_SPAN_OPTIONS, "tokens", "punctuation", "correct_sentences", "alignments"],
    "m2": ["beta"],
    "errant": _SPAN_OPTIONS,
    "gleu": ["draw"],
}
CHOICES = {
    "metric": list(OPTIONS),
    "mode": ["correction", "typed-correction", "span-detection", "token-detection"],
    "tokens": ["characters", "wordpieces"],
    "punctuation": ["keep", "remove"],
    "correct_sentences": ["keep", "skip"],
    "alignments": ["all", "first"],
    "draw": ["python2", "python3"],
}


@dataclass(frozen=True)
class Settings:
    """A metric and its options. The defaults are the official scorers', and `CHOICES` lists the allowed values.

    Attributes:
        metric: "cherrant", "m2" (MaxMatch), "errant" or "gleu".
        beta: the weight of recall in F.
        mode: what must agree for an edit to count.
        max_references: use only this many references of each sentence.
        only_references: score only the sentences that have exactly this many references.
        tokens: whether ChERRANT counts characters or BERT's word pieces.
        punctuation: whether ChERRANT first removes the marks that FCGEC lists.
        correct_sentences: whether ChERRANT skips the sentences that no reference changes.
        alignments: whether ChERRANT pools the edits of all cheapest alignments, or takes the first.
        draw: GLEU draws references as the official script does under this version of Python.
    """

    metric: str
    beta: float = 0.5
    mode: str = "correction"
    max_references: int | None = None
    only_references: int | None = None
    tokens: str = "characters"
    punctuation: str = "keep"
    correct_sentences: str = "keep"
    alignments: str = "all"
    draw: str = "python2"

    def __post_init__(self) -> None:
        for field in fields(self):
            value, option = getattr(self, field.name), "--" + field.name.replace("_", "-")
            if field.name in CHOICES and value not in CHOICES[field.name]:
                raise InputError(f"{option} is {value!r}, not one of {', '.join(CHOICES[field.name])}")
            if field.name not in CHOICES and value is not None and not 0 < value < 1e6:
                raise InputError(f"{option} must be a positive number")
            if field.name not in ["metric", *OPTIONS[self.metric]] and value != field.default:
                raise InputError(f"{option} doesn't apply to {self.metric}")

    @property
    def signature(self) -> str:
        """The metric and the options that it reads, such as "metric:m2|beta:0.5"."""
        values = ((name, getattr(self, name)) for name in ["metric", *OPTIONS[self.metric]])
        return "|".join(f"{name.replace('_', '-')}:{value}" for name, value in values if value is not None)


PRESETS = {
    "mucgec": Settings("cherrant"),
    "fcgec": Settings("cherrant", punctuation="remove", correct_sentences="skip"),
    "liu2024": Settings("cherrant"),
    "nasgec": Settings("cherrant", tokens="wordpieces"),
    "nacgec": Settings("cherrant"),
    "conll14": Settings("m2"),
    "bea": Settings("errant"),
    "jfleg": Settings("gleu"),
}
