"""The vote on systems' edits, and what a dev set teaches it."""

import random
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.combining.kinds import kind_of
from fairseq_multiref.combining.systems import (
    align_systems,
    corrected_texts,
    count_matches,
    default_threshold,
    elect,
    equal_votes,
)
from fairseq_multiref.combining.trust import THRESHOLDS, choose_threshold, learn, threshold_curve
from fairseq_multiref.errors import InputError
from fairseq_multiref.scoring import Counts
from fairseq_multiref.text.language import is_chinese


def aligned(source, *outputs):
    return align_systems([source], [[output] for output in outputs], is_chinese([source]))


def combined(source, *outputs, threshold=None):
    sentences = aligned(source, *outputs)
    if threshold is None:
        threshold = default_threshold(is_chinese([source]))
    return corrected_texts(sentences, elect(sentences, equal_votes, threshold))[0]


def test_the_result_may_be_a_sentence_that_no_system_wrote():
    outputs = "He goes to a school by foot .", "He goes to school in foot .", "He go to school on foot ."
    assert combined("He go to a school by foot .", *outputs) == "He goes to school by foot ."


def test_systems_that_agree_in_part_share_their_votes():
    assert (
        combined("he go store .", "He goes store .", "he goes to store .", "He go to store .") == "He goes to store ."
    )


@pytest.mark.parametrize(
    ("source", "output", "systems", "needed"),
    [("It is on May .", "It is by May .", *case) for case in [(2, 2), (3, 2), (4, 3), (5, 3), (20, 11)]]
    + [("She walk home .", "She walks home .", *case) for case in [(2, 1), (3, 2), (4, 2), (7, 3)]]
    + [("我在学效学习。", "我在学校学习。", *case) for case in [(2, 1), (3, 2), (5, 2), (20, 8)]],
)
def test_the_votes_that_an_edit_needs_by_default(source, output, systems, needed):
    results = [combined(source, *[output] * votes, *[source] * (systems - votes)) for votes in (needed - 1, needed)]
    assert results == [source, output]


def test_two_repairs_of_one_error_are_not_both_made():
    outputs = ["I saw a dog ."] * 2 + ["I saw dogs ."]
    assert combined("I saw dog .", *outputs, threshold=0) == "I saw a dog ."


@pytest.mark.parametrize(
    ("source", "first", "second"),
    [
        ("我去学校看他们明天。", "明天我去学校看他们。", "我明天去学校看他们。"),
        ("我们都不也喜欢吃。", "我们也都不喜欢吃。", "也我们都不喜欢吃。"),
        (
            "I yesterday saw my friend at home .",
            "I saw my friend yesterday at home .",
            "I saw my friend at home yesterday .",
        ),
    ],
)
def test_a_move_stands_or_falls_whole(source, first, second):
    assert combined(source, first, second, source, threshold=0.5) == source
    assert combined(source, first, first, second, threshold=0) == first


def test_a_short_word_that_is_deleted_far_from_where_it_is_inserted_was_not_moved():
    source = "I like the music and I often play it on piano ."
    both, one = "I like music and I often play it on the piano .", "I like music and I often play it on piano ."
    assert combined(source, both, one, source) == one


def test_a_capital_goes_with_its_full_stop():
    source = "It rained , we stayed ."
    assert combined(source, "It rained . We stayed .", "It rained ! We stayed .", source) == source


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("  He  don’t like it,\tsadly. ", "He does n't like it , sadly .", "  He  doesn’t like it,\tsadly. "),
        ("However he come (today).", "However , he comes -LRB- today -RRB- .", "However, he comes (today)."),
        ("She said hello to me.", "She said `` hello '' to me .", 'She said "hello" to me.'),
        (
            "A well known “fact” are it’s.",
            "A well - known &quot; fact &quot; is it &apos;s .",
            "A well-known “fact” is it’s.",
        ),
        (
            "I ca n't sees the well - known man .",
            "I can't see the well-known man.",
            "I ca n't see the well - known man .",
        ),
        ("We meets at six o'clock .", "We meet at six o ' clock .", "We meet at six o'clock ."),
        (
            "I do it every day, in to the night.",
            "I do it everyday, into the night.",
            "I do it everyday, into the night.",
        ),
        ("Yes,we can.Then we goes.", "Yes , we can . Then we go .", "Yes, we can. Then we go."),
        ("Yse,we can.", "Yes,we can.", "Yes,we can."),
        ("He cannot swim, e.g. here.", "He could not swim , e . g . here .", "He could not swim, e.g. here."),
        ("我在 New York 的学效。", "我 在 N e w Y o r k 的 学 校 。", "我在 New York 的学校。"),
        ("我 很 喜欢 了 这个 学效 。", "我很喜欢这个学校。", "我 很 喜欢 这个 学校 。"),
    ],
)
def test_the_source_keeps_its_own_tokenization(source, output, expected):
    assert combined(source, output, output) == expected


def test_accents_and_soft_hyphens_are_no_edits():
    source = unicodedata.normalize("NFD", "My résumé are ex\u00adcellent.")
    assert combined(source, *["My résumé is excellent."] * 2) == source.replace("are", "is")
    assert combined("我\u200b在学效。", *["我在学校。"] * 2) == "我\u200b在学校。"


@pytest.mark.parametrize("output", ["", "我们", "我们今天" + "去" * 30])
def test_an_output_that_stopped_early_or_ran_away_proposes_nothing(output):
    source = "我们今天去学校看老师。"
    assert combined(source, output, source, threshold=0) == source
    assert aligned(source, output, source)[0].derailed == [True, False]


def texts(tokens, separator):
    return st.lists(st.sampled_from(tokens), min_size=4, max_size=7).map(separator.join)


ENGLISH = texts(["a", "A", "go", "goes", "in", "to", "into", "house", ",", ".", "-", '"', "n't", "'s", "(", "$"], " ")
CHINESE = texts("我你的了学校，", "")


def bare(text):
    return "".join(text.split())


@given(st.lists(ENGLISH, min_size=3, max_size=3) | st.lists(CHINESE, min_size=3, max_size=3))
def test_a_clear_majority_gets_its_text(sentences):
    source, text, other = sentences
    derailed = aligned(source, text)[0].derailed[0]
    assert bare(combined(source, other, *[text] * 4)) == bare(source if derailed else text)


@given(
    st.text(" \t.,'\"`-@&;()ab我\u0301\u00ad", max_size=14),
    st.lists(ENGLISH | st.text(max_size=9), min_size=1, max_size=4),
)
def test_any_text_is_kept_unless_an_edit_wins(source, outputs):
    assert combined(source, *outputs, threshold=1) == source
    assert set(bare(combined(source, *outputs, threshold=0))) <= set("".join([source, *outputs]) + "'\"")


@pytest.mark.parametrize(
    ("source", "output", "kind"),
    [
        ("So we go .", "So , we go .", "insert punctuation"),
        ("Yes , we go .", "Yes . We go .", "replace punctuation"),
        ("We go every day .", "We go everyday .", "case or spacing"),
        ("She walk home .", "She walks home .", "form or spelling"),
        ("We go the home .", "We go home .", "delete word"),
        ("We go often home .", "We often go home .", "move"),
        ("我去学效。", "我去学校。", "replace character"),
        ("我去学校。", "我明天去学校。", "insert several"),
    ],
)
def test_kinds_of_change(source, output, kind):
    vote = aligned(source, output)[0].vote
    assert [kind_of(change, vote) for change in vote.changes] == [kind]


@pytest.fixture(scope="module")
def dev():
    """The first system is right about commas alone, and the second about verbs. The third is no better than chance."""
    generator = random.Random(0)
    sources, systems, references = [], [[], [], []], []
    for _ in range(600):
        comma, verb = generator.random() < 0.5, generator.random() < 0.5
        guesses = [generator.random() < 0.5 for _ in range(4)]
        choices = [(False, False), (comma, verb), (comma, guesses[0]), (guesses[1], verb), guesses[2:]]
        source, reference, *outputs = (
            f"So{' ,' if has_comma else ''} the sheep {'walks' if has_ending else 'walk'} home ."
            for has_comma, has_ending in choices
        )
        sources.append(source)
        references.append([reference])
        for system, output in zip(systems, outputs, strict=True):
            system.append(output)
    return align_systems(sources, systems, False, references)


def test_each_system_is_trusted_on_the_kinds_that_it_gets_right(dev):
    learnt = learn(dev)
    assert learnt.trust.by_kind["insert punctuation"].systems.argmax() == 0
    assert learnt.trust.by_kind["form or spelling"].systems.argmax() == 1
    assert learnt.trust.overall.systems.argmin() == 2
    equal = count_matches(dev, elect(dev, equal_votes, default_threshold(False)))
    assert learnt.counts.ratios(0.5).f > equal.ratios(0.5).f + 0.1


def test_a_dev_set_with_few_edits_is_refused(dev):
    with pytest.raises(InputError, match="too little to learn from"):
        learn(dev[:8])


def test_the_curve_equals_a_vote_at_each_threshold():
    outputs = [["I saw a dog ."], ["I saw a dog ."], ["We saw dogs ."]]
    sentences = align_systems(["I saw dog ."], outputs, False, [["I saw a dog ."]])
    plain = {threshold: count_matches(sentences, elect(sentences, equal_votes, threshold)) for threshold in THRESHOLDS}
    assert threshold_curve(sentences, equal_votes(sentences)) == plain
    assert set(plain.values()) == {Counts(1, 1, 0), Counts(1, 0, 0), Counts(0, 0, 1)}


def test_each_sentence_is_compared_with_the_reference_that_suits_it():
    sentences = align_systems(["我去学效。"], [["我去学校。"]], True, [["我要去学习。", "我去学校。"]])
    assert count_matches(sentences, elect(sentences, equal_votes, 0.5)) == Counts(1, 0, 0)


def test_a_single_reference_takes_the_lowest_of_the_good_thresholds():
    good, poor = Counts(700, 300, 300), Counts(500, 500, 500)
    curve = {0.2: poor, 0.3: Counts(699, 301, 301), 0.4: good, 0.5: good, 0.6: poor}
    assert [choose_threshold(curve, single_reference) for single_reference in (True, False)] == [0.3, 0.4]
