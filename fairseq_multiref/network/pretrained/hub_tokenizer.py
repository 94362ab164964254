"""A pretrained model's tokenizer, renumbered so that its special tokens have fairseq's ids.

Each import gives the tokenizer, and the pretrained embedding row of each of its ids, up to those of the added pieces.
"""

import json
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import transformers

from ...errors import InputError
from ...text.language import HAN
from ...text.tokenization import SPECIALS, ByteLevelBPE, SpacedWordPiece, Tokenizer, Unigram, WordPiece
from ...text.tokenization.base import UNK, UNKNOWN
from .hub import loading

_NEVER = -1e4  # a unigram score below that of any other way to spell a piece
_RARE = -20.0


def _load(folder: Path) -> Any:
    """Chinese BARTs and RoBERTas use BERT's tokenizer, and not all say so."""
    if not any((folder / name).exists() for name in ("vocab.txt", "vocab.json", "tokenizer.json")):
        raise InputError(f"{folder}: no tokenizer (vocab.txt, vocab.json or tokenizer.json)")
    loader = transformers.BertTokenizer if (folder / "vocab.txt").exists() else transformers.AutoTokenizer
    with loading(folder):
        return loader.from_pretrained(folder, trust_remote_code=False)


def added_ids(folder: Path) -> list[int]:
    """The ids that the pretrained tokenizer in `folder` adds to every text, such as those of <s> and </s>."""
    return _load(folder)("").input_ids


class _Renumbering:
    """`symbols` are the pieces in fairseq's order, and `rows` their ids in the pretrained model of `size` tokens."""

    def __init__(self, folder: Path, tokenizer: Any, size: int, bos_pad_eos: list[Any]) -> None:
        self._spec = json.loads(tokenizer.backend_tokenizer.to_str())
        self.kind, vocab = self._spec["model"]["type"], self._spec["model"]["vocab"]
        if self.kind == "BPE" and (self._spec["pre_tokenizer"] or {}).get("type") != "ByteLevel":
            raise InputError(f"{folder}: the tokenizer is BPE, but not over bytes")
        if self.kind not in ("BPE", "WordPiece", "Unigram"):
            raise InputError(f"{folder}: the tokenizer is not byte-level BPE, WordPiece or Unigram")
        self._words = [token for token in self._spec["added_tokens"] if not token["special"] and token["id"] < size]
        self.old_ids = {piece: row for row, (piece, _) in enumerate(vocab)} if self.kind == "Unigram" else dict(vocab)
        self.old_ids |= {token["content"]: token["id"] for token in self._words}
        for token in self._spec["added_tokens"]:
            if token["special"] and token["id"] >= size:  # such as bart-large-cnn's <mask>, which no text gives
                self.old_ids.pop(token["content"], None)
        if max(self.old_ids.values()) >= size:
            raise InputError(f"{folder}: the tokenizer has more tokens than the model's {size:,}")
        unk = next((self.old_ids[name] for name in (tokenizer.unk_token, "[UNK]", UNK) if name in self.old_ids), None)
        self.rows: list[Any] = [*bos_pad_eos, unk]
        if None in self.rows or len(set(self.rows)) < len(self.rows):
            raise InputError(f"{folder}: the ids of bos, pad, eos and unk are {self.rows}, not four different ids")
        self.rows += sorted(set(range(size)) - set(self.rows))
        names = {row: name for name, row in self.old_ids.items() if name not in SPECIALS and name.split() == [name]}
        self.symbols = SPECIALS + [names.get(row, f"<unused{row}>") for row in self.rows[len(SPECIALS) :]]

    def add(self, pieces: dict[str, str]) -> None:
        """Add pieces, once. Each starts with the embedding of the pretrained piece that it maps to, if there is one."""
        new = [piece for piece in pieces if piece not in self.old_ids]
        twins = [piece for piece in new if pieces[piece] in self.old_ids]
        self.rows += [self.old_ids[pieces[piece]] for piece in twins]
        self.symbols += twins + [piece for piece in new if pieces[piece] not in self.old_ids]

    def _unigram_vocab(self) -> list[tuple[str, float]]:
        """Special tokens are pieces like the others here, so a low score keeps typed text from matching them."""
        scores = dict(self._spec["model"]["vocab"])
        special = {*SPECIALS, *(token["content"] for token in self._spec["added_tokens"] if token["special"])}
        return [
            (piece, _NEVER if piece in special or piece.startswith("<unused") else scores.get(piece, _RARE))
            for piece in self.symbols
        ]

    def serialised(self) -> str:
        """The tokenizer.json."""
        ids = {symbol: index for index, symbol in enumerate(self.symbols)}
        spec = self._spec | {"post_processor": None, "truncation": None, "padding": None}
        spec["model"] = spec["model"] | {"vocab": ids}
        if self.kind == "WordPiece":
            spec["model"]["unk_token"] = UNK
        if self.kind == "Unigram":
            spec["model"] |= {"vocab": self._unigram_vocab(), "unk_id": ids[UNK]}
            spec["normalizer"] = None
        # Without their entries in added_tokens, special tokens that a user types are ordinary text.
        words = [token for token in self._words if ids.get(token["content"], 0) >= len(SPECIALS)]
        spec["added_tokens"] = [token | {"id": ids[token["content"]]} for token in words]
        return json.dumps(spec, ensure_ascii=False)


def _finish(pieces: _Renumbering, texts: Iterable[str], spaced: bool) -> tuple[Tokenizer, list[int]]:
    """Add what `texts` need. WordPiece records the spaces around punctuation only if `spaced`."""
    if pieces.kind == "BPE":
        return ByteLevelBPE(pieces.serialised()), pieces.rows
    if pieces.kind == "Unigram":
        characters = sorted({one for text in texts for one in text if not one.isspace()} - {UNKNOWN})
        pieces.add({one: unicodedata.normalize("NFKC", one) for one in characters})
        return Unigram(pieces.serialised()), pieces.rows
    missing = WordPiece(pieces.serialised()).missing_pieces(texts)
    forms = SpacedWordPiece.punctuation_forms(pieces.symbols + missing) if spaced else {}
    pieces.add({piece: piece for piece in missing} | forms)
    return (SpacedWordPiece if spaced else WordPiece)(pieces.serialised()), pieces.rows


def import_bart_tokenizer(folder: Path, config: Any, texts: Iterable[str]) -> tuple[Tokenizer, list[int]]:
    """Special ids come from the model's `config`, since Chinese BARTs' tokenizer configs disagree with it."""
    special = [config.bos_token_id, config.pad_token_id, config.eos_token_id]
    return _finish(_Renumbering(folder, _load(folder), config.vocab_size, special), texts, spaced=False)


def import_bert_tokenizer(folder: Path, config: Any, texts: Iterable[str]) -> tuple[Tokenizer, list[int]]:
    """Special ids come from the tokenizer, since a BERT's `config` doesn't have them."""
    tokenizer = _load(folder)
    special = [tokenizer.cls_token_id, tokenizer.pad_token_id, tokenizer.sep_token_id]
    pieces = _Renumbering(folder, tokenizer, config.vocab_size, special)
    chinese = sum(bool(HAN.search(symbol)) for symbol in pieces.symbols) > len(pieces.symbols) / 4
    return _finish(pieces, texts, spaced=not chinese)
