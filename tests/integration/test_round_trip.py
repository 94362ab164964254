"""Whatever `convert` writes is recognised, reads back as the same corpus, and scores the same under every metric."""

import functools
from importlib.util import find_spec

import pytest
from availability import unavailable
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_multiref.cli.main import main
from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.files import write_lines
from fairseq_multiref.scoring import Scorer

ENGLISH = ["he", "go", "goes", "the", "school", "to", ",", ";", '"', "1,000", "café", "S", "source"]
CHINESE = list("他我去了学校的很，“1")
WRITERS = ["jsonl", "para", "st", "aligned", "m2"]


@st.composite
def corpora(draw, words, space):
    """Records with one to three references, each the source with up to two words replaced, and a system's output."""

    def edited(tokens):
        tokens = list(tokens)
        for at in draw(st.lists(st.integers(0, len(tokens) - 2), max_size=2)):
            tokens[at] = draw(st.sampled_from(["", *words]))
        return space.join(filter(None, tokens))

    records, hypotheses = [], []
    for number in range(1, draw(st.integers(1, 4)) + 1):
        tokens = [words[0], *draw(st.lists(st.sampled_from(words), min_size=4, max_size=7)), "." if space else "。"]
        references = tuple(edited(tokens) for _ in range(draw(st.integers(1, 3))))
        records.append(Record(str(number), space.join(tokens), references))
        hypotheses.append(draw(st.sampled_from([*references, edited(tokens)])))
    return records, hypotheses


def converted(name, to, folder):
    """Gives the name by which the output is read."""
    assert main(["convert", name, "--to", to, "-o", str(folder / "out")]) == 0
    if to == "aligned":
        return ",".join(map(str, [folder / "out.src", *sorted(folder.glob("out.ref*"))]))
    return str(folder / "out")


def check_round_trips(records, hypotheses, metrics, folder):
    def texts(corpus):
        return [(record.source, record.targets) for record in corpus]

    def scores(gold, metrics):
        return [Scorer(gold, metric).score_unchecked(hypotheses, pytest.fail).values for metric in metrics]

    original = str(folder / "original")
    write_lines(folder / "original", map(Record.to_json, records))
    expected = scores(records, metrics)
    for to in WRITERS:
        name = converted(original, to, folder / to)
        gold = read_corpus(name)
        assert texts(gold) == texts(records), to
        assert scores(gold, metrics) == expected, to
    # MaxMatch needs an M2 file's edits, which only M2 and JSON Lines keep.
    m2 = str(folder / "m2" / "out")
    for to in ("jsonl", "m2"):
        assert scores(read_corpus(converted(m2, to, folder)), ["m2"]) == scores(read_corpus(m2), ["m2"])
    sources = read_corpus(converted(original, "lines", folder), "lines")
    assert sources == [Record(record.id, record.source) for record in records]


@pytest.fixture
def errant_loaded_once(monkeypatch):
    if not (find_spec("errant") and find_spec("en_core_web_sm")):
        unavailable("needs the errant package and spaCy's en_core_web_sm")
    import errant

    monkeypatch.setattr(errant, "load", functools.cache(errant.load))


@pytest.mark.usefixtures("errant_loaded_once")
@settings(max_examples=8)
@given(corpora(ENGLISH, " "))
def test_english(tmp_path, corpus):
    check_round_trips(*corpus, ["gleu", "errant"], tmp_path)


@pytest.mark.usefixtures("cherrant_tables")
@settings(max_examples=12)
@given(corpora(CHINESE, ""))
def test_chinese(tmp_path, corpus):
    check_round_trips(*corpus, ["cherrant"], tmp_path)


def test_aligned_files_cannot_hold_a_source_without_references_beside_others(tmp_path, capsys):
    records = [Record("1", "he go .", ("he goes .",)), Record("2", "she go .")]
    write_lines(tmp_path / "original", map(Record.to_json, records))
    assert main(["convert", str(tmp_path / "original"), "--to", "aligned", "-o", str(tmp_path / "out")]) == 1
    assert "record 2 has no reference" in capsys.readouterr().err
    assert not list(tmp_path.glob("out*"))
