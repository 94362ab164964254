"""All that ties text to a model's ids. Data-bins and checkpoints both carry it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from fairseq.data import Dictionary

from ..checkpoints import read_checkpoint
from ..errors import InputError
from ..tokenization import SPECIALS, Tokenizer, load_tokenizer

FORMAT = 1
MANIFEST = "multiref.json"
STATE_KEY = "multiref"


def _dictionary(symbols: list[str]) -> Dictionary:
    dictionary = Dictionary()
    for symbol in symbols[len(SPECIALS) :]:
        dictionary.add_symbol(symbol, overwrite=True)
    return dictionary


@dataclass
class Vocabulary:
    """`tokenizer` is None for a data-bin that `multiref prepare` didn't make.

    With `bos`, sentences start with <s>, as BART's did in pretraining. Data-bins store them without it.
    """

    source: Dictionary
    target: Dictionary
    tokenizer: Tokenizer | None = None
    bos: bool = False

    @classmethod
    def of(cls, tokenizer: Tokenizer, bos: bool = False) -> Self:
        dictionary = _dictionary(tokenizer.symbols)
        return cls(dictionary, dictionary, tokenizer, bos)

    @classmethod
    def _with_manifest(cls, source: Dictionary, target: Dictionary, manifest: dict[str, Any], name: object) -> Self:
        if manifest["format"] > FORMAT:
            raise InputError(f"{name}: written by a later version of fairseq-multiref; upgrade to open it")
        return cls(source, target, manifest["tokenizer"] and load_tokenizer(manifest["tokenizer"]), manifest["bos"])

    @classmethod
    def from_data_bin(cls, folder: str | Path, source_lang: str = "src", target_lang: str = "tgt") -> Self:
        path = Path(folder, MANIFEST)
        try:
            source, target = (Dictionary.load(f"{folder}/dict.{lang}.txt") for lang in (source_lang, target_lang))
            if not path.exists():
                return cls(source, target)
            vocabulary = cls._with_manifest(source, target, json.loads(path.read_bytes()), path)
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}; is {folder} a data-bin?") from None
        except (ValueError, KeyError) as error:
            raise InputError(f"{folder}: a dictionary or {MANIFEST} is damaged: {error}") from None
        if vocabulary.tokenizer and not source.symbols == target.symbols == vocabulary.tokenizer.symbols:
            raise InputError(f"{folder}: the dictionary is not that of the tokenizer in {MANIFEST}")
        return vocabulary

    @classmethod
    def from_task_state(cls, task_state: dict[str, Any], name: object) -> Self | None:
        """None for a checkpoint that was trained without this plugin."""
        if not (state := task_state.get(STATE_KEY)):
            return None
        return cls._with_manifest(_dictionary(state["source"]), _dictionary(state["target"]), state, name)

    @classmethod
    def like(cls, path: str | Path) -> Self:
        """That of a checkpoint or data-bin, to prepare more text for it."""
        if Path(path).is_dir():
            vocabulary = cls.from_data_bin(path) if Path(path, MANIFEST).exists() else None
        else:
            vocabulary = cls.from_task_state(read_checkpoint(path).get("task_state", {}), path)
        if vocabulary is None or vocabulary.tokenizer is None:
            raise InputError(f"{path} names no tokenizer: its data was not made by `multiref prepare`")
        return vocabulary

    @property
    def _manifest(self) -> dict[str, Any]:
        return {"format": FORMAT, "bos": self.bos, "tokenizer": self.tokenizer and self.tokenizer.state}

    @property
    def task_state(self) -> dict[str, Any]:
        return {STATE_KEY: self._manifest | {"source": self.source.symbols, "target": self.target.symbols}}

    def save(self, folder: Path) -> None:
        self.source.save(str(folder / "dict.src.txt"))
        self.target.save(str(folder / "dict.tgt.txt"))
        (folder / MANIFEST).write_text(json.dumps(self._manifest), encoding="utf-8")

    def agree_with(self, other: "Vocabulary", name: object) -> None:
        """Refuse a checkpoint or second data-bin that reads ids otherwise; take its tokenizer if we have none."""
        advice = "make the data-bin with `multiref prepare --like`"
        for ours, theirs in ((self.source.symbols, other.source.symbols), (self.target.symbols, other.target.symbols)):
            if ours != theirs:
                shared = enumerate(zip(ours, theirs, strict=False))
                detail = next(
                    (f"id {index} is {one!r} here and {two!r} there" for index, (one, two) in shared if one != two),
                    f"{len(ours):,} symbols here and {len(theirs):,} there",
                )
                raise InputError(f"the data-bin's dictionary differs from that of {name} ({detail}); {advice}")
        if self.tokenizer is None:
            self.tokenizer, self.bos = other.tokenizer, other.bos
        elif other.tokenizer and self._manifest != other._manifest:
            raise InputError(f"the data-bin's tokenizer differs from that of {name}; {advice}")

    def pieces(self, ids: Iterable[int]) -> list[str]:
        """Target ids as pieces, without <s>, <pad> and </s>."""
        symbols, unk = self.target.symbols, self.target.unk()
        return [symbols[index] for index in ids if index >= unk]
