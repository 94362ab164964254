"""The page of `multiref score --html`: its counts are the scores', and users' text stays text."""

import json
import re
from collections import Counter

import pytest
from corpus_files import a_line
from hypothesis import given, settings
from hypothesis import strategies as st
from pages import data_of, table

from fairseq_multiref.corpus import Record
from fairseq_multiref.corpus.m2 import parse_m2
from fairseq_multiref.corpus.readers import read_records
from fairseq_multiref.report.comparison import comparison_page, short_names
from fairseq_multiref.report.verdicts import OUTCOMES, compare_edits, select
from fairseq_multiref.scoring import Scorer, Settings
from fairseq_multiref.scoring.settings import CHOICES

GOLD = [
    "S He go to school by the bus .",
    a_line(1, 2, "goes", kind="R:VERB:SVA"),
    a_line(5, 6, "", kind="U:DET"),
    a_line(1, 2, "goes", 1, kind="R:VERB:TENSE"),
    "S She have two cat .",
    a_line(1, 2, "has||had", kind="R:VERB:SVA"),
    a_line(3, 4, "cats", kind="R:NOUN:NUM"),
    "S All is well here .",
    a_line(-1, -1, "-NONE-", kind="noop"),
]
OUTPUTS = {
    "old": ["He goes to school by bus .", "She have two cats .", "All is fine here ."],
    "new": ["He goes to school by the bus .", "She had two cat .", "All is well here ."],
}


def page_of(scorer, outputs, **options):
    return comparison_page(scorer, list(outputs), [scorer.score(texts) for texts in outputs.values()], **options)


@pytest.fixture(scope="module")
def maxmatch():
    return Scorer(read_records(GOLD, "gold", "m2"), "m2")


def test_two_systems_edit_by_edit(maxmatch):
    page = page_of(maxmatch, OUTPUTS)
    assert [list(edit.values()) for edit in data_of(page)["edits"]] == [
        # The systems are scored against different annotators, who give the first edit different types.
        [0, 1, 2, ["goes"], [["right", "R:VERB:SVA"], ["right", "R:VERB:TENSE"]]],
        [0, 5, 6, [""], [["right", "U:DET"], None]],
        [1, 1, 2, ["has", "had"], [["missed", "R:VERB:SVA"], ["right", "R:VERB:SVA"]]],
        [1, 3, 4, ["cats"], [["right", "R:NOUN:NUM"], ["missed", "R:NOUN:NUM"]]],
        [2, 2, 3, ["fine"], [["false", "(no type)"], None]],
    ]
    assert [row[:4] for row in table(page, "scores")] == [["old", "3", "1", "1"], ["new", "2", "0", "1"]]
    assert table(page, "differences") == [
        ["in old, but not in new", "2", "1", "1"],
        ["in new, but not in old", "1", "1", "0"],
    ]
    assert table(page, "by-type") == [  # right, missed and recall of each; gained, lost and the change in recall
        ["R:VERB:SVA", "1", "1", "50.00", "1", "0", "100.00", "1", "0", "+50.00"],
        ["R:NOUN:NUM", "1", "0", "100.00", "0", "1", "0.00", "0", "1", "-100.00"],
        ["R:VERB:TENSE", "0", "0", "", "1", "0", "100.00", "0", "0", ""],
        ["U:DET", "1", "0", "100.00", "0", "0", "", "0", "1", ""],
    ]
    assert [row[0] for row in table(page_of(maxmatch, OUTPUTS, type_level="operation"), "by-type")] == ["R", "U"]


def test_one_system_and_three(maxmatch):
    alone = page_of(maxmatch, {"old": OUTPUTS["old"]})
    assert 'id="differences"' not in alone and table(alone, "by-type")[0] == ["R:VERB:SVA", "1", "1", "50.00"]
    three = page_of(maxmatch, OUTPUTS | {"twin": OUTPUTS["old"]})
    assert [row[1:] for row in table(three, "differences")[2:]] == [["0", "0", "0"]] * 2


def test_gleu_compares_sentences(maxmatch):
    page = page_of(Scorer(maxmatch.metric.gold, "gleu"), {"same": maxmatch.sources, "old": OUTPUTS["old"]})
    assert "it has no edits or error types" in page and 'id="by-type"' not in page
    assert table(page, "differences") == [["same scores above old", "1"], ["old scores above same", "2"]]
    assert data_of(page)["sentences"][2]["gleu"][0] == 1


def test_an_edit_that_the_gold_lists_twice_is_explained():
    scorer = Scorer(read_records(["S a b c d e f", a_line(0, 1, "x"), a_line(0, 1, "x")], "gold", "m2"), "m2")
    page = page_of(scorer, {"system": ["x b c d e y"]})
    assert table(page, "scores")[0][1:4] == ["2", "0", "0"]
    assert "lists 1 more than the scores count" in " ".join(page.split())


def test_chinese_edits_are_shown_without_spaces(cherrant_tables):
    scorer = Scorer([Record("1", "我很喜欢看书本。", ("无法标注", "我非常喜欢看书。"))], "mucgec")
    data = data_of(page_of(scorer, {"a": ["我非常喜欢看书本。"], "b": ["我很喜欢看书。"]}))
    assert [(edit["corrections"], edit["verdicts"]) for edit in data["edits"]] == [
        (["非常"], [["right", "S"], ["missed", "S"]]),
        ([""], [["missed", "R"], ["right", "R"]]),
    ]
    assert (data["separator"], data["sentences"]["0"]["annotators"]) == ("", [1, 1])


@pytest.mark.parametrize("metric", ["m2", "gleu"])
def test_users_text_stays_text(metric):
    text = "</script><img/src=x>{{7*7}}<!--\"'&amp;"
    gold = read_records([f"S a {text} b", a_line(0, 1, text, kind=text)], "gold", "m2")
    page = page_of(Scorer(gold, metric), {"<img/src=x>\udcff": [f"{text} {text} b"]})
    assert "<img" not in page and "<!--" not in page and page.count("</script>") == 2
    assert json.dumps(text)[1:-1] in json.dumps(data_of(page))
    assert not re.search(r'(src|href)="(?!#)', page) and page.encode()


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["runs/out.txt"], ["out"]),
        (["a/one.txt", "/b/c/two.txt"], ["one", "two"]),
        (["dev.src", "dev.out"], ["dev.src", "dev.out"]),
        (["m/cat/1/dev/output", "m/avg/1/dev/output"], ["cat", "avg"]),
        (["m/cat/1/output", "m/cat/2/output", "m/avg/1/output"], ["cat/1", "cat/2", "avg/1"]),
        (["out", "out"], ["out (1)", "out (2)"]),
    ],
)
def test_short_names(files, names):
    assert short_names(files) == names


SOURCE = "S a b c d"
edits = st.lists(
    st.tuples(st.integers(0, 4), st.integers(0, 1), st.sampled_from("xy"), st.sampled_from("PQ")), max_size=3
)


def block(annotators):
    lines = [SOURCE]
    for annotator, own in enumerate(annotators):
        lines += [a_line(start, min(4, start + size), text, annotator, kind) for start, size, text, kind in own]
    return lines


@settings(max_examples=60)
@given(
    st.lists(edits, min_size=1, max_size=2), st.lists(edits, min_size=1, max_size=3), st.sampled_from(CHOICES["mode"])
)
def test_every_system_has_a_verdict_for_each_edit_that_it_is_scored_on(annotators, systems, mode):
    metric = Scorer(read_records(block(annotators), "gold", "m2"), Settings("errant", mode=mode)).metric
    scores = [metric.compare(list(parse_m2(block([system]), "system"))) for system in systems]
    compared = compare_edits(metric, scores)
    for system, score in enumerate(scores):
        for outcome, count in zip(OUTCOMES, ("tp", "fn", "fp"), strict=True):
            listed = Counter(verdict.type for verdict in select(compared, outcome, system))
            assert listed == Counter({name: getattr(counts, count) for name, counts in score.types.items()})
            assert listed.total() == getattr(score, count)
        gained, lost = len(select(compared, "right", system, 0)), len(select(compared, "right", 0, system))
        assert gained - lost == score.tp - scores[0].tp
