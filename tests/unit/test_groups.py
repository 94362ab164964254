import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.training.data.groups import Groups


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3)), min_size=1))
def test_grouping_equals_a_dictionary_of_lists(pairs):
    expected = {}
    for row, (source, target) in enumerate(pairs):
        expected.setdefault(source, {}).setdefault(target, row)
    sources, targets = np.array(pairs).T
    groups = Groups.by_key(sources).without_repeats(targets)
    assert [groups[at].tolist() for at in range(len(groups))] == [list(rows.values()) for rows in expected.values()]


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3)), min_size=1))
def test_splitting_groups_equals_grouping_by_both_keys(pairs):
    expected = {}
    for row, pair in enumerate(pairs):
        expected.setdefault(pair, []).append(row)
    sources, levels = np.array(pairs).T
    groups = Groups.by_key(sources).split_by(levels)
    assert sorted(groups[at].tolist() for at in range(len(groups))) == list(expected.values())
