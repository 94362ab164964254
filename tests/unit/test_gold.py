"""The references that M2 and line-aligned files give, and the signature that names them."""

from importlib.metadata import version

import pytest
from aligned_files import aligned
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.corpus.readers import read_records
from fairseq_multiref.errors import InputError
from fairseq_multiref.scoring import Scorer, read_gold


def edit(start, end, correction, annotator=0, kind="R"):
    return f"A {start} {end}|||{kind}|||{correction}|||REQUIRED|||-NONE-|||{annotator}"


def m2(*lines):
    return read_records(lines, "gold", "m2")


def references(records):
    return [record.references for record in records]


@given(st.permutations([edit(1, 2, "x"), edit(2, 2, "y"), edit(2, 4, "z"), edit(1, 4, "OUTER")]))
def test_the_outer_edit_wins(nested):
    beside = [edit(1, 1, "before"), edit(4, 4, "after")]
    assert references(m2("S a b c d e", *nested, *beside)) == [("a before OUTER after e",)]


def test_an_outer_edit_that_corrects_nothing_hides_nothing():
    assert references(m2("S a b c", edit(0, 3, "a b c", kind="UNK"), edit(0, 1, "x"))) == [("x b c",)]


ABSENT = ["S He go home now .", edit(1, 2, "goes"), edit(1, 2, "went", 1), "S We met on Monday .", edit(2, 3, "", 1)]


def test_without_noop_an_absent_annotator_changed_nothing():
    assert references(m2(*ABSENT, "S Fine .")) == [
        ("He goes home now .", "He went home now ."),
        ("We met on Monday .", "We met Monday ."),
        ("Fine .", "Fine ."),
    ]


def test_with_noop_an_absent_annotator_gave_no_reference():
    records = m2(*ABSENT, "S Fine .", edit(-1, -1, "-NONE-", kind="noop"))
    assert references(records)[1:] == [("We met Monday .",), ("Fine .",)]


def test_an_annotator_of_a_small_part_gave_no_other_references():
    records = m2(*ABSENT[:3], *["S a b", edit(0, 1, "c")] * 100)
    assert set(references(records[1:])) == {("c b",)}


@pytest.mark.parametrize("metric", ["m2", "errant"])
def test_the_edit_metrics_ignore_an_absent_annotator_as_the_official_ones_do(metric):
    gold = m2(*ABSENT)
    score = Scorer(gold, metric).score([record.source for record in gold])
    assert score.sentences[1] == {"reference": 1, "tp": 0, "fp": 0, "fn": 1}


RAGGED = [
    Record("1", "他昨天去学校了 。 a b c", ("他昨天去了学校 。 a b c", "昨天他去了学校 。 a b c")),
    Record("2", "我很喜欢的看书 。 d e f g", ("我很喜欢看书 。 d e f g",)),
]


@pytest.mark.parametrize("metric", ["gleu", "cherrant"])
def test_padding_is_no_reference(tmp_path, cherrant_tables, metric):
    sources = [record.source for record in RAGGED]
    full, padded = [record.references[0] for record in RAGGED], [RAGGED[0].references[1], " "]
    gold = read_corpus(aligned(tmp_path, sources, full, padded))
    assert gold == RAGGED
    assert Scorer(gold, metric).score(full) == Scorer(RAGGED, metric).score(full)
    assert read_corpus(aligned(tmp_path, sources, padded, full))[1] == RAGGED[1]


def test_a_sentence_with_only_blank_lines_was_deleted(tmp_path, caplog):
    gold = read_corpus(aligned(tmp_path, ["a b c d e", "f g"], ["a b c d e", ""], ["a b c d e", ""]))
    assert gold[1].references == ("",)
    assert "column0:2: every reference is blank" in caplog.text
    scorer = Scorer(gold, "gleu")
    assert scorer.score(["a b c d e", ""]).values["gleu"] == 1 > scorer.score(["a b c d e", "f g"]).values["gleu"]


def test_one_file_of_multigec_references(tmp_path):
    paths = aligned(tmp_path, ["### essay_id = 1", "He go home."], ["### essay_id = 1", "He goes home."]).split(",")
    assert references(read_gold(paths[1:], source=paths[0])) == [("He goes home.",)]


def test_gleu_draws_a_deleted_sentence_at_its_own_place():
    """The hypothesis is perfect against one reference and scores 0 against the other."""

    def gleu(*texts):
        return Scorer([Record("1", "a b c d", texts)], "gleu").score(["a b c d"]).values["gleu"]

    assert gleu("", "a b c d") == gleu("w x y z", "a b c d") != gleu("a b c d", "")


@pytest.mark.parametrize("metric", ["m2", "errant"])
def test_the_signature_covers_the_edits_and_the_version(metric):
    golds = [
        m2("S a b c", edit(0, 2, "x y")),
        m2("S a b c", edit(0, 1, "x"), edit(1, 2, "y")),
        m2("S a b c", edit(0, 2, "x y||z")),
        m2("S a b c", edit(0, 2, "x y", kind="other")),
    ]
    assert {gold[0].references for gold in golds} == {("x y c",)}
    signatures = {Scorer(gold, metric).signature for gold in golds}
    assert len(signatures) == len(golds)
    assert all(signature.endswith(f"|version:{version('fairseq-multiref')}") for signature in signatures)


def test_the_named_language_overrides_the_script(tmp_path, cherrant_tables):
    (tmp_path / "gold").write_text("\n".join(["S a b c 的 d", edit(3, 4, "地")]), encoding="utf-8")
    with pytest.raises(InputError, match="give --language zh"):
        Scorer(read_gold([tmp_path / "gold"]), "cherrant")
    gold = read_gold([tmp_path / "gold"], language="zh")
    score = Scorer(gold, "cherrant", language="zh").score(["abc地d"])
    assert (gold[0].source, score.f, score.edit_rate) == ("abc的d", 1, 0.2)
    assert score.values == {"tp": 1, "fp": 0, "fn": 0, "precision": 1, "recall": 1, "f": 1, "edit_rate": 0.2}
