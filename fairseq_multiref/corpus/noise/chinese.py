"""Rules that write Chinese errors. The word lists are model-written."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import accumulate, pairwise
from random import Random
from typing import Literal

import rjieba
from pypinyin import lazy_pinyin
from pypinyin.constants import PHRASES_DICT

from ...text.edits import Edit
from ...text.language import HAN
from .groups import alternatives
from .look_alikes import LOOK_ALIKES
from .scripts import script_of, to_script
from .unit_edits import CONFUSED, EXTRA, MISSING, SWAPPED, ErrorRule, Units

# Spaces separate the groups, and slashes the words in a group that are mistaken for each other.
_CONFUSED_WORDS = """
    的/地/得  了/过/着  不/没/没有  在/到/从  对/给/向/跟  和/跟/与/而  把/被/让/使  是/有/在  能/会/可以  要/想/会
    就/才/也/都  又/再/还/也  很/太/真/更  吗/呢/吧  他/她/它  这/那  这样/这么/那么  什么/怎么  个/位/种/件/条/次
    二/两  上/里/中/下  来/去/到  做/作/当  或者/还是  因为/为了/由于  所以/然后/而且  但是/而且/却  虽然/即使/尽管
    如果/只要/只有  对于/关于/对  以后/后来/然后  时候/时间/时  知道/认识/了解  觉得/认为/以为  一点/有点/一些  ，/。/、
"""
# A word that is listed several times is drawn more often.
_OFTEN_EXTRA = "的 的 的 了 了 了 是 是 在 有 很 都 也 就 要 会 和 对 上 中 到 着 地 们 我 而 得 一个 可以 ，"
_OFTEN_MISSING = "的了是在有很都也就要会能和对上中里到着过地得们我而把被个，"
_SIMILAR_SOUNDS = [(r"^([zcs])h", r"\1"), (r"^n", "l"), (r"ng$", "n")]  # zh, ch, sh as z, c, s; n as l; -ng as -n
_WORD_WINDOW = 8  # characters on either side of a position that are split into words

_Likeness = Literal["sound", "shape", "word"]


def _common_characters() -> list[str]:
    """The 3,755 characters of GB 2312's first level."""
    codes = (bytes([row, cell]) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF))
    return [code.decode("gb2312") for code in codes if code <= b"\xd7\xf9"]


@cache
def _sound(character: str) -> str:
    """Pinyin without a tone, and without the differences that many speakers don't make."""
    sound = lazy_pinyin(character)[0]
    for pattern, merged in _SIMILAR_SOUNDS:
        sound = re.sub(pattern, merged, sound)
    return sound


def _grouped(members: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """From pairs of a key and a member, each key's members."""
    groups = defaultdict(list)
    for key, member in members:
        groups[key].append(member)
    return dict(groups)


def _word_spans(units: Units, position: int) -> list[tuple[int, int]]:
    """The start and end of the word that holds this position, and of the few words after it."""
    first = max(0, position - _WORD_WINDOW)
    # Each unit stands as one character, so that lengths count units.
    window = "".join([unit if len(unit) == 1 else "#" for unit in units[first : position + _WORD_WINDOW]])
    edges = accumulate(map(len, rjieba.cut(window)), initial=first)
    return [(start, end) for start, end in pairwise(edges) if end > position]


def _all_han(units: Iterable[str]) -> bool:
    return all(map(HAN.match, units))


class ChineseRules:
    """A rule for each kind of error. The `sample` of clean text decides the script, and what counts as common."""

    def __init__(self, sample: Sequence[str]) -> None:
        text = "\n".join(sample)
        in_script = partial(to_script, script=script_of(text))
        self._often_extra = in_script(_OFTEN_EXTRA).split()
        self._often_missing = frozenset(in_script(_OFTEN_MISSING))
        self._confused_words = alternatives(group.split("/") for group in in_script(_CONFUSED_WORDS).split())
        self._look_alikes = alternatives("".join(map(in_script, group)) for group in LOOK_ALIKES.split())

        # How common each character, and each word of two characters, is. A short sample says little about that, so
        # the characters' counts start from those in a dictionary of phrases.
        self._counts: defaultdict[str, float] = defaultdict(float)
        in_phrases = Counter("".join(PHRASES_DICT))
        for character in _common_characters():
            self._counts[in_script(character)] += (1 + in_phrases[character]) / 50
        self._by_sound = _grouped((_sound(character), character) for character in self._counts)
        for character in HAN.findall(text):
            self._counts[character] += 1
        words = Counter(word for word in rjieba.cut(text) if len(word) == 2 and _all_han(word))
        self._counts.update(words)
        self._words_with = _grouped((character, word) for word in words for character in word)
        self._choices: dict[tuple[_Likeness, str], tuple[list[str], list[float]]] = {}

    def by_kind(self) -> dict[str, ErrorRule]:
        """The rules, by the kind of error that they make."""
        return {MISSING: self._missing, EXTRA: self._extra, SWAPPED: self._swapped, CONFUSED: self._confused}

    def _candidates(self, likeness: _Likeness, text: str) -> list[str]:
        if likeness == "sound":
            return self._by_sound.get(_sound(text), [])
        if likeness == "shape":
            return self._look_alikes.get(text, [])
        return [word for character in text for word in self._words_with.get(character, [])]

    def _similar(self, likeness: _Likeness, text: str, rng: Random) -> str | None:
        """Draws a character like `text` in "sound" or "shape", or a "word" that shares a character with it.

        Common ones are drawn more often. Returns None if there is none.
        """
        if (likeness, text) not in self._choices:
            others = [other for other in self._candidates(likeness, text) if other != text]
            self._choices[likeness, text] = others, list(accumulate(self._counts[other] + 0.01 for other in others))
        others, cumulative_weights = self._choices[likeness, text]
        return rng.choices(others, cum_weights=cumulative_weights)[0] if others else None

    def _missing(self, units: Units, position: int, rng: Random) -> Edit | None:
        """Drops a function word, and now and then another character or a short word."""
        if units[position] in self._often_missing:
            return Edit(position, position + 1, "")
        draw = rng.random()
        if draw < 0.12:
            start, end = _word_spans(units, position)[0]
        elif draw <= 0.3:
            start, end = position, position + 1
        else:
            return None
        if end - start > 2 or not _all_han(units[start:end]):
            return None
        return Edit(start, end, "")

    def _extra(self, units: Units, position: int, rng: Random) -> Edit | None:
        """After a word, adds a function word or a comma, the word's own end again, or a similar word."""
        start, end = _word_spans(units, position)[0]
        if not _all_han(units[start:end]):
            return None
        word = "".join(units[start:end])
        draw = rng.random()
        extra: str | None
        if draw < 0.7:
            extra = rng.choice(self._often_extra)
        elif draw < 0.8:
            extra = word[-2:]
        elif len(word) == 2:
            extra = self._similar("word", word, rng)
        else:
            extra = units[end - 1]
        if not extra:
            return None
        if extra == "，" and (end == len(units) or not HAN.match(units[end])):
            return None
        return Edit(end, end, " ".join(extra))

    def _swapped(self, units: Units, position: int, rng: Random) -> Edit | None:
        """Swaps two characters, or moves a word past the next one or two."""
        if rng.random() < 0.25:
            start, middle, end = position, position + 1, min(position + 2, len(units))
        else:
            spans = _word_spans(units, position)[: rng.choice((2, 2, 3))]
            start, middle = spans[0]
            _, end = spans[-1]
        if not _all_han(units[start:end]):
            return None
        return Edit(start, end, " ".join(units[middle:end] + units[start:middle]))

    def _confused(self, units: Units, position: int, rng: Random) -> Edit | None:
        """Writes a character of like sound or shape, a related function word, or a word that shares a character."""
        draw = rng.random()
        if draw < 0.45:
            start, end = position, position + 1
            if not HAN.fullmatch(units[position]):
                return None
            wrong = self._similar("sound" if draw < 0.3 else "shape", units[position], rng)
        else:
            start, end = _word_spans(units, position)[0]
            word = "".join(units[start:end])
            if word in self._confused_words:
                wrong = rng.choice(self._confused_words[word])
            elif len(word) == 2 and _all_han(units[start:end]):
                wrong = self._similar("word", word, rng)
            else:
                return None
        return Edit(start, end, " ".join(wrong)) if wrong else None
