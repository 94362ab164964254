"""Edit levels, from the cut-offs to a model that obeys its tokens."""

import json
import random
import re
from collections import Counter
from itertools import combinations, pairwise

import pytest
import torch
from building import build, contents
from commands import fairseq, run, train
from hypothesis import given
from hypothesis import strategies as st
from language_model import write_arpa
from toy_task import TOY_TRAINING, write_jsonl

from fairseq_multiref.combining.candidates import read_proposals
from fairseq_multiref.corpus.levels import Levels, find_cutoffs
from fairseq_multiref.decoding import DecodingOptions, load_decoder
from fairseq_multiref.errors import InputError
from fairseq_multiref.network.checkpoints import read_checkpoint
from fairseq_multiref.network.tuned import TunedSettings, write_tuned
from fairseq_multiref.network.vocabulary import Vocabulary

MENDED = {"甲": "一", "乙": "二", "丙": "三"}


def mend(source, level):
    return source.translate(str.maketrans(dict(list(MENDED.items())[:level])))


def sources(count, seed):
    """Six characters, three of which can be mended. Level k mends k of them."""
    rng = random.Random(seed)
    return ["".join(rng.sample([*MENDED, *rng.sample("天地人山水火", 3)], 6)) for _ in range(count)]


def prepare(folder, train_rows, *flags, dev_rows=None, **options):
    files = ["--train", write_jsonl(folder / "train", train_rows)]
    if dev_rows:
        files += ["--valid", write_jsonl(folder / "dev", dev_rows), "--test", folder / "dev"]
    return run("multiref", "prepare", *files, "--out", folder / "bin", *flags, **options)


DEV = sources(30, seed=1)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Most dev references are of level 3, and the first ones, which are a third, of level 2."""
    folder = tmp_path_factory.mktemp("levels")
    rows = [(source, [mend(source, level) for level in (1, 2, 3)]) for source in sources(600, seed=0)]
    dev = [(source, [mend(source, 2 if number < 10 else 3)]) for number, source in enumerate(DEV)]
    prepare(folder, rows, "--characters", "--edit-levels", 3, dev_rows=dev)
    return folder / "bin"


@pytest.fixture(scope="module")
def model(data):
    train(data, data.parent / "model", *TOY_TRAINING, "--criterion", "multiref_avg")
    return data.parent / "model" / "checkpoint_last.pt"


def generate(data, model, *flags, **options):
    return fairseq("generate", data, "--path", model, *flags, **options)


@given(st.lists(st.integers(0, 12), min_size=1, max_size=60), st.integers(2, 5))
def test_no_level_is_empty_whatever_the_ties(numbers, count):
    rates = [number / 10 for number in numbers]
    if len(set(rates) - {0}) < count:
        with pytest.raises(InputError, match="too few"):
            find_cutoffs(rates, count)
    else:
        levels = Levels(find_cutoffs(rates, count), chinese=False)
        assert {levels.of_rate(rate) for rate in rates if rate} == set(range(1, count + 1))
        assert levels.of_rate(0) == 1 and all(low < high for low, high in pairwise(levels.cutoffs))


@pytest.mark.parametrize(
    ("rates", "sizes"),
    [
        ([number / 100 for number in range(1, 101)], [25, 25, 25, 25]),
        ([0] * 900 + [number / 100 for number in range(1, 101)], [25, 25, 25, 25]),
        ([0.01] * 70 + [number / 100 for number in range(2, 32)], [70, 10, 10, 10]),
    ],
)
def test_parts_are_as_equal_as_ties_allow(rates, sizes):
    levels = Levels(find_cutoffs(rates, 4), chinese=False)
    assert list(Counter(levels.of_rate(rate) for rate in rates if rate).values()) == sizes


ROWS = [
    ("a b c d", ["a b c d", "x y z d", "x b c d", "a y c d"]),
    ("<edit_level_1> b c d", ["<edit_level_1> x y z"]),
    ("d c b a", ["d c b a"]),
]


@pytest.mark.parametrize(
    ("references", "expected"),
    [
        ("all", [(2, ["x y z d"]), (1, ["x b c d", "a y c d"])]),
        ("concat", [(2, ["x y z d"]), (1, ["x b c d"]), (1, ["a y c d"])]),
        ("closest", [(1, ["x b c d"])]),
    ],
)
def test_every_strategy_gets_each_reference_under_its_own_level(tmp_path, references, expected):
    printed = prepare(tmp_path, ROWS, "--characters", "--edit-levels", 2).out
    assert printed.splitlines()[-1].split() == ["2", "0.250", "0.750", "2", "0"]
    task, *_ = build(tmp_path / "bin", "--references", references)
    found = [
        (int(source[12]), *(task.vocabulary.tokenizer.decode(text.split()) for text in [source[14:], *targets]))
        for source, targets in contents(task)
    ]
    others = [(2, *ROWS[1][:1], *ROWS[1][1]), (1, "d c b a", "d c b a")]
    assert found == [(level, "a b c d", *targets) for level, targets in expected] + others


def test_a_typed_token_is_text_with_each_tokenizer(english, hub, tmp_path):
    from pathlib import Path

    from transformers import AutoConfig

    from fairseq_multiref.network.pretrained.hub_tokenizer import import_bart_tokenizer

    folder = Path(hub("facebook/bart-base"))
    for tokenizer in (
        Vocabulary.like(english).tokenizer,
        import_bart_tokenizer(folder, AutoConfig.from_pretrained(folder), [])[0],
    ):
        vocabulary = Vocabulary.of(tokenizer, levels=Levels((0.1, 0.2), chinese=False))
        assert len(vocabulary.source) == len(tokenizer.symbols) + 3
        assert not set(vocabulary.ids("<edit_level_1> <edit_level_3>")) & set(vocabulary.level_ids)


@pytest.mark.parametrize("search", ["beam", "guided"])
def test_a_model_obeys_its_tokens(model, search):
    decoder = load_decoder(model, DecodingOptions(beam=3, search=search))
    for level in (1, 2, 3):
        lines = decoder.with_options(edit_level=level).decode_lines(DEV)
        assert [line.text for line in lines] == [mend(source, level) for source in DEV]


def test_the_default_level_is_that_of_the_dev_sets_median(data, model):
    typed = fairseq("interactive", data, "--path", model, stdin=f"{DEV[0]}\n\n{DEV[1]}\n")
    assert typed.lines("D") == [mend(DEV[0], 3), "", mend(DEV[1], 3)]


def test_validation_stores_the_level_that_scores_best(data, model, cherrant_tables, tmp_path):
    dev = [(source, [mend(source, 2)]) for source in DEV]
    prepare(tmp_path, dev, "--like", model, dev_rows=dev)
    flags = [
        "--finetune-from-model",
        model,
        "--max-update",
        1,
        "--lr",
        0,
        "--eval-metric",
        "cherrant",
        "--eval-beam",
        1,
    ]
    (log,) = train(tmp_path / "bin", tmp_path, *flags).logs("valid")
    assert float(log["valid_edit_level"]) == 2
    assert generate(data, tmp_path / "checkpoint_last.pt").lines("D") == [mend(source, 2) for source in DEV]
    (named,) = train(tmp_path / "bin", tmp_path / "named", *flags, "--edit-level", 1).logs("valid")
    assert float(named["valid_edit_level"]) == 1 and float(named["valid_recall"]) < float(log["valid_recall"])


def test_a_model_without_levels_gains_them(toy, toy_model, tmp_path):
    prepare(tmp_path, [("a x", ["a y", "b y"])], "--like", toy_model, "--edit-levels", 2, dev_rows=[("a x", ["a y"])])
    train(tmp_path / "bin", tmp_path, "--finetune-from-model", toy_model, "--max-update", 1, "--lr", 0)
    old, new = (read_checkpoint(path)["model"] for path in (toy_model, tmp_path / "checkpoint_last.pt"))
    old, new = old["encoder.embed_tokens.weight"], new["encoder.embed_tokens.weight"]
    assert torch.equal(new[:-2], old) and not any(torch.allclose(*pair) for pair in combinations(new[-3:], 2))
    resumed = train(tmp_path / "bin", tmp_path / "resumed", "--restore-file", toy_model, check=False)
    resumed.refuses("edit levels differ")


def test_all_candidates_are_written_and_softmax_takes_the_likeliest(data, model, tmp_path):
    flags = ["--search", "guided", "--rerank", "softmax", "--candidates", tmp_path / "all", "--nbest", 3]
    printed = generate(data, model, *flags).lines("D")
    rows = sorted(map(json.loads, (tmp_path / "all").read_text().splitlines()), key=lambda row: row["id"])
    for number, (source, row) in enumerate(zip(DEV, rows, strict=True)):
        leaders = [next(one for one in row["candidates"] if one["level"] == level) for level in (1, 2, 3)]
        assert [row["source"], *(one["text"] for one in leaders)] == [mend(source, level) for level in range(4)]
        assert printed[3 * number : 3 * number + 3] == [
            one["text"] for one in sorted(leaders, key=lambda one: -one["score"])
        ]


@pytest.mark.parametrize(("threshold", "level"), [(0.5, 2), (0.9, 1), (1, 0)])
def test_consensus_keeps_the_edits_that_enough_levels_make(data, model, threshold, level):
    """At level 0 no level wrote the output, so the model scores it apart."""
    flags = ["--search", "guided", "--rerank", "consensus", "--consensus-threshold", threshold]
    result = generate(data, model, *flags)
    apart = [at for at, source in enumerate(DEV) if not re.search("[甲乙丙]{2}", source)]  # neighbours are one edit
    assert apart and [result.lines("D")[at] for at in apart] == [mend(DEV[at], level) for at in apart]
    assert {len(line.split()) for line in result.lines("P")} == {7}


@pytest.mark.parametrize("level", [1, 2])
def test_the_language_model_takes_what_it_was_trained_on(data, model, kenlm, tmp_path, level):
    arpa = write_arpa(tmp_path / "model.arpa", (mend(source, level) for source in sources(3000, seed=2)))
    flags = ["--beam", 1, "--rerank", "lm", "--rerank-lm", arpa]
    assert generate(data, model, *flags).lines("D") == [mend(source, level) for source in DEV]


def test_a_file_that_is_no_language_model_is_refused(data, model, kenlm):
    generate(data, model, "--rerank", "lm", "--rerank-lm", model, check=False).refuses("not a whole KenLM model")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"edit_level": 4}, "levels 1 to 3"),
        ({"edit_level": 0}, "levels 1 to 3"),
        ({"rerank": "softmax", "edit_level": 1}, "leave --edit-level out"),
        ({"rerank": "lm"}, "--rerank-lm"),
    ],
)
def test_wrong_options_are_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        load_decoder(model, DecodingOptions(**options))


def test_a_model_without_levels_refuses_them(toy, toy_model):
    generate(toy, toy_model, "--edit-level", 1, check=False).refuses("no edit levels")
    with pytest.raises(InputError, match="needs a model with edit levels"):
        load_decoder(toy_model, DecodingOptions(rerank="softmax"))


@pytest.mark.parametrize("search", ["guided", "beam"])
@pytest.mark.parametrize(
    "options", [{"edit_level": 2}, {"rerank": "softmax"}, {"rerank": "consensus", "consensus_threshold": 0.5}]
)
def test_choosing_from_one_decoding_equals_decoding_again_and_keeps_fixed_spans(model, search, options):
    texts, fixed = ["甲天乙地丙人", "天甲山丙水乙"], [[(0, 1)], []]
    decoder = load_decoder(model, DecodingOptions(search=search, all_levels=True), "cpu")
    chosen = decoder.with_options(**options).choose(texts, decoder.decode(texts, fixed))
    decoded = decoder.with_options(all_levels=False, **options).decode(texts, fixed)
    for ours, expected in zip(chosen, decoded, strict=True):
        assert ours.best.pieces == expected.best.pieces
        assert ours.best.piece_scores == pytest.approx(expected.best.piece_scores, abs=1e-4)
    assert [chosen[0].best.pieces[0], chosen[1].best.pieces[1]] == ["甲", "一"]


def test_tuned_settings_are_defaults_that_options_override(data, model, tmp_path):
    tuned = tmp_path / "tuned.pt"
    write_tuned(model, TunedSettings(min_confidence=0.5, rerank="consensus", consensus_threshold=1), tuned)
    assert tuned.stat().st_size < model.stat().st_size / 2
    assert generate(data, tuned).lines("D") == DEV
    assert generate(data, tuned, "--rerank", "none").lines("D") == [mend(source, 3) for source in DEV]

    write_tuned(tuned, TunedSettings(edit_level=2), tuned)
    assert load_decoder(tuned).tuned == TunedSettings(edit_level=2)
    for options, level in ((DecodingOptions(), 2), (DecodingOptions(edit_level=1), 1)):
        assert load_decoder(tuned, options).decode_lines(DEV[:1])[0].text == mend(DEV[0], level)


def test_a_long_line_is_corrected_whole_at_every_level(data, model, tmp_path):
    line, flags = "天甲乙丙地人" * 8, ["--path", model, "--search", "guided", "--candidates", tmp_path / "all"]
    assert fairseq("interactive", data, *flags, stdin=f"{DEV[0]}\n{line}\n").lines("D")[1] == mend(line, 3)
    (_, proposals), _ = read_proposals(tmp_path / "all")
    assert [leader.text for leader in proposals.leaders] == [mend(line, level) for level in (1, 2, 3)]
