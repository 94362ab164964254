"""A toy task that a tiny model learns in seconds."""

import json
import random


def write_jsonl(path, rows):
    lines = (json.dumps({"source": source, "references": references}) + "\n" for source, references in rows)
    path.write_text("".join(lines))
    return path


def toy_rows(count, seed):
    """Each source holds one x. Its references have y there, or z."""
    rng = random.Random(seed)
    sources = set()
    while len(sources) < count:
        letters = rng.sample("abcdefgh", rng.randint(3, 6))
        letters.insert(rng.randint(0, len(letters)), "x")
        sources.add("".join(letters))
    shuffled = rng.sample(sorted(sources), count)
    return [(source, rng.sample([source.replace("x", "y"), source.replace("x", "z")], 2)) for source in shuffled]


TOY_TRAINING = ["--lr-scheduler", "inverse_sqrt", "--warmup-updates", 40, "--max-update", 450, "--label-smoothing", 0]
TOY_TRAINING += ["--validate-interval", 99, "--save-interval", 99]  # only at the end
