"""The parts of decoding that need no model: options, cutting and joining lines, and what a model's name means."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.decoding import Decoded, DecodingOptions, Hypothesis
from fairseq_multiref.decoding.lines import LineJoiner, best_combinations, split_line
from fairseq_multiref.decoding.options import StockOptions
from fairseq_multiref.errors import InputError
from fairseq_multiref.network.locations import Location, locate
from fairseq_multiref.network.metadata import Metadata, SourceLengths
from fairseq_multiref.network.settings import WITHHELD, without_code
from fairseq_multiref.network.tuned import TunedSettings
from fairseq_multiref.text.tokenization import Characters

LINE = " He go home.  She have two cat, and they is old. "
TOKENIZER = Characters.train([LINE, "HSADTsar?"])
BOS, EOS = 0, 2


def written(text, score=-0.1):
    pieces = TOKENIZER.encode(text)
    tokens = [BOS, *map(TOKENIZER.symbols.index, pieces), EOS]
    return Hypothesis(pieces, [score] * (len(pieces) + 1), score, tokens, [score] * len(tokens))


def parts_of(line, mode, usual, longest):
    return split_line(line, mode, TOKENIZER, SourceLengths(usual, longest))


def joined(outputs, longest=99, falls_back=True, **options):
    """`outputs` has an n-best list of texts for each part of LINE."""
    results = [Decoded([written(text, -0.1 * rank) for rank, text in enumerate(texts, 1)]) for texts in outputs]
    joiner = LineJoiner(TOKENIZER, DecodingOptions(**options), has_prefix=True, falls_back=falls_back)
    return joiner.join(LINE, parts_of(LINE, "always", 0, longest), results)


@pytest.mark.parametrize(
    ("mode", "usual", "longest", "expected"),
    [
        ("long", 46, 99, [LINE]),
        ("long", 45, 99, ["He go home.", "She have two cat, and they is old."]),
        ("long", 20, 20, ["He go home.", "She have two cat,", "and they is old."]),
        ("always", 99, 99, ["He go home.", "She have two cat, and they is old."]),
        ("never", 5, 5, [LINE]),
    ],
)
def test_which_lines_are_split(mode, usual, longest, expected):
    assert [LINE[part.start : part.end] for part in parts_of(LINE, mode, usual, longest)] == expected


@given(st.text("He. ,?\t\xa0中。", max_size=60), st.integers(2, 12))
def test_a_model_that_copies_gives_any_line_back(line, longest):
    parts = parts_of(line, "always", 0, longest)
    results = [Decoded([written(line[part.start : part.end])]) for part in parts]
    result = LineJoiner(TOKENIZER, DecodingOptions(), has_prefix=True, falls_back=True).join(line, parts, results)
    assert (result.text, result.fallbacks) == (line, 0)


def test_parts_are_joined_into_one_text_and_one_hypothesis():
    (output,) = joined([["He goes home."], ["She has two cats, and they are old."]]).outputs
    assert output.text == " He goes home.  She has two cats, and they are old. "
    expected = written("He goes home.She has two cats, and they are old.")
    assert (output.hypothesis.tokens, output.hypothesis.pieces) == (expected.tokens, expected.pieces)
    assert output.hypothesis.token_scores == expected.token_scores and output.hypothesis.score == pytest.approx(-0.1)


def test_a_cut_inside_a_sentence_gains_no_full_stop_or_capital():
    result = joined([["He go home."], ["She has two cat."], ["And they are old."]], longest=20)
    assert result.text == " He go home.  She has two cat, and they are old. "


@pytest.mark.parametrize("output", ["She has", "She has two cats, and and and and they are old."])
def test_only_the_part_that_went_wrong_keeps_its_source(output):
    result = joined([["He goes home."], [output]])
    assert (result.text, result.fallbacks) == (LINE.replace("go", "goes"), 1)
    assert TOKENIZER.decode(result.outputs[0].hypothesis.pieces).endswith(output)
    assert joined([["He goes home."], [output]], falls_back=False).text.strip().endswith(output)


def test_nbest_lists_are_combined_and_samples_are_paired():
    second = "She have two cat, and they is old."
    outputs = [["He goes home.", "He go home."], [second, second.replace("is", "are")]]

    def choices(**options):
        return [("goes" in output.text, "are" in output.text) for output in joined(outputs, nbest=3, **options).outputs]

    assert choices() == [(True, False), (False, False), (True, True)]
    assert choices(stock=StockOptions(sampling=True)) == [(True, False), (False, True)]


@given(st.lists(st.lists(st.integers(-9, 0), min_size=1, max_size=4), min_size=1, max_size=4), st.integers(1, 6))
def test_the_best_combinations_are_those_of_a_full_search(totals, count):
    totals = [sorted(scores, reverse=True) for scores in totals]
    lists = [[Hypothesis([], [], token_scores=[score]) for score in scores] for scores in totals]
    found = [
        sum(scores[rank] for scores, rank in zip(totals, ranks, strict=True))
        for ranks in best_combinations(lists, count)
    ]
    assert found == sorted(map(sum, product(*totals)), reverse=True)[:count]


@pytest.mark.parametrize(
    ("tuned", "given_options", "expected"),
    [
        ({"edit_level": 2}, {}, (2, None)),
        ({"edit_level": 2}, {"edit_level": 1}, (1, None)),
        ({"edit_level": 2}, {"rerank": "softmax"}, (None, "softmax")),
        ({"rerank": "consensus"}, {}, (None, "consensus")),
        ({"rerank": "consensus"}, {"edit_level": 1}, (1, None)),
        ({"rerank": "consensus"}, {"rerank": "none"}, (None, "none")),
        ({"rerank": "consensus"}, {"stock": StockOptions(score_reference=True)}, (None, None)),
    ],
)
def test_a_users_options_override_the_tuned_ones(tuned, given_options, expected):
    tuned = TunedSettings(consensus_threshold=0.4, edit_bias=1.0, **tuned)
    options = DecodingOptions(edit_bias=0.0, **given_options).with_tuned(tuned)
    assert (options.edit_level, options.rerank) == expected
    assert (options.consensus_threshold, options.edit_bias) == (0.4, 0.0)


def test_metadata_survives_a_checkpoint_and_one_long_source_is_not_usual():
    lengths = SourceLengths.of(np.array([10] * 199 + [300]))
    assert lengths == (10, 300) and SourceLengths.of(np.array([5]), earlier=lengths) == (5, 300)
    metadata = Metadata(False, lengths, TunedSettings(min_confidence=np.float64(0.25), edit_level=2))
    assert Metadata.from_task_state(metadata.task_state) == metadata
    assert type(metadata.task_state["tuned"]["min_confidence"]) is float
    assert Metadata.from_task_state({}) == Metadata()


def test_what_a_models_name_means(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in ("hf/config.json", "slim/model.pt", "runs/12:30.pt"):
        (tmp_path / path).parent.mkdir()
        (tmp_path / path).touch()
    assert locate("hf:slim:a.pt") == [Location("hf", True), Location("slim/model.pt"), Location("a.pt")]
    assert locate("runs/12:30.pt") == [Location("runs/12:30.pt")]
    assert [locate(name)[0].huggingface for name in ("owner/bart", "runs/best", "typo/best.pt")] == [True, False, False]
    for name in ("runs", "a.pt:"):
        with pytest.raises(InputError, match=name):
            locate(name)


def test_only_settings_that_are_code_are_withheld():
    values = ["[(512, 3)] * 20", "relu", "(0.9, 0.98)", "/runs/a b", "checkpoint_last.pt", "", 3, None]
    assert without_code({"key": values}) == {"key": values}
    code = ["print(1)", " \tprint(1)", "\nprint(1)", b"print(1)", "[0 for os.sep in 'a']", "os.environ['A']", "9**9**9"]
    assert without_code({"nested": {"key": code}}) == {"nested": {"key": [WITHHELD] * len(code)}}
