"""The commands and table functions. Their floor is Polars reading the file and writing it back."""

import subprocess
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import relicglass as rg
from benchmarks.sweep.results import Result, seconds
from relicglass.chemistry.formulas import CANONICAL

COMMANDS = {
    "relicglass score": "score in.csv -o out.csv --totals any",
    "relicglass convert": "convert in.csv -o out.csv",
    "relicglass inspect": "inspect in.csv",
    "relicglass fit": "fit in.csv -o out.json",
    "relicglass cluster": "cluster in.csv -o out.csv --method kmeans -k 4",
    "relicglass strata fit": "strata fit in.csv --label type --row-order --no-plot -o layers.json",
    "relicglass strata assign": "strata assign in.csv --model layers.json --row-order --no-plot -o out.csv",
}
FUNCTIONS = {"read": rg.read, "score": rg.score}
_FLOOR = "import numpy, polars; polars.read_csv('in.csv').write_csv('out.csv')"


def survey(rows: int, columns: int) -> pl.DataFrame:
    """The simulator's survey in order of type, cut to three oxides or widened with traces."""
    table = rg.simulate_survey(rows, seed=columns).sort("type")
    oxides = list(rg.builtin_model().oxides)
    if columns < len(oxides):
        return table.drop(set(oxides) - {"SiO2", "K2O", "PbO"})
    traces = [name for name in CANONICAL.values() if name not in (*oxides, "SO3")][: columns - len(oxides)]
    rng = np.random.default_rng(0)
    return table.with_columns(pl.Series(name, rng.gamma(2, 0.005, rows).round(4)) for name in traces)


def sweep(wanted: list[str], sizes: list[int], widths: list[int]) -> Iterator[Result]:
    for rows, columns in product(sizes, widths) if wanted else ():
        table = survey(rows, columns)
        with TemporaryDirectory() as folder:
            table.write_csv(Path(folder, "in.csv"))
            floor = _process(["-c", _FLOOR], folder)
            for name in (name for name in wanted if name in COMMANDS):
                ours = _process(["-m", "relicglass", *COMMANDS[name].split()], folder)
                yield Result(name, rows, f"{columns} columns", ours, floor)
            yield from _functions(
                [name for name in wanted if name in FUNCTIONS], table, Path(folder, "in.csv"), columns
            )


def _functions(names: list[str], table: pl.DataFrame, file: Path, columns: int) -> Iterator[Result]:
    """The floor is reading the file that the frame came from."""
    floor = seconds(lambda: pl.read_csv(file))
    for name, precision in product(names, (pl.Float64, pl.Float32)):
        cast = table.cast({pl.Float64: precision})
        for container, frame in {"Polars": cast, "pandas": cast.to_pandas()}.items():
            ours = seconds(lambda: FUNCTIONS[name](frame))  # noqa: B023
            yield Result(name, len(table), f"{columns} columns, {container} {precision}", ours, floor)


def _process(arguments: list[str], folder: str) -> float:
    return seconds(
        lambda: subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    )
