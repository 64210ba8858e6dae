"""The silhouette beside scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import silhouette_samples

import relicglass as rg
from benchmarks.shapes import SHAPES
from benchmarks.workloads import survey

pytestmark = pytest.mark.usefixtures("data")


def race_samples(race, X, labels, target):
    ours, theirs = race(
        lambda: rg.silhouette_samples(X, labels), target, sklearn=lambda: silhouette_samples(X, labels)
    )
    # scikit-learn's dot products put equal rows about 1e-6 apart.
    assert_allclose(ours, theirs["sklearn"], atol=1e-6)


def test_silhouette(race):
    race_samples(race, *survey(20_000), 25)


def test_silhouette_of_500_clusters(race):
    X = survey(20_000)[0]
    race_samples(race, X, rg.kmeans(X, 500).labels, 25)


@pytest.mark.parametrize("shape", ["z-scored", "duplicates", "3 columns", "60 columns"])
def test_silhouette_on_other_shapes(race, shape):
    X = SHAPES[shape](10_000)
    race_samples(race, X, rg.kmeans(X, 8).labels, 10)


def test_silhouette_on_67_rows(race):
    race_samples(race, *survey(67), 10)


def test_the_estimate_on_a_million_rows(benchmark):
    X, groups = survey(1_000_000)
    estimate = benchmark.pedantic(rg.silhouette_estimate, (X, groups), rounds=2)
    assert (
        np.abs(estimate.score - rg.silhouette_score(X[:30_000], groups[:30_000]))
        < 4 * estimate.standard_error
    )
