import pytest
import transformers
from barts import make_bart
from commands import ROOT
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.pretrained.hub_tokenizer import import_tokenizer
from fairseq_multiref.tokenization import SPECIALS, Characters, SentencePiece, load_tokenizer
from fairseq_multiref.tokenization.restore import apply_edits, find_edits, restore

KINDS = ["characters", "sentencepiece", "english", "fnlp-v1", "pseudo-native"]
TRICKY = [
    "<s>",
    "</s>",
    "<unk>",
    "<pad>",
    "[UNK]",
    "[SEP]",
    "##",
    "▁",
    " ",
    "\t",
    "\xa0",
    "\x1c",
    "É",
    "e\u0301",
    "İ",
    "한",
]
texts = st.lists(st.sampled_from([*TRICKY, "the", "School", "他", "，", "“", "👩‍👧"]) | st.text(max_size=4)).map(
    "".join
)


@pytest.fixture(scope="module")
def tokenizers(tmp_path_factory, hub):
    lines = [line for path in sorted(ROOT.glob("examples/*/train.txt")) for line in path.read_text().splitlines()]
    found = {"characters": Characters.train(lines), "sentencepiece": SentencePiece.train(lines, 2000)}
    for variant in KINDS[2:]:
        folder = make_bart(tmp_path_factory.mktemp("hf") / variant, variant, hub)
        found[variant] = import_tokenizer(folder, transformers.AutoConfig.from_pretrained(folder), [])[0]
    return {kind: load_tokenizer(tokenizer.state) for kind, tokenizer in found.items()}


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


@pytest.mark.parametrize("kind", KINDS[:3])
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
        ("characters", "𠮷他去学校", "吉他去了学校", "𠮷他去了学校"),
        ("characters", "他去学校", "他去𠮷学校了", "他去学校了"),
        ("sentencepiece", "It cost 5₿₿ yesterday", "It costs 5 today", "It costs 5₿₿ today"),
    ],
)
def test_only_the_models_edits_reach_the_source(tokenizers, kind, source, output, expected):
    assert restore(source, tokenizers[kind].encode(output), tokenizers[kind]) == expected
