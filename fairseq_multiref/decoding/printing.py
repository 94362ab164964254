"""The text that fairseq-generate and fairseq-interactive print.

Both turn pieces into text with `bpe.decode(pieces)`, which never sees the source. So the texts are made while
the source is at hand, and handed out in the order in which the command asks for them.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from copy import deepcopy
from itertools import count
from pathlib import Path
from typing import Any

from torch import Tensor

from ..combining.candidates import Candidate, Proposals
from ..corpus import Record
from ..errors import InputError
from ..network.vocabulary import Vocabulary
from ..text.tokenization.restore import restore

Hypotheses = list[list[dict[str, Any]]]


def one_line(text: str) -> str:
    """A JSON string may hold line ends, and an output has to be one line."""
    return text.replace("\r", " ").replace("\n", " ")


def as_candidate(hypothesis: dict[str, Any], text: str) -> Candidate:
    scores = hypothesis["positional_scores"]
    return Candidate(hypothesis["level"], text, round(float(scores.float().mean()), 6), len(scores))


class Printer:
    """Stands as fairseq's `bpe` for a vocabulary that has a tokenizer. It also writes the `candidates` file."""

    def __init__(
        self, vocabulary: Vocabulary, nbest: int, candidates: str | None = None, keep_repeats: bool = False
    ) -> None:
        """`keep_repeats` is for sampling, where it matters how often a text comes."""
        assert vocabulary.tokenizer
        self.vocabulary, self.tokenizer, self.nbest = vocabulary, vocabulary.tokenizer, nbest
        self._keep_repeats = keep_repeats
        self._candidates, self._line_numbers = candidates and Path(candidates), count()
        self._write("w")
        self._texts: deque[str] = deque()
        self._typed: deque[tuple[str, tuple[int, ...]]] = deque()
        self._lines: dict[tuple[int, ...], set[str]] = defaultdict(set)  # typed lines by their ids
        self._answers: dict[tuple[int, ...], deque[list[dict[str, Any]]]] = defaultdict(deque)

    def _write(self, mode: str, text: str = "") -> None:
        try:
            if self._candidates:
                with self._candidates.open(mode, encoding="utf-8") as file:
                    file.write(text)
        except OSError as error:
            raise InputError(f"{self._candidates}: {error.strerror}") from None

    def encode(self, text: str) -> str:
        return " ".join(self.tokenizer.encode(text))

    def decode(self, pieces: str) -> str:
        while self._typed and not self._texts:
            (line, ids), key = self._typed.popleft(), next(self._line_numbers)
            if self._answers[ids]:  # or else it was skipped for its length
                self._add_outputs(key, line, self._answers[ids].popleft())
            if not self._answers[ids]:
                del self._answers[ids]
        return self._texts.popleft() if self._texts else self.tokenizer.decode(pieces.split())

    def _text(self, source: str | None, hypothesis: dict[str, Any]) -> str:
        pieces = self.vocabulary.pieces(hypothesis["tokens"].tolist())
        return self.tokenizer.decode(pieces) if source is None else restore(source, pieces, self.tokenizer)

    def _drop_repeats(self, source: str | None, hypotheses: list[dict[str, Any]]) -> None:
        """Different pieces can give one text. Keeps the best of them, in the list that the command will print."""
        if self.nbest == 1 or self._keep_repeats:
            return
        by_text: dict[str, dict[str, Any]] = {}
        for hypothesis in hypotheses:
            by_text.setdefault(self._text(source, hypothesis), hypothesis)
        hypotheses[:] = by_text.values()

    def _note_answer(self, ids: tuple[int, ...], answer: list[dict[str, Any]]) -> None:
        """Typed lines with equal ids can't be told apart in a batch, so their lists must be equally long."""
        if self._answers[ids] and not self._keep_repeats:
            answer[:] = deepcopy(self._answers[ids][0])
        else:
            for line in sorted(self._lines[ids]):
                self._drop_repeats(line, answer)
        self._answers[ids].append(answer)

    def _add_outputs(self, key: int, source: str, hypotheses: list[dict[str, Any]]) -> None:
        self._texts.extend(self._text(source, hypothesis) for hypothesis in hypotheses[: self.nbest])
        if self._candidates and self.vocabulary.levels:
            candidates = [as_candidate(one, self._text(source, one)) for one in hypotheses[0]["proposals"]]
            self._write("a", Proposals(source, candidates).to_json(key, self.vocabulary.levels) + "\n")

    def note_typed(self, lines: Sequence[str], tokens: Sequence[Tensor]) -> None:
        """fairseq-interactive decodes these lines in batches without ids, then prints their D- lines in order."""
        self._lines.clear()
        for line, row in zip(lines, tokens, strict=True):
            ids = tuple(row.tolist())
            self._typed.append((line, ids))
            self._lines[ids].add(line)

    def note_batch(self, sample: dict[str, Any], hypotheses: Hypotheses, records: Sequence[Record] | None) -> None:
        """fairseq-generate prints each sentence's S-, T- and D- lines as soon as its batch is decoded."""
        if self._typed:
            pad = self.vocabulary.source.pad()
            for ids, answer in zip(sample["net_input"]["src_tokens"], hypotheses, strict=True):
                self._note_answer(tuple(ids[ids != pad].tolist()), answer)
        elif records:
            for index, answer in zip(sample["id"].tolist(), hypotheses, strict=True):
                record = records[index]
                shown = [one_line(record.source), one_line((record.targets or [record.source])[0])]
                self._texts.extend(shown[: 1 + (sample["target"] is not None)])
                self._drop_repeats(shown[0], answer)
                self._add_outputs(index, shown[0], answer)
        elif self._candidates:
            raise InputError("--candidates needs a dev or test set, whose text the data-bin keeps")
        else:
            for answer in hypotheses:
                self._drop_repeats(None, answer)
