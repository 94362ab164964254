"""Loading and batching a million pairs and ten million, beside fairseq's own dataset."""

import sys
import time
from argparse import Namespace
from pathlib import Path

import numpy as np
from common import measure, publish
from fairseq import options, tasks
from fairseq.data.indexed_dataset import MMapIndexedDataset
from fairseq.dataclass.utils import convert_namespace_to_omegaconf


def write_pairs(folder: Path, pairs: int) -> None:
    """Random rows of 10 to 40 tokens in random order, about 2.3 to a source."""
    folder.mkdir()
    rng = np.random.default_rng(0)
    pool = rng.integers(4, 5000, size=10 * pairs + 40, dtype=np.uint16)
    # A row is a slice of the pool. Sources are drawn from fewer places than there are pairs, so that they repeat.
    source_starts = rng.integers(pairs // 2, size=pairs)
    target_starts = rng.integers(10 * pairs, size=pairs)
    for lang, starts in (("src", source_starts), ("tgt", target_starts)):
        (folder / f"dict.{lang}.txt").write_text("".join(f"w{index} 1\n" for index in range(5000)))
        sizes = 10 + starts % 31
        with open(folder / f"train.src-tgt.{lang}.bin", "wb") as file:
            file.writelines(pool[start : start + size].tobytes() for start, size in zip(starts, sizes, strict=True))
        with MMapIndexedDataset.Index.writer(str(folder / f"train.src-tgt.{lang}.idx"), np.uint16) as index:
            index.write(sizes.tolist())


def load(folder: str, task_name: str, references: str) -> None:
    """Runs in a process of its own, and prints the seconds that loading and batching take."""
    import fairseq_multiref.tasks  # noqa: F401

    args = options.parse_args_and_arch(options.get_generation_parser(), [folder, "--task", task_name])
    task = tasks.setup_task(convert_namespace_to_omegaconf(args).task)
    task.references = references
    start = time.perf_counter()
    task.load_dataset("train")
    task.get_batch_iterator(task.dataset("train"), max_tokens=4096)
    print(f"\n{time.perf_counter() - start:.1f}")


def run(args: Namespace, scratch: Path) -> None:
    rows = []
    stock, grouped, closest = ("translation", ""), ("multiref", "all"), ("multiref", "closest")
    for pairs, datasets in ((10**6, [stock, grouped, closest]), (10**7, [stock, grouped])):
        write_pairs(scratch / str(pairs), pairs)
        for task, references in datasets:
            done = measure(sys.executable, __file__, scratch / str(pairs), task, references)
            name = f"--references {references}" if references else "stock"
            rows.append(
                {
                    "Pairs": f"{pairs:,}",
                    "Dataset": name,
                    "Seconds": done.output.split()[-1],
                    "Peak MB": f"{done.peak_mb:.0f}",
                }
            )
    publish("grouping", rows)


if __name__ == "__main__":
    load(*sys.argv[1:])
