import unicodedata

import pytest
import torch
from fairseq.data import Dictionary
from hypothesis import given
from hypothesis import strategies as st
from tokenizing import KINDS, texts, tokenizer_of

from fairseq_multiref.network.vocabulary import Vocabulary
from fairseq_multiref.text.edits import apply_edits
from fairseq_multiref.text.normalising import Normalised, normalise
from fairseq_multiref.text.tokenization import SPECIALS, Characters
from fairseq_multiref.text.tokenization.restore import find_edits, piece_spans, restore, trace_edits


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
    assert tokenizers[kind].encode(unicodedata.normalize("NFD", "\xad".join(text))) == pieces
    spans = piece_spans(text, tokenizers[kind])
    assert len(spans) == len(pieces)
    assert all(0 <= start <= end <= len(text) for start, end in spans)


@pytest.mark.parametrize("kind", KINDS)
@given(source=texts, output=texts)
def test_edits_are_ordered_and_lose_no_unknown_character(tokenizers, kind, source, output):
    source += "\ufffd"
    edits = find_edits(source, tokenizers[kind].encode(output), tokenizers[kind])
    bounds = [0, *(bound for edit in edits for bound in edit[:2]), len(source)]
    assert bounds == sorted(bounds)
    assert "\ufffd" in apply_edits(source, edits)


@pytest.mark.parametrize("kind", KINDS)
@given(source=texts, output=texts)
def test_restoring_equals_applying_the_edits(tokenizers, kind, source, output):
    tokenizer = tokenizers[kind]
    pieces = tokenizer.encode(output)
    for text in (source, tokenizer.decode(tokenizer.encode(source))):  # the second is usually seen whole
        assert restore(text, pieces, tokenizer) == apply_edits(text, find_edits(text, pieces, tokenizer))


@given(
    ids=st.lists(st.integers(0, 9)),
    options=st.fixed_dictionaries(
        {},
        optional={
            "bpe_symbol": st.just("sentencepiece"),
            "escape_unk": st.booleans(),
            "extra_symbols_to_ignore": st.sets(st.integers(0, 9)),
            "include_eos": st.booleans(),
        },
    ),
)
def test_a_dictionary_spells_ids_as_fairseqs_own(ids, options):
    dictionary, tensor = Vocabulary.of(Characters("ab▁c")).target, torch.tensor(ids, dtype=torch.long)
    assert dictionary.string(tensor, **options) == Dictionary.string(dictionary, tensor, **options)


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
        ("english", "a re\u0301sume\u0301 is", "two résumés are", "two re\u0301sume\u0301s are"),
        (
            "english",
            "chil\xaddren was\u200b play\xading",
            "children were playing",
            "chil\xaddren were\u200b play\xading",
        ),
        ("fnlp-v1", "\ufeff他\u200b去学\ufe00校", "他去了学校", "\ufeff他\u200b去了学\ufe00校"),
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


@pytest.mark.parametrize("kind", KINDS)
def test_the_pieces_of_a_word_lie_within_it(tokenizers, kind):
    text, tokenizer = " \u200bhe  chil\xaddren go", tokenizers[kind]
    covered = [text[start:end].strip() for start, end in piece_spans(text, tokenizer)]
    assert list(map(normalise, covered)) == [tokenizer.decode([piece]) for piece in tokenizer.encode(text)]


@given(
    st.text(" ae\u0301\u0323\u0344\xad\u200d\u034f\ufe0f\u212b\u2000\uf900\u1100\u1161\u11a8한\u0b47\u0b3e") | st.text()
)
def test_a_normalised_text_maps_back_to_its_source(source):
    normalised = Normalised(source)
    assert normalised.text == normalise(source)
    spans = [normalised.source_span(index, index + 1) for index in range(len(normalised.text))]
    assert normalise("".join(source[start:end] for start, end in spans)) == normalised.text


@pytest.mark.parametrize("known", ["", "é", "\u0301\xad", "é\u0301\xad"])
def test_the_ids_of_text_that_was_not_normalised_still_line_up(known):
    """Data-bins of formats 1 and 2 may hold such ids."""
    source, tokenizer = "my re\u0301sume\u0301 go\xades and go", Characters("▁myresugoand" + known)
    stored = tokenizer._encode(source + "es")
    assert restore(source, stored, tokenizer) == source + "es"
