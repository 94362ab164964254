"""Decoding with fixed spans on tiny models, against brute force, and the spans' tokens under each tokenizer."""

import re
from itertools import product
from types import SimpleNamespace

import pytest
import torch
from building import MODELS
from fairseq import options as fairseq_options
from fairseq.data.data_utils import collate_tokens
from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.sequence_generator import SequenceGenerator
from tokenizing import tokenizer_of

from fairseq_multiref.corpus.levels import Levels
from fairseq_multiref.decoding import Decoder
from fairseq_multiref.decoding.beam import adapt
from fairseq_multiref.decoding.fixed.constraint import Constraint
from fairseq_multiref.decoding.fixed.generator import FixedSpanGenerator
from fairseq_multiref.decoding.fixed.text import FixedText
from fairseq_multiref.decoding.generator import GuidedGenerator
from fairseq_multiref.decoding.options import DecodingOptions
from fairseq_multiref.network.tree.kernels import Frozen
from fairseq_multiref.network.tree.network import is_supported
from fairseq_multiref.network.tree.stepper import Stepper
from fairseq_multiref.network.vocabulary import Vocabulary
from fairseq_multiref.text.tokenization import Characters
from fairseq_multiref.text.tokenization.restore import restore

LETTERS = "甲乙丙丁"
SOURCES = [("甲丁乙", [(1, 2)]), ("丁甲", [(0, 1)]), ("乙丙甲丁", [(1, 2), (3, 4)]), ("甲丙丁", [(1, 3)])]


def random_models(name, members=1, levels=None):
    """Models that copy nothing, and their vocabulary. The weights are widened, so that choices are not near ties."""
    vocabulary = Vocabulary.of(Characters(LETTERS), bos=name == "bart", levels=levels)
    args = fairseq_options.parse_args_and_arch(fairseq_options.get_training_parser(), ["unused", *MODELS[name]])
    task = SimpleNamespace(
        source_dictionary=vocabulary.source, target_dictionary=vocabulary.target, vocabulary=vocabulary
    )
    torch.manual_seed(1)
    models = [ARCH_MODEL_REGISTRY[args.arch].build_model(args, task).eval() for _ in range(members)]
    for model in models:
        for weight in model.parameters():
            if weight.dim() > 1:
                torch.nn.init.normal_(weight, std=0.4)
    return models, vocabulary


def decode(models, vocabulary, sources, search="guided", **settings):
    """Each source is a text and its spans."""
    options = DecodingOptions(**settings)
    if search == "guided" and all(map(is_supported, models)):
        generator = GuidedGenerator(models, vocabulary, Frozen(torch.float32), options)
    else:
        generator = SequenceGenerator(models, vocabulary.target, beam_size=options.beam)
        adapt(generator, options.max_len_a, options.max_len_b, vocabulary.never_written)
    rows = [torch.tensor(vocabulary.ids(text)) for text, _ in sources]
    inputs = {"src_tokens": collate_tokens(rows, 1, left_pad=True), "src_lengths": torch.tensor(list(map(len, rows)))}
    prefix = torch.zeros(len(rows), 1, dtype=torch.long) if vocabulary.bos else None
    fixed = [FixedText(text, spans, vocabulary) for text, spans in sources]
    wrapper = FixedSpanGenerator(generator, models, vocabulary, options)
    return wrapper.generate(models, {"net_input": inputs}, fixed=fixed, prefix_tokens=prefix)


def obeys(constraint, tokens):
    progress = constraint.start
    for token in tokens:
        progress = progress and constraint.advance(progress, token)
    return progress is not None and constraint.is_finished(progress)


@torch.no_grad()
def brute_force(models, vocabulary, text, spans, free_output, longest):
    """Of all outputs that obey the constraint, the most probable one, by the models' own forward passes."""
    fixed = FixedText(text, spans, vocabulary)
    constraint = Constraint(fixed, free_output)
    texts = ["".join(letters) for size in range(longest + 1) for letters in product(LETTERS + "?", repeat=size)]
    outputs = [ids for ids in map(vocabulary.ids, texts) if obeys(constraint, ids) and fixed.is_kept_by(ids)]
    rows = list(map(torch.tensor, outputs))
    targets, shifted = collate_tokens(rows, 1), collate_tokens(rows, 1, 2, move_eos_to_beginning=True)
    sources = torch.tensor([vocabulary.ids(text)] * len(rows))
    lengths = torch.full((len(rows),), sources.shape[1])
    members = [model.get_normalized_probs(model(sources, lengths, shifted), log_probs=False) for model in models]
    scores = torch.stack(members).mean(0).log().gather(2, targets[:, :, None])[:, :, 0]
    return outputs[scores.masked_fill(targets == 1, 0).sum(1).argmax()]


@pytest.mark.parametrize(
    ("name", "members", "search"),
    [
        ("transformer", 2, "guided"),
        ("bart", 1, "guided"),
        ("bart", 1, "beam"),
        ("anchored", 1, "guided"),
        ("fconv", 2, "beam"),
        ("lstm", 1, "beam"),
    ],
)
def test_a_wide_search_finds_the_most_probable_output_that_obeys_the_constraint(name, members, search, monkeypatch):
    monkeypatch.setattr("fairseq_multiref.decoding.fixed.search.MIN_WIDTH", 200)
    monkeypatch.setattr("fairseq_multiref.decoding.fixed.search.BUDGET_PER_TOKEN", 200)
    monkeypatch.setattr("fairseq_multiref.decoding.fixed.search.MOST_PER_TOKEN", 400)
    monkeypatch.setattr("fairseq_multiref.decoding.fixed.search.EDIT_PENALTY", 0)
    models, vocabulary = random_models(name, members)
    settings = {"beam": 2, "max_regret": 1000.0, "unnormalized": True, "max_len_a": 0, "max_len_b": 4 + vocabulary.bos}
    searched = 0
    for text, spans in SOURCES:
        free = decode(models, vocabulary, [(text, [])], search, **settings)[0][0].tokens
        found = decode(models, vocabulary, [(text, spans)], search, **settings)[0][0].tokens
        if FixedText(text, spans, vocabulary).is_kept_by(free):
            assert found == free
        else:
            assert found == brute_force(models, vocabulary, text, spans, free, longest=4)
            searched += 1
    assert searched > 0


@pytest.mark.parametrize(("name", "beam", "nbest"), [("bart", 1, 1), ("transformer", 5, 3), ("fconv", 5, 3)])
def test_every_hypothesis_keeps_the_spans_whatever_the_batch(name, beam, nbest):
    models, vocabulary = random_models(name)
    together = decode(models, vocabulary, SOURCES, beam=beam, nbest=nbest)
    for (text, spans), hypotheses in zip(SOURCES, together, strict=True):
        pieces = [tuple(vocabulary.pieces(hypothesis.tokens)) for hypothesis in hypotheses]
        assert len(set(pieces)) == len(pieces) >= nbest
        outputs = [restore(text, output, vocabulary.tokenizer) for output in pieces]
        fixed_parts = [text[start:end] for start, end in spans]
        for output in outputs:
            assert re.findall("|".join(fixed_parts), output) == fixed_parts
        if name != "fconv":  # whose encoder sees the padding
            alone = decode(models, vocabulary, [(text, spans)], beam=beam, nbest=nbest)
            assert alone[0][0].tokens == hypotheses[0].tokens


@pytest.mark.parametrize("settings", [{"edit_level": 2}, {"rerank": "softmax"}, {"rerank": "consensus"}])
@pytest.mark.parametrize("name", ["bart", "anchored", "fconv"])
def test_the_decoder_keeps_the_spans_at_every_edit_level(name, settings):
    models, vocabulary = random_models(name, levels=Levels((0.1,), chinese=True))
    decoder = Decoder(models, vocabulary, DecodingOptions(beam=2, max_len_a=1, max_len_b=2, **settings))
    texts, fixed = zip(*SOURCES, strict=True)
    for (text, spans), result in zip(SOURCES, decoder.decode(texts, fixed), strict=True):
        fixed_parts = [text[start:end] for start, end in spans]
        for hypothesis in [*result.hypotheses, *result.proposals]:
            output = restore(text, hypothesis.pieces, vocabulary.tokenizer)
            assert re.findall("|".join(fixed_parts), output) == fixed_parts


def test_spans_that_the_free_output_keeps_cost_nothing(monkeypatch):
    models, vocabulary = random_models("anchored")
    monkeypatch.setattr(models[0].decoder.pointer, "edit_bias", -1e4)  # so that it copies
    passes, extend = [], Stepper.extend
    monkeypatch.setattr(Stepper, "extend", lambda *args, **named: passes.append(1) or extend(*args, **named))
    free = decode(models, vocabulary, [(text, []) for text, _ in SOURCES])
    free_passes = len(passes)
    torch.testing.assert_close(decode(models, vocabulary, SOURCES), free, atol=0, rtol=0)
    assert len(passes) == 2 * free_passes


@pytest.mark.parametrize("kind", ["characters", "sentencepiece", "english", "fnlp-v1", "bert-cased"])
@pytest.mark.parametrize(
    ("text", "part", "fixed"),
    [
        ("The Equipments were damaged.", "quip", "Equipments"),
        ("  Paris  is in   New York ", " New York ", "New York"),
        ("He paid 3000 for it", "0", "3000"),
        ("We met Zoe\u0308 there", "Z", "Zoe\u0308"),
        ("I like 🦩 a lot", "🦩", "🦩"),
        ("我们用 iPhone 打电话", "Phone", "iPhone"),
    ],
)
def test_spans_become_the_tokens_of_whole_words(hub, kind, text, part, fixed):
    tokenizer = tokenizer_of(kind, hub)
    vocabulary = Vocabulary.of(tokenizer, bos=kind == "english")
    source = FixedText(text, [(text.index(part), text.index(part) + len(part))], vocabulary)
    assert [text[start:end] for start, end in source.spans] == [fixed]
    ((start, end),) = source.token_ranges(source.spans)
    ids = vocabulary.ids(text)
    assert vocabulary.text(ids[start:end]) == vocabulary.text(vocabulary.ids(fixed))
    assert obeys(Constraint(source), ids)


@pytest.mark.parametrize("kind", ["characters", "sentencepiece", "english", "bert-cased"])
@pytest.mark.parametrize(
    ("source", "output", "allowed"),
    [
        ("These [Document] is secret.", "This Document is secret.", True),
        ("I have [Car] now.", "I have a Car now.", True),
        ("I need an [Advices] from you.", "I need Advices from you.", True),
        ("In [2010] [John] come.", "In 2010, John came.", True),
        ("[France] capital is big.", "The France capital is big.", True),
        ("The [France] is big.", "France is big.", True),
        ("The [Equipments] were damaged.", "The equipment was damaged.", False),
        ("The [Equipments] were damaged.", "The equipment Equipments were damaged.", False),
        ("The [Equipments] were damaged.", "The Equipments equipment was damaged.", False),
        ("The [Equipments] were damaged.", "The Equipments Equipments were damaged.", False),
        ("The [Equipments] were damaged.", "The were Equipments damaged.", False),
        ("The [Equipments] were damaged.", "The were damaged. Equipments", False),
        ("These [Document] is secret.", "These Documents are secret.", False),
        ("These [Document] is secret.", "These subDocument is secret.", False),
        ("We think all of the [Staff] is here.", "We think Staff is here.", False),
        ("The [Staff] of our school is here today.", "The Staff is here today.", False),
        ("We saw [John] and then [Mary] there.", "We saw Mary and then John there.", False),
    ],
)
def test_the_constraints_rules(hub, kind, source, output, allowed):
    vocabulary = Vocabulary.of(tokenizer_of(kind, hub), bos=kind == "english")
    marked = enumerate(re.finditer(r"\[.*?\]", source))
    spans = [(match.start() - 2 * number, match.end() - 2 * number - 2) for number, match in marked]
    constraint = Constraint(FixedText(re.sub(r"[][]", "", source), spans, vocabulary))
    assert obeys(constraint, vocabulary.ids(output)) == allowed
