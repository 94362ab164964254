from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.text.edits import Edit, apply_edits, diff, edits_between

units = st.lists(st.sampled_from(["a", "bb", " ", "中", "é"]), max_size=12)


@given(units, units)
def test_the_edits_between_two_texts_turn_one_into_the_other(old, new):
    assert apply_edits("".join(old), edits_between(old, new)) == "".join(new)


@given(units, units)
def test_differences_are_in_order_and_never_touch(old, new):
    differences = diff(old, new)
    assert all(left.end < right.start for left, right in pairwise(differences))
    assert bool(differences) == (old != new)


def test_an_edit_covers_whole_units():
    assert edits_between(["He", " ", "walk"], ["He", " ", "walks"]) == [Edit(3, 7, "walks")]
