"""The text that fairseq-generate and fairseq-interactive print.

Both turn pieces into text with `bpe.decode(pieces)`, which never sees the source. So the texts are made while
the source is at hand, and handed out in the order in which the command asks for them.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

from torch import Tensor

from ..corpus import Record
from ..data.vocabulary import Vocabulary
from ..tokenization.restore import restore

Hypotheses = list[list[dict[str, Any]]]


def one_line(text: str) -> str:
    """A JSON string may hold line ends, and an output has to be one line."""
    return text.replace("\r", " ").replace("\n", " ")


class Printer:
    """Stands as fairseq's `bpe` for a vocabulary that has a tokenizer."""

    def __init__(self, vocabulary: Vocabulary, nbest: int) -> None:
        assert vocabulary.tokenizer
        self.vocabulary, self.tokenizer, self.nbest = vocabulary, vocabulary.tokenizer, nbest
        self._texts: deque[str] = deque()
        self._typed: deque[tuple[str, tuple[int, ...]]] = deque()
        self._answers: dict[tuple[int, ...], deque[list[dict[str, Any]]]] = defaultdict(deque)

    def encode(self, text: str) -> str:
        return " ".join(self.tokenizer.encode(text))

    def decode(self, pieces: str) -> str:
        while self._typed and not self._texts:
            line, ids = self._typed.popleft()
            if self._answers[ids]:  # or else it was skipped for its length
                self._add_outputs(line, self._answers[ids].popleft())
            if not self._answers[ids]:
                del self._answers[ids]
        return self._texts.popleft() if self._texts else self.tokenizer.decode(pieces.split())

    def _add_outputs(self, source: str, hypotheses: list[dict[str, Any]]) -> None:
        for hypothesis in hypotheses[: self.nbest]:
            self._texts.append(restore(source, self.vocabulary.pieces(hypothesis["tokens"].tolist()), self.tokenizer))

    def note_typed(self, lines: Sequence[str], tokens: Sequence[Tensor]) -> None:
        """fairseq-interactive decodes these lines in batches without ids, then prints their D- lines in order."""
        self._typed.extend((line, tuple(ids.tolist())) for line, ids in zip(lines, tokens, strict=True))

    def note_batch(self, sample: dict[str, Any], hypotheses: Hypotheses, records: Sequence[Record] | None) -> None:
        """fairseq-generate prints each sentence's S-, T- and D- lines as soon as its batch is decoded."""
        if self._typed:
            pad = self.vocabulary.source.pad()
            for ids, answer in zip(sample["net_input"]["src_tokens"], hypotheses, strict=True):
                self._answers[tuple(ids[ids != pad].tolist())].append(answer)
        elif records:
            for index, answer in zip(sample["id"].tolist(), hypotheses, strict=True):
                record = records[index]
                shown = [one_line(record.source), one_line((record.targets or [record.source])[0])]
                self._texts.extend(shown[: 1 + (sample["target"] is not None)])
                self._add_outputs(shown[0], answer)
