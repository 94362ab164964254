"""The machine's rate for one of bart-base's matrix products, and the speeds that this would allow."""

import time
from argparse import Namespace
from pathlib import Path

import torch
from common import publish

from fairseq_multiref.network.tree.kernels import Frozen

ROWS, WIDTH, HIDDEN, LAYERS, VOCABULARY = 1024, 768, 3072, 6, 50265
# Operations per token: the encoder with the decoder's keys and values for it, then the decoder with the output layer.
OPERATIONS = 2 * WIDTH * (LAYERS * (6 * WIDTH + 2 * HIDDEN) + LAYERS * (6 * WIDTH + 2 * HIDDEN) + VOCABULARY)


@torch.no_grad()
def run(args: Namespace, scratch: Path) -> None:
    rows = []
    for name, dtype in {"fp32": torch.float32, "bf16": torch.bfloat16, "int8": torch.int8}.items():
        device = "cuda" if torch.cuda.is_available() and name != "int8" else "cpu"
        linear, layer, x = (
            Frozen(dtype),
            torch.nn.Linear(WIDTH, HIDDEN, device=device),
            torch.randn(ROWS, WIDTH, device=device),
        )
        times = []
        for _ in range(50):
            start = time.perf_counter()
            linear(x, layer)[0, 0].item()
            times.append(time.perf_counter() - start)
        rate = 2 * ROWS * WIDTH * HIDDEN / min(times)
        rows.append(
            {
                "Precision": f"{name}, {device}",
                "G operations/s": f"{rate / 1e9:.0f}",
                "Training, tokens/s with one reference": "" if name == "int8" else f"{rate / OPERATIONS / 3:.0f}",
                "Decoding, 25-token sentences/s": f"{rate / OPERATIONS / 25:.0f}",
            }
        )
    publish("limit", rows)
