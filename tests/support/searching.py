"""Decoding with either search, and comparing the results."""

from argparse import Namespace

import torch

from fairseq_multiref.decoding.generator import GuidedGenerator


def decode(task, models, sample, search, prefix=None, **options):
    """`search` is guided, or stock for fairseq's generator at any beam."""
    task.cfg.search = "beam" if search == "stock" else search
    if search == "stock":
        options["no_repeat_ngram_size"] = 900  # never applies, but only fairseq's generator has it
    generator = task.build_generator(models, Namespace(**options))
    assert isinstance(generator.decoder._searcher.generator, GuidedGenerator) == (search != "stock")
    return task.inference_step(generator, models, sample, prefix)


def assert_same(ours, stock, nbest=1):
    keys = ("tokens", "score", "positional_scores")
    found = [[[[one[key] for key in keys] for one in best[:nbest]] for best in side] for side in (ours, stock)]
    torch.testing.assert_close(*found, atol=2e-3, rtol=1e-4)
