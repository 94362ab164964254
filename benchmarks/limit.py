"""The machine's rate for one of bart-base's matrix products, and the speeds that this would allow."""

import time
from argparse import Namespace
from pathlib import Path

import torch
from common import DECODING_PRECISIONS, publish

from fairseq_multiref.network.tree.kernels import Frozen

ROWS, WIDTH, HIDDEN, LAYERS, VOCABULARY = 1024, 768, 3072, 6, 50265
SENTENCE_TOKENS = 25
DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "int8": torch.int8}
# A layer of the encoder has four square matrices, and the decoder's keys and values for its output are two more. A
# layer of the decoder has six of its own. Both have a feed-forward block.
LAYER_WEIGHTS = 6 * WIDTH * WIDTH + 2 * WIDTH * HIDDEN
# A multiplication and an addition for each weight of the encoder, the decoder and the output layer.
FORWARD_OPERATIONS_PER_TOKEN = 2 * (2 * LAYERS * LAYER_WEIGHTS + WIDTH * VOCABULARY)
TRAINING_OPERATIONS_PER_TOKEN = 3 * FORWARD_OPERATIONS_PER_TOKEN  # the backward pass costs two forward ones


@torch.no_grad()
def run(args: Namespace, scratch: Path) -> None:
    rows = []
    for name in DECODING_PRECISIONS:
        device = "cuda" if torch.cuda.is_available() and name != "int8" else "cpu"
        linear = Frozen(DTYPES[name])
        layer = torch.nn.Linear(WIDTH, HIDDEN, device=device)
        x = torch.randn(ROWS, WIDTH, device=device)
        times = []
        for _ in range(50):
            start = time.perf_counter()
            linear(x, layer)[0, 0].item()  # waits for a GPU to finish
            times.append(time.perf_counter() - start)
        rate = 2 * ROWS * WIDTH * HIDDEN / min(times)
        training_speed = rate / TRAINING_OPERATIONS_PER_TOKEN
        decoding_speed = rate / FORWARD_OPERATIONS_PER_TOKEN / SENTENCE_TOKENS
        rows.append(
            {
                "Precision": f"{name}, {device}",
                "G operations/s": f"{rate / 1e9:.0f}",
                "Training, tokens/s with one reference": "" if name == "int8" else f"{training_speed:.0f}",
                f"Decoding, {SENTENCE_TOKENS}-token sentences/s": f"{decoding_speed:.0f}",
            }
        )
    publish("limit", rows)
