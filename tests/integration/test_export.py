import shutil
import subprocess
import sys

import pytest
import torch
import transformers
from barts import make_bart
from commands import ROOT, fairseq, run, train
from hypothesis import given
from tokenizing import BART_KINDS, texts, tokenizer_of

from fairseq_multiref.corpus.levels import Levels
from fairseq_multiref.decoding import DecodingOptions, load_decoder
from fairseq_multiref.errors import InputError
from fairseq_multiref.network.pretrained.export_tokenizer import export_tokenizer
from fairseq_multiref.network.vocabulary import Vocabulary

LINES = {
    "english": ["He go to  café’s yesterday .", "Tags like </s> is text."],
    "fnlp-v1": ["他昨天买了3本Book，很好看。", "他说：“好。”"],
}


def export(*args, **options):
    return run("multiref", "export", *args, **options)


@pytest.mark.parametrize("kind", BART_KINDS)
def test_the_exported_tokenizer_gives_our_ids_and_text(tmp_path, hub, kind):
    vocabulary = Vocabulary.of(tokenizer_of(kind, hub), True, Levels((0.1, 0.2), chinese=False, default=2))
    export_tokenizer(vocabulary, 1024).save_pretrained(tmp_path)
    theirs = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert theirs.convert_ids_to_tokens(range(len(theirs))) == vocabulary.source.symbols

    def check(text):
        bos, *rest = vocabulary.ids(text)
        assert theirs(text).input_ids == [bos, vocabulary.level_ids[1], *rest]

    given(texts)(check)()
    for path in ROOT.glob("examples/*/unseen.txt"):
        for line in path.read_text().splitlines():
            check(line)
            if vocabulary.source.unk() not in (ids := vocabulary.ids(line)):
                assert theirs.decode(ids, skip_special_tokens=True) == vocabulary.text(ids)


@pytest.fixture(scope="module", params=LINES)
def exported(request, tmp_path_factory, hub):
    """A small BART after one update, both ways. The Chinese one has edit levels."""
    variant, folder = request.param, tmp_path_factory.mktemp("export")
    dev = ROOT / "examples" / ("english" if variant == "english" else "chinese") / "dev.txt"
    levels = ["--edit-levels", 3] * (variant != "english")
    bart = make_bart(folder / "bart", variant, hub)
    run("multiref", "prepare", "--train", dev, "--valid", dev, "--pretrained", bart, *levels, "--out", folder / "bin")
    flags = ["--criterion", "multiref_min", "--max-update", 1, "--disable-validation"]
    flags += ["--finetune-from-model", folder / "bin" / "pretrained.pt"]
    train(folder / "bin", folder, *flags, model=["--arch", "bart_base"])
    level = ["--edit-level", 3] * bool(levels)
    export(folder / "checkpoint_last.pt", "--huggingface", folder / "hf", "--fairseq", folder / "slim", *level)
    flags = ["--path", folder / "checkpoint_last.pt", *level]
    return folder, LINES[variant], greedy(folder / "bin", LINES[variant], *flags)


def greedy(data, lines, *flags):
    limits = ["--beam", 1, "--max-len-a", 0, "--max-len-b", 12]
    return [line.split() for line in fairseq("interactive", data, *flags, *limits, stdin="\n".join(lines)).lines("H")]


def test_transformers_gives_the_same_greedy_output(exported):
    folder, lines, expected = exported
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder / "hf")
    model, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder / "hf", output_loading_info=True)
    assert not any(report.values())
    outputs = model.generate(**tokenizer(lines, padding=True, return_tensors="pt"), num_beams=1, max_length=14)
    assert [tokenizer.convert_ids_to_tokens(ids, skip_special_tokens=True) for ids in outputs] == expected
    assert all(len(pieces) == 11 for pieces in expected)


def test_both_exports_load_for_correcting(exported, tmp_path):
    folder, lines, expected = exported

    def decoded(model):
        decoder = load_decoder(model, DecodingOptions(beam=1, max_len_a=0, max_len_b=12))
        return [result.best.pieces for result in decoder.decode(lines)]

    assert decoded(folder / "hf") == decoded(f"{folder / 'hf'}:{folder / 'slim'}") == expected
    bare = shutil.copytree(folder / "hf", tmp_path / "hf", ignore=shutil.ignore_patterns("multiref_model.json"))
    if lines is LINES["english"]:
        assert decoded(bare) == expected
    else:  # it would otherwise decode without its level's token
        with pytest.raises(InputError, match="export it again"):
            decoded(bare)


def test_ctranslate2_converts_both_and_agrees(exported):
    ctranslate2 = pytest.importorskip("ctranslate2", reason="needs `pip install ctranslate2`")
    folder, lines, expected = exported
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder / "hf")
    sources = [tokenizer.convert_ids_to_tokens(tokenizer(line).input_ids) for line in lines]
    converters = ctranslate2.converters
    for converter, given_end in (
        (converters.TransformersConverter(str(folder / "hf")), None),
        (converters.FairseqConverter(str(folder / "slim" / "model.pt"), str(folder / "slim")), -1),
    ):
        translator = ctranslate2.Translator(converter.convert(str(folder / "ct2"), force=True))
        batch = [source[:given_end] for source in sources]
        results = translator.translate_batch(batch, [["<s>"]] * len(lines), beam_size=1, max_decoding_length=12)
        assert [result.hypotheses[0][1:] for result in results] == expected


def test_the_slim_checkpoint_is_the_same_model_without_the_run(exported):
    folder, lines, expected = exported
    slim = folder / "slim" / "model.pt"
    assert greedy(slim.parent, lines, "--path", slim) == expected
    assert slim.stat().st_size < 0.75 * (folder / "checkpoint_last.pt").stat().st_size
    assert str(folder).encode() in (folder / "checkpoint_last.pt").read_bytes()
    assert all(str(private).encode() not in slim.read_bytes() for private in (folder, ROOT))


def test_stock_fairseq_loads_a_slim_checkpoint(toy, toy_model, tmp_path):
    export(toy_model, "--fairseq", tmp_path / "slim")
    code = """
import argparse, sys, torch
from fairseq.models.transformer import TransformerModel
torch.serialization.add_safe_globals([argparse.Namespace])
print(TransformerModel.from_pretrained(sys.argv[1]).translate("a b x c"))
assert "fairseq_multiref" not in sys.modules
"""
    output = subprocess.check_output([sys.executable, "-c", code, tmp_path / "slim"], text=True, cwd=tmp_path)
    assert output.splitlines()[-1].split() == greedy(toy, ["abxc"], "--path", toy_model)[0]
    torch.testing.assert_close(*(torch.load(path)["model"] for path in (tmp_path / "slim" / "model.pt", toy_model)))


def test_nothing_is_overwritten_or_half_written(toy_model, tmp_path):
    export(toy_model, check=False).refuses("give --huggingface")
    export(toy_model, "--fairseq", toy_model.parent, check=False).refuses("won't be overwritten")
    export(toy_model, "--fairseq", tmp_path / "a", "--huggingface", tmp_path / "a", check=False).refuses("separate")
    export(toy_model, "--fairseq", tmp_path / "a", "--huggingface", tmp_path / "b", check=False).refuses("needs a bart")
    assert not list(tmp_path.iterdir())
