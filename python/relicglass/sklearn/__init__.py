"""scikit-learn estimators on relicglass's kernels. Each is imported on first use."""

from importlib import import_module
from typing import Any

_HOMES = {
    "classifiers": [
        "BoostedTreesClassifier",
        "GeneticNetworkClassifier",
        "SingleTreeClassifier",
        "VotingTreesClassifier",
    ],
    "clustering": ["AgglomerativeClustering", "KMeans"],
    "discriminant": ["LinearDiscriminantAnalysis"],
    "discriminants": ["OptimalPartition", "StepwiseDiscriminantAnalysis"],
    "entropy": ["EntropyIndexTransformer"],
    "metrics": ["silhouette_samples", "silhouette_score"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
