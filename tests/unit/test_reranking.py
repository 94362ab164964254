"""Choosers and their analysis, on text."""

import json
import math

import pytest
from commands import run
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.combining.candidates import Candidate, Proposals
from fairseq_multiref.combining.consensus import Consensus
from fairseq_multiref.corpus.levels import Levels


def proposals(source, *levels):
    """Each level is a text, or texts with their probabilities."""
    lists = ({level: 1} if isinstance(level, str) else level for level in levels)
    rows = ((number, text, chance) for number, texts in enumerate(lists, 1) for text, chance in texts.items())
    return Proposals(source, [Candidate(number, text, math.log(chance) / 4, 4) for number, text, chance in rows])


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


GOLD = """S a b c d e
A 0 1|||One|||A|||REQUIRED|||-NONE-|||0

S f g h i j
A 0 1|||One|||F|||REQUIRED|||-NONE-|||0
A 4 5|||Two|||J|||REQUIRED|||-NONE-|||0
"""
ROWS = [
    proposals("a b c d e", {"A b c d e": 0.5}, {"A b c d E": 0.6}),
    proposals("f g h i j", {"F g h i j": 0.5}, {"F g h i J": 0.4}),
]


@pytest.fixture
def analyse(tmp_path):
    def analyse(lines, **options):
        (tmp_path / "gold").write_text(GOLD)
        (tmp_path / "all").write_text("\r\n\r\n".join(lines), encoding="utf-8-sig")
        flags = ["--metric", "m2", "--gold", tmp_path / "gold", "--json"]
        return run("multiref", "levels", tmp_path / "all", *flags, **options)

    return analyse


LINES = [row.to_json(key, Levels((0.2,), chinese=False)) for key, row in enumerate(ROWS)]


def test_the_papers_table(analyse):
    rows = json.loads(analyse(reversed(LINES)).out)["rows"]
    found = {
        name: [row.get(key) for key in ("tp", "fp", "fn", "edit_rate", "control_accuracy")]
        for name, row in rows.items()
    }
    del found["consensus"]
    assert found == {
        "level 1": [2, 0, 1, 0.2, 1],
        "level 2": [3, 1, 0, 0.4, 1],
        "softmax": [2, 1, 1, 0.3, None],
        "gold": [3, 0, 0, 0.3, 1],
        "oracle": [3, 0, 0, 0.3, None],
    }


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (LINES[1:], "no line with id 0"),
        (LINES[:1], "has 1 sentences"),
        ([LINES[0], LINES[1][:50]], "all:3: not a whole line"),
        (LINES * 2, "all:5: sentence 0 is there twice"),
        ([LINES[0].replace("a b c d e", "other"), LINES[1]], "the source is 'other'"),
    ],
)
def test_candidates_that_do_not_fit_are_refused(analyse, lines, message):
    analyse(lines, check=False).refuses(message)
