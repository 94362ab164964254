"""Guided search and the search with fixed spans, driven by scripted models. One token is one Chinese character."""

import math
import random
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.decoding.fixed.confidence import confidences
from fairseq_multiref.decoding.fixed.constraint import Constraint
from fairseq_multiref.decoding.fixed.search import FixedSearch
from fairseq_multiref.decoding.fixed.text import FixedText
from fairseq_multiref.decoding.guided.drafts import RECENT_TOKENS, loop_periods
from fairseq_multiref.decoding.guided.reach import Reach
from fairseq_multiref.decoding.guided.rejoining import with_ending
from fairseq_multiref.decoding.guided.search import Choices, Search, SearchSettings
from fairseq_multiref.network.vocabulary import Vocabulary
from fairseq_multiref.text.tokenization import Characters

EOS = 2
UNLIKELY = 0.01  # the probability of an end token that the model is forced to write
PLAIN, HOPEFUL = Reach(1.2, hopeful=False), Reach(0.0, hopeful=True)


def search_batch(sources, model, beam=12, nbest=1, reach=PLAIN):
    """`model` gives the next tokens' probabilities for a source and an output. Returns the search and its passes."""
    limits = np.array([2 * len(source) + 20 for source in sources])
    search = Search([[EOS, *source] for source in sources], limits, SearchSettings(EOS, beam, nbest, reach))
    passes = []

    def predict(plan, must_end):
        passes.append(plan)
        choices = Choices(np.zeros((len(must_end), beam), int), np.full((len(must_end), beam), -np.inf))
        for node, (row, length) in enumerate(zip(plan.paths, plan.positions, strict=True)):
            output = search.tree.tokens[plan.keys[row, 1 : length + 1]].tolist()
            probabilities = model(sources[plan.owners[row]], output)
            if must_end[node]:
                probabilities = {EOS: probabilities.get(EOS, UNLIKELY)}
            for rank, token in enumerate(sorted(probabilities, key=probabilities.get, reverse=True)[:beam]):
                choices.tokens[node, rank], choices.scores[node, rank] = token, math.log(probabilities[token])
        return choices

    search.run(predict)
    return search, len(passes)


def run_guided(source, model, **settings):
    """For one source, and a `model` that takes only the output: the outputs, best first, the nodes and the passes."""
    search, passes = search_batch([source], lambda _, output: model(output), **settings)
    return sorted(search.outputs()[0], key=lambda output: -fmean(output.scores)), len(search.tree), passes


def erring_model(source, output):
    """Copies in step with the source, and is seeded to be unsure here and there, to skip ahead and to end early."""
    rng = random.Random(str([source, output]))
    ahead = [*source[len(output) :], EOS, EOS]
    weights = {token: rng.random() ** 6 for token in [rng.randrange(10, 16), ahead[1]]}
    weights[ahead[0]] = 0.2 + rng.random()
    return {token: weight / sum(weights.values()) for token, weight in weights.items()}


def all_outputs_within(bound, source, output=(), regret=0.0):
    """The plain way: every output of `erring_model` that has at most `bound` of regret."""
    if output[-1:] == (EOS,):
        return {output}
    probabilities = erring_model(source, list(output))
    regrets = {token: regret + math.log(max(probabilities.values()) / p) for token, p in probabilities.items()}
    within = [token for token in regrets if regrets[token] <= bound]
    return set().union(*(all_outputs_within(bound, source, (*output, token), regrets[token]) for token in within))


SOURCES = st.lists(st.lists(st.integers(10, 15), max_size=9), min_size=1, max_size=3)


@given(SOURCES)
def test_a_wide_search_finds_every_output_within_its_bound_with_its_true_scores(sources):
    search, _ = search_batch(sources, erring_model, beam=40, nbest=8)
    for source, outputs in zip(sources, search.outputs(), strict=True):
        found = [tuple(output.tokens) for output in outputs]
        assert len(set(found)) == len(found) and set(found) >= all_outputs_within(PLAIN.bound, source)
        for tokens, scores in outputs:
            expected = [erring_model(source, tokens[:at]).get(token, UNLIKELY) for at, token in enumerate(tokens)]
            assert np.exp(scores) == pytest.approx(expected)


@given(SOURCES, st.sampled_from([PLAIN, HOPEFUL]), st.sampled_from([1, 3]))
def test_a_source_is_searched_in_a_batch_as_it_is_alone(sources, reach, nbest):
    def search(sources):
        done, _ = search_batch(sources, erring_model, beam=3, nbest=nbest, reach=reach)
        return list(zip(done.outputs(), done.beaten(), strict=True))

    assert search(sources) == [search([source])[0] for source in sources]


def test_a_dropped_branch_can_be_finished_with_the_best_outputs_ending():
    source = list(range(10, 20))

    def model(_, output):
        return {[*source, EOS][min(len(output), 10)]: 0.7, 99: 0.3 if len(output) == 2 else 1e-4}

    search, _ = search_batch([source], model)
    ((best,),), ((beaten,),) = search.outputs(), search.beaten()
    other = with_ending(beaten, best)
    assert best.tokens == [*source, EOS]
    assert other.tokens == [10, 11, 99, *range(13, 20), EOS]
    assert other.scores == pytest.approx([math.log(p) for p in [0.7, 0.7, 0.3, *[0.7] * 8]])


@pytest.mark.parametrize(("next_probability", "wins"), [(0.03, True), (0.9, False)])
def test_a_distant_branch_is_opened_only_where_the_greedy_output_pays_soon_after(next_probability, wins):
    source = list(range(10, 20))

    def model(output):
        if len(output) == 3:
            return {13: 0.8, 99: 0.1}  # 2.1 nats apart
        is_after_the_first_choice = len(output) == 4 and output[3] == 13
        return {[*source, EOS][len(output)]: next_probability if is_after_the_first_choice else 0.9}

    outputs, nodes, _ = run_guided(source, model, reach=HOPEFUL)
    assert (99 in outputs[0].tokens) == wins
    assert (nodes > len(source) + 1) == wins
    assert len(run_guided(source, model, reach=PLAIN)[0]) == 1


@pytest.mark.parametrize(
    ("tokens", "period"), [([1, 5, 5, 5], 1), ([9, *[4, 5, 6] * 6], 3), ([4, 5, 4, 5], 0), ([5, 5, 5, 1], 0)]
)
def test_loop_periods(tokens, period):
    recent = [*tokens[::-1], *[-1] * RECENT_TOKENS][:RECENT_TOKENS]
    assert loop_periods(np.array([recent])).tolist() == [period]


@pytest.mark.parametrize("nbest", [1, 3])
def test_a_model_that_never_leaves_its_loop_is_stopped_soon_after_the_sources_length(nbest):
    def model(output):
        return {[10, 21, 12][len(output) % 3]: 0.9, 30: 0.01, 31: 0.005}

    outputs, nodes, passes = run_guided([10, 11, 12] * 50, model, nbest=nbest)
    assert len(outputs) >= nbest
    assert outputs[0].tokens[:150] == [10, 21, 12] * 50
    assert len(outputs[0].tokens) < 150 + 25
    assert nodes < nbest * 3 * 150 and passes < nbest * 25


@pytest.mark.parametrize("reach", [PLAIN, HOPEFUL])
def test_a_model_that_is_unsure_everywhere_stays_within_the_budget(reach):
    source = list(range(100, 250))

    def model(output):
        if len(output) >= len(source):
            return {EOS: 0.9}
        rng = random.Random(str(output))
        return {source[len(output)]: 0.3} | {rng.randrange(1000, 2000): 0.2 + rng.random() / 11 for _ in range(3)}

    outputs, nodes, _ = run_guided(source, model, reach=reach)
    assert [*source, EOS] in [output.tokens for output in outputs]
    assert nodes < 11 * len(source)


# 此 this, 些 these, 书 book, 籍 books, 是 is, 为 are, 旧 old, 三 three, 叁 three in another form
VOCABULARY = Vocabulary.of(Characters("此些书籍是为旧很三叁我要了"))


def text_of(last):
    return VOCABULARY.text(step.token for step in last.path())


def run_fixed(source, span, free_output, table):
    """`table` has the next characters' probabilities after each output that matters, with $ for the end token.

    After any other output, the model wants to end. Returns the best output, and its tokens' confidences.
    """
    constraint = Constraint(FixedText(source, [span], VOCABULARY), VOCABULARY.ids(free_output))
    search = FixedSearch(constraint, EOS, limit=20, beam=1, nbest=1, bound=1.2)
    while proposals := search.propose():
        for steps in proposals:
            scores = []
            for step in steps:
                known = table.get(text_of(step), {"$": 0.01})
                scores.append(dict.fromkeys(search.needed_tokens(step), math.log(1e-9)))
                for character, probability in known.items():
                    scores[-1][EOS if character == "$" else VOCABULARY.ids(character)[0]] = math.log(probability)
            search.absorb(steps, 0, scores)
    best = max(search.finished, key=lambda last: last.total)
    return text_of(best), [math.exp(score) for score in confidences(search, best)]


def test_a_choice_before_an_improbable_span_is_weighed_again_and_keeps_its_confidence():
    table = {
        "": {"些": 0.95, "此": 0.01},  # far beyond the bound of the free search
        "些": {"旧": 0.9},
        "此": {"旧": 0.9},
        "些旧": {"籍": 0.9, "书": 1e-8},
        "此旧": {"籍": 0.9, "书": 1e-3},
        **{f"{first}旧书": {"是": 0.9} for first in "些此"},
        **{f"{first}旧书是": {"$": 0.9} for first in "些此"},
    }
    output, confidences = run_fixed("些旧书是", (2, 3), "些旧籍为", table)
    assert output == "此旧书是"
    assert min(confidences) > 0.85 and confidences[2] == 1


@pytest.mark.parametrize(
    ("between", "for_edit", "verb"),
    [("很", 0.97, "是"), ("很很很", 0.65, "是"), ("很很很", 0.97, "为"), ("很" * 8, 0.65, "为")],
)
def test_the_nearer_an_edit_is_to_a_span_that_the_model_wanted_to_change_the_clearer_it_must_be(
    between, for_edit, verb
):
    start = f"些书{between}"
    table = {start[:length]: {start[length]: 0.9} for length in range(len(start))}
    table |= {"些": {"籍": 0.9, "书": 0.01}, start: {"为": for_edit, "是": 0.99 - for_edit}}
    table |= {start + ending: {"$": 0.9} for ending in "是为"}
    assert run_fixed(f"{start}是", (1, 2), f"些籍{between}为", table)[0] == start + verb


def test_past_its_budget_the_search_still_goes_back_for_a_copy_that_suits_the_span(monkeypatch):
    monkeypatch.setattr("fairseq_multiref.decoding.fixed.search.BUDGET_PER_TOKEN", 0.1)
    table = {"": {"些": 0.9, "此": 0.05}, "些": {"籍": 0.9, "书": 1e-8}, "此": {"籍": 0.9, "书": 1e-3}}
    for start in ("些书", "此书"):
        table |= {start + "是很旧"[:length]: {"是很旧了"[length]: 0.9} for length in range(4)}
        table |= {start + "是很旧了": {"$": 0.9}}
    assert run_fixed("此书是很旧", (1, 2), "些籍是很旧了", table)[0] == "此书是很旧了"


def test_the_models_own_version_of_a_span_is_not_written_beside_it():
    table = {"": {"要": 0.9}, "要": {"叁": 0.9, "三": 1e-6}, "要叁": {"三": 0.1}}
    table |= {start: {"书": 0.9} for start in ("要三", "要叁三")}
    table |= {start: {"$": 0.9} for start in ("要三书", "要叁三书")}
    assert run_fixed("要三书", (1, 2), "要叁书", table)[0] == "要三书"


def test_a_deletion_just_before_a_span_has_its_own_confidence():
    table = {"": {"我": 0.9}, "我": {"了": 0.04, "书": 0.9}, "我了": {"籍": 0.9}, "我书": {"$": 0.9}}
    output, confidences = run_fixed("我了书", (2, 3), "我了籍", table)
    assert output == "我书"
    assert confidences[1] == pytest.approx(0.96)
