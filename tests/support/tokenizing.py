"""A tokenizer of each kind, and text that is hard on them."""

import tempfile
from functools import cache
from pathlib import Path

import transformers
from barts import make_bart
from commands import ROOT
from hypothesis import strategies as st

from fairseq_multiref.network.pretrained.hub_tokenizer import import_bart_tokenizer, import_bert_tokenizer
from fairseq_multiref.text.tokenization import Characters, SentencePiece, load_tokenizer

ENCODERS = {
    "bert-cased": "google-bert/bert-base-cased",
    "bert-uncased": "google-bert/bert-base-uncased",
    "xlm-r": "FacebookAI/xlm-roberta-base",
}
BART_KINDS = ["characters", "sentencepiece", "english", "fnlp-v1", "pseudo-native"]
KINDS = [*BART_KINDS, *ENCODERS]
TRICKY = [
    "<s>",
    "</s>",
    "<unk>",
    "<pad>",
    "[UNK]",
    "[SEP]",
    "##",
    "￭",
    "<mask>",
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


@cache
def tokenizer_of(kind, hub):
    """As a checkpoint would give it back."""
    lines = [line for path in sorted(ROOT.glob("examples/*/train.txt")) for line in path.read_text().splitlines()]
    if kind in KINDS[:2]:
        tokenizer = Characters.train(lines) if kind == "characters" else SentencePiece.train(lines, 2000)
    elif kind in ENCODERS:
        folder = Path(hub(ENCODERS[kind]))
        tokenizer = import_bert_tokenizer(folder, transformers.AutoConfig.from_pretrained(folder), lines[-300:])[0]
    else:
        with tempfile.TemporaryDirectory() as scratch:
            folder = make_bart(Path(scratch, kind), kind, hub)
            tokenizer = import_bart_tokenizer(folder, transformers.AutoConfig.from_pretrained(folder), [])[0]
    return load_tokenizer(tokenizer.state)
