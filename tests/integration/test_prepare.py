import pytest
from commands import ROOT, run, train
from toy_task import toy_rows, write_jsonl

SAMPLE = ROOT / "examples" / "chinese" / "dev.txt"


def prepare(*args, **options):
    return run("multiref", "prepare", *args, **options)


def test_tuning_in_stages(toy, toy_model, tmp_path):
    corpus = write_jsonl(tmp_path / "more", toy_rows(20, seed=1))
    for name, like in (("a, b", toy), ("c", toy_model)):
        prepare("--train", corpus, corpus, "--valid", corpus, "--like", like, "--out", tmp_path / name)
        assert (tmp_path / name / "multiref.json").read_text() == (toy / "multiref.json").read_text()
    result = train(tmp_path / "a, b", tmp_path / "tuned", "--finetune-from-model", toy_model, "--max-update", 1)
    assert "80 pairs give 20 sources" in result.out


@pytest.mark.parametrize(("language", "kept"), [("auto", 2), ("zh", 1)])
def test_the_language_decides_whether_lengths_are_in_words_or_characters(tmp_path, language, kept):
    corpus = write_jsonl(tmp_path / "corpus", [("a b", ["a c"]), ("several long words", ["several longer words"])])
    flags = ["--characters", "--max-length", 5, "--language", language]
    assert f"train: {kept} records" in prepare("--train", corpus, *flags, "--out", tmp_path / "bin").err


def test_nothing_is_overwritten_unasked_or_half_written(tmp_path):
    out = tmp_path / "bin"
    prepare("--train", SAMPLE, "--characters", "--out", out)
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    prepare("--train", SAMPLE, "--characters", "--out", out, check=False).refuses("--overwrite")
    prepare("--train", SAMPLE, "--sentencepiece", 5, "--out", out, "--overwrite", check=False).refuses("5 pieces")
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before
    prepare("--train", SAMPLE, "--sentencepiece", 900, "--out", out, "--overwrite")
    assert (out / "dict.src.txt").read_bytes() != before["dict.src.txt"]
    assert list(tmp_path.iterdir()) == [out]
    (out / "notes.txt").touch()
    prepare("--train", SAMPLE, "--characters", "--out", out, "--overwrite", check=False).refuses("notes.txt")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--train", "missing.txt", "--characters"], "missing.txt: No such file"),
        (["--train", SAMPLE.with_name("unseen.txt"), "--characters"], "unseen.txt: no references"),
        (["--test", SAMPLE, "--characters"], "give --train"),
        (["--test", SAMPLE, "--like", SAMPLE], "not a checkpoint"),
        (["--test", SAMPLE, "--like", SAMPLE.parent], "names no tokenizer"),
        (["--train", SAMPLE, "--pretrained", SAMPLE.parent], "can't load"),
    ],
)
def test_refusals(tmp_path, args, message):
    prepare(*args, "--out", tmp_path / "bin", check=False).refuses(message)
    assert not list(tmp_path.iterdir())
