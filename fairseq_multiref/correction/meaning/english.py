"""The meaning guards for English."""

from collections import Counter
from itertools import pairwise, permutations

import regex
from rapidfuzz.distance import OSA, Indel, Prefix

from ...text.tokenization import Tokenizer
from ..changes import WordChange, by_clause, words_of
from ..lexicon import FUNCTION_WORDS, NEGATIONS, NUMBERS, are_forms_of_one_word, is_rare, knows_words, stem_of
from ..results import Reason

MIN_CLAUSE = 3  # words; an edit that adds or drops this many is taken to add or drop a clause
MIN_LIKENESS = 0.6  # the share of letters that a misspelt word has in common with its correction

_CLAUSE_START = regex.compile(r"(?i)[,;:.!?]|\b(?:and|but|because|if|when|while|although|so|that|who|which)\b")
# In "I don't know nothing", one of these repeats the negation before it.
_REPEATING_NEGATIONS = frozenset({"no", "never", "none", "nobody", "nothing", "nowhere", "neither", "nor", "hardly"})
_NEGATIVE_PREFIX = regex.compile(r"(?:un|in|im|il|ir|dis|non|mis|anti|ab)(?=....)")
_PREFIX_PAIRS = """in/de in/ex im/ex in/out en/de en/dis over/under hyper/hypo pre/post up/down max/min inter/intra
    sub/super micro/macro"""
_OPPOSITE_PREFIXES = [order for pair in _PREFIX_PAIRS.split() for order in permutations(pair.split("/"))]
_OPPOSITES = [
    set(pair.split("/"))
    for pair in ("over/under", "up/down", "on/off", "all/some", "all/few", "many/few", "much/little", "must/may")
]
_COMPOUND = regex.compile(
    r"""(?:some|any|every|no)(?:one|body|thing|where|times?|day|way|more|how) | \w+sel(?:f|ves) | (?:in|on)to | cannot
    | (?:wh\w+|how|for)ever | maybe | nowadays | another | although | without | within | throughout
    | \w+(?:fore|more)""",
    regex.VERBOSE,
)


def _repeats_negation(change: WordChange) -> bool:
    """Whether the edit only mends a double negative, or completes "neither … nor"."""
    clause_before = words_of(_CLAUSE_START.split(change.before)[-1], chinese=False)
    next_word = words_of(change.after, chinese=False)[:1]
    changed = NEGATIONS & (set(change.old) ^ set(change.new))
    if changed & set(change.new):
        return changed == {"nor"} and "neither" in clause_before
    if not changed:
        return False
    if NEGATIONS.intersection(change.new) or _REPEATING_NEGATIONS.intersection(next_word):
        return True
    return changed <= _REPEATING_NEGATIONS and bool(NEGATIONS.intersection(clause_before))


def _changes_negation(changes: list[WordChange]) -> bool:
    """Whether the edits of one clause add or drop a negation."""
    old = sum(word in NEGATIONS for change in changes for word in change.old)
    new = sum(word in NEGATIONS for change in changes for word in change.new)
    return old != new and not any(map(_repeats_negation, changes))


def _are_opposites(old: str, new: str) -> bool:
    """Like "possible" and "impossible", "careful" and "careless", or "increase" and "decrease"."""
    if {old, new} in _OPPOSITES:
        return True
    shorter, longer = sorted((old, new), key=len)
    prefix = _NEGATIVE_PREFIX.match(longer)
    if prefix and not _NEGATIVE_PREFIX.match(shorter) and are_forms_of_one_word(longer[prefix.end() :], shorter):
        return True
    if prefix and longer[prefix.end() :] == shorter:
        return True
    if Prefix.similarity(old, new) >= 3 and ("less" in old[3:]) != ("less" in new[3:]) and OSA.distance(old, new) > 1:
        return True
    for old_prefix, new_prefix in _OPPOSITE_PREFIXES:
        if old.startswith(old_prefix) and new.startswith(new_prefix):
            old_stem, new_stem = old.removeprefix(old_prefix), new.removeprefix(new_prefix)
            if len(old_stem) >= 3 and are_forms_of_one_word(old_stem, new_stem):
                return True
    return False


def _are_related(old: str, new: str) -> bool:
    """Whether `new` is another form of `old`, or its right spelling."""
    if are_forms_of_one_word(old, new):
        return True
    shorter, longer = sorted((old, new), key=len)
    if longer.endswith(shorter) and len(longer) - len(shorter) >= 3:  # "tercentenary" and "centenary"
        return False
    return (
        Indel.normalized_similarity(old, new) >= MIN_LIKENESS
        or OSA.distance(old, new) <= 1
        or (len(old) > 6 and OSA.distance(stem_of(old), stem_of(new)) <= 1)
        or Prefix.similarity(old, new) >= 4
    )


def _is_known(word: str, tokenizer: Tokenizer) -> bool:
    if word in FUNCTION_WORDS or _COMPOUND.fullmatch(word):
        return True
    if knows_words(tokenizer):
        return not is_rare(word, tokenizer) or not is_rare(word.removesuffix("s"), tokenizer)
    return len(tokenizer.encode(word)) == 1


def _joins(parts: list[str], wholes: list[str]) -> list[tuple[str, str, str]]:
    """Each pair of neighbours in `parts` that one of `wholes` runs together, as (first, second, whole)."""
    joins = []
    for first, second in pairwise(parts):
        for whole in wholes:
            distance = OSA.distance(first + second, whole)
            is_nearest = distance < min(OSA.distance(first, whole), OSA.distance(second, whole))
            if is_nearest and distance <= len(whole) // 5 and whole not in parts:
                joins.append((first, second, whole))
    return joins


def _glues_words(change: WordChange, tokenizer: Tokenizer) -> bool:
    """Whether the edit runs words together into one that isn't known, or breaks a word into such parts."""
    if "-" in change.edit.replacement + change.sentence[change.edit.start : change.edit.end]:
        return False
    if any(not _is_known(whole, tokenizer) for _, _, whole in _joins(change.old, change.new)):
        return True
    parts = [part for first, second, _ in _joins(change.new, change.old) for part in (first, second)]
    return knows_words(tokenizer) and not all(_is_known(part, tokenizer) for part in parts)


def _unexplained(own: list[str], others: list[str], context: list[str]) -> list[str]:
    """The content words of `own` that have no counterpart among `others`, and aren't also in `context`."""
    counterparts = [*others, *map("".join, pairwise(others))]
    in_compounds = {part for first, second, _ in _joins(own, others) for part in (first, second)}
    return [
        word
        for word in Counter(own) - Counter(others)
        if word not in FUNCTION_WORDS
        and word not in context
        and word not in in_compounds
        and not any(_are_related(word, other) for other in counterparts)
    ]


def english_meaning_change(changes: list[WordChange], tokenizer: Tokenizer) -> Reason | None:
    """How one edit, or the edits of one move, would change the sentence's meaning. None if they wouldn't."""
    old = [word for change in changes for word in change.old]
    new = [word for change in changes for word in change.new]
    removed, added = Counter(old) - Counter(new), Counter(new) - Counter(old)

    if any(map(_changes_negation, by_clause(changes, _CLAUSE_START))):
        return Reason.NEGATION
    if any(_are_opposites(first, second) for first in removed for second in added):
        return Reason.NEGATION
    if any(_glues_words(change, tokenizer) for change in changes):
        return Reason.GLUED
    lost_numbers = NUMBERS.intersection(removed) - {regex.sub(r"(?:s|ly)$", "", word) for word in added}
    gained_numbers = [
        word for word in NUMBERS.intersection(added) if not any(_are_related(word, was) for was in removed)
    ]
    if lost_numbers or gained_numbers:
        return Reason.NUMBER

    neighbours = []  # dropping a word that stands next to itself loses nothing
    for change in changes:
        neighbours += words_of(change.before, chinese=False)[-2:] + words_of(change.after, chinese=False)[:2]
    lost, gained = _unexplained(old, new, neighbours), _unexplained(new, old, [])
    if len(old) - len(new) >= MIN_CLAUSE or (lost and len(new) < len(old) and not gained):
        return Reason.DELETION
    if len(new) - len(old) >= MIN_CLAUSE or (gained and len(new) > len(old) and not lost):
        return Reason.INVENTION
    return Reason.UNRELATED if lost or gained else None
