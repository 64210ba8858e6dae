"""The report's sections: which tables and charts each part of a study gets, and their captions."""

from collections.abc import Callable
from typing import Any

from relicglass.report.blocks import Section
from relicglass.report.sections.oxides import data_section, relations_section, statistics_section
from relicglass.report.sections.types import (
    classifiers_section,
    discriminant_section,
    sensitivity_section,
    subtypes_section,
)
from relicglass.report.sections.weathering import restoration_section, weathering_index_section
from relicglass.study.analysis import Study


def sections(study: Study) -> list[Section]:
    """A section for each part that the study has. Empty tables and charts are dropped."""
    parts: list[tuple[Any, Callable[[Any], Section]]] = [
        (study.overview, data_section),
        (study.statistics, statistics_section),
        (study.relations, relations_section),
        (study.classifiers, classifiers_section),
        (study.discriminant, discriminant_section),
        (study.restoration, restoration_section),
        (study.subtypes, subtypes_section),
        (study.weathering_index, weathering_index_section),
        (study.sensitivity, sensitivity_section),
    ]
    made = [make(part) for part, make in parts if part is not None]
    return [Section(part.title, part.introduction, [b for b in part.blocks if b]) for part in made]
