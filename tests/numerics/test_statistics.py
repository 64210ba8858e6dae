from itertools import permutations

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from relicglass.errors import InputError
from relicglass.numerics import statistics


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_summary_uses_the_unbiased_estimators_and_skips_nan(rng):
    values = rng.gamma(2, size=30) + 1e6
    summary = statistics.summarize(np.append(values, np.nan))
    assert summary.n == 30
    assert (summary.sd, summary.median) == pytest.approx((values.std(ddof=1), np.median(values)))
    assert summary.skewness == pytest.approx(stats.skew(values, bias=False))
    assert summary.kurtosis == pytest.approx(stats.kurtosis(values, bias=False))


@pytest.mark.parametrize(
    ("values", "undefined"),
    [
        ([np.nan], {"mean", "sd", "variance", "skewness", "kurtosis", "minimum", "median", "maximum"}),
        ([1], {"sd", "variance", "skewness", "kurtosis"}),
        ([1, 2, 4], {"kurtosis"}),
        ([0.1] * 7, {"skewness", "kurtosis"}),
    ],
)
def test_summary_leaves_undefined_figures_empty(values, undefined):
    summary = statistics.summarize(np.array(values, dtype=float))
    assert {name for name, value in vars(summary).items() if value is None} == undefined


def test_chi_square_matches_scipy_and_needs_no_permutations_for_large_counts():
    table = np.array([[30, 10, 25], [12, 28, 20]])
    test, peer = statistics.chi_square(table), stats.chi2_contingency(table, correction=False)
    assert (test.chi_square, test.df, test.p) == pytest.approx((peer.statistic, peer.dof, peer.pvalue))
    assert test.cramers_v == pytest.approx(stats.contingency.association(table))
    assert test.permutation_p is None


def test_permutation_p_is_near_that_of_all_permutations():
    first, second = np.array([0, 0, 0, 1, 1, 1, 1]), np.array([0, 0, 1, 1, 2, 2, 2])

    def statistic(labels):
        return stats.chi2_contingency(statistics.cross_table(first, np.array(labels))).statistic

    exact = np.mean([statistic(order) >= statistic(second) - 1e-9 for order in set(permutations(second))])
    test = statistics.chi_square(statistics.cross_table(first, second))
    assert test.permutation_p == pytest.approx(exact, abs=0.015)
    assert test == statistics.chi_square(statistics.cross_table(first, second))


@pytest.mark.parametrize("table", [[[1, 2], [0, 0]], [[1, -2], [3, 4]], [1, 2]])
def test_chi_square_refuses_what_is_no_cross_table(table):
    with pytest.raises(InputError, match="chi-square"):
        statistics.chi_square(table)


def test_anova_matches_scipy_and_defines_constant_and_perfect_columns(rng):
    codes = np.arange(30) % 3 * 2
    values = np.column_stack([rng.normal(codes, 2), np.full(30, 0.1), codes])
    test, peer = statistics.anova(values, codes), stats.f_oneway(*(values[codes == c, 0] for c in (0, 2, 4)))
    assert (test.f[0], test.p[0], test.df1, test.df2) == pytest.approx((*peer, 2, 27))
    assert np.isnan(test.p[1])
    assert (test.wilks_lambda[2], test.p[2]) == (0, 0)


def test_two_correlations_are_compared_by_fishers_z():
    correlations = np.array([[0.2, 0.5], [0.7, np.nan]])
    p = statistics.correlation_heterogeneity(correlations, np.array([20, 40]))
    z = (np.arctanh(0.7) - np.arctanh(0.2)) / np.sqrt(1 / 17 + 1 / 37)
    assert p[0] == pytest.approx(2 * stats.norm.sf(z))
    assert np.isnan(p[1])


def test_false_discovery_rates_ignore_missing_tests():
    rates = statistics.false_discovery_rates(np.array([0.01, np.nan, 0.04]))
    np.testing.assert_allclose(rates, [0.02, np.nan, 0.04])


def test_auc_counts_ties_as_half_and_thresholds_give_the_curve(rng):
    truth = rng.random(80) < 0.4
    scores = np.round(rng.normal(truth))
    assert statistics.auc(scores, truth) == pytest.approx(roc_auc_score(truth, scores))
    for false, true, threshold in zip(*statistics.roc_curve(scores, truth), strict=True):
        assert (false, true) == ((scores[~truth] > threshold).mean(), (scores[truth] > threshold).mean())


@pytest.mark.parametrize("correct", [0, 41, 56])
def test_wilson_interval_matches_scipy(correct):
    peer = stats.binomtest(correct, 56).proportion_ci(method="wilson")
    assert statistics.wilson_interval(correct / 56, 56) == pytest.approx(peer, abs=1e-12)


def test_partitions_are_compared_whatever_their_numbers(rng):
    first, second = rng.integers(3, size=(2, 50))
    assert statistics.adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))
    assert statistics.adjusted_rand(first, 7 - first) == 1
    overlaps = statistics.best_jaccard(np.array([0, 0, 0, 1]), np.array([5, 5, 2, 2]))
    np.testing.assert_allclose(overlaps, [2 / 3, 1 / 2])
