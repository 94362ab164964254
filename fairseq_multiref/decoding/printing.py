"""The text of the S-, T- and D- lines that fairseq-generate and fairseq-interactive print.

Both commands turn pieces into text with `bpe.decode(pieces)`, which never sees the source. So the texts are made
while the source is at hand, and are handed out in the order in which the command asks for them.
"""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..combining.candidates import Proposals
from ..corpus import Record
from ..errors import InputError
from ..network.vocabulary import Vocabulary
from ..text.tokenization import Tokenizer
from .results import DecodedLine

logger = logging.getLogger(__name__)


def one_line(text: str) -> str:
    """The text with spaces for its line ends. A JSON string may hold some, and an output has to be one line."""
    return text.replace("\r", " ").replace("\n", " ")


class InputLine(NamedTuple):
    """A row of a batch: the id that the command prints, and the texts of its S- and T- lines."""

    id: int
    source: str
    reference: str | None = None


class Printer:
    """Stands as fairseq's `bpe` for a vocabulary that has a tokenizer. It also writes the `candidates` file.

    `records` are those of the set that fairseq-generate decodes, if the data-bin keeps its text.
    """

    def __init__(self, vocabulary: Vocabulary, candidates: str | None = None) -> None:
        self.vocabulary = vocabulary
        self.records: Sequence[Record] | None = None
        self._candidates = Path(candidates) if candidates else None
        self._texts: deque[str] = deque()  # for the next calls of `decode`
        self._lines_decoded = self._fallbacks = 0
        # fairseq-interactive decodes a buffer of lines in batches without ids, and then prints all in order.
        self._typed: list[InputLine] = []
        self._encoded: list[str] | None = None  # only within `noting_typed_lines`
        self._typed_batches: deque[list[int]] = deque()
        self._typed_results: dict[int, DecodedLine] = {}

    @property
    def _tokenizer(self) -> Tokenizer:
        assert self.vocabulary.tokenizer
        return self.vocabulary.tokenizer

    # What fairseq asks of a `bpe`

    def encode(self, text: str) -> str:
        if self._encoded is not None:
            self._encoded.append(text)
        return " ".join(self._tokenizer.encode(text))

    def decode(self, pieces: str) -> str:
        for line_id in sorted(self._typed_results):
            self._queue_outputs(line_id, self._typed_results.pop(line_id))
        return self._texts.popleft() if self._texts else self._tokenizer.decode(pieces.split())

    # What goes in

    @contextmanager
    def noting_typed_lines(self) -> Iterator[None]:
        """A block in which fairseq-interactive encodes its next lines. They reach `encode` after any --tokenizer."""
        lines: list[str] = []
        self._encoded = lines
        yield
        self._encoded = None
        first_id = self._typed[-1].id + 1 if self._typed else 0
        self._typed = [InputLine(line_id, line) for line_id, line in enumerate(lines, first_id)]
        self._typed_batches.clear()

    def note_typed_batch(self, indices: list[int]) -> None:
        """fairseq-interactive has made a batch of the typed lines with these `indices`."""
        self._typed_batches.append(indices)

    def _stored_line(self, sample: dict[str, Any], row: int) -> InputLine:
        line_id, has_reference = int(sample["id"][row]), sample["target"] is not None
        if self.records:
            record = self.records[line_id]
            source, reference = record.source, (record.targets or [record.source])[0]
        elif self._candidates:
            raise InputError("--candidates needs a dev or test set, whose text the data-bin keeps")
        else:
            source = self.vocabulary.text(sample["net_input"]["src_tokens"][row].tolist())
            reference = self.vocabulary.text(sample["target"][row].tolist()) if has_reference else ""
        return InputLine(line_id, one_line(source), one_line(reference) if has_reference else None)

    def lines_of(self, sample: dict[str, Any]) -> list[InputLine]:
        """The lines of the batch that the command is about to decode, in the order of its rows."""
        if self._typed:
            return [self._typed[index] for index in self._typed_batches.popleft()]
        return [self._stored_line(sample, row) for row in range(len(sample["id"]))]

    # What comes out

    def note_results(self, lines: Sequence[InputLine], results: Sequence[DecodedLine]) -> None:
        """Keep the texts of a decoded batch, until the command prints them."""
        self._log_fallbacks(lines, results)
        for line, result in zip(lines, results, strict=True):
            if self._typed:
                self._typed_results[line.id] = result
                continue
            self._texts.append(line.source)
            if line.reference is not None:
                self._texts.append(line.reference)
            self._queue_outputs(line.id, result)

    def _log_fallbacks(self, lines: Sequence[InputLine], results: Sequence[DecodedLine]) -> None:
        ids = sorted(line.id for line, result in zip(lines, results, strict=True) if result.fallbacks)
        self._lines_decoded += len(lines)
        self._fallbacks += len(ids)
        if ids:
            logger.warning(
                f"kept the source where an output ran away or stopped early, for ids {' '.join(map(str, ids))} "
                f"({self._fallbacks:,} of {self._lines_decoded:,} lines so far)"
            )

    def _queue_outputs(self, line_id: int, result: DecodedLine) -> None:
        self._texts.extend(output.text for output in result.outputs)
        if self._candidates and self.vocabulary.levels:
            candidates = [output.hypothesis.as_candidate(output.text) for output in result.proposals]
            row = Proposals(result.source, candidates).to_json(line_id, self.vocabulary.levels)
            self._write_candidates("a", row + "\n")

    def start(self) -> None:
        """Empty the candidates file, so that one that can't be written is refused before any decoding."""
        self._write_candidates("w", "")

    def _write_candidates(self, mode: str, text: str) -> None:
        if self._candidates is None:
            return
        try:
            with self._candidates.open(mode, encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise InputError(f"{self._candidates}: {error.strerror}") from None
