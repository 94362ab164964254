"""A search's tree of tokens, against plain lists."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.network.tree.growing import NO_NODE, QUERY_COLUMNS, TokenTree, token_rows

ROWS = st.lists(st.tuples(st.integers(0, 99), st.lists(st.integers(4, 9), min_size=1, max_size=12)), min_size=1)


@given(st.lists(ROWS, min_size=1, max_size=3))
def test_each_node_sees_its_own_path_in_long_rows_and_in_short_ones(passes):
    tree, paths = TokenTree(), {NO_NODE: []}
    for rows in passes:
        first = len(tree)
        parents = [choice % (first + 1) - 1 for choice, _ in rows]
        plan = tree.add(np.arange(len(rows)), np.array(parents), token_rows([tokens for _, tokens in rows]))
        owners = []
        for owner, (parent, (_, tokens)) in enumerate(zip(parents, rows, strict=True)):
            for length in range(1, len(tokens) + 1):
                paths[first + len(owners)] = paths[parent] + tokens[:length]
                owners.append(owner)

        for laid_out in (plan, plan.in_rows_of(QUERY_COLUMNS)):
            assert laid_out.owners[laid_out.paths].tolist() == owners
            assert laid_out.queries.ravel()[laid_out.cells].tolist() == list(range(len(owners)))
            for node, (row, position) in enumerate(zip(laid_out.paths, laid_out.positions, strict=True), first):
                assert tree.tokens[laid_out.keys[row, : position + 1]].tolist() == paths[node]
