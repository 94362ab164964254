"""Guided search's worst case: a model with random weights, which copies nothing and is never sure."""

from argparse import Namespace
from pathlib import Path

import torch
from common import measure, publish
from decoding import rate
from inputs import make_bins

from fairseq_multiref.corpus import read_corpus
from fairseq_multiref.network.vocabulary import Vocabulary


def run(args: Namespace, scratch: Path) -> None:
    state = torch.load(args.english, mmap=True)
    torch.manual_seed(0)
    for weight in (weight for weight in state["model"].values() if weight.dim() > 1):
        weight.normal_(std=0.02)
    torch.save(state | {"last_optimizer_state": None}, scratch / "random.pt")
    bins = make_bins(
        read_corpus(args.data / "conll14" / "source.txt")[:16], "test", Vocabulary.like(args.english), scratch
    )
    command = [*bins.ours("fairseq-generate"), "--path", scratch / "random.pt", "--beam", 12, "--search"]
    publish(
        "uncopied",
        [{"Search": name, "Sentences/s": f"{rate(measure(*command, name)):.2f}"} for name in ("beam", "guided")],
    )
