"""The array functions and estimators.

A peer gets NumPy, its fastest input, in the same precision. Where it is so quick that converting a frame
is much of the work, it gets the same frame as we do.
"""

import subprocess
import sys
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.sweep.cases import Case, Side
from benchmarks.sweep.results import Result, seconds

CONTAINERS = {"NumPy": np.asarray, "pandas": pd.DataFrame, "Polars": pl.DataFrame}
_QUICK_SECONDS = 0.01
_SMALL_TABLE = (
    "import numpy as np; X = np.random.default_rng(0).gamma(2, size=(67, 14)); y = np.arange(67) // 17"
)


def skewed_classes(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Four overlapping classes of skewed, correlated, positive values on unequal scales."""
    rng = np.random.default_rng(rows + columns)
    y = np.arange(rows) * 4 // rows
    X = rng.standard_gamma(3, (rows, columns))
    X += rng.uniform(0, 6, (4, columns))[y]
    X *= rng.lognormal(0, 0.2, (rows, 1)) * rng.lognormal(0, 1, columns)
    return X, y


def sweep(cases: dict[str, Case], sizes: list[int], widths: list[int]) -> Iterator[Result]:
    for rows, columns, precision in product(sizes, widths, ("float64", "float32")):
        X, y = skewed_classes(rows, columns)
        X = X.astype(precision, copy=False)
        inputs = {name: convert(X) for name, convert in CONTAINERS.items()}
        for name, case in cases.items():
            if rows <= case.most_rows:
                from_numpy = _time(case.peer, X, y)
                for container, given in inputs.items():
                    peer = _time(case.peer, given, y) if from_numpy < _QUICK_SECONDS else from_numpy
                    ours = _time(case.ours, given, y)
                    yield Result(name, rows, f"{columns} columns, {container} {precision}", ours, peer)


def first_calls(cases: dict[str, Case]) -> Iterator[Result]:
    """A whole process that imports and calls once on 67 rows. numba's cache is warm, as after one use."""
    for name, case in cases.items():
        ours, peer = (
            f"{_SMALL_TABLE}; {side.imports}; fitted = {side.fitted}; {side.call}"
            for side in (case.ours, case.peer)
        )
        _process(ours)
        yield Result(name, 0, "first call", _process(ours), _process(peer))


def _time(side: Side, X: Any, y: np.ndarray) -> float:
    names = {"X": X, "y": y}
    exec(f"{side.imports}; fitted = {side.fitted}", names)
    return seconds(eval(f"lambda: {side.call}", names))


def _process(code: str) -> float:
    return seconds(lambda: subprocess.run([sys.executable, "-W", "ignore", "-c", code], check=True))
