"""Guided search ends a looping output a few tokens past its source's length, so length alone doesn't show it."""

import pytest

from fairseq_multiref.text.runaway import has_derailed

START = "I think that we should all try to sell the old engine"


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        (f"{START} of the car before the winter comes and the prices fall .", START + " of the car" * 6, True),
        ("他觉得这个问题很难解决，所以去问老师了。", "他觉得这个问题很难解决，所以" + "去问" * 6, True),
        ("I has cat . " * 3, "I have a cat . " * 3, False),
    ],
)
def test_a_repeated_phrase_is_a_runaway_unless_the_source_repeats_too(source, output, expected):
    assert has_derailed(source, output) == expected
