from relicglass.numerics.arrays import Codes, FloatArray, Matrix
from relicglass.numerics.linear import MapFields

def class_moments(
    x: Matrix, codes: Codes, classes: int, pooled: bool, threads: int | None, /
) -> tuple[FloatArray, FloatArray, FloatArray]: ...
def functions(
    counts: FloatArray, means: FloatArray, covariance: FloatArray, shrinkage: float, priors: FloatArray, /
) -> tuple[int, FloatArray, FloatArray, MapFields]: ...
def canonical_variates(
    counts: FloatArray, means: FloatArray, covariance: FloatArray, shrinkage: float, /
) -> tuple[MapFields, FloatArray]: ...
