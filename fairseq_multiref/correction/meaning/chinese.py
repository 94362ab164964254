"""The meaning guards for Chinese. The word lists are model-written."""

from collections import Counter

import regex

from ...text.edits import apply_edits
from ..changes import CLAUSE_MARK, WordChange, by_clause
from ..results import Reason

MIN_CLAUSE = 5  # characters; an edit that adds or drops this many is taken to add or drop a clause

_NEGATION = regex.compile(
    r"""(?: 不但|不仅|不僅|不光|不只|不管|不论|不論|不过|不過|不断|不斷|不得不|不得了|不禁|不然|差不多
      | [无無][论論] | (?P<asked>\p{Han})[不没沒](?P=asked)
      | 非常|除非|是非|未来|未來|[特分区區告性类類级級差个個识識离離][别別]|[别別][人的处墅外]
      | [淹沉埋出][没沒] ) (*SKIP)(*FAIL)  # words that negate nothing
    | [不没沒无無未非别別勿莫]""",
    regex.VERBOSE,
)
# After these verbs, a negation is a common mistake that says the opposite of what is meant: 防止事故不再发生.
_NEGATIVE_VERB = regex.compile("防止|避免|禁止|切忌|杜绝|阻止|劝阻|以免|以防|预防|否认|忌")
_NUMBER = regex.compile(
    r"(?:十分(?!钟|鐘|之)|千万(?=[不别要])|万一|百姓|零食)(*SKIP)(*FAIL)"  # words that count nothing
    r"|[〇零二两兩俩倆三四五六七八九十百千万萬亿億半]"
)
_SAME_NUMBER = str.maketrans("两兩俩倆萬億〇", "二二二二万亿零")
_OPPOSITES = """大小 多少 高低 高矮 长短 好坏 买卖 前后 左右 早晚 快慢 冷热 新旧 开关 输赢 胜败 真假
    男女 爱恨 增减 升降 涨跌 贫富 远近 强弱 轻重 难易 生死 内外 南北 东西 进退 加减 对错"""
_OPPOSITE_PAIRS = {frozenset(pair) for pair in _OPPOSITES.split()}
# Characters of particles, prepositions, connectives, pronouns, adverbs and light verbs, which a correction may swap.
_FUNCTION_CHARACTERS = frozenset(
    """的地得了着过吗呢吧啊呀们个些这那哪其此之所以因为由于而且并但是可却虽然尽管如果假若要就才都也还又再更最很太非常十分
    特别比较越和与跟同及或者在从自到向往对给把被让使令将会能够应该当必须需想有没不无论只仅已经曾正一直总终后前时候里中上
    下面来去起出做作进行成变我你他她它己什么怎样般关通根据按照即便既否则另外除随至甚每各种次件位条点儿子等真确实"""
)


def _sound(characters: list[str]) -> set[str]:
    """Their syllables, without tones and the distinctions that many speakers don't make."""
    import pypinyin  # a third of a second, which only a swap of whole words needs

    syllables = pypinyin.lazy_pinyin("".join(characters))
    return {regex.sub(r"(?<=[zcs])h|(?<=n)g$", "", syllable) for syllable in syllables}


def _changes_negation(changes: list[WordChange]) -> bool:
    """Whether the edits of one clause add or drop a negation."""
    source = changes[0].sentence
    corrected = apply_edits(source, [change.edit for change in changes])
    gained = len(_NEGATION.findall(corrected)) - len(_NEGATION.findall(source))
    clause_before = CLAUSE_MARK.split(changes[0].before)[-1]
    if gained < 0 and _NEGATIVE_VERB.search(clause_before):
        return False
    return gained != 0


def _numbers(text: str) -> Counter[str]:
    """一 is left out: it is mostly an article."""
    return Counter(match[0].translate(_SAME_NUMBER) for match in _NUMBER.finditer(text))


def _is_whole_clause(change: WordChange) -> bool:
    """Whether the edit's two ends are both at punctuation, or at an end of the sentence."""
    text = change.sentence[change.edit.start : change.edit.end] + change.edit.replacement
    starts_clause = not change.before or CLAUSE_MARK.search(change.before[-1] + text[0])
    ends_clause = not change.after or CLAUSE_MARK.search(text[-1] + change.after[0])
    return bool(starts_clause and ends_clause)


def chinese_meaning_change(changes: list[WordChange]) -> Reason | None:
    """How one edit, or the edits of one move, would change the sentence's meaning. None if they wouldn't."""
    source = changes[0].sentence
    corrected = apply_edits(source, [change.edit for change in changes])
    old = Counter(character for change in changes for character in change.old)
    new = Counter(character for change in changes for character in change.new)
    removed, added = old - new, new - old

    if any(map(_changes_negation, by_clause(changes, CLAUSE_MARK))):
        return Reason.NEGATION
    if removed.total() == added.total() == 1 and frozenset(removed + added) in _OPPOSITE_PAIRS:
        return Reason.NEGATION
    if _numbers(source) != _numbers(corrected):
        return Reason.NUMBER

    lost = [character for character in removed if character not in _FUNCTION_CHARACTERS]
    gained = [character for character in added if character not in _FUNCTION_CHARACTERS]
    growth = added.total() - removed.total()
    is_clause = abs(growth) >= MIN_CLAUSE or (abs(growth) >= 3 and any(map(_is_whole_clause, changes)))
    if growth < 0 and (is_clause or len(lost) - len(gained) >= 3):
        return Reason.DELETION
    if growth > 0 and (is_clause or len(gained) - len(lost) >= 3):
        return Reason.INVENTION
    if len(lost) >= 2 and len(gained) >= 2 and _sound(lost).isdisjoint(_sound(gained)):
        return Reason.UNRELATED
    return None
