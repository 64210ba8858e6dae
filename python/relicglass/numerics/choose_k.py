"""The number of clusters, from the silhouette and elbow curves."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relicglass.errors import InputError
from relicglass.numerics.arrays import Codes, FloatArray, Progress, as_array
from relicglass.numerics.kmeans import fit_kmeans, whole_number
from relicglass.numerics.silhouette import SilhouetteEstimate, sample_rows, silhouette_samples
from relicglass.numerics.ward import cut, ward

METHODS = ("kmeans", "ward")
_EXACT_ROWS = 10_000
_LEAST_MEMBERS = 20
_STARTS = 10
# From about here on, each k-means start is itself the best of several on a sample.
_ROWS_FOR_ONE_START = 250_000


@dataclass(frozen=True, eq=False)
class KChoice:
    """The curves along `ks`, and the k that each suggests."""

    k: int
    """The k of the highest mean silhouette."""
    elbow: int
    """The k at which the inertia lies farthest below the line that joins its curve's ends."""
    ks: NDArray[np.int64]
    inertia: FloatArray
    silhouette: FloatArray
    standard_error: FloatArray
    sampled: bool
    """Whether the silhouettes come from a sample of the rows. If not, their standard errors are 0."""
    labels: Codes = field(repr=False)
    """The clustering at `k`."""


def choose_k(
    X: Any,
    ks: Iterable[int] | None = None,
    *,
    method: str = "kmeans",
    n_init: int | None = None,
    seed: int | None = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> KChoice:
    """Cluster X by "kmeans" or "ward" for each k in `ks` (2 to 10 by default), and compare.

    A k that X has too few rows, or distinct rows, for is left out. All rows are clustered; above 10,000,
    the silhouettes are measured within one sample of that many. `n_init` is as in `default_starts`.
    """
    values = as_array(X)
    rows = len(values)
    wanted = _usable_ks(range(2, 11) if ks is None else ks, rows)
    report = progress or (lambda share: None)
    clusterings: _Clusterings
    if method == "ward":
        head_start = 0.8
        clusterings = _cuts(ward(values, threads=threads, progress=lambda share: report(head_start * share)))
    elif method == "kmeans":
        head_start = 0.0
        clusterings = _fits(values, default_starts(rows) if n_init is None else n_init, seed, threads)
    else:
        raise InputError(f'method must be "kmeans" or "ward"; received {method!r}')

    sample = sample_rows(rows, _EXACT_ROWS, seed)
    inertia: list[float] = []
    estimates: list[SilhouetteEstimate] = []
    best: tuple[float, int, Codes] | None = None
    for index, k in enumerate(wanted):
        done = head_start + (1 - head_start) * index / len(wanted)
        report(done)
        if (found := clusterings(k, _within(report, done, (1 - head_start) / len(wanted)))) is None:
            break
        labels, scatter = found
        inertia.append(scatter)
        estimates.append(_silhouette(values, labels, sample, threads))
        if best is None or estimates[-1].score > best[0]:
            best = estimates[-1].score, k, labels
    if best is None:
        raise InputError(f"there are too few distinct rows for {wanted[0]} clusters")
    tried = np.array(wanted[: len(inertia)])
    return KChoice(
        k=best[1],
        elbow=_elbow(np.r_[1, tried], np.r_[_total_scatter(clusterings), inertia]),
        ks=tried,
        inertia=np.array(inertia),
        silhouette=np.array([estimate.score for estimate in estimates]),
        standard_error=np.array([estimate.standard_error for estimate in estimates]),
        sampled=len(sample) < rows,
        labels=best[2],
    )


def default_starts(rows: int) -> int:
    """How many k-means starts make a table of this size reliable: 10, or 1 from 250,000 rows."""
    return _STARTS if rows < _ROWS_FOR_ONE_START else 1


# Gives the labels and the inertia for a k, or None if there are fewer distinct rows.
_Clusterings = Callable[[int, Progress], tuple[Codes, float] | None]


def _fits(values: FloatArray, starts: int, seed: int | None, threads: int | None) -> _Clusterings:
    def fit(k: int, progress: Progress) -> tuple[Codes, float] | None:
        found = fit_kmeans(values, k, n_init=starts, seed=seed, threads=threads, progress=progress)
        return (found.labels, found.inertia) if found.n_occupied == k else None

    return fit


def _cuts(tree: FloatArray) -> _Clusterings:
    # A merge adds half its squared height to the inertia.
    inertia = np.cumsum(tree[:, 2] ** 2 / 2)[::-1]
    return lambda k, progress: (cut(tree, k), float(inertia[k - 1])) if k == 1 or tree[1 - k, 2] > 0 else None


def _within(report: Callable[[float], object], start: float, width: float) -> Progress:
    return lambda share: report(start + width * share)


def _usable_ks(ks: Iterable[int], rows: int) -> list[int]:
    if not isinstance(ks, Iterable):
        raise InputError(
            f"ks must list the numbers of clusters to try, such as range(2, 11); received {ks!r}"
        )
    wanted = sorted({whole_number(k, "each of ks", least=2) for k in ks})
    if not wanted:
        raise InputError("ks is empty")
    if rows <= wanted[0]:
        raise InputError(f"choosing k needs at least {wanted[0] + 1} rows; there are {rows}")
    return [k for k in wanted if k < rows]


def _silhouette(
    values: FloatArray, labels: Codes, sample: NDArray[np.int64], threads: int | None
) -> SilhouetteEstimate:
    """Clusters that the sample all but misses lend it some rows, which are measured to but not averaged."""
    rows = [sample]
    if len(sample) < len(values):
        seen = np.bincount(labels[sample], minlength=labels.max() + 1)
        for rare in np.flatnonzero(seen < _LEAST_MEMBERS):
            members = np.setdiff1d(np.flatnonzero(labels == rare), sample, assume_unique=True)
            rows.append(members[sample_rows(len(members), _LEAST_MEMBERS, 0)])
    taken = np.concatenate(rows)
    found = silhouette_samples(values[taken], labels[taken], threads=threads)
    return SilhouetteEstimate.of(sample, found[: len(sample)], len(values))


def _total_scatter(clusterings: _Clusterings) -> float:
    whole = clusterings(1, None)
    assert whole is not None
    return whole[1]


def _elbow(ks: NDArray[np.int64], inertia: FloatArray) -> int:
    """The curve starts at one cluster, so that 2 can be the elbow."""
    below = np.interp(ks, ks[[0, -1]], inertia[[0, -1]]) - inertia
    return int(ks[1 + below[1:].argmax()])
