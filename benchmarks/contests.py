"""Each kernel's call, its peers' calls on the same input, and the check that their answers agree."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.cluster import kmeans_plusplus

import relicglass as rg
from benchmarks import peers
from relicglass.numerics.arrays import FloatArray

# SciPy's table of distances and its working copy take 3.2 GB at this size.
SCIPY_WARD_ROWS = 20_000


@dataclass(frozen=True)
class Contest:
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]
    check: Callable[[Any, Any], None]
    """Takes our answer and one peer's, and raises AssertionError if ours is wrong."""

    def enter(self, race: Callable[..., Any], target: float) -> None:
        """Runs as a pytest benchmark."""
        ours, answers = race(self.ours, target, **self.peers)
        for answer in answers.values():
            self.check(ours, answer)


def assert_greedy(X: FloatArray, Z: FloatArray) -> None:
    """No cluster had a cheaper partner when it merged. With rising heights, each merge was a cheapest."""
    centroids, sizes = X - np.median(X, axis=0), np.ones(len(X))
    nodes = list(range(len(X)))
    place = dict(enumerate(nodes))
    for step, (left, right, height, _) in enumerate(Z):
        a, b = pair = sorted([place[int(left)], place[int(right)]])
        last = len(nodes) - 1
        weights = 2 / (1 / sizes[pair, None] + 1 / sizes[: last + 1])
        heights = np.sqrt(weights) * cdist(centroids[pair], centroids[: last + 1])
        heights[[0, 1], pair] = np.inf
        # The second term is this check's own rounding.
        slack = 1e-9 * height + 1e-14 * np.abs(centroids[pair]).max() * np.sqrt(sizes[pair].sum())
        assert abs(heights[0, b] - height) <= slack, f"merge {step} has the wrong height"
        assert heights.min() >= height - slack, f"merge {step} is not a cheapest one"
        sizes[a] += sizes[b]
        centroids[a] += (centroids[b] - centroids[a]) * (sizes[b] / sizes[a])
        centroids[b], sizes[b] = centroids[last], sizes[last]
        nodes[a], nodes[b] = len(X) + step, nodes[last]
        place[nodes[b]], place[nodes[a]] = b, a
        nodes.pop()


def ward(X: FloatArray) -> Contest:
    def check(ours: FloatArray, theirs: FloatArray) -> None:
        assert is_valid_linkage(ours)
        assert is_monotonic(ours)
        # Ties allow several right trees.
        if not np.allclose(ours[:, 2], theirs[:, 2], rtol=1e-9, atol=0):
            assert_greedy(X, ours)

    rivals = {"fastcluster": lambda: peers.fastcluster_ward(X)}
    if len(X) <= SCIPY_WARD_ROWS:
        rivals["SciPy"] = lambda: peers.scipy_ward(X)
    return Contest(lambda: rg.ward(X), rivals, check)


def silhouette(X: FloatArray, labels: np.ndarray) -> Contest:
    return Contest(
        lambda: rg.silhouette_samples(X, labels),
        {"scikit-learn": lambda: peers.sklearn_silhouette(X, labels)},
        # scikit-learn's distances come from dot products, which keep half the digits of close pairs.
        lambda ours, theirs: assert_allclose(ours, theirs, rtol=0, atol=1e-6),
    )


def kmeans(X: FloatArray, k: int) -> Contest:
    """Lloyd's iterations from one start, which is moved off the rows so that no row ties."""
    seeds, _ = kmeans_plusplus(X[:: max(1, len(X) // 20_000)], k, random_state=0)
    start = seeds + 1e-4 * X.std(axis=0) * np.random.default_rng(0).standard_normal(seeds.shape)

    def check(ours: Any, theirs: Any) -> None:
        assert_allclose(ours.centers, theirs.cluster_centers_, rtol=0, atol=1e-8 * np.abs(X).max())
        assert_allclose(ours.inertia, theirs.inertia_, rtol=1e-8)

    rivals = {"scikit-learn": lambda: peers.sklearn_kmeans(X, start)}
    return Contest(lambda: rg.kmeans(X, k, init=start), rivals, check)


def _on_our_denominator(peer: Any, X: FloatArray) -> FloatArray:
    """The peer's probabilities, had it divided the scatter by n - K and not by n."""
    share = 1 - len(peer.classes_) / len(X)
    log_priors = np.log(peer.priors_)
    scores = peer.decision_function(X)
    if scores.ndim == 1:
        scores = np.column_stack([np.zeros_like(scores), scores])
    return softmax((scores - log_priors) * share + log_priors, axis=1)


def fisher_fit(X: FloatArray, y: np.ndarray) -> Contest:
    return Contest(
        lambda: rg.fisher(X, y),
        {"scikit-learn": lambda: peers.sklearn_fisher(X, y)},
        lambda ours, peer: assert_allclose(ours.predict_proba(X), _on_our_denominator(peer, X), atol=1e-8),
    )


def fisher_predict(X: FloatArray, y: np.ndarray) -> Contest:
    model, peer = rg.fisher(X, y), peers.sklearn_fisher(X, y)
    return Contest(
        lambda: model.predict(X),
        {"scikit-learn": lambda: peer.predict(X)},
        lambda ours, _: assert_array_equal(ours, peer.classes_[_on_our_denominator(peer, X).argmax(axis=1)]),
    )


def fisher_probabilities(X: FloatArray, y: np.ndarray) -> Contest:
    model, peer = rg.fisher(X, y), peers.sklearn_fisher(X, y)
    return Contest(
        lambda: model.predict_proba(X),
        {"scikit-learn": lambda: peer.predict_proba(X)},
        lambda ours, _: assert_allclose(ours, _on_our_denominator(peer, X), atol=1e-8),
    )


def entropy_weights(X: FloatArray) -> Contest:
    """A column with negative values is first raised to start at 0."""
    X = X - X.min(axis=0).clip(max=0)
    return Contest(
        lambda: rg.entropy_weights(X),
        {"NumPy": lambda: peers.numpy_entropy_weights(X)},
        lambda ours, theirs: assert_allclose(ours, theirs, rtol=1e-8, atol=1e-10),
    )


def entropy_index(X: FloatArray) -> Contest:
    return Contest(
        lambda: rg.entropy_index(X),
        {"scikit-learn": lambda: peers.sklearn_entropy_index(X)},
        lambda ours, theirs: assert_allclose(ours.scores, theirs, atol=1e-6),
    )
