"""All that lies around the model, which is played here by a function from text to text."""

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizing import KINDS, TRICKY, tokenizer_of

from fairseq_multiref import Corrector
from fairseq_multiref.correction.outputs import Output
from fairseq_multiref.errors import InputError


class Scripted:
    def __init__(self, tokenizer, rewrite, is_tokenized, longest, doubts):
        self.tokenizer, self.rewrite, self.is_tokenized, self.longest = tokenizer, rewrite, is_tokenized, longest
        self.doubts, self.seen = doubts, []

    def decode(self, texts):
        self.seen += texts
        outputs = [self.tokenizer.encode(self.rewrite(text)) for text in texts]
        return [Output(one, [math.log(self.doubts.get(piece, 1)) for piece in [*one, "</s>"]]) for one in outputs]


def replacing(*pairs):
    def rewrite(text):
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            text = text.replace(old, new)
        return text

    return rewrite


@pytest.fixture(scope="module")
def scripted(hub):
    def build(rewrite=str, kind="english", is_tokenized=True, longest=200, doubts=None):
        return Corrector(Scripted(tokenizer_of(kind, hub), rewrite, is_tokenized, longest, doubts or {}))

    return build


WORDS = [
    "the",
    "cat",
    "School",
    "don't",
    "I",
    "他",
    "学校",
    "。",
    "，",
    "“",
    ".",
    ",",
    "-",
    "'",
    "👩‍👧",
    "a@b.org",
    "7",
]
pieces = st.sampled_from([*TRICKY, *WORDS, *[" "] * 12, "\n", "\r\n", "\ufeff", "\ud800"]) | st.text(max_size=3)
documents = st.lists(pieces, min_size=4, max_size=40).map("".join)


@pytest.mark.parametrize("kind", KINDS)
@given(text=documents, is_tokenized=st.booleans(), longest=st.integers(1, 40))
def test_a_model_that_copies_changes_nothing(scripted, kind, text, is_tokenized, longest):
    corrector = scripted(kind=kind, is_tokenized=is_tokenized, longest=longest)
    (result,) = corrector.correct([text])
    assert (result.source, result.text, result.edits, result.fallbacks) == (text, text, [], 0)
    assert all(len(corrector.model.tokenizer.encode(seen)) <= longest for seen in corrector.model.seen)


def meddle(text):
    rng, parts = random.Random(text), list(text) if " " not in text else text.split(" ")
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(parts))
        parts[at : at + rng.randint(0, 2)] = rng.sample(WORDS + TRICKY, rng.randint(0, 2))
    return (" " * (" " in text)).join(parts)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=200)
@given(text=documents, is_tokenized=st.booleans(), longest=st.sampled_from([8, 200]))
def test_edits_give_the_text_and_spare_what_is_not_prose(scripted, kind, text, is_tokenized, longest):
    (result,) = scripted(meddle, kind, is_tokenized, longest).correct([text], protect=["学校"])
    bounds = [0, *(bound for edit in result.edits for bound in edit[:2]), len(text)]
    assert bounds == sorted(bounds)
    rebuilt = text
    for start, end, replacement, confidence in reversed(result.edits):
        assert replacement != text[start:end]
        assert 0 <= confidence <= 1
        rebuilt = rebuilt[:start] + replacement + rebuilt[end:]
    assert rebuilt == result.text
    for kept in [
        "\n",
        "\r",
        "\t",
        "\xa0",
        "\ufeff",
        "\ud800",
        "👩‍👧",
        "<s>",
        "</s>",
        "<unk>",
        "[UNK]",
        "“",
        "7",
        "a@b.org",
    ]:
        assert result.text.count(kept) == text.count(kept)
    assert result.text.count("学校") >= text.count("学校")


sentences = st.lists(st.sampled_from(["a", "cat", "cats", "sat", "on", "it", ","]), min_size=7, max_size=9)


@pytest.mark.parametrize("kind", KINDS[:3])
@given(source=sentences, output=sentences)
def test_where_nothing_is_guarded_the_words_are_the_models(scripted, kind, source, output):
    source, output = (" ".join(["So", *words, "now", "."]) for words in (source, output))
    for old, new in ((source, output), [text.replace(" ,", ",").replace(" .", ".") for text in (source, output)]):
        (result,) = scripted(lambda _: output, kind).correct([old])
        assert result.text == (old if result.fallbacks else new)


@pytest.mark.parametrize(
    ("source", "shown", "output", "expected"),
    [
        ("However he go home.", "However he go home .", "However , he goes home .", "However, he goes home."),
        ("He don’t know, Al.", "He do n't know , Al .", "He does n't know , Al .", "He doesn’t know, Al."),
        ("I dont see Al’s cat.", "I dont see Al 's cat .", "I do n't see Al 's cat .", "I don’t see Al’s cat."),
        ("I cannot go to.", "I can not go to .", "I can not go .", "I cannot go."),
        ("I ca go.", "I ca go .", "I can not go .", "I cannot go."),
        ("Say “cat” (dog).", 'Say " cat " ( dog ) .', 'Say " a cat " ( a dog ) .', "Say “a cat” (a dog)."),
        ("It's a big size cat.", "It 's a big size cat .", "It 's a big - sized cat .", "It's a big-sized cat."),
        ("A well-known cat sit.", "A well-known cat sit .", "A well - known cat sit .", "A well-known cat sit."),
        ("The boys cat left.", "The boys cat left .", "The boys ' cat left .", "The boys' cat left."),
        ("Don't he go?", "Do n't he go ?", "Does n't he go ?", "Doesn't he go?"),
        ("I came, he left.", "I came , he left .", "I came . He left .", "I came. He left."),
        (
            "Every day ,he  go\tout.",
            "Every day , he go out .",
            "Every day , he goes out .",
            "Every day ,he  goes\tout.",
        ),
        ("I like it alot.", "I like it alot .", "I like it a lot .", "I like it a lot."),
        ("He do n't know , so he go .", None, "He doesn't know, so, he goes.", "He does n't know , so , he goes ."),
        ("A well-known cat .", None, "A well - known cat .", "A well-known cat ."),
    ],
)
def test_the_source_decides_the_spacing(scripted, source, shown, output, expected):
    corrector = scripted(lambda _: output)
    assert corrector.correct([source])[0].text == expected
    assert corrector.model.seen == [shown or source]


def test_an_edit_is_of_whole_words(scripted):
    (result,) = scripted(replacing("do n't", "does n't", "cat", "cats")).correct(["He don't see cat."])
    assert [edit[:3] for edit in result.edits] == [(3, 8, "doesn't"), (13, 16, "cats")]


def test_a_model_of_ordinary_text_is_shown_ordinary_text(scripted):
    corrector = scripted(replacing("However", "However,", "don't", "doesn't"), is_tokenized=False)
    assert corrector.correct(["However he don't go."])[0].text == "However, he doesn't go."
    assert corrector.model.seen == ["However he don't go."]


def test_a_line_without_punctuation_is_like_the_others(scripted):
    corrector = scripted(replacing("Yes it is", "Yes , it is ."))
    assert corrector.correct(["Yes it is", "No ."])[0].text == "Yes , it is ."
    assert corrector.correct(["Yes it is", "No , it is not. It never was. No."])[0].text == "Yes, it is"
    assert corrector.correct(["Yes it is", "No."], tokenized=True)[0].text == "Yes , it is ."


def test_sentences_are_split_and_edits_point_into_the_whole(scripted):
    text = "\ufeff# A title\r\n\r\n- Dr. Okoro go home. He go to x.org/a?b=c now!  他go了。你好！\n"
    corrector = scripted(replacing(" go ", " goes "), "sentencepiece", is_tokenized=False)
    (result,) = corrector.correct([text])
    assert corrector.model.seen == ["A title", "Dr. Okoro go home.", "He go to x.org/a?b=c now!", "他go了。", "你好！"]
    assert [edit[:3] for edit in result.edits] == [(26, 28, "goes"), (38, 40, "goes")]


def test_wrapped_lines_are_one_sentence_and_a_heading_gains_no_full_stop(scripted):
    text = "a heading\nThe cat that lives approx. on top of the hill\n  go out at night,\n- an item\n"
    corrector = scripted(lambda text: text[0].upper() + text[1:].replace("go", "goes").rstrip(" ,") + " .")
    assert corrector.correct([text])[0].text == text.replace("a head", "A head").replace("go", "goes")
    assert len(corrector.model.seen) == 3


@pytest.mark.parametrize(
    ("kind", "unit"), [("english", "he go home and "), ("english", "he go home, "), ("fnlp-v1", "他去学校")]
)
def test_a_long_sentence_is_cut_and_the_cuts_leave_no_marks(scripted, kind, unit):
    fix = replacing("go ", "goes ", "去", "去了")
    corrector = scripted(lambda text: "A " * (kind == "english") + fix(text) + " ?", kind, longest=30)
    (result,) = corrector.correct([unit * 600 + "."])
    assert max(len(corrector.model.tokenizer.encode(seen)) for seen in corrector.model.seen) <= 30
    assert result.fallbacks == 0
    assert result.text.count("A") <= 1 and result.text.count("?") <= 1
    assert result.text.count(fix(unit)) > 450


SOURCE = "The cat that we saw on the hill go out at night ."


@pytest.mark.parametrize(
    "output",
    [
        "The cat that we saw on the hill goes out at" + " night" * 30,
        "The cat that we saw on the hill goes out at at at night .",
        f"{SOURCE} {SOURCE}",
        "The cat that we saw on the hill goes out",
        "The cat goes .",
        "",
    ],
)
def test_output_that_runs_away_or_stops_early_is_counted_and_not_used(scripted, output):
    corrector = scripted(lambda text: output if text == SOURCE else "It goes .")
    (result,) = corrector.correct([f"{SOURCE} It go ."])
    assert (result.text, result.fallbacks) == (f"{SOURCE} It goes .", 1)


@pytest.mark.parametrize(
    ("kind", "text"),
    [("english", "这家书店的书很便宜。"), ("english", "我在 Maple Cafe 买 Latte。"), ("fnlp-v1", "He go home.")],
)
def test_another_language_is_counted_and_left_alone(scripted, kind, text):
    (result,) = scripted(lambda text: text[1:], kind).correct([text])
    assert (result.text, result.unreadable) == (text, 1)


@pytest.mark.parametrize(
    ("kind", "source", "old", "new"),
    [
        ("english", "See https://example.org/the-cat?is=here now.", "the-cat", "a-cat"),
        ("english", "See example.org/cat/dog now.", "cat/dog", "cat or dog"),
        ("english", "Mail cat-lover@example.org now.", "cat-lover", "cat lover"),
        ("english", "Run setup.py or `make all` now.", "make all", "make it all"),
        ("english", "We met Okoro in 2019 then.", "Okoro", "okra"),
        ("english", "We met Okoro in 2019 then.", "2019", "2018"),
        ("english", "Ines has two cats.", "Ines", "She"),
        ("english", "iPhone sales fell.", "iPhone", "Phone"),
        ("english", "We met him then.", "him", "<mask>"),
        ("sentencepiece", "请看https://例子.org/学校了。", "学校", "学生"),
        ("fnlp-v1", "我的邮箱是cat@example.org谢谢你们大家。", "cat", "cats"),
        ("fnlp-v1", "请看第2和3章的内容。", "和", ""),
        ("fnlp-v1", "我在Maple Cafe买了书。", "Cafe", "coffee"),
    ],
)
def test_addresses_names_and_figures_stay(scripted, kind, source, old, new):
    corrector = scripted(replacing(old, new), kind)
    (result,) = corrector.correct([source])
    assert any(old in seen for seen in corrector.model.seen)
    assert (result.text, result.fallbacks) == (source, 0)


def test_terms_are_whole_words_and_hold_back_no_neighbour(scripted):
    corrector = scripted(replacing("freind have", "friend has", "cat", "cats", "Monday", "Tuesday"))
    text = "My freind have two cat on Monday."

    def corrected(**options):
        return corrector.correct([text], **options)[0].text

    assert corrected(protect=["freind", "ca"]) == "My freind has two cats on Monday."
    assert corrected(protect="two  cat", edit_names=True) == "My friend has two cat on Tuesday."


def test_confidence_is_the_lowest_probability_of_the_deciding_pieces(scripted):
    corrector = scripted(
        replacing(" go ", " goes ", "days", "day"), doubts={"Ġgoes": 0.5, "Ġto": 0.4, "Ġday": 0.9, "He": 0.1}
    )
    text = "He go to school every days."
    assert [edit.confidence for edit in corrector.correct([text])[0].edits] == [0.4, 0.9]
    assert corrector.correct([text], min_confidence=0.4)[0].text == "He goes to school every day."
    assert corrector.correct([text], min_confidence=0.5)[0].text == "He go to school every day."
    with pytest.raises(InputError, match="from 0 to 1"):
        corrector.correct([text], min_confidence=50)


@pytest.mark.parametrize(
    ("kind", "source", "output", "doubt", "term"),
    [
        ("english", "I yesterday went to school .", "I went to school yesterday .", "Ġwent", "yesterday"),
        ("fnlp-v1", "我们去了北京的学校昨天。", "我们昨天去了北京的学校。", "昨", "昨天"),
    ],
)
def test_the_halves_of_a_move_stand_or_fall_together(scripted, kind, source, output, doubt, term):
    corrector = scripted(lambda _: output, kind, doubts={doubt: 0.3})
    (result,) = corrector.correct([source])
    assert (result.text, [edit.confidence for edit in result.edits]) == (output, [0.3, 0.3])
    assert corrector.correct([source], protect=[term])[0].text == source
