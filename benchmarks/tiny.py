"""A model so small that its own arithmetic hardly counts. It is trained here, to mend one word in made-up sentences."""

import json
import random
from argparse import Namespace
from collections import Counter
from pathlib import Path

from common import BIN, PLUGIN, measure


def tiny_model(args: Namespace, scratch: Path) -> tuple[Path, list[str]]:
    """A checkpoint, and 10,000 sentences for it: runs of 20 long words, one of them misspelt."""
    prose = (args.data / "conll14" / "source.txt").read_text()
    counts = Counter(word for word in prose.split() if len(word) > 8 and word.islower())
    words, rng = [word for word, _ in counts.most_common(20)], random.Random(0)
    texts = [" ".join(["So", *rng.sample(words, 20)]) + "." for _ in range(10_000)]
    pairs = [(text.replace(words[0], words[0][1:]), text) for text in texts]
    for name, part in (("train", pairs[10:]), ("dev", pairs[:10])):
        (scratch / name).write_text(
            "".join(json.dumps({"source": source, "references": [target]}) + "\n" for source, target in part)
        )
    splits = ["--train", scratch / "train", "--valid", scratch / "dev"]
    measure(BIN / "multiref", "prepare", *splits, "--sentencepiece", 400, "--out", scratch / "bin")
    flags = "--arch transformer_tiny --share-all-embeddings --criterion multiref_avg --optimizer adam --lr 3e-3"
    flags += " --lr-scheduler inverse_sqrt --warmup-updates 100 --max-update 800 --max-tokens 600 --dropout 0"
    measure(BIN / "fairseq-train", scratch / "bin", *PLUGIN, *flags.split(), "--save-dir", scratch / "tiny")
    return scratch / "tiny" / "checkpoint_last.pt", [source for source, _ in pairs]
