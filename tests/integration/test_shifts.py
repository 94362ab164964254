"""Lines that have slipped against their sources are refused, and nothing else is."""

import random

import pytest
from aligned_files import aligned
from commands import run
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.corpus import read_corpus
from fairseq_multiref.corpus.shifts import MAX_OFFSET, Alignment, check_order
from fairseq_multiref.errors import InputError
from fairseq_multiref.files import read_lines
from fairseq_multiref.scoring import Scorer, read_hypotheses


def sentences(count, seed=0):
    rng = random.Random(seed)
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(2, 7))) for _ in range(500)]
    return [" ".join(rng.choices(words, k=rng.randint(6, 15))) + " ." for _ in range(count)]


SOURCES = sentences(300)
CORRECTED = ["the " + source for source in SOURCES]  # none is a copy


def slipped(lines, start, length):
    """Without the line at `start`, and with a later one doubled, so that `length` lines are one too high."""
    return lines[:start] + lines[start + 1 : start + length + 1] + lines[start + length :]


@given(st.integers(0, 150), st.integers(3, 80), st.integers(1, MAX_OFFSET), st.booleans())
def test_a_shift_is_found_where_it_starts(start, length, distance, lines_were_added):
    texts = list(CORRECTED)
    start, offset = (start + distance, -distance) if lines_were_added else (start, distance)
    texts[start : start + length] = CORRECTED[start + offset : start + offset + length]
    shift = Alignment(texts, SOURCES).shift()
    assert (shift.first, shift.offset) == (start, offset)


def test_a_shift_is_found_among_blank_lines_and_repeated_sources():
    sparse = [text if index % 9 == 0 else "" for index, text in enumerate(CORRECTED)]
    assert Alignment(slipped(sparse, 10, 60), SOURCES).shift().first == 17
    texts, sources = ([line for line in lines for _ in range(4)] for lines in (CORRECTED, SOURCES))
    assert Alignment(slipped(texts, 40, 20), sources).shift().first == 43


def test_copies_of_distant_sources_are_found():
    with pytest.raises(InputError, match=r"^0: .* fits the source 150 below"):
        check_order(SOURCES[150:] + SOURCES[:150], SOURCES, str)


def test_merged_and_emptied_sentences_are_no_shift():
    sources = [text for number, source in enumerate(SOURCES) for text in (f"No {number} .", source)]
    joined = [f"No {number} . {source}" for number, source in enumerate(SOURCES)]
    for texts in ([line for text in joined for line in (text, "")], [line for text in joined for line in ("", text)]):
        assert list(Alignment(texts, sources).runs()) == []


def test_drafts_of_one_sentence_are_no_shift():
    """Each source is the correction of the one above."""
    drafts = [" ".join(SOURCES[0].split() + ["and so"] * count) for count in range(12)]
    assert Alignment(drafts[1:], drafts[:-1]).shift() is None


@pytest.mark.parametrize("seed", range(5))
def test_a_poor_model_on_similar_sources_is_no_shift(seed):
    rng = random.Random(seed)
    parts = [sentences(4, seed=part) for part in range(3)]
    sources, outputs = ([" ".join(map(rng.choice, parts)) for _ in range(400)] for _ in range(2))
    alignment = Alignment(outputs, sources)
    assert len(list(alignment.runs())) > 100
    assert alignment.shift() is None


def test_convert_and_prepare_refuse_shifted_references(tmp_path):
    corpus = aligned(tmp_path, SOURCES, CORRECTED, [*CORRECTED[:10], *CORRECTED[11:], ""])
    for command in (
        ["convert", corpus, "-o", tmp_path / "out.jsonl"],
        ["prepare", "--train", corpus, "--valid", corpus, "--characters", "--out", tmp_path / "out"],
    ):
        run("multiref", *command, check=False).refuses("column2:11: the lines are not in the order", "1 below")
    assert not list(tmp_path.glob("out*"))


def test_a_line_missing_from_jfleg(shared, tmp_path):
    sources, references = (read_lines(shared / "data" / "jfleg" / name) for name in ("dev.src", "dev.ref0"))
    with pytest.raises(InputError, match="column1:11: "):
        read_corpus(aligned(tmp_path, sources, [*references[:10], *references[11:], ""]))


def test_a_line_missing_from_mucgec_predictions(shared, cherrant_tables):
    folder = shared / "data" / "mucgec"
    scorer = Scorer(read_corpus(folder / "MuCGEC_dev.txt"), "mucgec")
    texts = read_hypotheses(folder / "example_pred_dev.txt", 1137).texts
    with pytest.raises(InputError, match="hypothesis 501: "):
        scorer.score(slipped(texts, 500, 100))


@pytest.mark.parametrize(
    ("source", "pattern"),
    [
        ("jfleg/dev.src", "jfleg/dev.*"),
        ("jfleg/test.src", "jfleg/test.*"),
        ("gmeg/fce/source", "gmeg/fce/ref*"),
        ("gmeg/wiki/source", "gmeg/wiki/ref*"),
        ("conll14/source.txt", "conll14/systems/*"),
    ],
)
def test_real_line_aligned_files_pass(shared, source, pattern):
    paths = [shared / "data" / source, *(shared / "data").glob(pattern)]
    assert {len(record.references) for record in read_corpus(",".join(map(str, paths)))} == {len(paths) - 1}


@pytest.mark.parametrize("pattern", ["cged/*.*ml", "conll1*/*.m2", "lang8*/*", "mucgec/*dev.txt", "n[al]*/*"])
def test_real_corpora_pass_as_pairs(shared, pattern):
    records = [record for path in (shared / "data").glob(pattern) for record in read_corpus(path)]
    pairs = [(reference, record.source) for record in records for reference in record.references]
    alignment = Alignment(*zip(*pairs, strict=True))
    assert (alignment.shift(), alignment.misplaced_copy()) == (None, None)
