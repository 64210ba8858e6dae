"""Fisher's discriminant, entropy weights and the entropy index, each beside its fastest peer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import relicglass as rg
from benchmarks import linear_peers as peers
from benchmarks.workloads import survey

LARGE, SMALL = 1_000_000, 67


def sizes(target):
    return pytest.mark.parametrize(("rows", "target"), [(LARGE, target), (SMALL, 10)])


def on_our_denominator(peer, X):
    """The peer's probabilities, had it divided the scatter by n - K and not by n."""
    share = 1 - len(peer.classes_) / len(X)
    log_priors = np.log(peer.priors_)
    return softmax((peer.decision_function(X) - log_priors) * share + log_priors, axis=1)


@sizes(25)
def test_fisher_fit(race, data, rows, target):
    X, y = survey(rows)
    ours, found = race(lambda: rg.fisher(X, y), target, sklearn=lambda: peers.sklearn_fisher(X, y))
    assert_allclose(ours.coef, found["sklearn"].coef_ * (1 - 4 / rows), rtol=1e-7)


@sizes(6)
def test_fisher_predict(race, data, rows, target):
    X, y = survey(rows)
    model, peer = rg.fisher(X, y), peers.sklearn_fisher(X, y)
    ours, _ = race(lambda: model.predict(X), target, sklearn=lambda: peer.predict(X))
    assert (ours == on_our_denominator(peer, X).argmax(axis=1)).all()


@sizes(8)
def test_fisher_probabilities(race, data, rows, target):
    X, y = survey(rows)
    model, peer = rg.fisher(X, y), peers.sklearn_fisher(X, y)
    ours, _ = race(lambda: model.predict_proba(X), target, sklearn=lambda: peer.predict_proba(X))
    assert_allclose(ours, on_our_denominator(peer, X), atol=1e-8)


# On 67 rows the peer is four NumPy calls, for which the only target is not to be slower.
@pytest.mark.parametrize(("rows", "target"), [(LARGE, 10), (SMALL, 1)])
def test_entropy_weights(race, data, rows, target):
    X, _ = survey(rows)
    ours, found = race(lambda: rg.entropy_weights(X), target, numpy=lambda: peers.numpy_entropy_weights(X))
    assert_allclose(ours, found["numpy"], rtol=1e-8)


@sizes(12)
def test_entropy_index(race, data, rows, target):
    X, _ = survey(rows)
    ours, found = race(lambda: rg.entropy_index(X), target, sklearn=lambda: peers.sklearn_entropy_index(X))
    assert_allclose(ours.scores, found["sklearn"], atol=1e-6)
