"""What only a GPU can show."""

import pytest
import torch
from building import batch, build, gradients
from commands import fairseq, train
from fairseq import utils
from toy_task import toy_rows

from fairseq_multiref.decoding import Decoder
from fairseq_multiref.decoding.options import DecodingOptions
from fairseq_multiref.network.loading import load_model

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("architecture", ["bart", "anchored"])
@pytest.mark.parametrize("criterion", ["multiref_avg", "multiref_min"])
def test_the_tree_path_equals_the_plain_one(english, architecture, criterion):
    found = []
    for path in ([], ["--plain-path"]):
        task, model, loss = build(english, *path, model=architecture, criterion=criterion)
        found.append(gradients(model.cuda(), loss(model, utils.move_to_cuda(batch(task, range(12))))[0]))
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("precision", ["--bf16", "--fp16", "--amp"])
def test_mixed_precision_learns(toy, tmp_path, precision):
    flags = [
        "--criterion",
        "multiref_two_stage",
        "--first-stage-updates",
        20,
        "--max-epoch",
        3,
        "--eval-metric",
        "gleu",
    ]
    losses = [
        float(log["valid_min_loss"])
        for log in train(toy, tmp_path, *flags, precision, "--search", "guided").logs("valid")
    ]
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("flags", ["--beam 1", "--search guided", "--search guided --bf16", "--search guided --fp16"])
def test_search_equals_beam_search_on_the_cpu(toy, toy_model, flags):
    on_gpu, on_cpu = (fairseq("generate", toy, "--path", toy_model, *more) for more in (flags.split(), ["--cpu"]))
    assert on_gpu.lines("D") == on_cpu.lines("D")


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("search", ["beam", "guided"])
def test_an_anchored_model_copies_before_any_training(english, search, precision):
    task, model, _ = build(english, model="anchored")
    texts = ["He go to school every days .", "I like it ."]
    decoder = Decoder([model.cuda()], task.vocabulary, DecodingOptions(search=search, precision=precision))
    assert [result.best.pieces for result in decoder.decode(texts)] == list(map(decoder.tokenizer.encode, texts))


def test_fixed_spans_give_the_same_outputs_as_on_the_cpu(toy_model):
    model, vocabulary, _ = load_model(toy_model)
    texts = [source for source, _ in toy_rows(20, seed=1)]
    found = []
    for device in ("cpu", "cuda"):
        decoder = Decoder([model.to(device)], vocabulary, DecodingOptions(search="guided", precision="fp32"))
        found.append([result.best.pieces for result in decoder.decode(texts, [[(1, 4)]] * len(texts))])
    assert found[0] == found[1]
