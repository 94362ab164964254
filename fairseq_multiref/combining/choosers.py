"""The paper's ways to choose a level. A chooser ranks texts, best first."""

from collections.abc import Callable
from pathlib import Path

from ..errors import InputError
from ..text.distance import units
from .candidates import Proposals

Chooser = Callable[[Proposals], list[str]]


def by_level(level: int) -> Chooser:
    return lambda proposals: [candidate.text for candidate in proposals.candidates if candidate.level == level]


def by_softmax(proposals: Proposals) -> list[str]:
    return [leader.text for leader in sorted(proposals.leaders, key=lambda leader: -leader.score)]


def by_language_model(path: str | Path, chinese: bool) -> Chooser:
    """By the mean log-probability per word, or character, under a KenLM model in ARPA or binary form."""
    try:
        import kenlm
    except ImportError:
        raise InputError("a language model needs the kenlm package: pip install 'fairseq-multiref[lm]'") from None
    if not Path(path).is_file():
        raise InputError(f"{path}: no such language model")
    config = kenlm.Config()
    config.show_progress = False
    try:
        model = kenlm.Model(str(path), config)
    except (OSError, UnicodeError):  # the second, when KenLM's message quotes a binary file
        raise InputError(f"{path}: not a whole KenLM model, in ARPA or binary form") from None

    def cost(text: str) -> float:
        words = ["<unk>" if word in ("<s>", "</s>") else word for word in units(text, chinese)]
        return -model.score(" ".join(words)) / (len(words) + 1)

    return lambda proposals: sorted((leader.text for leader in proposals.leaders), key=cost)
