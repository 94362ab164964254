"""Combining the outputs of whole systems, by a vote on their edits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..scoring import Counts
from ..text.english import is_tokenized, mostly_tokenized
from ..text.runaway import has_derailed
from .changes import find_changes
from .tokens import ChineseSource, EnglishSource, TokenizedSource
from .voting import Change, Support, Vote, edits_of

# Chosen on BEA dev: a majority wins, and so does a near majority for an edit that keeps most of its letters.
ENGLISH_THRESHOLD = 0.54
LIKENESS_WEIGHT = 0.4
# Chinese systems find fewer of the errors, and the lower F0.5 is, the less sure an edit needs to be to raise it.
CHINESE_THRESHOLD = 0.35
BETA = 0.5


@dataclass
class VotedSentence:
    """A source, and the systems' vote on it.

    `derailed` says of each system whether its output ran away or stopped early, and so proposes nothing.
    `references` are the changes that each reference makes, in a dev set.
    """

    source: TokenizedSource
    vote: Vote
    derailed: list[bool]
    references: list[list[Change]]


# Gives, for each sentence, the support of each change that is proposed for it.
Weigher = Callable[[Sequence[VotedSentence]], list[Support]]


def _sentence(source: TokenizedSource, outputs: Sequence[str], references: Sequence[str]) -> VotedSentence:
    proposed, derailed = [], []
    for output in outputs:
        tokens = source.tokenize(output)
        derailed.append(_is_unusable(source, tokens))
        proposed.append(source.tokens if derailed[-1] else tokens)
    changes = find_changes(source, [*proposed, *map(source.tokenize, references)])
    vote = Vote(source.joined, source.separator, changes[: len(outputs)])
    return VotedSentence(source, vote, derailed, changes[len(outputs) :])


def _is_unusable(source: TokenizedSource, tokens: list[str]) -> bool:
    if not tokens or not source.tokens:
        return tokens != source.tokens
    return has_derailed(source.separator.join(source.tokens), source.separator.join(tokens))


def align_systems(
    sources: Sequence[str],
    systems: Sequence[Sequence[str]],
    chinese: bool,
    references: Sequence[Sequence[str]] | None = None,
) -> list[VotedSentence]:
    """Finds the systems' changes. Each of `systems` has an output for each source, and `references` a list for each."""
    default_tokenized = not chinese and mostly_tokenized(sources)
    sentences = []
    for index, text in enumerate(sources):
        source = ChineseSource(text) if chinese else EnglishSource(text, is_tokenized(text, default_tokenized))
        outputs = [system[index] for system in systems]
        sentences.append(_sentence(source, outputs, references[index] if references else []))
    return sentences


def equal_votes(sentences: Sequence[VotedSentence]) -> list[Support]:
    """The weigher that trusts all systems alike."""
    supports = []
    for sentence in sentences:
        systems = len(sentence.vote.ballots)
        supports.append(sentence.vote.support([1 / systems] * systems, LIKENESS_WEIGHT))
    return supports


def default_threshold(chinese: bool) -> float:
    """The threshold for `equal_votes`."""
    return CHINESE_THRESHOLD if chinese else ENGLISH_THRESHOLD


def elect(sentences: Sequence[VotedSentence], weigh: Weigher, threshold: float) -> list[list[Change]]:
    """For each sentence, the changes whose support is above the threshold and that don't conflict."""
    supports = weigh(sentences)
    return [sentence.vote.winners(support, threshold) for sentence, support in zip(sentences, supports, strict=True)]


def corrected_texts(sentences: Sequence[VotedSentence], chosen: Sequence[Sequence[Change]]) -> list[str]:
    """Each source with its `chosen` changes."""
    return [sentence.source.corrected(edits_of(changes)) for sentence, changes in zip(sentences, chosen, strict=True)]


def count_matches(sentences: Sequence[VotedSentence], chosen: Sequence[Sequence[Change]]) -> Counts:
    """Compares each sentence's `chosen` changes with the reference that suits them best, as the scorers do."""
    total = Counts()
    for sentence, changes in zip(sentences, chosen, strict=True):
        options = []
        for reference in sentence.references:
            matches = sum(change in reference for change in changes)
            options.append(total.plus(Counts(matches, len(changes) - matches, len(reference) - matches)))
        total = max(options, key=lambda counts: (counts.ratios(BETA).f, counts.tp, -counts.fp, -counts.fn))
    return total
