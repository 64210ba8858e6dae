"""The report's plots. Each draws on `ax`, or on a new pyplot figure, and returns the axes."""

from relicglass.report.plots.oxides import (
    association,
    correlations,
    dendrogram,
    group_means,
    histogram,
    selection,
)
from relicglass.report.plots.types import (
    accuracy,
    canonical_scores,
    elbow,
    genetic_search,
    noise_curves,
    silhouettes,
    subtype_map,
)
from relicglass.report.plots.weathering import index_ranking, index_weights, restored_means, roc

__all__ = [
    "accuracy",
    "association",
    "canonical_scores",
    "correlations",
    "dendrogram",
    "elbow",
    "genetic_search",
    "group_means",
    "histogram",
    "index_ranking",
    "index_weights",
    "noise_curves",
    "restored_means",
    "roc",
    "selection",
    "silhouettes",
    "subtype_map",
]
