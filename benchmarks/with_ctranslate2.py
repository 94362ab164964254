"""CTranslate2 in int8: `convert CHECKPOINT DATA_BIN MODEL`, or `decode MODEL PIECES BEAM BATCH_TOKENS`."""

import os
import sys
import time
from argparse import Namespace


def convert(checkpoint: str, data: str, model: str) -> None:
    import torch
    from ctranslate2.converters import FairseqConverter

    torch.serialization.add_safe_globals([Namespace])
    FairseqConverter(checkpoint, data, "src", "tgt").convert(model, quantization="int8")


def decode(model: str, pieces: str, beam: str, batch_tokens: str) -> None:
    import ctranslate2

    translator = ctranslate2.Translator(model, "auto", compute_type="int8", intra_threads=os.cpu_count())
    with open(pieces) as file:
        sources = [line.split() for line in file]
    start = time.perf_counter()
    results = translator.translate_batch(
        sources, [["<s>"]] * len(sources), beam_size=int(beam), max_batch_size=int(batch_tokens), batch_type="tokens"
    )
    seconds = time.perf_counter() - start
    for number, result in enumerate(results):
        print(f"H-{number}\t0\t{' '.join(result.hypotheses[0][1:])}")
    print(f"({len(sources) / seconds:.2f} sentences/s")


if __name__ == "__main__":
    {"convert": convert, "decode": decode}[sys.argv[1]](*sys.argv[2:])
