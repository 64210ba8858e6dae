from typing import Literal

from relicglass.numerics.arrays import FloatArray, Matrix

def close(x: Matrix, total: float, threads: int | None, /) -> tuple[FloatArray, bool]: ...
def log_ratios(
    x: Matrix, kind: Literal["clr", "alr", "ilr"], reference: int, threads: int | None, /
) -> tuple[FloatArray, bool]: ...
