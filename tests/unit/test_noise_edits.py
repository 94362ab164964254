"""Finding the errors of a pair, and writing errors into a line."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.corpus.noise.corpus_edits import CorpusEdits
from fairseq_multiref.corpus.noise.sentence import CleanSentence
from fairseq_multiref.corpus.noise.unit_edits import error_kind, find_errors
from fairseq_multiref.text.edits import Edit


@pytest.mark.parametrize(
    ("line", "change", "expected"),
    [
        ("The cat  sat.", (0, 1, ()), "cat  sat."),
        ("\tYes, I do. ", (1, 2, ()), "\tYes I do. "),
        ("Yes I do", (1, 1, (",",)), "Yes, I do"),
        ("Yes I do .", (1, 1, (",",)), "Yes , I do ."),
        ("  Yes I do.", (0, 0, ("Oh",)), "  Oh Yes I do."),
        ("Yes I do  ", (3, 3, ("it",)), "Yes I do it  "),
        ('He said "good day" twice.', (3, 4, ()), 'He said "day" twice.'),
        ('He said "good day" twice.', (3, 3, ("a",)), 'He said "a good day" twice.'),
        ("He does n't go .", (1, 2, ("don't",)), "He do n't go ."),
        ("It costs $1,000.50 now.", (3, 4, ("5",)), "It costs $5 now."),
        ("我们 喜欢 学习", (2, 2, ("很",)), "我们 很 喜欢 学习"),
        ("我们 很 喜欢", (2, 3, ()), "我们 喜欢"),
        ("我用 Python 写", (2, 2, ("了",)), "我用 了Python 写"),
        ("用C和Go写", (2, 3, ()), "用C Go写"),
    ],
)
def test_a_change_is_spaced_like_its_line(line, change, expected):
    start, end, wrong = change
    assert CleanSentence(line).rewrite([Edit(start, end, " ".join(wrong))], chinese=not line.isascii()) == expected


@given(st.text(), st.booleans())
def test_without_changes_a_line_comes_back_exactly(line, chinese):
    assert CleanSentence(line).rewrite([], chinese) == line


WORDS = st.lists(st.sampled_from(["a", "b", "it's", ",", "中", "文"]), min_size=1, max_size=10).map(tuple)


@given(WORDS, WORDS, st.booleans())
def test_the_changes_of_a_pair_turn_its_clean_side_into_its_source(clean, wrong, chinese):
    written = CleanSentence(" ".join(clean)).rewrite(find_errors(clean, wrong), chinese)
    assert CleanSentence(written).units == wrong


@given(st.lists(st.tuples(WORDS, WORDS), max_size=6), WORDS)
def test_the_trie_finds_the_sites_that_a_plain_search_finds(pairs, units):
    corpus = CorpusEdits([(wrong, [clean]) for clean, wrong in pairs])
    patterns = {pattern.units for clean, _ in pairs for _, pattern in corpus.sites(clean)}
    plain = {(at, run) for run in patterns for at in range(len(units)) if units[at : at + len(run)] == run}
    assert {(at, pattern.units) for at, pattern in corpus.sites(units)} == plain


def test_a_moved_word_is_one_change():
    clean = ("I", "often", "go", "there")
    (edit,) = find_errors(clean, ("I", "go", "there", "often"))
    assert error_kind(edit, clean) == "swapped"
