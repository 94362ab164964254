"""All that lies around the model, which is played here by a function from text to text."""

import random
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import replacing, scripted_corrector
from tokenizing import KINDS, TRICKY, tokenizer_of

from fairseq_multiref.errors import InputError


@pytest.fixture(scope="module")
def scripted(hub):
    def build(rewrite=str, kind="english", is_tokenized=True, longest=200, **options):
        return scripted_corrector(
            tokenizer_of(kind, hub), rewrite, is_tokenized=is_tokenized, max_pieces=longest, **options
        )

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
    assert all(len(corrector.decoder.tokenizer.encode(seen)) <= longest for seen in corrector.decoder.seen)


def meddle(text):
    rng, parts = random.Random(text), list(text) if " " not in text else text.split(" ")
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(parts))
        parts[at : at + rng.randint(0, 2)] = rng.sample(WORDS + TRICKY, rng.randint(0, 2))
    return (" " * (" " in text)).join(parts)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=100)
@given(text=documents, is_tokenized=st.booleans(), longest=st.sampled_from([8, 200]))
def test_edits_give_the_text_and_spare_what_is_not_prose(scripted, kind, text, is_tokenized, longest):
    corrector = scripted(meddle, kind, is_tokenized, longest)
    (result,) = corrector.correct([text], protect=["学校"], guard_meaning=len(text) % 2 == 0)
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


accented = st.lists(
    st.sampled_from([*WORDS, "résumé", "café", "Zoë", "tiếng", "한", "*", "\n", *[" "] * 16]), max_size=30
)


@pytest.mark.parametrize("kind", ["characters", "english", "fnlp-v1", "bert-uncased"])
@given(words=accented, is_tokenized=st.booleans())
def test_nfc_nfd_and_soft_hyphens_get_the_same_corrections(scripted, kind, words, is_tokenized):
    corrector = scripted(lambda text: meddle(text).replace("sumé", "sumés"), kind, is_tokenized)
    text = "".join(words)
    forms = [text, unicodedata.normalize("NFD", text), text.replace("sum", "su\xadm").replace("cat", "c\u200bat")]
    composed, decomposed, hyphenated = corrector.correct(forms, guard_meaning=False)
    assert unicodedata.normalize("NFC", decomposed.text) == composed.text
    assert hyphenated.text.replace("\xad", "").replace("\u200b", "") == composed.text
    assert composed.held_back == decomposed.held_back == hyphenated.held_back


def test_the_model_sees_normalised_text_and_the_users_bytes_stay(scripted):
    corrector = scripted(replacing("was", "were", "résumé", "résumés"))
    (result,) = corrector.correct(["The chil\xaddren was\u200b reading two re\u0301sume\u0301."])
    assert corrector.decoder.seen == ["The children was reading two résumé ."]
    assert result.text == "The chil\xaddren were\u200b reading two re\u0301sume\u0301s."


sentences = st.lists(st.sampled_from(["a", "cat", "cats", "sat", "on", "it", ","]), min_size=7, max_size=9)


@pytest.mark.parametrize("kind", KINDS[:3])
@given(source=sentences, output=sentences)
def test_where_nothing_is_guarded_the_words_are_the_models(scripted, kind, source, output):
    source, output = (" ".join(["So", *words, "now", "."]) for words in (source, output))
    for old, new in ((source, output), [text.replace(" ,", ",").replace(" .", ".") for text in (source, output)]):
        (result,) = scripted(lambda _: output, kind).correct([old], guard_meaning=False)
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
    assert corrector.correct([source], guard_meaning=False)[0].text == expected
    assert corrector.decoder.seen == [shown or source]


def test_an_edit_is_of_whole_words(scripted):
    (result,) = scripted(replacing("do n't", "does n't", "cat", "cats")).correct(["He don't see cat."])
    assert [edit[:3] for edit in result.edits] == [(3, 8, "doesn't"), (13, 16, "cats")]


def test_a_model_of_ordinary_text_is_shown_ordinary_text(scripted):
    corrector = scripted(replacing("However", "However,", "don't", "doesn't"), is_tokenized=False)
    assert corrector.correct(["However he don't go."])[0].text == "However, he doesn't go."
    assert corrector.decoder.seen == ["However he don't go."]


def test_a_line_without_punctuation_is_like_the_others(scripted):
    corrector = scripted(replacing("Yes it is", "Yes , it is ."))
    assert corrector.correct(["Yes it is", "No ."])[0].text == "Yes , it is ."
    assert corrector.correct(["Yes it is", "No , it is not. It never was. No."])[0].text == "Yes, it is"
    assert corrector.correct(["Yes it is", "No."], tokenized=True)[0].text == "Yes , it is ."


def test_sentences_are_split_and_edits_point_into_the_whole(scripted):
    text = "\ufeff# A title\r\n\r\n- Dr. Okoro go home. He go to x.org/a?b=c now!  他go了。你好！\n"
    corrector = scripted(replacing(" go ", " goes "), "sentencepiece", is_tokenized=False)
    (result,) = corrector.correct([text])
    assert corrector.decoder.seen == [
        "A title",
        "Dr. Okoro go home.",
        "He go to x.org/a?b=c now!",
        "他go了。",
        "你好！",
    ]
    assert [edit[:3] for edit in result.edits] == [(26, 28, "goes"), (38, 40, "goes")]


def test_wrapped_lines_are_one_sentence_and_a_heading_gains_no_full_stop(scripted):
    text = "a heading\nThe cat that lives approx. on top of the hill\n  go out at night,\n- an item\n"
    corrector = scripted(lambda text: text[0].upper() + text[1:].replace("go", "goes").rstrip(" ,") + " .")
    assert corrector.correct([text])[0].text == text.replace("a head", "A head").replace("go", "goes")
    assert len(corrector.decoder.seen) == 3


@pytest.mark.parametrize(
    ("kind", "unit"), [("english", "he go home and "), ("english", "he go home, "), ("fnlp-v1", "他去学校")]
)
def test_a_long_sentence_is_cut_and_the_cuts_leave_no_marks(scripted, kind, unit):
    fix = replacing("go ", "goes ", "去", "去了")
    corrector = scripted(lambda text: fix(text).capitalize() + " ?", kind, longest=30)
    (result,) = corrector.correct([unit * 600 + "."])
    assert max(len(corrector.decoder.tokenizer.encode(seen)) for seen in corrector.decoder.seen) <= 30
    assert result.fallbacks == 0
    assert sum(map(str.isupper, result.text)) <= 1 and result.text.count("?") <= 1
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
    assert any(old in seen for seen in corrector.decoder.seen)
    assert (result.text, result.fallbacks) == (source, 0)


def test_terms_are_whole_words_and_hold_back_no_neighbour(scripted):
    corrector = scripted(
        replacing("freind", "friend", "have", "has", "cat", "cats", "Monday", "Tuesday"), keeps_fixed=True
    )
    text = "My freind have two cat on Monday."

    def corrected(**options):
        return corrector.correct([text], **options)[0].text

    assert corrected(protect=["freind", "ca"]) == "My freind has two cats on Monday."
    assert corrected(protect="two  cat", edit_names=True, guard_meaning=False) == "My friend has two cat on Tuesday."


def test_confidence_is_the_lowest_probability_of_the_deciding_pieces(scripted):
    corrector = scripted(
        replacing(" go ", " goes ", "dey", "day"), doubts={"Ġgoes": 0.5, "Ġto": 0.4, "Ġday": 0.9, "He": 0.1}
    )
    text = "He go to school every dey."
    assert [edit.confidence for edit in corrector.correct([text])[0].edits] == [0.4, 0.9]
    assert corrector.correct([text], min_confidence=0.4)[0].text == "He goes to school every day."
    assert corrector.correct([text], min_confidence=0.5)[0].text == "He go to school every day."
    with pytest.raises(InputError, match="from 0 to 1"):
        corrector.correct([text], min_confidence=50)


@pytest.mark.parametrize(
    ("kind", "source", "output", "doubt", "term", "confidence"),
    [
        ("english", "I yesterday went to school .", "I went to school yesterday .", "Ġwent", "yesterday", 0.1643),
        ("fnlp-v1", "我们去了北京的学校昨天。", "我们昨天去了北京的学校。", "昨", "昨天", 0.3),
    ],
)
def test_the_halves_of_a_move_stand_or_fall_together(scripted, kind, source, output, doubt, term, confidence):
    corrector = scripted(lambda _: output, kind, doubts={doubt: 0.3})
    (result,) = corrector.correct([source], min_confidence=0)
    assert (result.text, [edit.confidence for edit in result.edits]) == (output, [confidence] * 2)
    assert corrector.correct([source], protect=[term])[0].text == source


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("The enzyme catalyses it.", "The enzymecatalyses it .", None),
        ("The enzyme catalyses it.", "The enzyme cat alyses it .", None),
        ("We do home work.", "We do homework .", "We do homework."),
        ("kubectl is a tool.", "Kubectl is a tool .", None),
        ("this is a tool.", "This is a tool .", "This is a tool."),
    ],
)
def test_a_large_vocabulary_tells_which_words_exist(scripted, source, output, expected):
    assert scripted(lambda _: output).correct([source])[0].text == (expected or source)
