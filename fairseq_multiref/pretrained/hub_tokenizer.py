"""A pretrained model's tokenizer, renumbered so that its special tokens have fairseq's ids."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import transformers

from ..errors import InputError
from ..tokenization import SPECIALS, ByteLevelBPE, Tokenizer, WordPiece
from ..tokenization.base import UNK


def _load(folder: Path) -> tuple[dict[str, Any], str]:
    """The tokenizer.json, and the unknown token. Chinese BARTs use BERT's tokenizer, and not all say so."""
    if not any((folder / name).exists() for name in ("vocab.txt", "vocab.json", "tokenizer.json")):
        raise InputError(f"{folder}: no tokenizer (vocab.txt, vocab.json or tokenizer.json)")
    loader = transformers.BertTokenizer if (folder / "vocab.txt").exists() else transformers.AutoTokenizer
    tokenizer = loader.from_pretrained(folder, trust_remote_code=False)
    return json.loads(tokenizer.backend_tokenizer.to_str()), tokenizer.unk_token


def import_tokenizer(folder: Path, config: Any, texts: Iterable[str]) -> tuple[Tokenizer, list[int]]:
    """The tokenizer, and the pretrained embedding row of each of its ids, up to those of the added pieces.

    Special ids come from the model's `config`, since tokenizer configs disagree with it.
    """
    spec, unk_token = _load(folder)
    wordpiece = spec["model"]["type"] == "WordPiece"
    if not wordpiece and (spec["pre_tokenizer"] or {}).get("type") != "ByteLevel":
        raise InputError(f"{folder}: the tokenizer is neither byte-level BPE nor WordPiece")
    added = [token for token in spec["added_tokens"] if not token["special"] and token["id"] < config.vocab_size]
    old_ids = spec["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    if max(old_ids.values()) >= config.vocab_size:
        raise InputError(f"{folder}: the tokenizer has more tokens than the model's {config.vocab_size:,}")
    unk = next((old_ids[name] for name in (unk_token, "[UNK]", UNK) if name in old_ids), None)
    rows: list[Any] = [config.bos_token_id, config.pad_token_id, config.eos_token_id, unk]
    if None in rows or len(set(rows)) < len(rows):
        raise InputError(f"{folder}: the ids of bos, pad, eos and unk are {rows}, not four different ids")
    rows += sorted(set(range(config.vocab_size)) - set(rows))
    names = {index: name for name, index in old_ids.items() if name not in SPECIALS and name.split() == [name]}
    symbols = SPECIALS + [names.get(row, f"<unused{row}>") for row in rows[len(SPECIALS) :]]

    def serialise(symbols: list[str]) -> str:
        ids = {symbol: index for index, symbol in enumerate(symbols)}
        model = spec["model"] | {"vocab": ids} | ({"unk_token": UNK} if wordpiece else {})
        # Without their entries in added_tokens, special tokens that a user types are ordinary text.
        words = [token | {"id": ids[token["content"]]} for token in added if token["content"] in symbols[4:]]
        off = {"post_processor": None, "truncation": None, "padding": None}
        return json.dumps(spec | off | {"model": model, "added_tokens": words}, ensure_ascii=False)

    if wordpiece:
        return WordPiece(serialise(symbols + WordPiece(serialise(symbols)).missing_pieces(texts))), rows
    return ByteLevelBPE(serialise(symbols)), rows
