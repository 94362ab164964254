"""Which edits of a sentence depend on one another. Making only some of those would create an error."""

from collections import Counter
from itertools import combinations

import regex

from .changes import CLAUSE_MARK, WordChange, words_of
from .lexicon import AGREEING, ARTICLES, AUXILIARIES, NEGATIONS, are_forms_of_one_word

MAX_GAP = 1  # words between two English edits that are taken for one change of a phrase
MAX_CHINESE_GAP = 2  # characters, likewise

_CONJUNCTIONS = frozenset(
    {"although", "though", "but", "because", "so", "and", "or", "nor", "either", "neither", "both", "that", "which"}
)
# Chinese connectives come in pairs, such as 虽然…但是, and so do the ends of a frame, such as 在…上.
_PAIRED_CHINESE = frozenset("虽但却因所仅且既又只才就都也无论管即如果把被在上中下里从对来说是")


def _is_move(first: WordChange, second: WordChange) -> bool:
    """Whether one edit removes a word that the other writes. Half of a move would lose the word, or double it."""
    balances = []
    for change in (first, second):
        balance = Counter(change.new)
        balance.subtract(change.old)
        balance["<negation>"] = sum(balance[word] for word in NEGATIONS)
        balances.append(balance)
    return any(count * balances[1][word] < 0 for word, count in balances[0].items() if word not in ARTICLES)


def _inflections(change: WordChange) -> list[tuple[str, str]]:
    """The words whose form the edit changes, as (old, new)."""
    return [(old, new) for old in change.old for new in change.new if old != new and are_forms_of_one_word(old, new)]


def _number_change(change: WordChange) -> str | None:
    """How the edit changes grammatical number, if it does: by adding an s, by dropping one, or by another word."""
    if AGREEING & (set(change.old) ^ set(change.new)) and change.old and change.new:
        return "word"
    for old, new in _inflections(change):
        if old.endswith("s") != new.endswith("s"):
            return "adds s" if new.endswith("s") else "drops s"
    return None


def _changes_verb_form(change: WordChange) -> bool:
    """Whether the edit changes a tense or a voice, as far as that shows without a tagger."""
    changed = set(change.old) ^ set(change.new)
    if changed <= {"am", "is", "are"} or changed in ({"was", "were"}, {"has", "have"}, {"does", "do"}):
        return False
    if changed & AUXILIARIES:
        return True
    return any(old.endswith("s") == new.endswith("s") or new.endswith("ed") for old, new in _inflections(change))


def _english_edits_depend(first: WordChange, second: WordChange, between: str) -> bool:
    gap = len(words_of(between, chinese=False))
    same_clause = not CLAUSE_MARK.search(between)
    both_change_words = bool(first.old or first.new) and bool(second.old or second.new)
    if gap == 0 or (gap <= MAX_GAP and same_clause and both_change_words):
        return True
    # A noun gains an s where its verb loses one. Two edits that both add an s are to two nouns, or to two verbs.
    numbers = _number_change(first), _number_change(second)
    if all(numbers) and (numbers[0] != numbers[1] or numbers[0] == "word"):
        return True
    if numbers[1] and same_clause and gap <= 3 and AGREEING & (set(first.old) ^ set(first.new)):
        return True  # "a very old houses"
    if _changes_verb_form(first) and _changes_verb_form(second):
        return True
    if all(_CONJUNCTIONS & (set(change.old) ^ set(change.new)) for change in (first, second)):
        return True
    # The two commas around a relative clause.
    opens_clause = first.edit.replacement.strip() == "," and regex.match(r"\s*wh(?:o|ich|ose|om|ere)\b", between)
    return bool(opens_clause) and same_clause and second.edit.replacement.strip() == ","


def _chinese_edits_depend(first: WordChange, second: WordChange, between: str) -> bool:
    if len(between) <= MAX_CHINESE_GAP and not CLAUSE_MARK.search(between):
        return True
    return all(_PAIRED_CHINESE.intersection(change.old + change.new) for change in (first, second))


def _joined(count: int, pairs: list[tuple[int, int]]) -> list[list[int]]:
    """The indices below `count`, grouped so that each pair is in one group."""
    group_of = {index: {index} for index in range(count)}
    for first, second in pairs:
        joined = group_of[first] | group_of[second]
        group_of.update(dict.fromkeys(joined, joined))
    return [sorted(group) for index, group in group_of.items() if index == min(group)]


def group_moves(changes: list[WordChange]) -> list[list[int]]:
    """The indices of a sentence's edits, grouped so that the halves of each move are together."""
    pairs = combinations(range(len(changes)), 2)
    return _joined(
        len(changes), [(first, second) for first, second in pairs if _is_move(changes[first], changes[second])]
    )


def group_dependent(changes: list[WordChange], chinese: bool) -> list[list[int]]:
    """The indices of a sentence's edits, in groups that must be made, or held back, as a whole.

    A group holds the halves of a move, neighbours, and edits that agree in number or tense or mend a pair of words.
    """
    depend = _chinese_edits_depend if chinese else _english_edits_depend
    pairs = []
    for (first_index, first), (second_index, second) in combinations(enumerate(changes), 2):
        between = first.sentence[first.edit.end : second.edit.start]
        if _is_move(first, second) or depend(first, second, between):
            pairs.append((first_index, second_index))
    return _joined(len(changes), pairs)
