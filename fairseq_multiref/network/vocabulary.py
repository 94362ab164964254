"""All that ties text to a model's ids. Data-bins and checkpoints both carry it."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from fairseq.data import Dictionary

from ..corpus.levels import Levels
from ..errors import InputError
from ..text.tokenization import SPECIALS, Tokenizer, load_tokenizer
from .checkpoints import read_checkpoint

FORMAT = 2  # with edit levels; without them it is still 1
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
    The tokens of `levels` are the dictionaries' last symbols. The tokenizer doesn't have them, so no text gives one.
    """

    source: Dictionary
    target: Dictionary
    tokenizer: Tokenizer | None = None
    bos: bool = False
    levels: Levels | None = None

    @classmethod
    def of(cls, tokenizer: Tokenizer, bos: bool = False, levels: Levels | None = None) -> Self:
        dictionary = _dictionary(tokenizer.symbols + (levels.symbols if levels else []))
        return cls(dictionary, dictionary, tokenizer, bos, levels)

    def with_levels(self, levels: Levels | None) -> Self:
        assert self.tokenizer
        return self.of(self.tokenizer, self.bos, levels)

    @property
    def default_level(self) -> int | None:
        return self.levels.default if self.levels else None

    @default_level.setter
    def default_level(self, level: int | None) -> None:
        if self.levels and level:
            self.levels = replace(self.levels, default=level)

    @property
    def level_ids(self) -> range:
        """Those of levels 1, 2 and so on. Empty without levels."""
        return range(len(self.source) - len(self.levels.numbers if self.levels else ()), len(self.source))

    @property
    def never_written(self) -> list[int]:
        """The ids that no search may choose."""
        return [self.target.pad(), *[self.target.bos()] * self.bos, *self.level_ids]

    @classmethod
    def _with_manifest(cls, source: Dictionary, target: Dictionary, manifest: dict[str, Any], name: object) -> Self:
        if manifest["format"] > FORMAT:
            raise InputError(f"{name}: written by a later version of fairseq-multiref; upgrade to open it")
        tokenizer = manifest["tokenizer"] and load_tokenizer(manifest["tokenizer"])
        levels = Levels.from_state(manifest["levels"]) if "levels" in manifest else None
        return cls(source, target, tokenizer, manifest["bos"], levels)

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
        tokenizer, added = vocabulary.tokenizer, vocabulary.levels.symbols if vocabulary.levels else []
        if tokenizer and not source.symbols == target.symbols == tokenizer.symbols + added:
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
        manifest = {"format": 1, "bos": self.bos, "tokenizer": self.tokenizer and self.tokenizer.state}
        return manifest | ({"format": FORMAT, "levels": asdict(self.levels)} if self.levels else {})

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
        cutoffs = [one.levels and one.levels.cutoffs for one in (self, other)]
        if self.tokenizer and other.tokenizer and cutoffs[0] != cutoffs[1]:
            raise InputError(f"the data-bin's edit levels differ from those of {name}, or one has none; {advice}")
        for ours, theirs in ((self.source.symbols, other.source.symbols), (self.target.symbols, other.target.symbols)):
            if ours != theirs:
                shared = enumerate(zip(ours, theirs, strict=False))
                detail = next(
                    (f"id {index} is {one!r} here and {two!r} there" for index, (one, two) in shared if one != two),
                    f"{len(ours):,} symbols here and {len(theirs):,} there",
                )
                raise InputError(f"the data-bin's dictionary differs from that of {name} ({detail}); {advice}")
        if self.tokenizer is None:
            self.tokenizer, self.bos, self.levels = other.tokenizer, other.bos, other.levels
        elif other.tokenizer and (self.bos, self.tokenizer.state) != (other.bos, other.tokenizer.state):
            raise InputError(f"the data-bin's tokenizer differs from that of {name}; {advice}")

    def pieces(self, ids: Iterable[int]) -> list[str]:
        """Target ids as pieces, without <s>, <pad>, </s> and levels."""
        symbols, unk, levels = self.target.symbols, self.target.unk(), self.level_ids
        return [symbols[index] for index in ids if index >= unk and index not in levels]

    def text(self, ids: Iterable[int]) -> str:
        """What the model sees in these ids."""
        assert self.tokenizer
        return self.tokenizer.decode(self.pieces(ids))

    def ids(self, text: str) -> list[int]:
        """A sentence as the model takes it, without a level."""
        assert self.tokenizer
        pieces = map(self.source.index, self.tokenizer.encode(text))
        return [*[self.source.bos()] * self.bos, *pieces, self.source.eos()]
