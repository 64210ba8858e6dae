"""Classical tests and summaries on arrays. SciPy's distributions are imported when they are first needed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relicglass.errors import InputError
from relicglass.numerics.arrays import FloatArray

Whole = NDArray[np.integer[Any]]
SMALL_EXPECTED_COUNT = 5


@dataclass(frozen=True)
class Summary:
    """One variable, with SPSS's estimators. A figure that is not defined is None."""

    n: int
    mean: float | None = None
    sd: float | None = None
    variance: float | None = None
    skewness: float | None = None
    kurtosis: float | None = None
    """Excess kurtosis: 0 for a normal distribution."""
    minimum: float | None = None
    median: float | None = None
    maximum: float | None = None


def summarize(values: FloatArray) -> Summary:
    """The summary of the values that are not NaN."""
    values = values[~np.isnan(values)]
    n = len(values)
    if n == 0:
        return Summary(0)
    low, high, mean = float(values.min()), float(values.max()), float(values.mean())
    variance = skewness = kurtosis = None
    if n > 1:
        variance = float(values.var(ddof=1)) if high > low else 0.0
    if variance:
        z = (values - mean) / variance**0.5
        squares = z * z
        if n > 2:
            skewness = n / ((n - 1) * (n - 2)) * float((squares * z).sum())
        if n > 3:
            fourth = n * (n + 1) / (n - 1) * float((squares * squares).sum())
            kurtosis = (fourth - 3 * (n - 1) ** 2) / ((n - 2) * (n - 3))
    sd = None if variance is None else variance**0.5
    return Summary(n, mean, sd, variance, skewness, kurtosis, low, float(np.median(values)), high)


def cross_table(first: Whole, second: Whole) -> Whole:
    """The count of each pair of codes. A code that never occurs has no row or column."""
    rows, first = np.unique(first, return_inverse=True)
    columns, second = np.unique(second, return_inverse=True)
    counts = np.bincount(first * len(columns) + second, minlength=len(rows) * len(columns))
    return counts.reshape(len(rows), len(columns))


@dataclass(frozen=True)
class ChiSquare:
    """Pearson's test of independence, with no continuity correction."""

    chi_square: float
    df: int
    p: float
    permutation_p: float | None
    """From random tables with the same margins. Given only if an expected count is under 5."""
    cramers_v: float
    small_cells: float
    """The share of cells whose expected count is under 5."""


def chi_square(table: Any, *, permutations: int = 9999, seed: int = 0) -> ChiSquare:
    """Test a table of counts."""
    from scipy import stats

    counts = np.asarray(table, dtype=np.int64)
    if counts.ndim != 2 or (counts < 0).any():
        raise InputError("a chi-square test needs a table of counts, none negative")
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        raise InputError("a chi-square test needs counts in at least two rows and two columns")
    rows, columns, total = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    expected = np.outer(rows, columns / total)

    def statistic(tables: NDArray[Any]) -> FloatArray:
        return np.asarray(((tables - expected) ** 2 / expected).sum(axis=(-2, -1)))

    observed, df = float(statistic(counts)), (len(rows) - 1) * (len(columns) - 1)
    small_cells, permutation_p = float((expected < SMALL_EXPECTED_COUNT).mean()), None
    if small_cells:
        tables = stats.random_table(rows, columns, seed=np.random.default_rng(seed))
        blocks = np.diff([*range(0, permutations, 1000), permutations])
        # The margin keeps rounding from hiding tables whose statistic equals the observed one.
        extreme = sum((statistic(tables.rvs(size)) >= observed * (1 - 1e-12)).sum() for size in blocks)
        permutation_p = float(extreme + 1) / (permutations + 1)
    cramers_v = float(np.sqrt(observed / (total * (min(counts.shape) - 1))))
    return ChiSquare(observed, df, float(stats.chi2.sf(observed, df)), permutation_p, cramers_v, small_cells)


def spearman(first: NDArray[Any], second: NDArray[Any]) -> tuple[float, float]:
    """Spearman's rank correlation of two variables that both vary, and its two-sided p."""
    from scipy import stats

    result = stats.spearmanr(first, second)
    return float(result.statistic), float(result.pvalue)


@dataclass(frozen=True)
class Anova:
    """One-way analysis of variance of each column. A constant column has NaN throughout."""

    wilks_lambda: FloatArray
    """The share of the column's scatter that lies within the groups."""
    f: FloatArray
    df1: int
    df2: int
    p: FloatArray


def anova(X: FloatArray, codes: Whole) -> Anova:
    """Test whether each column's mean differs between the groups."""
    from scipy import stats

    _, codes, counts = np.unique(codes, return_inverse=True, return_counts=True)
    df1, df2 = len(counts) - 1, len(codes) - len(counts)
    if df1 < 1 or df2 < 1:
        raise InputError("an analysis of variance needs two groups or more, and more rows than groups")
    within, between = np.full((2, X.shape[1]), np.nan)
    for column in np.flatnonzero(varies(X)):
        centred = X[:, column] - X[:, column].mean()
        means = np.bincount(codes, centred) / counts
        within[column], between[column] = ((centred - means[codes]) ** 2).sum(), counts @ means**2
    with np.errstate(divide="ignore"):
        f = (between / df1) / (within / df2)
    return Anova(within / (within + between), f, df1, df2, stats.f.sf(f, df1, df2))


def wilks_tests(eigenvalues: FloatArray, rows: int, variables: int, classes: int) -> dict[str, Any]:
    """Bartlett's test that a canonical function and all later ones carry nothing, for each function."""
    from scipy import stats

    minus_log = np.log1p(eigenvalues)[::-1].cumsum()[::-1]
    earlier = np.arange(len(eigenvalues))
    statistic = (rows - 1 - (variables + classes) / 2) * minus_log
    df = (variables - earlier) * (classes - earlier - 1)
    return {
        "wilks_lambda": np.exp(-minus_log),
        "chi_square": statistic,
        "df": df,
        "p": stats.chi2.sf(statistic, df),
    }


def box_m(scatters: FloatArray, counts: FloatArray) -> dict[str, float]:
    """Box's test of equal covariance matrices, by its chi-square approximation. None may be singular."""
    from scipy import stats

    classes, variables, _ = scatters.shape
    free = counts - 1
    pooled = np.linalg.slogdet(scatters.sum(axis=0) / free.sum())[1]
    m = float(free @ (pooled - np.linalg.slogdet(scatters / free[:, None, None])[1]))
    correction = ((1 / free).sum() - 1 / free.sum()) * (2 * variables**2 + 3 * variables - 1)
    statistic = m * float(1 - correction / (6 * (variables + 1) * (classes - 1)))
    df = variables * (variables + 1) * (classes - 1) // 2
    return {"m": m, "chi_square": statistic, "df": df, "p": float(stats.chi2.sf(statistic, df))}


def varies(X: FloatArray) -> NDArray[np.bool_]:
    """Which columns differ between rows by more than rounding."""
    return np.asarray(np.ptp(X, axis=0) > 1e-12 * np.abs(X).max(axis=0))


def false_discovery_rates(p: FloatArray) -> FloatArray:
    """Benjamini and Hochberg's adjustment for many tests. NaN is no test, and stays NaN."""
    from scipy import stats

    rates, tested = np.full(len(p), np.nan), ~np.isnan(p)
    rates[tested] = stats.false_discovery_control(p[tested])
    return rates


def correlation_heterogeneity(correlations: FloatArray, sizes: Whole) -> FloatArray:
    """The p of equal correlations in all groups (rows), for each column, by Fisher's z.

    NaN marks a group without that correlation. A column with under two groups gets NaN.
    """
    from scipy import stats

    weights = np.where(np.isnan(correlations), 0, np.maximum(sizes - 3, 0)[:, None])
    z = np.arctanh(np.clip(np.nan_to_num(correlations), -0.999999, 0.999999))
    pooled = (weights * z).sum(axis=0) / np.maximum(weights.sum(axis=0), 1)
    return np.asarray(stats.chi2.sf((weights * (z - pooled) ** 2).sum(axis=0), (weights > 0).sum(axis=0) - 1))


def roc_curve(scores: FloatArray, truth: NDArray[np.bool_]) -> tuple[FloatArray, FloatArray, FloatArray]:
    """False and true positive rates of the rule `score > threshold`, and the thresholds, falling.

    Each threshold lies midway between two neighbouring scores.
    """
    if truth.all() or not truth.any():
        raise InputError("a ROC curve needs rows of both kinds")
    distinct, ranks = np.unique(scores, return_inverse=True)
    false, true = (
        np.append(0, np.bincount(ranks[kind], minlength=len(distinct))[::-1].cumsum()) / kind.sum()
        for kind in (~truth, truth)
    )
    return false, true, np.concatenate([[np.inf], (distinct[1:] + distinct[:-1])[::-1] / 2, [-np.inf]])


def auc(scores: FloatArray, truth: NDArray[np.bool_]) -> float:
    """The chance that a true row scores above a false one; a tie counts half."""
    false, true, _ = roc_curve(scores, truth)
    return float(np.trapezoid(true, false))


def wilson_interval(share: float, trials: int) -> tuple[float, float]:
    """The 95% interval of a share of independent trials."""
    z2 = 1.959963984540054**2 / trials
    centre, half = share + z2 / 2, (z2 * share * (1 - share) + z2**2 / 4) ** 0.5
    return max((centre - half) / (1 + z2), 0.0), min((centre + half) / (1 + z2), 1.0)


def adjusted_rand(first: Whole, second: Whole) -> float:
    """The agreement of two partitions: 1 if they are the same, about 0 by chance."""
    table = cross_table(first, second).astype(np.float64)
    both, rows, columns, every = (
        float((counts * (counts - 1)).sum()) for counts in (table, table.sum(1), table.sum(0), table.sum())
    )
    chance, most = rows * columns / max(every, 1), (rows + columns) / 2
    return 1.0 if most == chance else (both - chance) / (most - chance)


def best_jaccard(first: Whole, second: Whole) -> FloatArray:
    """For each group of `first`, its largest overlap (intersection over union) with a group of `second`."""
    table = cross_table(first, second)
    return np.asarray((table / (table.sum(axis=1)[:, None] + table.sum(axis=0) - table)).max(axis=1))
