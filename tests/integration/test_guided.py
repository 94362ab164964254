"""Guided search, against fairseq's generator."""

import pytest
import torch
from building import batch, build
from commands import fairseq, train
from fairseq import checkpoint_utils
from searching import assert_same, decode

from fairseq_multiref.decoding import Decoder, DecodingOptions
from fairseq_multiref.decoding.batches import SourceBatch
from fairseq_multiref.decoding.searcher import Searcher
from fairseq_multiref.errors import InputError
from fairseq_multiref.network.tree import kernels
from fairseq_multiref.network.tree.stepper import Stepper


def load(checkpoint):
    models, _, task = checkpoint_utils.load_model_ensemble_and_task([str(checkpoint)])
    task.references = None
    task.load_dataset("valid")
    return task, [models[0].eval()], batch(task, range(40), "valid")


def untrained(data, name, members=1):
    """Models that copy nothing. Their weights are widened, so that choices are not near ties."""
    task = build(data, model=name)[0]
    task.vocabulary.bos, task.references = name == "bart", None
    task.load_dataset("valid")
    models = [build(data, model=name)[1].eval() for _ in range(members)]
    torch.manual_seed(1)
    for weight in (weight for model in models for weight in model.parameters() if weight.dim() > 1):
        torch.nn.init.normal_(weight, std=0.4)
    return task, models, batch(task, range(8), "valid")


OPTIONS = [
    {},
    {"temperature": 0.7, "lenpen": 2.0, "unkpen": -3.0},
    {"max_len_b": 4, "max_len_a": 0.0, "unnormalized": True},
    {"min_len": 12},
]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("name", ["trained", "transformer", "pre-norm", "bart", "ensemble"])
def test_greedy_with_drafts_equals_stock_greedy(toy_model, english, name, options):
    if name == "trained":
        setting = load(toy_model)
    elif name == "ensemble":
        setting = untrained(english, "bart", members=2)
    else:
        setting = untrained(english, name)
    assert_same(decode(*setting, "beam", beam=1, **options), decode(*setting, "stock", beam=1, **options))


def test_a_prefix_is_followed(toy_model):
    task, models, sample = load(toy_model)
    prefix = sample["target"].flip(0)[:, :2]
    assert_same(*(decode(task, models, sample, search, prefix, beam=1) for search in ("beam", "stock")))


def test_guided_search_finds_beam_searchs_output_in_few_passes(toy_model, monkeypatch):
    setting, passes, extend = load(toy_model), [], Stepper.extend
    monkeypatch.setattr(
        Stepper, "extend", lambda self, plan, *more: passes.append(len(plan.owners)) or extend(self, plan, *more)
    )
    assert_same(decode(*setting, "guided", beam=12), decode(*setting, "stock", beam=12))
    assert sum(passes) < 4 * 40


@pytest.mark.parametrize("name", ["trained", "bart"])
def test_nbest_lists_are_full_distinct_ordered_and_truly_scored(toy_model, english, name):
    task, models, sample = load(toy_model) if name == "trained" else untrained(english, name)
    results = decode(task, models, sample, "guided", beam=6, nbest=5)
    for source, hypotheses in zip(sample["net_input"]["src_tokens"], results, strict=True):
        assert len({tuple(hypothesis.tokens) for hypothesis in hypotheses}) == len(hypotheses) >= 5
        scores = [hypothesis.score for hypothesis in hypotheses]
        assert scores == sorted(scores, reverse=True)
        for hypothesis in hypotheses:
            tokens = torch.tensor(hypothesis.tokens)
            lprobs = models[0](source[None], None, tokens.roll(1)[None])[0][0].log_softmax(1)
            expected = lprobs.gather(1, tokens[:, None])[:, 0]
            assert hypothesis.token_scores == pytest.approx(expected.tolist(), abs=2e-3, rel=1e-4)
            assert hypothesis.score == pytest.approx(expected.mean().item(), abs=2e-3, rel=1e-4)


def test_a_model_that_copies_nothing_costs_no_more_positions_than_beam_search(english, monkeypatch):
    task, models, sample = untrained(english, "transformer")
    sizes, extend = [], Stepper.extend
    monkeypatch.setattr(
        Stepper, "extend", lambda self, plan, *more: sizes.append(len(plan.tokens)) or extend(self, plan, *more)
    )
    decode(task, models, sample, "guided", beam=5)
    assert sum(sizes) <= 1.1 * 5 * (2 * sample["net_input"]["src_lengths"] + 21).sum()


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_a_sentences_scores_dont_depend_on_its_batch(english, precision):
    if not (torch.cpu._is_avx2_supported() if precision == "int8" else torch.cpu._is_avx512_bf16_supported()):
        pytest.skip(f"needs a processor that computes in {precision}")
    task, models, sample = untrained(english, "bart")
    options = {"precision": precision, "max_len_a": 0, "max_len_b": 8}
    together = decode(task, models, sample, "guided", **options)
    for source, (expected, *_) in zip(sample["net_input"]["src_tokens"], together, strict=True):
        alone = {"net_input": {"src_tokens": source[source != 1][None]}}
        ((found, *_),) = decode(task, models, alone, "guided", **options)
        assert found.tokens == expected.tokens
        assert found.token_scores == pytest.approx(expected.token_scores, abs=1e-5)


@pytest.mark.parametrize("members", [1, 2])
def test_references_get_the_scores_of_fairseqs_scorer(english, members):
    task, models, sample = untrained(english, "bart", members)
    batch = SourceBatch(sample["net_input"]["src_tokens"], references=sample["target"])
    ours, stock = (
        Searcher(models, task.vocabulary, DecodingOptions(search=search, temperature=0.5, unkpen=3)).score(batch)
        for search in ("guided", "beam")
    )
    assert_same([ours], [stock], nbest=len(batch))


@pytest.mark.parametrize("converts", [True, False])
@pytest.mark.parametrize("name", ["bart", "anchored"])
def test_a_decoder_works_as_before_without_the_original_weights(english, name, converts, monkeypatch):
    if not converts:
        monkeypatch.setattr(kernels, "_suits_onednn", lambda x: False)  # as on a GPU
    task, (model,), sample = untrained(english, name)
    decoder = Decoder([model], task.vocabulary, DecodingOptions(max_len_a=0, max_len_b=8))
    batch = SourceBatch(sample["net_input"]["src_tokens"])

    def outputs(decoder):
        return [(result.best.tokens, result.best.token_scores) for result in decoder.decode_batch(batch)]

    before = outputs(decoder), outputs(decoder.with_options(beam=1))
    decoder.release_originals()
    assert model.encoder.layers[0].fc1.weight.numel() == 0
    assert (outputs(decoder), outputs(decoder.with_options(beam=1))) == before
    for change in ({"search": "beam"}, {"precision": "bf16"}):
        with pytest.raises(InputError, match="load another"):
            decoder.with_options(**change)


@pytest.mark.parametrize("precision", ["fp32", "bf16", "int8"])
def test_through_the_commands(toy, toy_model, precision):
    if precision == "int8" and not torch.cpu._is_avx2_supported():
        pytest.skip("needs a processor with AVX2")
    flags = ["--path", f"{toy_model}:{toy_model}", "--search", "guided", "--precision", precision, "--cpu"]
    stored = fairseq("generate", toy, *flags)
    assert stored.lines("D") == fairseq("generate", toy, "--path", toy_model).lines("D")
    typed = fairseq("interactive", toy, *flags, "--nbest", 3, stdin="\n".join(stored.lines("S")[:5]))
    assert typed.lines("D")[::3] == stored.lines("D")[:5]


def test_in_validation(toy, toy_model, tmp_path):
    flags = ["--finetune-from-model", toy_model, "--max-update", 1, "--lr", 1e-9, "--eval-metric", "gleu"]
    for search in ("beam", "guided"):
        train(toy, tmp_path / search, *flags, "--search", search)
    assert (tmp_path / "beam" / "valid.1.txt").read_text() == (tmp_path / "guided" / "valid.1.txt").read_text()


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [("--search guided --no-repeat-ngram-size 3", "doesn't support"), ("--precision int8", "int8 needs")],
)
def test_refusals(toy, toy_model, flags, phrase):
    fairseq("generate", toy, "--path", toy_model, *flags.split(), check=False).refuses(phrase)
