"""How an anchored model's anchor follows an output through its source."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.network.anchored.anchors import START, AnchorMove, Follower


def follow(source, output, skipped=""):
    """The source token at the anchor, and the anchor's move, after each token of the output."""
    follower, anchor, steps = Follower(list(source), set(skipped)), START, []
    for token in output:
        anchor = follower.advance(anchor, token)
        steps.append(
            source[anchor.position]
            + {AnchorMove.COPIED: "", AnchorMove.JUMPED: "!", AnchorMove.STAYED: "?"}[anchor.move]
        )
    return " ".join(steps)


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("abcd.", "abcd", "b c d ."),
        ("abcd.", "axbcd", "b b? c d ."),  # an insertion
        ("abcd.", "axcd", "b b? d! ."),  # a substitution
        ("abcde.", "ade", "b e! ."),  # a deletion
        ("abcdefgh.", "afgh", "b b? h! ."),  # a long one needs two tokens to be sure
        ("abcdef.", "cdabef", "d! e e? c! f! ."),  # a swap
        ("abcdefghijklmaxn.", "axc", "b b? d!"),  # a pair that also stands far away
        ("axbc.", "axbax", "x b c c? c?"),  # a pair that has been copied already
        ("abcdefghijklmnopqrstu.", "apqrstu", "b b? b? b? b? u! ."),  # five tokens are no chance
        ("abxaby.", "abxzab", "b x a a? b y"),  # the repeat at the anchor, not the earlier one
    ],
)
def test_the_anchor_follows_edits(source, output, expected):
    assert follow(source, output) == expected


def test_the_anchor_passes_over_a_level():
    assert follow("^1ab.", "^ab", skipped="1") == "a b ."


@given(st.text("abc", min_size=1, max_size=12), st.text("abcx", max_size=20))
def test_a_copy_never_jumps_and_any_output_stays_within_the_source(source, output):
    assert follow(source + ".", source) == " ".join(source[1:] + ".")
    assert len(follow(source + ".", output).split()) == len(output)
