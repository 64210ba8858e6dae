from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from relicglass.numerics.arrays import Codes

def encode(
    labels: NDArray[Any],
    sort_distinct: Callable[[NDArray[Any], NDArray[Any]], tuple[NDArray[Any], NDArray[Any]]],
    threads: int | None,
    /,
) -> tuple[NDArray[Any], Codes]: ...
