"""A labelled survey to plain results: the whole study by `analyze`, or one part at a time from `prepare`."""

from relicglass.study.analysis import Study, analyze
from relicglass.study.classifiers import compare_classifiers
from relicglass.study.dataset import Dataset, prepare
from relicglass.study.discriminant import fisher_tables
from relicglass.study.notes import UnsupportedStep
from relicglass.study.relations import relate_oxides
from relicglass.study.restoration import restore
from relicglass.study.sensitivity import measure_sensitivity
from relicglass.study.statistics import describe
from relicglass.study.subtypes import find_subtypes
from relicglass.study.weathering_index import index_weathering

__all__ = [
    "Dataset",
    "Study",
    "UnsupportedStep",
    "analyze",
    "compare_classifiers",
    "describe",
    "find_subtypes",
    "fisher_tables",
    "index_weathering",
    "measure_sensitivity",
    "prepare",
    "relate_oxides",
    "restore",
]
