from typing import Any

from numpy.typing import NDArray

from relicglass.numerics.arrays import FloatArray, Matrix

def fill_missing(
    x: Matrix, means: FloatArray, scales: FloatArray, precision: FloatArray, threads: int | None, /
) -> tuple[FloatArray, FloatArray]: ...
def sum_leaves(
    values: FloatArray,
    spread: FloatArray | None,
    trees: int,
    features: NDArray[Any],
    thresholds: FloatArray,
    leaf_outputs: NDArray[Any],
    leaf_values: FloatArray,
    outputs: int,
    threads: int | None,
    /,
) -> FloatArray: ...
def feed_forward(
    x: Matrix, roots: bool, hidden_weights: FloatArray, output_weights: FloatArray, threads: int | None, /
) -> FloatArray: ...
