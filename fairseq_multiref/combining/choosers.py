"""The ways of Hotate et al. (2019) to choose among the outputs of the edit levels."""

from collections.abc import Callable
from pathlib import Path

from ..errors import InputError
from ..text.distance import units
from .candidates import Proposals

# Takes what the levels propose for a sentence, and gives texts to output, best first.
Chooser = Callable[[Proposals], list[str]]


def by_level(level: int) -> Chooser:
    """The chooser that takes one level's candidates, and no others."""
    return lambda proposals: [candidate.text for candidate in proposals.candidates if candidate.level == level]


def by_softmax(proposals: Proposals) -> list[str]:
    """Ranks each level's best output by the correction model's own mean log-probability per token."""
    return [leader.text for leader in sorted(proposals.leaders, key=lambda leader: -leader.score)]


def by_language_model(path: str | Path, chinese: bool) -> Chooser:
    """The chooser that ranks each level's best output by its mean log-probability under a language model.

    `path` is a KenLM model in ARPA or binary form. Its units are words, or characters if `chinese`.
    """
    try:
        import kenlm
    except ImportError:
        raise InputError("a language model needs the kenlm package: bash scripts/install_kenlm.sh") from None
    if not Path(path).is_file():
        raise InputError(f"{path}: no such language model")
    config = kenlm.Config()
    config.show_progress = False
    try:
        model = kenlm.Model(str(path), config)
    except OSError, UnicodeError:  # the second, when KenLM's message quotes a binary file
        raise InputError(f"{path}: not a whole KenLM model, in ARPA or binary form") from None

    def cost(text: str) -> float:
        words = ["<unk>" if word in ("<s>", "</s>") else word for word in units(text, chinese)]
        return -model.score(" ".join(words)) / (len(words) + 1)

    return lambda proposals: sorted((leader.text for leader in proposals.leaders), key=cost)
