"""Timing and checking the contests."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks import contests
from benchmarks.compare.sources import Source
from benchmarks.timing import best_time
from relicglass.numerics.arrays import FloatArray

KERNELS: dict[str, Callable[[FloatArray, np.ndarray], contests.Contest]] = {
    "Ward": lambda X, _: contests.ward(X),
    "Silhouette": contests.silhouette,
    "k-means, k = 8": lambda X, _: contests.kmeans(X, 8),
    "Fisher fit": contests.fisher_fit,
    "Fisher predict": contests.fisher_predict,
    "Fisher probabilities": contests.fisher_probabilities,
    "Entropy weights": lambda X, _: contests.entropy_weights(X),
    "Entropy index": lambda X, _: contests.entropy_index(X),
}
QUADRATIC = ("Ward", "Silhouette")
PLOTTED = ("Ward", "Silhouette", "k-means, k = 8")
SMALL_ROWS = 67
LADDER = (100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000)


@dataclass(frozen=True)
class Effort:
    quadratic_rows: int
    """The rows for the kernels whose peers take quadratic time."""
    linear_rows: int
    repeat_seconds: float
    """How long a call is repeated for."""
    give_up_seconds: float
    """In the plot, a call that takes longer gets no larger input."""


FULL = Effort(quadratic_rows=20_000, linear_rows=1_000_000, repeat_seconds=0.5, give_up_seconds=3)
QUICK = Effort(quadratic_rows=6000, linear_rows=100_000, repeat_seconds=0.05, give_up_seconds=0.15)


@dataclass(frozen=True)
class Result:
    kernel: str
    source: str
    rows: int
    columns: int
    seconds: float
    peer_seconds: dict[str, float]
    fault: str | None
    """How our answer differs from a peer's."""

    @property
    def fastest_peer(self) -> str:
        return min(self.peer_seconds, key=self.peer_seconds.__getitem__)

    @property
    def ratio(self) -> float:
        return self.peer_seconds[self.fastest_peer] / self.seconds


def measure(kernel: str, source: Source, rows: int, effort: Effort, without: Collection[str] = ()) -> Result:
    X, y = source.sample(rows)
    contest = KERNELS[kernel](X, y)
    seconds, ours = best_time(contest.ours, effort.repeat_seconds)
    peer_seconds, fault = {}, None
    for peer, call in contest.peers.items():
        if peer in without:
            continue
        peer_seconds[peer], theirs = best_time(call, effort.repeat_seconds)
        try:
            contest.check(ours, theirs)
        except AssertionError as error:
            fault = f"differs from {peer}: {error}"
    return Result(kernel, source.name, *X.shape, seconds, peer_seconds, fault)


def compare(source: Source, effort: Effort) -> Iterator[Result]:
    """Each kernel on a large input and on a small one."""
    for kernel in KERNELS:
        large = effort.quadratic_rows if kernel in QUADRATIC else effort.linear_rows
        is_large = len(source.sample(large)[0]) > 10 * SMALL_ROWS
        for rows in (large, SMALL_ROWS) if is_large else (large,):
            X, y = source.sample(rows)
            # With fewer rows than this the pooled covariance is singular, and no one answer is right.
            if not kernel.startswith("Fisher") or len(X) >= X.shape[1] + len(np.unique(y)):
                yield measure(kernel, source, rows, effort)


def scale(source: Source, effort: Effort) -> Iterator[Result]:
    """The plotted kernels on growing inputs."""
    for kernel in PLOTTED:
        too_slow: set[str] = set()
        for rows in (rows for rows in LADDER if rows <= effort.linear_rows):
            result = measure(kernel, source, rows, effort, without=too_slow)
            yield result
            too_slow |= {
                peer for peer, seconds in result.peer_seconds.items() if seconds > effort.give_up_seconds
            }
            if result.rows < rows or result.seconds > effort.give_up_seconds:
                break
