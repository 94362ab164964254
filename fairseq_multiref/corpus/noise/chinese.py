"""Rules that write Chinese errors. The word lists are model-written."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from random import Random

import rjieba
from pypinyin import lazy_pinyin
from pypinyin.constants import PHRASES_DICT

from ...text.language import HAN
from .changes import CONFUSED, EXTRA, MISSING, SWAPPED, Change, Rule, Units
from .groups import alternatives
from .look_alikes import LOOK_ALIKES
from .scripts import script_of, to_script

_CONFUSED_WORDS = """
    的/地/得  了/过/着  不/没/没有  在/到/从  对/给/向/跟  和/跟/与/而  把/被/让/使  是/有/在  能/会/可以  要/想/会
    就/才/也/都  又/再/还/也  很/太/真/更  吗/呢/吧  他/她/它  这/那  这样/这么/那么  什么/怎么  个/位/种/件/条/次
    二/两  上/里/中/下  来/去/到  做/作/当  或者/还是  因为/为了/由于  所以/然后/而且  但是/而且/却  虽然/即使/尽管
    如果/只要/只有  对于/关于/对  以后/后来/然后  时候/时间/时  知道/认识/了解  觉得/认为/以为  一点/有点/一些  ，/。/、
"""
_OFTEN_EXTRA = "的 的 的 了 了 了 是 是 在 有 很 都 也 就 要 会 和 对 上 中 到 着 地 们 我 而 得 一个 可以 ，"
_OFTEN_MISSING = "的了是在有很都也就要会能和对上中里到着过地得们我而把被个，"
_SIMILAR_SOUNDS = [(r"^([zcs])h", r"\1"), (r"^n", "l"), (r"ng$", "n")]  # zh, ch, sh as z, c, s; n as l; -ng as -n
_WORD_WINDOW = 8  # characters on either side of a position that are split into words


def _common_characters() -> list[str]:
    """The 3,755 characters of GB 2312's first level."""
    codes = (bytes([row, cell]) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF))
    return [code.decode("gb2312") for code in codes if code <= b"\xd7\xf9"]


def _sound(character: str) -> str:
    """Pinyin without a tone, and without the differences that many speakers don't make."""
    sound = lazy_pinyin(character)[0]
    for pattern, merged in _SIMILAR_SOUNDS:
        sound = re.sub(pattern, merged, sound)
    return sound


def _grouped(members: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, member in members:
        groups[key].append(member)
    return dict(groups)


def _words(units: Units, at: int) -> list[tuple[int, int]]:
    """The spans of the word that holds position `at`, and of the few words after it."""
    first = max(0, at - _WORD_WINDOW)
    window = "".join([unit if len(unit) == 1 else "#" for unit in units[first : at + _WORD_WINDOW]])
    edges = accumulate(map(len, rjieba.cut(window)), initial=first)
    return [(start, end) for start, end in pairwise(edges) if end > at]


def _all_han(units: Units) -> bool:
    return all(map(HAN.match, units))


class ChineseRules:
    """The sample of clean text decides the script, and which characters and words count as common."""

    def __init__(self, sample: Sequence[str]) -> None:
        text = "\n".join(sample)
        convert = partial(to_script, script=script_of(text))
        self._often_extra = convert(_OFTEN_EXTRA).split()
        self._often_missing = frozenset(convert(_OFTEN_MISSING))
        self._listed_words = alternatives(group.split("/") for group in convert(_CONFUSED_WORDS).split())
        self._look_alikes = alternatives("".join(map(convert, group)) for group in LOOK_ALIKES.split())

        # A short sample says little about what is common, so the counts start from those in a dictionary of phrases.
        in_phrases = Counter("".join(PHRASES_DICT))
        self._counts: defaultdict[str, float] = defaultdict(float)
        for character in _common_characters():
            self._counts[convert(character)] += (1 + in_phrases[character]) / 50
        self._by_sound = _grouped((_sound(character), character) for character in self._counts)
        for character in HAN.findall(text):
            self._counts[character] += 1

        words = Counter(word for word in rjieba.cut(text) if len(word) == 2 and _all_han(tuple(word)))
        self._counts.update(words)
        self._words_with = _grouped((character, word) for word in words for character in word)
        self._choices: dict[tuple[str, str], tuple[list[str], list[float]]] = {}

    def by_kind(self) -> dict[str, Rule]:
        return {MISSING: self._missing, EXTRA: self._extra, SWAPPED: self._swapped, CONFUSED: self._confused}

    def _candidates(self, likeness: str, text: str) -> list[str]:
        if likeness == "sound":
            return self._by_sound.get(_sound(text), [])
        if likeness == "shape":
            return self._look_alikes.get(text, [])
        return [word for character in text for word in self._words_with.get(character, [])]

    def _similar(self, likeness: str, text: str, rng: Random) -> str | None:
        """A character like `text` in "sound" or "shape", or a "word" that shares a character with it."""
        if (likeness, text) not in self._choices:
            others = [other for other in self._candidates(likeness, text) if other != text]
            self._choices[likeness, text] = others, list(accumulate(self._counts[other] + 0.01 for other in others))
        others, weights = self._choices[likeness, text]
        return rng.choices(others, cum_weights=weights)[0] if others else None

    def _missing(self, units: Units, at: int, rng: Random) -> Change | None:
        if units[at] in self._often_missing:
            return Change(at, at + 1, ())
        draw = rng.random()
        if draw > 0.3:
            return None
        start, end = _words(units, at)[0] if draw < 0.12 else (at, at + 1)
        return Change(start, end, ()) if end - start <= 2 and _all_han(units[start:end]) else None

    def _extra(self, units: Units, at: int, rng: Random) -> Change | None:
        start, end = _words(units, at)[0]
        if not _all_han(units[start:end]):
            return None
        word, draw = "".join(units[start:end]), rng.random()
        if draw < 0.7:
            extra: str | None = rng.choice(self._often_extra)
        elif draw < 0.8:
            extra = word[-2:]
        elif len(word) == 2:
            extra = self._similar("word", word, rng)
        else:
            extra = units[end - 1]
        if not extra or (extra == "，" and not (units[end:] and HAN.match(units[end]))):
            return None
        return Change(end, end, tuple(extra))

    def _swapped(self, units: Units, at: int, rng: Random) -> Change | None:
        if rng.random() < 0.25:
            start, middle, end = at, at + 1, min(at + 2, len(units))
        else:
            words = _words(units, at)[: rng.choice((2, 2, 3))]  # the first moves past the others
            (start, middle), end = words[0], words[-1][1]
        if not _all_han(units[start:end]):
            return None
        return Change(start, end, units[middle:end] + units[start:middle])

    def _confused(self, units: Units, at: int, rng: Random) -> Change | None:
        start, end, draw = at, at + 1, rng.random()
        if draw < 0.45:
            if not HAN.fullmatch(units[at]):
                return None
            wrong = self._similar("sound" if draw < 0.3 else "shape", units[at], rng)
        else:
            start, end = _words(units, at)[0]
            word = "".join(units[start:end])
            if word in self._listed_words:
                wrong = rng.choice(self._listed_words[word])
            elif len(word) == 2 and _all_han(units[start:end]):
                wrong = self._similar("word", word, rng)
            else:
                return None
        return Change(start, end, tuple(wrong)) if wrong else None
