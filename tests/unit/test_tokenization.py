import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizing import KINDS, texts, tokenizer_of

from fairseq_multiref.text.edits import apply_edits
from fairseq_multiref.text.tokenization import SPECIALS
from fairseq_multiref.text.tokenization.restore import find_edits, restore, trace_edits


@pytest.fixture(scope="module")
def tokenizers(hub):
    return {kind: tokenizer_of(kind, hub) for kind in KINDS}


@pytest.mark.parametrize("kind", KINDS)
@given(text=texts)
def test_text_stays_text_and_a_copy_changes_nothing(tokenizers, kind, text):
    pieces = tokenizers[kind].encode(text)
    assert not set(pieces) & set(SPECIALS[:3])
    assert " ".join(pieces).split() == pieces
    assert find_edits(text, pieces, tokenizers[kind]) == []


@pytest.mark.parametrize("kind", KINDS)
@given(source=texts, output=texts)
def test_edits_are_ordered_and_lose_no_unknown_character(tokenizers, kind, source, output):
    source += "\ufffd"
    edits = find_edits(source, tokenizers[kind].encode(output), tokenizers[kind])
    bounds = [0, *(bound for edit in edits for bound in edit[:2]), len(source)]
    assert bounds == sorted(bounds)
    assert "\ufffd" in apply_edits(source, edits)


@pytest.mark.parametrize("kind", [*KINDS[:3], "xlm-r"])
@given(
    words=st.lists(
        st.lists(st.sampled_from(["a", "the", "The", "cat", "cats", ",", "他"]), min_size=1), min_size=2, max_size=2
    )
)
def test_where_nothing_is_lost_the_output_is_the_models(tokenizers, kind, words):
    source, output = map(" ".join, words)
    assert restore(source, tokenizers[kind].encode(output), tokenizers[kind]) == output


@pytest.mark.parametrize(
    ("kind", "source", "output", "expected"),
    [
        ("english", " He  go\tto school. ", "He goes to school.", " He  goes\tto school. "),
        (
            "fnlp-v1",
            "他说：“我在 Maple Café 买 3 Latte。”",
            "他说：“我在maple cafe买了3 lattes。”",
            "他说：“我在 Maple Café 买了 3 Lattes。”",
        ),
        ("fnlp-v1", "I go , You stay .", "i will go , you stay home .", "I will go , You stay home ."),
        ("bert-cased", "Well he dont know(yet)", "Well, he don't know (yet).", "Well, he don't know (yet)."),
        ("bert-cased", "Well he do n't know", "Well , he does n't know .", "Well , he does n't know ."),
        ("bert-uncased", "The life is good. Him left.", "life is good. they left.", "Life is good. They left."),
        ("bert-uncased", "Dog saw me and Ann", "a dog saw ann and i", "A dog saw Ann and I"),
        ("xlm-r", "He  said ① , it’s ﬁne", "He says ①, it’s ﬁne.", "He  says ①, it’s ﬁne."),
        ("characters", "𠮷他去学校", "吉他去了学校", "𠮷他去了学校"),
        ("characters", "他去学校", "他去𠮷学校了", "他去学校了"),
        ("sentencepiece", "It cost 5₿₿ yesterday", "It costs 5 today", "It costs 5₿₿ today"),
    ],
)
def test_only_the_models_edits_reach_the_source(tokenizers, kind, source, output, expected):
    assert restore(source, tokenizers[kind].encode(output), tokenizers[kind]) == expected


@pytest.mark.parametrize(
    ("kind", "source", "output", "deciding"),
    [
        ("english", "He goes to school", "He go to school", ["Ġgo", "Ġto"]),
        ("english", "He likes the school", "He likes school", ["Ġschool"]),
        ("english", "He left", "He left .", ["Ġ.", "</s>"]),
        ("characters", "a cat sat", "a cats sat", ["▁", "c", "a", "t", "s", "▁", "s"]),
        ("fnlp-v1", "他去学校", "他去了学校", ["了", "学"]),
    ],
)
def test_an_edit_is_traced_to_the_pieces_that_decided_it(tokenizers, kind, source, output, deciding):
    pieces = tokenizers[kind].encode(output)
    ((_, places),) = trace_edits(source, pieces, tokenizers[kind])
    assert [[*pieces, "</s>"][place] for place in places] == deciding
