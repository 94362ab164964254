"""The consensus of edit levels, on text."""

import math
from collections import defaultdict

import Levenshtein
from hypothesis import given
from hypothesis import strategies as st
from proposing import proposals

from fairseq_multiref.combining.consensus import Consensus
from fairseq_multiref.text.edits import diff


def test_consensus_may_be_a_text_that_no_level_wrote():
    given = proposals("a b c d e f g", "A b C d e f g", "A b c d E f g", "a b C d E f G")
    assert Consensus(chinese=False, threshold=0.5)(given)[0] == "A b C d E f g"


def test_a_level_that_is_unsure_of_an_edit_gives_it_less_of_its_vote():
    sure, unsure = {"A b": 0.9, "a b": 0.001}, {"A b": 0.4, "a b": 0.39}
    choose = Consensus(chinese=False, threshold=0.7)
    assert [choose(proposals("a b", level, level))[0] for level in (sure, unsure)] == ["A b", "a b"]


def test_a_new_ending_needs_fewer_votes_than_a_new_word():
    given = proposals("he walk a bit", "he walks a lot", "he walk a bit")
    assert Consensus(chinese=False)(given)[0] == "he walks a bit"


def test_chinese_is_voted_on_by_character_and_keeps_its_spaces():
    given = proposals("我 like 学效了", "我 like 学校了", "你 like 学校了", "我 like 学校")
    assert Consensus(chinese=True, threshold=0.5)(given)[0] == "我 like 学校了"


TEXTS = st.lists(st.sampled_from("abc"), max_size=8).map(" ".join)


@given(TEXTS, TEXTS, TEXTS, st.floats(0.75, 0.85))
def test_a_clear_majority_gets_its_text(source, text, other, threshold):
    assert Consensus(False, threshold)(proposals(source, other, *[text] * 9))[0] == text


@given(TEXTS, st.lists(TEXTS, min_size=2, max_size=5), st.floats(0, 1))
def test_consensus_has_only_words_that_were_proposed(source, texts, threshold):
    best, *others = Consensus(False, threshold)(proposals(source, *texts))
    assert set(best.split()) <= set(" ".join([source, *texts]).split()) and set(others) == set(texts)


def plain_consensus(source, levels, chinese, threshold):
    """The rule of docs/levels.md, on lists of tokens, without the machinery that `multiref combine` shares."""
    split, join = (list, "".join) if chinese else (str.split, " ".join)
    tokens, votes = split(source), defaultdict(float)
    for level in levels:
        for text, chance in level.items():
            new = split(text)
            for start, end, new_start, new_end in diff(tokens, new):
                share = chance**2 / math.fsum(other**2 for other in level.values()) / len(levels)
                votes[start, end, tuple(new[new_start:new_end])] += share
    support = {
        (start, end, new): round(min(vote, 1) ** (1 - 0.8 * Levenshtein.ratio(join(tokens[start:end]), join(new))), 9)
        for (start, end, new), vote in votes.items()
    }
    passed = []
    for start, end, new in sorted(support, key=support.get, reverse=True):
        if support[start, end, new] > threshold and all(end < other[0] or other[1] < start for other in passed):
            passed.append((start, end, new))
    for start, end, new in sorted(passed, reverse=True):
        tokens[start:end] = new
    return join(tokens)


WORDS = st.lists(st.sampled_from(["a", "an", "go", "goes", ","]), max_size=5).map(" ".join)


@given(
    WORDS, st.lists(st.lists(WORDS, min_size=1, max_size=2), min_size=2, max_size=3), st.booleans(), st.floats(0, 0.9)
)
def test_consensus_equals_the_plain_rule(source, lists, chinese, threshold):
    levels = [{text: 1 / (number + rank + 2) for rank, text in enumerate(texts)} for number, texts in enumerate(lists)]
    found = Consensus(chinese, threshold)(proposals(source, *levels))[0]
    assert found == plain_consensus(source, levels, chinese, threshold)
