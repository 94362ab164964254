"""Synthetic pairs from a reverse model."""

import pytest
import torch
from commands import fairseq, run, train
from fairseq.data import Dictionary
from toy_task import TOY_TRAINING, toy_rows

from fairseq_multiref.corpus import read_corpus
from fairseq_multiref.decoding.beam import LimitedBeamSearch
from fairseq_multiref.decoding.noise import NoisyBeamSearch

ROWS = toy_rows(30, seed=5)


@pytest.fixture(scope="module")
def folder(toy, tmp_path_factory):
    """Holds a reverse model."""
    folder = tmp_path_factory.mktemp("reverse")
    train(toy, folder, *TOY_TRAINING, "--criterion", "multiref_avg", "-s", "tgt", "-t", "src")
    return folder


@pytest.fixture(scope="module")
def noise(folder):
    (folder / "clean").write_text("".join(f"{references[0]}\r\n\r\n" for _, references in ROWS), encoding="utf-8-sig")

    def make(*flags):
        run("multiref", "noise", folder / "checkpoint_last.pt", folder / "clean", "-o", folder / "out.jsonl", *flags)
        pairs = read_corpus(folder / "out.jsonl")
        assert [pair.references for pair in pairs] == [(references[0],) for _, references in ROWS]
        return [pair.source for pair in pairs]

    return make


def test_without_noise_the_reverse_model_puts_the_learnt_error_back(noise):
    assert noise("--beta", 0) == [source for source, _ in ROWS]


def test_noise_follows_the_seed(noise):
    first, again, other = (noise("--beta", 12, "--seed", seed) for seed in (1, 1, 2))
    assert first == again != other and first != [source for source, _ in ROWS]


def test_fairseq_generate_runs_a_reverse_model(toy, folder):
    result = fairseq("generate", toy, "--path", folder / "checkpoint_last.pt", "-s", "tgt", "-t", "src")
    assert result.lines("D") == result.lines("T") != result.lines("S")


def test_a_forward_model_is_refused(toy_model, tmp_path):
    (tmp_path / "clean").write_text("abyc\n")
    result = run("multiref", "noise", toy_model, "--seed", 2, tmp_path / "clean", "-o", tmp_path / "out", check=False)
    result.refuses(str(toy_model), "--source-lang tgt --target-lang src")
    assert not (tmp_path / "out").exists()


def test_correct_refuses_a_reverse_model_and_its_export(folder):
    run("multiref", "export", folder / "checkpoint_last.pt", "--fairseq", folder / "slim")
    for path in (folder / "checkpoint_last.pt", folder / "slim" / "model.pt"):
        run("multiref", "correct", path, stdin="abyc\n", check=False).refuses(str(path), "reverse model")


def test_each_candidate_gains_a_uniform_share_of_beta():
    scores = []
    for search in LimitedBeamSearch(Dictionary(), 2, 20), NoisyBeamSearch(Dictionary(), 2, 20, beta=8, seed=0):
        search.set_src_lengths(torch.full((4000,), 5))
        lprobs = torch.tensor([-torch.inf, -torch.inf, -1, -torch.inf]).repeat(4000, 1, 1)
        scores.append(search.step(0, lprobs, None)[0][:, 0])
    shares = (scores[1] - scores[0]) / 8
    torch.testing.assert_close(shares.sort().values, torch.linspace(0, 1, 4000), atol=0.03, rtol=0)


def test_guided_search_refuses_noise(toy, toy_model):
    result = fairseq("generate", toy, "--path", toy_model, "--search", "guided", "--noise-beta", 8, check=False)
    result.refuses("--noise-beta")
