"""Cutting a system's output into the changes that are voted on.

Changes are small, so that systems which agree in part can share votes. But the two halves of a move are one change.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations, product

import Levenshtein

from ..text.edits import Difference, Edit, apply_edits, diff
from ..text.language import HAN
from .tokens import ChineseSource, TokenizedSource
from .voting import Change, changes_overlap, edits_of

MIN_LIKENESS = 0.6  # the Levenshtein ratio from which two words count as forms or spellings of one
MAX_SPLIT_TOKENS = 20  # a longer rewriting is one edit
# A short text, such as "the" or 了, is often deleted in one place and inserted in another for two separate reasons.
# It counts as moved only over this many tokens.
SHORT_MOVE_WORDS = 4
SHORT_MOVE_CHARACTERS = 8
MAX_MOVE_EDITS = 10  # the other half of a move is looked for among this many following edits


def is_punctuation(text: str) -> bool:
    return not any(character.isalnum() for character in text)


def _likeness(old: str, new: str) -> float:
    if is_punctuation(old) and is_punctuation(new):
        return 1.0
    return Levenshtein.ratio(old.lower(), new.lower())


def _same_letters(old: Sequence[str], new: Sequence[str], part: Difference) -> Difference | None:
    """The first tokens in `part` that differ only in case, spaces or hyphens, as "every day" and "Everyday" do."""
    for start, new_start in product(range(part.start, part.end), range(part.new_start, part.new_end)):
        if is_punctuation(old[start]) != is_punctuation(new[new_start]):
            continue
        old_texts = list(accumulate(token.lower().replace("-", "") for token in old[start : part.end]))
        new_texts = list(accumulate(token.lower().replace("-", "") for token in new[new_start : part.new_end]))
        for length, text in enumerate(old_texts, 1):
            if text and text in new_texts:
                return Difference(start, start + length, new_start, new_start + new_texts.index(text) + 1)
    return None


def _most_alike(old: Sequence[str], new: Sequence[str], part: Difference) -> Difference | None:
    """The old and the new token in `part` that are most alike, if any are alike."""
    pairs = product(range(part.start, part.end), range(part.new_start, part.new_end))
    start, new_start = max(pairs, key=lambda pair: _likeness(old[pair[0]], new[pair[1]]))
    if _likeness(old[start], new[new_start]) < MIN_LIKENESS:
        return None
    return Difference(start, start + 1, new_start, new_start + 1)


def _split(old: Sequence[str], new: Sequence[str], part: Difference) -> Iterator[Difference]:
    """Cuts a run of changed English tokens around the words that correspond: "go store" -> "goes to the store"."""
    old_length, new_length = part.end - part.start, part.new_end - part.new_start
    if old_length == new_length == 0:
        return
    middle = None
    if min(old_length, new_length) > 0 and max(old_length, new_length) <= MAX_SPLIT_TOKENS:
        middle = _same_letters(old, new, part) or _most_alike(old, new, part)
    if middle is None:
        yield part
        return
    before = Difference(part.start, middle.start, part.new_start, middle.new_start)
    old_word, new_word = old[middle.start], new[middle.new_start]
    if old_word[0] != new_word[0] and old_word[0].lower() == new_word[0].lower():
        # A capital comes or goes because of what is before it: ", we" -> ". We".
        yield Difference(part.start, middle.end, part.new_start, middle.new_end)
    else:
        yield from _split(old, new, before)
        yield middle
    yield from _split(old, new, Difference(middle.end, part.end, middle.new_end, part.new_end))


def _is_move(source: TokenizedSource, new: Sequence[str], origin: Difference, goal: Difference) -> bool:
    """Whether text that `origin` removes is written again by `goal`."""
    # With a separator before them too, only whole words match.
    removed = source.separator + source.join(source.tokens[origin.start : origin.end]).lower()
    written = source.separator + source.join(new[goal.new_start : goal.new_end]).lower()
    moved, around = sorted([removed, written], key=len)
    if is_punctuation(moved) or moved not in around:
        return False
    distance = max(goal.start - origin.end, origin.start - goal.end)
    if isinstance(source, ChineseSource):
        return len(HAN.findall(moved)) > 1 or distance <= SHORT_MOVE_CHARACTERS
    return len(moved.strip()) > 4 or distance <= SHORT_MOVE_WORDS


def _link_moves(source: TokenizedSource, new: Sequence[str], parts: list[Difference]) -> list[list[Difference]]:
    """Groups the parts. The nearest halves of a move are paired first, and a part is in one move at most."""
    pairs = [(first, second) for index, first in enumerate(parts) for second in parts[index + 1 :][:MAX_MOVE_EDITS]]
    groups, paired = [], set()
    for first, second in sorted(pairs, key=lambda pair: pair[1].start - pair[0].end):
        if first in paired or second in paired:
            continue
        if _is_move(source, new, first, second) or _is_move(source, new, second, first):
            groups.append([first, second])
            paired.update([first, second])
    return sorted(groups + [[part] for part in parts if part not in paired])


def _changes(source: TokenizedSource, new: Sequence[str]) -> list[Change]:
    parts = diff(source.tokens, new)
    if not isinstance(source, ChineseSource):  # there, neighbouring characters are often one word
        parts = [smaller for part in parts for smaller in _split(source.tokens, new, part)]
    edits = {}
    for part in parts:
        edit = Edit(
            source.offsets[part.start], source.offsets[part.end], source.join(new[part.new_start : part.new_end])
        )
        if source.bare(source.joined[edit.start : edit.end]) != source.bare(edit.replacement):
            edits[part] = edit
    return [tuple(edits[part] for part in group) for group in _link_moves(source, new, list(edits))]


def find_changes(source: TokenizedSource, outputs: Sequence[Sequence[str]]) -> list[list[Change]]:
    """The changes to `source.joined` that each output makes. The outputs are tokens, from `source.tokenize`.

    Changes that have the same effect, such as deleting the first or the second of two like words, are made equal.
    """

    def effect(changes: Sequence[Change]) -> str:
        return source.bare(apply_edits(source.joined, edits_of(changes)))

    first_with_effect: dict[str, Change] = {}
    ballots: dict[tuple[str, ...], list[Change]] = {}
    for output in dict.fromkeys(map(tuple, outputs)):
        own = _changes(source, output)
        shared = [first_with_effect.setdefault(effect([change]), change) for change in own]
        fits = shared == own or (
            not any(changes_overlap(*pair) for pair in combinations(shared, 2)) and effect(shared) == effect(own)
        )
        ballots[output] = shared if fits else own
    return [ballots[tuple(output)] for output in outputs]
