"""Type, sub-type and weathering of ancient glass, and the fast kernels behind them.

Names are imported on first use, so that a kernel does not wait for Polars, nor scoring for SciPy.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "build": ["build_info"],
    "chemistry.survey": ["Survey"],
    "errors": ["InputError", "ModelFileError", "OutputError", "RelicglassError", "RelicglassWarning"],
    "io.reading": ["read"],
    "chemistry.logratio": ["alr", "closure", "clr", "ilr", "replace_zeros"],
    "models.file": ["load"],
    "models.api": ["fit"],
    "numerics.entropy": ["entropy_index", "entropy_weights"],
    "numerics.fisher": ["fisher"],
    "numerics.kmeans": ["kmeans"],
    "numerics.choose_k": ["choose_k"],
    "numerics.ordered": ["ordered"],
    "numerics.partition": ["optimal_partition"],
    "numerics.silhouette": ["silhouette_estimate", "silhouette_samples", "silhouette_score"],
    "numerics.stepwise": ["stepwise"],
    "numerics.ward": ["cut", "ward"],
    "scoring.api": ["score"],
    "study.analysis": ["analyze"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'relicglass' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"relicglass.{_HOME_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(_HOME_OF)
