"""Rules that write English errors. The word lists are model-written."""

from random import Random

from ...text.edits import Edit
from .groups import alternatives
from .unit_edits import CONFUSED, EXTRA, MISSING, SWAPPED, ErrorRule, Units

# Spaces separate the groups, and slashes the words in a group that are mistaken for each other.
_CONFUSED_WORDS = """
    a/an/the  this/these/that/those  in/on/at/to/for/of  with/by/from/of  about/of/on/for  into/in/to  since/for/from
    during/while/for  between/among  as/like  than/then/that  and/but/or/so  because/so/since  although/despite/but
    if/whether/when  who/which/that/what  who/whom/whose  where/which/when  is/are/be/was  was/were/is  am/is/are
    be/been/being  has/have/had/having  do/does/did/doing  don't/doesn't/didn't  isn't/aren't  wasn't/weren't
    will/would  can/could  may/might/can  should/must/would  no/not  much/many  less/fewer  few/little  some/any
    more/most  other/others/another  every/each/all  good/well  very/too/so  I/me/my  he/him/his/she  she/her/he
    we/us/our  they/them/their/it  it/its/it's/this  you/your/you're  their/there/they're  to/too/two  affect/effect
    lose/loose  accept/except  advice/advise  quite/quiet  whether/weather  though/thought/through  live/life/leave
    make/do  say/tell/speak/talk  see/look/watch  hear/listen  learn/study/teach  borrow/lend  bring/take  job/work
    go/goes/went/gone  come/comes/came  make/makes/made  take/takes/took/taken  get/gets/got  give/gave/given
    see/saw/seen  know/knew/known  think/thinks/thought  say/says/said  tell/told  find/found  feel/felt  buy/bought
    become/became  begin/began/begun  write/wrote/written  eat/ate/eaten  choose/chose/chosen  leave/left  keep/kept
    child/children  person/people  man/men  woman/women  life/lives  ,/./;  ./?/!
"""
# A word that is listed several times is drawn more often.
_OFTEN_EXTRA = ("the", "the", "the", "a", "a", ",", ",", "to", "of", "in", "for", "that", "is", "be", "have", "it")
_OFTEN_MISSING = frozenset({*_OFTEN_EXTRA, "an", "on", "at", "with", "and", "are", "was", "has", "will", "I", "."})
_KEYBOARD_ROWS = "qwertyuiop", "asdfghjkl", "zxcvbnm"
_VOWELS = "aeiou"
# Each ending, and what a learner writes for it. The first ending that fits a word is used.
_ENDINGS = {
    "ies": ("y", "ys"),
    "ied": ("y", "yed"),
    "ing": ("", "ed"),
    "ed": ("", "ing"),
    "ly": ("",),
    "ss": ("sses",),
    "s": ("",),
    "y": ("ies", "ys"),
    "e": ("es", "es", "ed", "ing"),
    "": ("s", "s", "ed", "ing"),
}
_ALTERNATIVES = alternatives(group.split("/") for group in _CONFUSED_WORDS.split())


def _is_word(unit: str) -> bool:
    return unit.isascii() and unit.isalpha()


def _cased_like(original: str, word: str) -> str:
    """The word, with a capital if the one that it replaces had one."""
    if original != "I" and original[0].isupper():
        return word[0].upper() + word[1:]
    return word


def _inflected(word: str, rng: Random) -> str:
    """The word with a wrong ending."""
    ending = next(ending for ending in _ENDINGS if word.endswith(ending))
    return word.removesuffix(ending) + rng.choice(_ENDINGS[ending])


def _confused_letter(letter: str, rng: Random) -> str:
    """Another vowel for a vowel, and the next key for a consonant."""
    if letter in _VOWELS:
        return rng.choice(_VOWELS.replace(letter, ""))
    for row in _KEYBOARD_ROWS:
        if letter in row:
            index = row.index(letter)
            left_key, right_key = row[max(0, index - 1) : index], row[index + 1 : index + 2]
            return rng.choice(left_key + right_key)
    return letter


def _misspelt(word: str, rng: Random) -> str:
    """The word with a missing, extra, swapped or confused letter, which is never the first."""
    position = rng.randrange(1, len(word))
    before, letter, after = word[:position], word[position], word[position + 1 :]
    kind = rng.choice((MISSING, EXTRA, SWAPPED, CONFUSED))
    if kind == MISSING:
        return before + after
    if kind == EXTRA:
        return before + letter + letter + after
    if kind == SWAPPED:
        return before + after[:1] + letter + after[1:]
    return before + _confused_letter(letter, rng) + after


def _missing(units: Units, position: int, rng: Random) -> Edit | None:
    """Drops a function word or a mark, and now and then another word."""
    if units[position] in _OFTEN_MISSING or (units[position].islower() and rng.random() < 0.15):
        return Edit(position, position + 1, "")
    return None


def _extra(units: Units, position: int, rng: Random) -> Edit | None:
    """Adds a function word or a comma, or repeats a word."""
    if position == 0 or not _is_word(units[position]):
        return None
    word = units[position] if rng.random() < 0.1 else rng.choice(_OFTEN_EXTRA)
    if word == "," and not _is_word(units[position - 1]):
        return None
    return Edit(position, position, word)


def _swapped(units: Units, position: int, rng: Random) -> Edit | None:
    """Swaps two neighbouring words."""
    pair = units[position : position + 2]
    if position > 0 and all(map(_is_word, pair)):  # a capital that moved would give the error away
        return Edit(position, position + len(pair), " ".join(reversed(pair)))
    return None


def _confused(units: Units, position: int, rng: Random) -> Edit | None:
    """Drops a capital, or writes a related word, a wrong ending or a misspelling."""
    word, draw = units[position], rng.random()
    others = _ALTERNATIVES.get(word) or _ALTERNATIVES.get(word.lower())
    if word.istitle() and draw < 0.3:
        wrong = word.lower()
    elif others and (word.isalpha() or draw < 0.3):
        wrong = _cased_like(word, rng.choice(others))
    elif len(word) < 4 or not _is_word(word):
        return None
    elif word.islower() and draw < 0.6:
        wrong = _inflected(word, rng)
    else:
        wrong = _misspelt(word, rng)
    return Edit(position, position + 1, wrong)


ENGLISH_RULES: dict[str, ErrorRule] = {MISSING: _missing, EXTRA: _extra, SWAPPED: _swapped, CONFUSED: _confused}
