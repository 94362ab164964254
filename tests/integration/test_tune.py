"""`multiref tune`: each trial is what the corrector would give, and the best one becomes the checkpoint's default."""

import json
import random

import pytest
import torch
from building import build
from commands import fairseq, run, train
from toy_task import TOY_TRAINING, write_jsonl

from fairseq_multiref import Corrector
from fairseq_multiref.correction.tuning import RepeatedScorer, try_settings
from fairseq_multiref.decoding import Decoder, DecodingOptions, load_decoder
from fairseq_multiref.scoring import Scorer, read_gold


def rows(count, seed, levels):
    """Each source has three errors, and a reference for each of `levels`, which mends that many."""
    generator = random.Random(seed)
    sources = ["".join(generator.sample([*"甲乙丙", *generator.sample("天地人山水火", 3)], 6)) for _ in range(count)]
    tables = [str.maketrans("甲乙丙"[:level], "春夏秋"[:level]) for level in levels]
    return [(source, [source.translate(table) for table in tables]) for source in sources]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A half-trained model whose default is level 3, and a gold that wants level 2."""
    folder = tmp_path_factory.mktemp("tune")
    write_jsonl(folder / "gold", rows(20, 1, [2]))
    splits = ["--train", write_jsonl(folder / "train", rows(400, 0, [1, 2, 3])), "--test", folder / "gold"]
    splits += ["--valid", write_jsonl(folder / "valid", rows(4, 2, [3]))]
    run("multiref", "prepare", *splits, "--characters", "--edit-levels", 3, "--out", folder / "bin")
    flags = ["--criterion", "multiref_avg", "--max-update", 250]
    train(folder / "bin", folder, *TOY_TRAINING, *flags)
    return folder


@pytest.fixture(scope="module")
def scorer(folder, cherrant_tables):
    return Scorer(read_gold([str(folder / "gold")]), "mucgec")


def plain_score(corrector, scorer, **options):
    return scorer.score([correction.text for correction in corrector.correct(scorer.sources, **options)])


@pytest.fixture
def searches(monkeypatch):
    """The edit bias, text and fixed spans of each source that any decoder searches."""
    searched, decode = [], Decoder.decode

    def recorded(self, texts, fixed):
        searched.extend((self.options.edit_bias, text, tuple(spans)) for text, spans in zip(texts, fixed, strict=True))
        return decode(self, texts, fixed)

    monkeypatch.setattr(Decoder, "decode", recorded)
    return searched


def test_one_search_gives_what_each_setting_would(folder, scorer, searches):
    decoder = load_decoder(folder / "checkpoint_last.pt", DecodingOptions(beam=4))
    trials = [trial for curve in try_settings(decoder, scorer, [0, 0.8], [0.2, 0.7]) for trial in curve]
    assert len(searches) == len(set(searches))
    assert len(trials) == (3 + 2) * 2 and len({trial.main for trial in trials}) > 4
    for trial in trials:
        options = trial.settings.to_state()
        min_confidence = options.pop("min_confidence")
        score = plain_score(Corrector(decoder.with_options(**options)), scorer, min_confidence=min_confidence)
        assert (score.tp, score.fp, score.f) == (trial.values["tp"], trial.values["fp"], trial.main)


def test_remembered_edits_score_as_fresh_ones(scorer):
    repeated, references = RepeatedScorer(scorer), [record.references[0] for record in scorer.metric.gold]
    for texts in (scorer.sources, references[:7] + scorer.sources[7:], references, [text[1:] for text in references]):
        assert repeated(texts).sentences == scorer.score(texts).sentences


def tune(folder, out, *flags, **options):
    line = [folder / "checkpoint_last.pt", "--gold", folder / "gold", "--preset", "mucgec", "--precision", "fp32"]
    return run("multiref", "tune", *line, "-o", out, *flags, **options)


def test_the_tuned_checkpoint_reproduces_the_printed_score(folder, scorer, tmp_path):
    out = tmp_path / "tuned.pt"
    report = json.loads(tune(folder, out, "--json").out)
    assert report["best"]["f"] == max(trial["f"] for trial in report["trials"])
    assert "last_optimizer_state" not in torch.load(out)
    assert plain_score(Corrector.load(out, precision="fp32"), scorer).f == report["best"]["f"]
    assert plain_score(Corrector.load(folder / "checkpoint_last.pt", precision="fp32"), scorer).f < report["best"]["f"]
    corrected = run("multiref", "correct", out, "--precision", "fp32", stdin="\n".join(scorer.sources))
    assert scorer.score(corrected.out.splitlines()).f == report["best"]["f"]


def test_fairseq_generate_takes_the_tuned_choice(folder, scorer, tmp_path):
    printed = tune(folder, tmp_path / "tuned.pt", "--min-confidence", 0, "--no-guard-meaning").out
    flags = ["--path", tmp_path / "tuned.pt", "--search", "guided", "--beam", 12]
    score = scorer.score(fairseq("generate", folder / "bin", *flags).lines("D"))
    assert f"Best: {100 * score.f:.2f}, with" in printed


def test_a_bias_is_refused_for_a_model_without_anchors(folder, scorer, tmp_path):
    tune(folder, tmp_path / "tuned.pt", "--edit-bias", 0, 1, check=False).refuses("needs an anchored_bert model")
    assert not (tmp_path / "tuned.pt").exists()


def test_each_edit_bias_gets_a_search_of_its_own(folder, scorer, searches):
    task, model, _ = build(folder / "bin", model="anchored")
    decoder = Decoder([model], task.vocabulary, DecodingOptions(beam=1))
    curves = list(try_settings(decoder, scorer, [0], consensus_thresholds=[], edit_biases=[-5, -1]))
    assert [trial.settings.edit_bias for (trial,) in curves] == [-5, -5, -5, -1, -1, -1]
    whole = [(bias, text) for bias, text, fixed in searches if not fixed]
    assert whole == [(bias, source) for bias in (-5, -1) for source in scorer.sources]


def test_correct_takes_a_consensus_threshold(folder, scorer):
    text = "".join(source + "\n" for source in scorer.sources)
    command = ["correct", folder / "checkpoint_last.pt", "--beam", 4, "--min-confidence", 0, "--rerank", "consensus"]
    assert run("multiref", *command, "--consensus-threshold", 1, stdin=text).out == text
    assert run("multiref", *command, "--consensus-threshold", 0.2, stdin=text).out != text
