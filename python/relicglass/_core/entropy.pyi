from typing import Any

from numpy.typing import NDArray

from relicglass.numerics.arrays import FloatArray, Matrix
from relicglass.numerics.linear import MapFields

def weights(x: Matrix, threads: int | None, /) -> FloatArray: ...
def index(
    x: Matrix, variance: float, orient: NDArray[Any] | None, threads: int | None, /
) -> tuple[FloatArray, FloatArray, FloatArray, MapFields]: ...
