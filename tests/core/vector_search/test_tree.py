import numpy as np
from samples import sample

from shiftod.core.neighbors.unique_rows import collapse_rows
from shiftod.core.vector_search.tree import LEAF_SIZE, build_tree


def test_heavy_tails_still_fill_the_leaves():
    tree = build_tree(collapse_rows(sample("heavy_tails", 20_000, 3))[0], 2)
    assert np.diff(tree.starts).mean() > LEAF_SIZE / 2
