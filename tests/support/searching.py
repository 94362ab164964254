"""Decoding with either search, and comparing the results."""

import torch

from fairseq_multiref.decoding import Decoder, DecodingOptions
from fairseq_multiref.decoding.batches import SourceBatch
from fairseq_multiref.decoding.options import StockOptions


def decode(task, models, sample, search, prefix=None, **options):
    """Each source's hypotheses. `search` is guided, beam, or stock for fairseq's generator even at a beam of 1."""
    if search == "stock":
        # This option never applies, but only fairseq's generator has it.
        search, options["stock"] = "beam", StockOptions(no_repeat_ngram_size=900)
    decoder = Decoder(models, task.vocabulary, DecodingOptions(search=search, **options))
    results = decoder.decode_batch(SourceBatch(sample["net_input"]["src_tokens"], prefix))
    return [result.hypotheses for result in results]


def assert_same(ours, stock, nbest=1):
    """The first `nbest` hypotheses of each source have the same tokens, and nearly the same scores."""
    for our_list, stock_list in zip(ours, stock, strict=True):
        for first, second in zip(our_list[:nbest], stock_list[:nbest], strict=True):
            assert first.tokens == second.tokens
            scores = [first.score, *first.token_scores], [second.score, *second.token_scores]
            torch.testing.assert_close(*scores, atol=2e-3, rtol=1e-4)
