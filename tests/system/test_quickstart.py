"""scripts/quickstart.sh, on small random models."""

import pytest
from barts import make_bart
from berts import CHINESE, make_bert
from commands import ROOT

from fairseq_multiref.corpus import read_corpus
from fairseq_multiref.training.summary import summarise_checkpoint

QUICKSTART = ["bash", ROOT / "scripts" / "quickstart.sh", "--no-setup"]


def write_corpora(folder):
    """The files `train` and `dev`, with the first records of the Chinese sample."""
    for name, count in (("train", 40), ("dev", 8)):
        records = read_corpus(ROOT / "examples" / "chinese" / f"{name}.txt")[:count]
        (folder / name).write_text("".join(record.to_json() + "\n" for record in records), encoding="utf-8")
    return ["--train", "train", "--valid", "dev"]


@pytest.mark.usefixtures("cherrant_tables")
def test_another_model_and_corpus_with_spaces_in_their_paths(tmp_path, hub, shell):
    make_bart(tmp_path / "a model", "pseudo-native", hub)
    line = [*QUICKSTART, "--chinese", "--pretrained", "a model", "--out", "a run", *write_corpora(tmp_path)]
    line += ["--", "--max-update", 2, "--log-interval", 1]
    output = shell(*line, cwd=tmp_path).out
    assert output.count("  -> ") == 6
    assert "num_updates=2" in output
    assert "metric:cherrant" in output
    assert summarise_checkpoint(tmp_path / "a run" / "checkpoints" / "checkpoint_best.pt").updates == 2
    assert (tmp_path / "a run" / "data-bin" / "dict.src.txt").exists()

    again = shell(*line, cwd=tmp_path).out
    assert ": running" not in again
    assert again.count("  -> ") == 6

    (tmp_path / "train").write_text("", encoding="utf-8")
    failed = shell(*line, cwd=tmp_path, check=False)
    failed.refuses("data/main failed")
    assert "earlier results are in" in failed.out


def test_an_encoder_gets_its_own_options_and_a_score_without_the_tables(tmp_path, hub, shell, monkeypatch):
    model = make_bert(tmp_path / "bert", CHINESE, hub)
    monkeypatch.setenv("MULTIREF_DATA", str(tmp_path / "no tables"))
    line = [*QUICKSTART, "--chinese", "--pretrained", model, "--out", "run", *write_corpora(tmp_path)]
    output = shell(*line, "--", "--max-update", 1, "--freeze-layers", 1, cwd=tmp_path).out
    summary = summarise_checkpoint(tmp_path / "run" / "checkpoints" / "checkpoint_best.pt")
    assert (summary.arch, summary.first_stage_updates) == ("anchored_bert", 220)
    assert output.count("GLEU over characters") == 2


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--train", "train"], "give both --train and --valid"),
        (["--train", "a,b", "--valid", "dev"], "a: no such file"),
        (["--unseen", "missing"], "missing: no such file"),
        (["--out"], "--out needs a value"),
        (["--gpu"], "unknown option --gpu"),
    ],
)
def test_a_bad_command_line_touches_nothing(tmp_path, shell, args, message):
    shell(*QUICKSTART, "--out", "run", *args, cwd=tmp_path, check=False).refuses(message)
    assert not list(tmp_path.iterdir())
