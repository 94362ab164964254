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
_RARE = -20.0  # the unigram score of an added character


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
    """A pretrained `tokenizer` from `folder`, for a model with `size` tokens, in fairseq's order.

    Attributes:
        kind: BPE, WordPiece or Unigram.
        symbols: the pieces by their new ids. The first four are fairseq's special tokens.
        rows: for each new id, the pretrained model's id. Added pieces without a pretrained twin come after these.
    """

    def __init__(self, folder: Path, tokenizer: Any, size: int, bos_pad_eos: list[Any]) -> None:
        self._spec = json.loads(tokenizer.backend_tokenizer.to_str())  # its tokenizer.json
        self.kind = self._spec["model"]["type"]
        if self.kind == "BPE" and (self._spec["pre_tokenizer"] or {}).get("type") != "ByteLevel":
            raise InputError(f"{folder}: the tokenizer is BPE, but not over bytes")
        if self.kind not in ("BPE", "WordPiece", "Unigram"):
            raise InputError(f"{folder}: the tokenizer is not byte-level BPE, WordPiece or Unigram")

        added_tokens = self._spec["added_tokens"]
        self._added_words = [token for token in added_tokens if not token["special"] and token["id"] < size]
        self.old_ids = self._read_ids(size)
        if max(self.old_ids.values()) >= size:
            raise InputError(f"{folder}: the tokenizer has more tokens than the model's {size:,}")

        unk = next((self.old_ids[name] for name in (tokenizer.unk_token, "[UNK]", UNK) if name in self.old_ids), None)
        special_rows = [*bos_pad_eos, unk]
        if None in special_rows or len(set(special_rows)) < len(special_rows):
            raise InputError(f"{folder}: the ids of bos, pad, eos and unk are {special_rows}, not four different ids")
        other_rows = sorted(set(range(size)) - set(special_rows))
        self.rows: list[Any] = special_rows + other_rows

        # fairseq's dictionary file can't hold a piece with whitespace in it.
        names = {row: name for name, row in self.old_ids.items() if name not in SPECIALS and name.split() == [name]}
        self.symbols = SPECIALS + [names.get(row, f"<unused{row}>") for row in other_rows]

    def _read_ids(self, size: int) -> dict[str, int]:
        """Each piece's id in the pretrained model."""
        vocab = self._spec["model"]["vocab"]
        ids = {piece: row for row, (piece, _) in enumerate(vocab)} if self.kind == "Unigram" else dict(vocab)
        ids |= {token["content"]: token["id"] for token in self._added_words}
        for token in self._spec["added_tokens"]:
            if token["special"] and token["id"] >= size:  # such as bart-large-cnn's <mask>, which no text gives
                ids.pop(token["content"], None)
        return ids

    def add(self, pieces: dict[str, str]) -> None:
        """Add the keys of `pieces` that are new. Call this only once.

        Each maps to its twin: the pretrained piece whose embedding it starts with, if the model has that piece.
        """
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
        words = [token for token in self._added_words if ids.get(token["content"], 0) >= len(SPECIALS)]
        spec["added_tokens"] = [token | {"id": ids[token["content"]]} for token in words]
        return json.dumps(spec, ensure_ascii=False)


def _finish(pieces: _Renumbering, texts: Iterable[str], spaced: bool) -> tuple[Tokenizer, list[int]]:
    """Add what `texts` need. WordPiece records the spaces around punctuation only if `spaced`."""
    if pieces.kind == "BPE":
        return ByteLevelBPE(pieces.serialised()), pieces.rows
    if pieces.kind == "Unigram":
        characters = sorted({character for text in texts for character in text if not character.isspace()} - {UNKNOWN})
        pieces.add({character: unicodedata.normalize("NFKC", character) for character in characters})
        return Unigram(pieces.serialised()), pieces.rows
    missing = WordPiece(pieces.serialised()).missing_pieces(texts)
    forms = SpacedWordPiece.punctuation_forms(pieces.symbols + missing) if spaced else {}
    pieces.add({piece: piece for piece in missing} | forms)
    kind = SpacedWordPiece if spaced else WordPiece
    return kind(pieces.serialised()), pieces.rows


def import_bart_tokenizer(folder: Path, config: Any, texts: Iterable[str]) -> tuple[Tokenizer, list[int]]:
    """The tokenizer in `folder`, with pieces added for `texts`, and the pretrained row of each of its ids.

    Special ids come from the model's `config`, since Chinese BARTs' tokenizer configs disagree with it.
    """
    special = [config.bos_token_id, config.pad_token_id, config.eos_token_id]
    return _finish(_Renumbering(folder, _load(folder), config.vocab_size, special), texts, spaced=False)


def import_bert_tokenizer(folder: Path, config: Any, texts: Iterable[str]) -> tuple[Tokenizer, list[int]]:
    """As `import_bart_tokenizer`. Special ids come from the tokenizer, since a BERT's `config` doesn't have them."""
    tokenizer = _load(folder)
    special = [tokenizer.cls_token_id, tokenizer.pad_token_id, tokenizer.sep_token_id]
    pieces = _Renumbering(folder, tokenizer, config.vocab_size, special)
    chinese_pieces = [symbol for symbol in pieces.symbols if HAN.search(symbol)]
    is_for_chinese = len(chinese_pieces) > len(pieces.symbols) / 4
    return _finish(pieces, texts, spaced=not is_for_chinese)
