"""bert-base-chinese under the anchored decoder: its training speed, and its decoding beside a BART of base size."""

import json
import re
import time
from argparse import Namespace
from pathlib import Path

import torch
from common import BIN, DECODING_PRECISIONS, PLUGIN, measure, publish
from fairseq.data.data_utils import batch_by_size, collate_tokens
from fairseq.tasks.translation import TranslationConfig, TranslationTask

from fairseq_multiref.corpus import read_corpus
from fairseq_multiref.decoding.generator import GuidedGenerator
from fairseq_multiref.decoding.options import DecodingOptions
from fairseq_multiref.network.allocator import keep_freed_memory
from fairseq_multiref.network.loading import load_model
from fairseq_multiref.network.precision import product_dtype
from fairseq_multiref.network.pretrained.architecture import bart_settings
from fairseq_multiref.network.tree.kernels import Frozen
from fairseq_multiref.network.vocabulary import Vocabulary
from fairseq_multiref.text.sentences import split_sentences
from fairseq_multiref.training.data.pairs import Pairs

TRAINING = (
    "--arch anchored_bert --freeze-layers 4 --criterion multiref_avg --label-smoothing 0 --dropout 0 --optimizer adam "
    "--lr 5e-5 --clip-norm 1 --count-source-tokens --max-tokens 1200 --precision auto --max-update 20 --no-save "
    "--disable-validation --log-format json --log-interval 5 --num-workers 0"
)


def _training_speed(args: Namespace, scratch: Path) -> float:
    """Source tokens a second, without the first five updates."""
    data, corpus = scratch / "bin", args.data / "cged" / "test_2021.xml"
    cleaning = ["--clean", "sentences", "--changed-only"]
    measure(BIN / "multiref", "prepare", "--train", corpus, *cleaning, "--like", args.anchored, "--out", data)
    done = measure(BIN / "fairseq-train", data, *PLUGIN, "--finetune-from-model", args.anchored, *TRAINING.split())
    logs = [json.loads(record) for record in re.findall(r"train_inner \| (.*)", done.output)][1:]
    target_tokens = sum(float(log["wpb"]) for log in logs)  # which is what fairseq counts
    seconds = sum(float(log["wpb"]) / float(log["wps"]) for log in logs)
    pairs = Pairs.load(str(data), "train", ("src", "tgt"), Vocabulary.like(data), None)
    return target_tokens / seconds * pairs.source.sizes.sum() / pairs.references.sizes.sum()


def _sentences_per_second(generator: GuidedGenerator, rows: list[torch.Tensor], forced_tokens: int | None) -> float:
    """The output starts with the source's first `forced_tokens`; with None, it is the whole source."""
    order = sorted(range(len(rows)), key=lambda index: len(rows[index]))
    start = time.perf_counter()
    for batch in batch_by_size(order, lambda index: len(rows[index]), max_tokens=1000):
        sources = collate_tokens([rows[index] for index in batch], pad_idx=1)
        generator.generate(None, {"net_input": {"src_tokens": sources}}, sources[:, :forced_tokens])
    return len(rows) / (time.perf_counter() - start)


def run(args: Namespace, scratch: Path) -> None:
    rows = [
        {"Work": "training, source tokens/s", "anchored_bert": f"{_training_speed(args, scratch):,.0f}", "BART": ""}
    ]
    anchored, vocabulary, _ = load_model(args.anchored)
    task = TranslationTask(TranslationConfig(), vocabulary.source, vocabulary.target)
    bart = task.build_model(Namespace(**bart_settings({"encoder_embed_dim": 768, "encoder_layers": 6})))
    keep_freed_memory()  # as the commands do
    records = read_corpus(args.data / "mucgec" / "MuCGEC_test.txt")[::40]
    sentences = [torch.tensor(vocabulary.ids(text)) for record in records for text in split_sentences(record.source)]
    for precision in DECODING_PRECISIONS:
        row = {"Work": f"guided search in {precision}, sentences/s"}
        for name, model, forced_tokens in (("anchored_bert", anchored, 1), ("BART", bart, None)):
            linear = Frozen(product_dtype(precision, model))
            generator = GuidedGenerator([model], vocabulary, linear, DecodingOptions(beam=12))
            row[name] = f"{_sentences_per_second(generator, sentences, forced_tokens):.1f}"
        rows.append(row)
    publish("encoders", rows)
