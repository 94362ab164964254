"""A decoder that is played by a function from text to text."""

import math
from types import SimpleNamespace

from fairseq_multiref import Corrector
from fairseq_multiref.decoding import Decoded, Hypothesis


class ScriptedDecoder:
    """With `keeps_fixed`, `rewrite` is applied between the fixed spans. Otherwise it ignores them.

    `doubts` maps pieces to their probabilities. `seen` and `fixed` record each decoding.
    """

    def __init__(self, tokenizer, rewrite, is_tokenized=True, max_pieces=200, doubts=None, keeps_fixed=False):
        self.tokenizer, self.is_tokenized, self.max_pieces = tokenizer, is_tokenized, max_pieces
        self.rewrite, self.keeps_fixed, self.doubts = rewrite, keeps_fixed, doubts or {}
        self.tuned = SimpleNamespace(min_confidence=None)
        self.seen, self.fixed = [], []

    def _output(self, text, spans):
        output, done = "", 0
        for start, end in sorted(spans):
            output += self.rewrite(text[done:start]) + text[max(start, done) : end]
            done = max(done, end)
        return output + self.rewrite(text[done:])

    def decode(self, texts, fixed=None):
        results = []
        for text, spans in zip(texts, fixed or [[]] * len(texts), strict=True):
            self.seen.append(text)
            self.fixed.append([text[start:end] for start, end in spans])
            pieces = self.tokenizer.encode(self._output(text, spans if self.keeps_fixed else []))
            scores = [math.log(self.doubts.get(piece, 1)) for piece in [*pieces, "</s>"]]
            results.append(Decoded([Hypothesis(pieces, scores)]))
        return results


def scripted_corrector(tokenizer, rewrite=str, **options):
    return Corrector(ScriptedDecoder(tokenizer, rewrite, **options))


def replacing(*pairs):
    """A rewrite that replaces the first string by the second, the third by the fourth, and so on."""

    def rewrite(text):
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            text = text.replace(old, new)
        return text

    return rewrite
