"""Slow, plain versions of k-means and the silhouette."""

import numpy as np
from scipy.spatial.distance import cdist


def means_of(X, labels, weights, k):
    """In extended precision, about a member. An empty cluster gets NaN."""
    means = np.full((k, X.shape[1]), np.nan)
    for cluster in np.unique(labels[weights > 0]):
        rows, shares = X[labels == cluster].astype(np.longdouble), weights[labels == cluster]
        means[cluster] = rows[0] + shares @ (rows - rows[0]) / shares.sum()
    return means


def assert_nearest(X, centers, labels):
    """Only a difference as small as float64's rounding may go either way."""
    squares = cdist(X, centers, "sqeuclidean")
    assert (squares[np.arange(len(X)), labels] <= squares.min(axis=1) * (1 + 1e-13)).all()


def silhouettes(X, labels):
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    is_member = codes[:, None] == np.arange(len(sizes))
    sums = cdist(X, X) @ is_member
    within = sums[is_member] / np.maximum(sizes[codes] - 1, 1)
    nearest = np.where(is_member, np.inf, sums / sizes).min(axis=1)
    larger = np.maximum(within, nearest)
    return np.where(sizes[codes] > 1, (nearest - within) / np.where(larger > 0, larger, 1), 0)
