"""ERRANT's edits, as M2 blocks."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ...corpus.m2 import Block, no_edit
from ...errors import InputError
from ..metric import Refuse
from ..spans import SpanMetric

if TYPE_CHECKING:
    from .annotator import BatchAnnotator

# errant's rules for merging edits take cubic time on sentences that share little.
MAX_TOKENS = 400


class Errant(SpanMetric):
    @cached_property
    def _annotator(self) -> BatchAnnotator:
        try:
            from .annotator import BatchAnnotator

            return BatchAnnotator()
        except ImportError, OSError:
            raise InputError(
                "extracting English edits needs `pip install errant` and `python -m spacy download en_core_web_sm`; "
                "without them, give the gold and the hypotheses as M2 files"
            ) from None

    def extract(self, targets: Sequence[Sequence[str]], refuse: Refuse) -> list[Block]:
        blocks = [Block(record.source.split()) for record in self.gold]
        changed = {}  # the source's and the target's text, by sentence and annotator
        for index, (block, texts) in enumerate(zip(blocks, targets, strict=True)):
            for annotator, text in enumerate(texts):
                tokens = text.split()
                if tokens == block.tokens:
                    continue
                longest = max(len(tokens), len(block.tokens))
                if longest > MAX_TOKENS:
                    refuse(index, f"{longest:,} tokens are over the limit of {MAX_TOKENS} for errant")
                else:
                    changed[index, annotator] = (" ".join(block.tokens), " ".join(tokens))

        found = {}
        if changed:
            found = dict(zip(changed, self._annotator.annotate(list(changed.values())), strict=True))
        for index, (block, texts) in enumerate(zip(blocks, targets, strict=True)):
            for annotator in range(len(texts)):
                edits = [edit._replace(annotator=annotator) for edit in found.get((index, annotator), ())]
                block.add(edits or [no_edit("noop", annotator)])
        return blocks
