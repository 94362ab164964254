"""ERRANT: our comparison, on edits that the optional `errant` package extracts."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ..corpus.m2 import Annotation, Block, no_edit
from ..errors import InputError
from .metric import Refuse
from .spans import SpanMetric

# errant's alignment takes cubic time on sentences that share little.
MAX_TOKENS = 400


class Errant(SpanMetric):
    @cached_property
    def _annotator(self) -> Any:
        try:
            import errant

            return errant.load("en")
        except (ImportError, OSError):
            raise InputError(
                "extracting English edits needs `pip install errant` and `python -m spacy download en_core_web_sm`; "
                "without them, give the gold and the hypotheses as M2 files"
            ) from None

    def extract(self, targets: Sequence[Sequence[str]], refuse: Refuse) -> list[Block]:
        blocks = [Block(record.source.split()) for record in self.gold]
        for index, (block, sentences) in enumerate(zip(blocks, targets, strict=True)):
            source = None
            for annotator, tokens in enumerate(map(str.split, sentences)):
                edits = []
                if tokens != block.tokens and (longest := max(len(tokens), len(block.tokens))) > MAX_TOKENS:
                    refuse(index, f"{longest:,} tokens are over the limit of {MAX_TOKENS} for errant")
                elif tokens != block.tokens:
                    source = source or self._annotator.parse(" ".join(block.tokens))
                    edits = self._annotator.annotate(source, self._annotator.parse(" ".join(tokens)))
                found = [Annotation(edit.o_start, edit.o_end, edit.type, edit.c_str, annotator) for edit in edits]
                block.add(found or [no_edit("noop", annotator)])
        return blocks
