"""Corpora of any size with real text's n-grams: each pair is the start of one real pair and the end of another."""

import random
from collections.abc import Iterator
from pathlib import Path

from fairseq_multiref.corpus import Record, read_corpus


def real_pairs(data: Path, chinese: bool = True) -> list[Record]:
    if chinese:
        files = [*sorted((data / "lang8_zh_sample").glob("*.json")), *sorted((data / "cged").iterdir())]
    else:
        files = [data / "conll13" / "official_2013-preprocessed.m2", data / "conll14" / "official-2014.combined.m2"]
        files += [f"{data}/gmeg/{part}/source,{data}/gmeg/{part}/ref0" for part in ("fce", "wiki")]
        files += [f"{data}/jfleg/{part}.src,{data}/jfleg/{part}.ref0" for part in ("dev", "test")]
    return [record for name in files for record in read_corpus(name) if record.targets]


def _splice(first: str, second: str, cut: float) -> str:
    """`first` up to the share `cut` of its length, and then `second` from that share of its own."""
    return (first[: round(cut * len(first))] + second[round(cut * len(second)) :]).strip()


def spliced(records: list[Record], count: int, seed: int) -> Iterator[tuple[str, str]]:
    """Sources with one reference each, cut near the middle."""
    rng = random.Random(seed)
    for _ in range(count):
        first, second = rng.choices(records, k=2)
        cut = rng.uniform(0.3, 0.7)
        source = _splice(first.source, second.source, cut)
        yield source or first.source, _splice(first.targets[0], second.targets[0], cut)
