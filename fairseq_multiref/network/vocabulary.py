"""All that ties text to a model's ids. Data-bins and checkpoints both carry it."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from fairseq.data import Dictionary
from fairseq.data.data_utils import post_process
from torch import Tensor

from ..corpus.levels import Levels
from ..errors import InputError
from ..text.tokenization import SPECIALS, Tokenizer, load_tokenizer
from .checkpoints import Checkpoint, read_checkpoint, task_state

FORMAT = 2  # format 1 is the same without edit levels, and is still read
MANIFEST = "multiref.json"  # in a data-bin
STATE_KEY = "multiref"  # in a checkpoint's `task_state`


class _QuickDictionary(Dictionary):
    """fairseq's dictionary, with a faster `string`. Its own makes several calls for each token."""

    def string(self, tensor: Any, bpe_symbol: str | None = None, *args: Any, **kwargs: Any) -> str:
        is_sentence = isinstance(tensor, Tensor) and tensor.dim() == 1
        ids = tensor.tolist() if is_sentence else tensor
        has_common_options = not args and kwargs.keys() <= {"extra_symbols_to_ignore", "escape_unk"}
        if not (is_sentence and has_common_options) or self.unk() in ids or max(ids, default=0) >= len(self):
            return super().string(ids, bpe_symbol, *args, **kwargs)
        ignored = {self.bos(), self.eos(), *(kwargs.get("extra_symbols_to_ignore") or ())}
        return post_process(" ".join([self.symbols[index] for index in ids if index not in ignored]), bpe_symbol)


def _dictionary(symbols: list[str]) -> Dictionary:
    dictionary = _QuickDictionary()
    for symbol in symbols[len(SPECIALS) :]:
        dictionary.add_symbol(symbol, overwrite=True)
    return dictionary


def _first_difference(ours: list[str], theirs: list[str]) -> str:
    for index, (our_symbol, their_symbol) in enumerate(zip(ours, theirs, strict=False)):
        if our_symbol != their_symbol:
            return f"id {index} is {our_symbol!r} here and {their_symbol!r} there"
    return f"{len(ours):,} symbols here and {len(theirs):,} there"


@dataclass
class Vocabulary:
    """A model's dictionaries, with the tokenizer that cuts text into their pieces.

    Attributes:
        source, target: fairseq's dictionaries. They are equal, unless plain fairseq-preprocess made the data-bin.
        tokenizer: None for a data-bin that `multiref prepare` didn't make.
        bos: whether sentences start with <s>, as BART's did in pretraining. Data-bins store them without it.
        levels: the edit levels, whose tokens are the dictionaries' last symbols. The tokenizer doesn't have these,
            so no text gives one.
        bare_outputs: with `bos`, only the sources start with <s>. Some Hugging Face models were tuned so.
        suppressed: ids that a Hugging Face model's own settings forbid it to write.
    """

    source: Dictionary
    target: Dictionary
    tokenizer: Tokenizer | None = None
    bos: bool = False
    levels: Levels | None = None
    bare_outputs: bool = False
    suppressed: tuple[int, ...] = ()

    # Making one

    @classmethod
    def of(cls, tokenizer: Tokenizer, bos: bool = False, levels: Levels | None = None) -> Self:
        """A vocabulary with one dictionary for both sides: the tokenizer's pieces, then the levels' tokens."""
        dictionary = _dictionary(tokenizer.symbols + (levels.symbols if levels else []))
        return cls(dictionary, dictionary, tokenizer, bos, levels)

    def with_levels(self, levels: Levels | None) -> Self:
        """The same vocabulary with other edit levels, or with none."""
        assert self.tokenizer
        return self.of(self.tokenizer, self.bos, levels)

    @classmethod
    def _with_manifest(cls, source: Dictionary, target: Dictionary, manifest: dict[str, Any], name: object) -> Self:
        if manifest["format"] > FORMAT:
            raise InputError(f"{name}: written by a later version of fairseq-multiref; upgrade to open it")
        tokenizer = load_tokenizer(manifest["tokenizer"]) if manifest["tokenizer"] else None
        levels = Levels.from_state(manifest["levels"]) if "levels" in manifest else None
        return cls(source, target, tokenizer, manifest["bos"], levels)

    @classmethod
    def from_data_bin(cls, folder: str | Path, source_lang: str = "src", target_lang: str = "tgt") -> Self:
        """Read the dictionaries of the two languages in `folder`, and its tokenizer if it has one."""
        path = Path(folder, MANIFEST)
        try:
            source = _QuickDictionary.load(f"{folder}/dict.{source_lang}.txt")
            target = _QuickDictionary.load(f"{folder}/dict.{target_lang}.txt")
            if not path.exists():
                return cls(source, target)
            vocabulary = cls._with_manifest(source, target, json.loads(path.read_bytes()), path)
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}; is {folder} a data-bin?") from None
        except (ValueError, KeyError) as error:
            raise InputError(f"{folder}: a dictionary or {MANIFEST} is damaged: {error}") from None
        if vocabulary.tokenizer:
            expected = vocabulary.tokenizer.symbols + (vocabulary.levels.symbols if vocabulary.levels else [])
            if source.symbols != expected or target.symbols != expected:
                raise InputError(f"{folder}: the dictionary is not that of the tokenizer in {MANIFEST}")
        return vocabulary

    @classmethod
    def from_task_state(cls, task_state: dict[str, Any], name: object) -> Self | None:
        """The inverse of `task_state`. None for a checkpoint that was trained without this plugin."""
        state = task_state.get(STATE_KEY)
        if not state:
            return None
        return cls._with_manifest(_dictionary(state["source"]), _dictionary(state["target"]), state, name)

    @classmethod
    def _needing_tokenizer(cls, vocabulary: Self | None, name: object) -> Self:
        if vocabulary is None or vocabulary.tokenizer is None:
            raise InputError(f"{name} names no tokenizer: its data was not made by `multiref prepare`")
        return vocabulary

    @classmethod
    def of_checkpoint(cls, state: Checkpoint, name: object) -> Self:
        """The vocabulary of a loaded checkpoint, which must have a tokenizer. `name` is for error messages."""
        return cls._needing_tokenizer(cls.from_task_state(task_state(state), name), name)

    @classmethod
    def like(cls, path: str | Path) -> Self:
        """The vocabulary of the checkpoint or data-bin at `path`, which must have a tokenizer."""
        if not Path(path).is_dir():
            return cls.of_checkpoint(read_checkpoint(path), path)
        return cls._needing_tokenizer(cls.from_data_bin(path) if Path(path, MANIFEST).exists() else None, path)

    # Storing it

    @property
    def _manifest(self) -> dict[str, Any]:
        manifest = {"format": FORMAT, "bos": self.bos, "tokenizer": self.tokenizer.state if self.tokenizer else None}
        if self.levels:
            manifest["levels"] = asdict(self.levels)
        return manifest

    @property
    def task_state(self) -> dict[str, Any]:
        """The entry for a checkpoint's `task_state`."""
        return {STATE_KEY: self._manifest | {"source": self.source.symbols, "target": self.target.symbols}}

    def save(self, folder: Path) -> None:
        """Write the dictionaries and the manifest of a data-bin into `folder`."""
        self.source.save(str(folder / "dict.src.txt"))
        self.target.save(str(folder / "dict.tgt.txt"))
        (folder / MANIFEST).write_text(json.dumps(self._manifest), encoding="utf-8")

    # Comparing two

    def _difference(self, other: Vocabulary, name: object) -> str | None:
        """How `other`, which is that of `name`, gives ids another meaning. None if it doesn't."""
        our_cutoffs = self.levels.cutoffs if self.levels else None
        their_cutoffs = other.levels.cutoffs if other.levels else None
        if self.tokenizer and other.tokenizer and our_cutoffs != their_cutoffs:
            return f"edit levels differ from those of {name}, or one has none"
        for ours, theirs in ((self.source, other.source), (self.target, other.target)):
            if ours.symbols != theirs.symbols:
                return f"dictionary differs from that of {name} ({_first_difference(ours.symbols, theirs.symbols)})"
        if self.tokenizer and other.tokenizer:  # noqa: SIM102
            if self.tokenizer.state != other.tokenizer.state or self.bos != other.bos:
                return f"tokenizer differs from that of {name}"
        return None

    def reads_like(self, other: Vocabulary) -> bool:
        """Whether models with the two vocabularies can decode together."""
        return self._difference(other, "the other") is None and self.bare_outputs == other.bare_outputs

    def agree_with(self, other: Vocabulary, name: object) -> None:
        """Hold a data-bin's vocabulary against that of the checkpoint or second data-bin `name`.

        Raises InputError if they give ids different meanings. If only `other` has a tokenizer, this one takes it.
        """
        difference = self._difference(other, name)
        if difference:
            raise InputError(f"the data-bin's {difference}; make the data-bin with `multiref prepare --like`")
        if self.tokenizer is None:
            self.tokenizer, self.bos, self.levels = other.tokenizer, other.bos, other.levels

    # Edit levels

    @property
    def default_level(self) -> int | None:
        """The level to decode at if the user names none. None without levels."""
        return self.levels.default if self.levels else None

    @default_level.setter
    def default_level(self, level: int | None) -> None:
        if self.levels and level:
            self.levels = replace(self.levels, default=level)

    def check_level(self, level: int) -> None:
        """Raise InputError unless the model has this edit level."""
        if not self.levels:
            raise InputError(f"--edit-level {level}: the model has no edit levels")
        if level not in self.levels.numbers:
            raise InputError(f"--edit-level {level}: the model has levels 1 to {self.levels.numbers[-1]}")

    @property
    def level_ids(self) -> range:
        """The ids of the tokens of levels 1, 2 and so on. Empty without levels."""
        count = len(self.levels.numbers) if self.levels else 0
        return range(len(self.source) - count, len(self.source))

    # Text and ids

    @property
    def output_prefix(self) -> list[int]:
        """The ids with which every output starts."""
        return [self.target.bos()] if self.bos and not self.bare_outputs else []

    @property
    def never_written(self) -> list[int]:
        """The ids that no search may choose."""
        ids = [self.target.pad()]
        if self.bos:
            ids.append(self.target.bos())
        return [*ids, *self.level_ids, *self.suppressed]

    @property
    def added_tokens(self) -> int:
        """How many tokens a source has beside its pieces: </s>, and perhaps <s> and a level."""
        return 1 + int(self.bos) + int(self.levels is not None)

    @property
    def text_ids(self) -> range:
        """The target ids that stand for text: all but <s>, <pad>, </s> and the levels' tokens."""
        return range(self.target.unk(), len(self.target) - len(self.level_ids))

    def pieces(self, ids: Iterable[int]) -> list[str]:
        """The pieces of those target ids that stand for text."""
        symbols, text_ids = self.target.symbols, self.text_ids
        return [symbols[index] for index in ids if text_ids.start <= index < text_ids.stop]

    def text(self, ids: Iterable[int]) -> str:
        """The text that the model sees in these ids."""
        assert self.tokenizer
        return self.tokenizer.decode(self.pieces(ids))

    def _piece_ids(self, text: str) -> list[int]:
        assert self.tokenizer
        return [self.source.index(piece) for piece in self.tokenizer.encode(text)]

    def ids(self, text: str) -> list[int]:
        """The ids of `text` as a source, without a level's token."""
        start = [self.source.bos()] if self.bos else []
        return [*start, *self._piece_ids(text), self.source.eos()]

    def output_ids(self, text: str) -> list[int]:
        """The ids of `text` as an output."""
        return [*self.output_prefix, *self._piece_ids(text), self.target.eos()]
