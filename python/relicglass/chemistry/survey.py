"""Analyses as oxides in wt%, beside the columns that came with them."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Survey:
    """A whole table or one batch of it. Every part has one row for each row of the input."""

    oxides: pl.DataFrame
    """One Float64 column a component, in wt%: 0 is not detected, null is not measured."""
    other: pl.DataFrame
    """The input's other columns, unchanged."""
    problems: pl.Series
    """Why a row is unreadable, or null."""

    def __len__(self) -> int:
        return len(self.problems)
