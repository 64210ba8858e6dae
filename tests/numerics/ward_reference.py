"""A slow check of a Ward tree that holds with ties, where the tree is not unique."""

import numpy as np
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage
from scipy.spatial.distance import pdist, squareform


def assert_valid(Z, rows):
    assert Z.shape == (rows - 1, 4)
    assert np.isfinite(Z).all()
    assert is_valid_linkage(Z)
    assert is_monotonic(Z)
    assert (Z[:, 0] < Z[:, 1]).all()
    sizes = np.concatenate([np.ones(rows), Z[:, 3]])
    assert (sizes[Z[:, :2].astype(int)].sum(axis=1) == Z[:, 3]).all()


def assert_cheapest_merges(X, Z):
    """Replays the merges on a table of all the squared heights: each must be a least one."""
    rows = len(X)
    assert_valid(Z, rows)
    squares = squareform(pdist(np.reshape(X, (rows, -1)), "sqeuclidean"))
    np.fill_diagonal(squares, np.inf)
    least = squares.min(axis=1)
    sizes = np.ones(rows)
    place = list(range(rows))
    for step, (left, right, height, _) in enumerate(Z):
        a, b = place[int(left)], place[int(right)]
        square = squares[a, b]
        # A cheapest merge lowers no row's least value, so only rows that seem cheaper need a new look.
        cheaper = np.flatnonzero(least < square * (1 - 1e-10))
        least[cheaper] = squares[cheaper].min(axis=1)
        assert least.min() >= square * (1 - 1e-10), f"merge {step} is not a cheapest one"
        assert abs(height - square**0.5) <= 1e-10 * height, f"merge {step} has the wrong height"
        merged = (sizes + sizes[a]) * squares[a] + (sizes + sizes[b]) * squares[b] - sizes * square
        squares[a] = squares[:, a] = merged / (sizes + sizes[a] + sizes[b])
        squares[b] = squares[:, b] = np.inf
        sizes[a] += sizes[b]
        place.append(a)
