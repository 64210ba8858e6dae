"""`relicglass analyze` as a whole process, beside the time that importing the usual libraries takes."""

import os
import subprocess
import sys
from itertools import count

import polars as pl
import pytest

from relicglass.models.simulation import simulate_survey


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | environment, check=True, capture_output=True, encoding="utf-8"
    ).stdout


def accuracy(folder):
    return pl.read_excel(folder / "tables.xlsx", sheet_name="Held-out accuracy")


@pytest.mark.benchmark(min_rounds=1, max_time=1)
@pytest.mark.parametrize("cache", ["warm", "cold"])
def test_the_workbooks_study(race, workbook, tmp_path, cache):
    runs = count()

    def analyze():
        numba = tmp_path / f"numba-{next(runs) if cache == 'cold' else 0}"
        return python(
            "-m", "relicglass", "analyze", workbook, "-o", tmp_path / "study", NUMBA_CACHE_DIR=str(numba)
        )

    printed, _ = race(analyze, 0.1, imports=lambda: python("-c", "import pandas, sklearn, matplotlib.pyplot"))
    assert "A1, A6 and A7 are high-potassium" in printed
    assert (accuracy(tmp_path / "study")["correct"] >= 65).to_list() == [True] * 6


def test_a_million_rows(benchmark, tmp_path):
    simulate_survey(1_000_000).write_csv(tmp_path / "survey.csv")
    arguments = ("-m", "relicglass", "analyze", tmp_path / "survey.csv", "-o", tmp_path / "study")
    printed = benchmark.pedantic(python, arguments, rounds=1)
    assert "rests on 1,000,000 analyses" in printed
    assert "Sampled: The comparison of classifiers" in printed
    assert (accuracy(tmp_path / "study")["accuracy"] > 0.99).all()
