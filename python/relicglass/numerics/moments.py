"""Count, mean and centred scatter of each class. Moments of separate batches merge into those of all."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from relicglass._core import fisher as core
from relicglass.numerics.arrays import FloatArray, as_matrix


@dataclass(frozen=True, eq=False)
class Moments:
    """One entry for each class. An empty class has zeros throughout."""

    counts: FloatArray
    means: FloatArray
    scatters: FloatArray
    """Sums of products about each class's mean: classes by columns by columns."""

    @property
    def within(self) -> FloatArray:
        """The scatter within classes, pooled."""
        return np.asarray(self.scatters.sum(axis=0))

    @property
    def total(self) -> FloatArray:
        """The scatter about the grand mean."""
        return self.regroup(np.zeros(len(self.counts), dtype=int), 1).within

    @property
    def grand_mean(self) -> FloatArray:
        return np.asarray(self.counts @ self.means / self.counts.sum())

    def select(self, classes: ArrayLike | None = None, columns: ArrayLike | None = None) -> "Moments":
        """The moments of some classes and columns, given by position or by mask."""
        rows: Any = slice(None) if classes is None else np.asarray(classes)
        kept: Any = slice(None) if columns is None else np.asarray(columns)
        return Moments(self.counts[rows], self.means[rows][:, kept], self.scatters[rows][:, kept][:, :, kept])

    def merge(self, other: "Moments") -> "Moments":
        """The moments of both sets of rows, class by class."""
        classes = len(self.counts)
        return stack_moments([self, other]).regroup(np.tile(np.arange(classes), 2), classes)

    def regroup(self, codes: ArrayLike, classes: int) -> "Moments":
        """The moments after class `i` has become part of class `codes[i]`."""
        columns = self.means.shape[1]
        merged = Moments(
            np.zeros(classes), np.zeros((classes, columns)), np.zeros((classes, columns, columns))
        )
        parts = zip(np.asarray(codes).tolist(), self.counts.tolist(), self.means, self.scatters, strict=True)
        for code, count, mean, scatter in parts:
            if count:
                before = merged.counts[code]
                share, shift = count / (before + count), mean - merged.means[code]
                merged.counts[code] += count
                merged.means[code] += share * shift
                merged.scatters[code] += scatter + before * share * np.outer(shift, shift)
        return merged


def class_moments(X: Any, codes: Any, classes: int, *, threads: int | None = None) -> Moments:
    """The moments of `X`, whose rows belong to the classes `codes`, from 0 to `classes` - 1."""
    return Moments(*core.class_moments(as_matrix(X), codes, classes, False, threads))


def stack_moments(parts: list[Moments]) -> Moments:
    """The classes of all parts, one after another."""
    return Moments(
        np.concatenate([part.counts for part in parts]),
        np.concatenate([part.means for part in parts]),
        np.concatenate([part.scatters for part in parts]),
    )
