import ast
import csv
import io
import sys
from importlib.util import find_spec

import pytest
from availability import unavailable
from hypothesis import given, settings
from hypothesis import strategies as st
from scored_sentences import RIGHT, SOURCES

from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.corpus.m2 import format_m2, record_block
from fairseq_multiref.scoring import Scorer, Settings, read_gold, read_hypotheses
from fairseq_multiref.scoring.maxmatch import counting, listed, swept
from fairseq_multiref.scoring.maxmatch.lattice import GoldEdit, Lattice


def rows(path):
    return list(csv.reader(path.open(), delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.mark.parametrize("listed_nodes", [counting.MAX_LISTED_NODES, 0])
@pytest.mark.parametrize("system", ["EditScorer", "GECToR-2024", "T5-11B"])
def test_maxmatch_counts_on_every_sentence(shared, monkeypatch, system, listed_nodes):
    monkeypatch.setattr(counting, "MAX_LISTED_NODES", listed_nodes)
    gold = read_corpus(shared / "data" / "conll14" / "official-2014.combined.m2")
    hypotheses = read_hypotheses(shared / "data" / "conll14" / "systems" / f"{system}.txt", len(gold))
    official = rows(shared / "golden" / "m2" / f"{system}.per_sentence.tsv")[1:]
    ours = []
    for line, (record, text) in enumerate(zip(gold, hypotheses.texts, strict=True), 1):
        edits = counting.gold_edits(record_block(record))
        counts = [
            found.counts for found in counting.sentence_matches(record.source.split(), text.split(), [*edits.values()])
        ]
        ours += [[line, annotator, tp, tp + fp, tp + fn] for annotator, (tp, fp, fn) in zip(edits, counts, strict=True)]
    assert ours == [list(map(int, row[:2] + row[3:6])) for row in official]
    score = Scorer(gold, "conll14").score(hypotheses)
    assert [row["reference"] for row in score.sentences] == [int(row[1]) for row in official if row[2] == "1"]
    tp, _, fn = map(sum, zip(*score.types.values(), strict=True))
    assert (tp, fn) == (score.tp, score.fn)
    assert score.types["SVA"].ratios(1).recall > 2 * score.types["Wci"].ratios(1).recall > 0
    (totals,) = (row for row in rows(shared / "golden" / "m2" / "conll14_scores.tsv") if row[0] == system)
    assert [score.precision, score.recall, score.f] == list(map(float, totals[4:]))


@pytest.mark.parametrize(
    ("case", "recall"), [("rewritten30", 1), ("repetitive30", 1), ("rewritten60", 0), ("repetitive60", None)]
)
def test_cases_that_are_slow_officially(shared, case, recall):
    folder = shared / "golden" / "m2" / "slow_cases"
    scorer = Scorer(read_corpus(folder / f"gold{case[-2:]}.m2"), "m2")
    score = scorer.score(read_hypotheses(folder / f"{case}.txt", 1))
    assert score.fp > 0
    assert recall is None or (score.precision, score.recall) == (0, recall)


words = st.lists(st.sampled_from("abcde"), max_size=8)


@given(words, words, st.data())
def test_both_path_searches_reach_the_hypothesis_with_as_many_matches(source, hypothesis, data):
    gold, at = [], 0
    while (start := at + data.draw(st.integers(0, 3))) < len(source):
        end = min(len(source), start + data.draw(st.integers(0, 2)))
        correction = data.draw(st.lists(st.sampled_from("abcde"), max_size=2))
        gold += [GoldEdit(start, end, (" ".join(correction),))] * (correction != source[start:end])
        at = end + 1
    lattice = Lattice(source, hypothesis)
    found = [search.best_edits(lattice, [gold])[0] for search in (listed, swept)]
    for arcs in found:
        tokens = list(source)
        for (start, first), (end, last) in reversed(arcs):
            tokens[start:end] = hypothesis[first:last]
        assert tokens == hypothesis
    assert len(counting.match(lattice, found[0], gold).made) == len(counting.match(lattice, found[1], gold).made)


def test_gleu_on_jfleg(shared):
    data = shared / "data" / "jfleg"
    for python, split, system, references, official in rows(shared / "golden" / "gleu" / "jfleg_scores.tsv"):
        gold = read_gold([f"{data}/{split}.ref{n}" for n in range(int(references[3]), 4)], f"{data}/{split}.src")
        scorer = Scorer(gold, Settings("gleu", draw=f"python{python[-1]}"))
        score = scorer.score(read_hypotheses(data / f"{split}.{system}", len(gold)))
        assert [score.gleu, score.deviation] == list(map(float, ast.literal_eval(official)[0][:2]))
        if (python, split, system) == ("py2", "dev", "spellchecked.src"):
            text = (shared / "golden" / "gleu" / "dev.spellchecked.sentence_level.txt").read_text().splitlines()[1]
            assert [row["gleu"] for row in score.sentences] == [float(row[0]) for row in ast.literal_eval(text)]


def test_errant_comparison(shared):
    modes = {"-cs": "correction", "-cse": "typed-correction", "-ds": "span-detection", "-dt": "token-detection"}
    for hypothesis, reference, mode, *official in rows(shared / "golden" / "span" / "errant_compare.tsv")[1:]:
        scorer = Scorer(read_corpus(shared / "data" / reference), Settings("errant", mode=modes[mode]))
        score = scorer.score(read_hypotheses(shared / "data" / hypothesis, 1312))
        assert list(score.values.values())[:6] == list(map(float, official))
        assert sum(counts.fn for counts in score.types.values()) == score.values["fn"]


@pytest.fixture(scope="module")
def errant():
    """errant's own annotator."""
    if not (find_spec("errant") and find_spec("en_core_web_sm")):
        unavailable("needs the errant extra and spaCy's English model")
    import errant

    return errant.load("en")


@pytest.fixture(scope="module")
def annotator(errant):
    from fairseq_multiref.scoring.errant.annotator import BatchAnnotator

    return BatchAnnotator()


def plain_edits(errant, source, target):
    edits = errant.annotate(errant.parse(source), errant.parse(target))
    return [(edit.o_start, edit.o_end, edit.type, edit.c_str, 0) for edit in edits]


def test_batched_parses_equal_the_plain_ones(errant, annotator):
    """The first sentences meet spaCy's rules for two tokens, and the repeats meet the cache of the other rules."""
    texts = ["Let 's go , we 're gon na be late .", "There is nothin' that y' all ai n't got ta do .", "", *SOURCES * 2]
    attributes = ["TAG", "POS", "MORPH", "LEMMA", "DEP", "HEAD"]
    for text, doc in zip(texts, annotator._parser.parse([text.split() for text in texts]), strict=True):
        assert doc.to_array(attributes).tolist() == errant.parse(text).to_array(attributes).tolist()


# Few words, so that reorderings, changes of case and ties between alignments are common.
texts = st.lists(st.sampled_from(["the", "The", "cat", "cats", "Cat", "sat", "sits", ",", "'s"]), max_size=7).map(
    " ".join
)


@settings(max_examples=25)
@given(st.lists(st.tuples(texts, texts), min_size=4, max_size=8))
def test_batched_errant_finds_the_edits_of_the_plain_way(errant, annotator, pairs):
    pairs += [(source, " ".join(reversed(source.lower().split()))) for source, _ in pairs[:2]]
    assert annotator.annotate(pairs) == [plain_edits(errant, *pair) for pair in pairs]


def test_errant_forgets_and_shows_progress_without_changing_its_edits(errant, annotator, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    for name, value in {"_PAIRS_AT_ONCE": 2, "_MAX_REMEMBERED_SOURCES": 1, "_MAX_REMEMBERED_PAIRS": 1}.items():
        monkeypatch.setattr(f"fairseq_multiref.scoring.errant.annotator.{name}", value)
    bars = []
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr("tqdm.tqdm", lambda items, **options: bars.append(len(items)) or items)
    pairs = [*zip(SOURCES, RIGHT, strict=True), (SOURCES[0], "")]
    for _ in range(2):
        assert annotator.annotate(pairs * 2) == [plain_edits(errant, *pair) for pair in pairs] * 2
    assert bars == [len(pairs)] * 2


def test_errant_extraction(errant):
    scorer = Scorer([Record("1", "He go to school by the bus .", ("He goes to school by bus .",))], "errant")
    assert scorer.score(["He goes to school by the bus ."]).types == {"R:VERB:SVA": (1, 0, 0), "U:DET": (0, 0, 1)}


def test_errant_extraction_equals_the_official_command(shared, errant, tmp_path, monkeypatch):
    from errant.commands import parallel_to_m2

    for name in ("src", "ref0", "ref1"):
        lines = (shared / "data" / "jfleg" / f"dev.{name}").read_text().splitlines(keepends=True)
        (tmp_path / name).write_text("".join(lines[:30]))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["errant_parallel", "-orig", "src", "-cor", "ref0", "ref1", "-out", "official"])
    parallel_to_m2.main()
    ours = Scorer(read_gold(["ref0", "ref1"], "src"), "bea").metric.gold_blocks
    assert format_m2(ours) == (tmp_path / "official").read_text()
