"""Time everything beside its peer or floor: `python -m benchmarks.sweep [NAME ...]`."""

import argparse
import warnings
from itertools import chain

from benchmarks.sweep import arrays, tables
from benchmarks.sweep.cases import CASES
from benchmarks.sweep.results import markdown

parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
parser.add_argument(
    "names", nargs="*", help="only the functions and commands whose name starts with one of these"
)
parser.add_argument(
    "--rows", type=int, nargs="+", default=[0, 67, 10_000, 1_000_000], help="0 is the first call"
)
parser.add_argument("--columns", type=int, nargs="+", default=[3, 14, 60])
arguments = parser.parse_args()

starts = tuple(arguments.names or [""])
cases = {name: case for name, case in CASES.items() if name.startswith(starts)}
others = [name for name in (*tables.FUNCTIONS, *tables.COMMANDS) if name.startswith(starts)]
sizes = [rows for rows in arguments.rows if rows]
warnings.simplefilter("ignore")

results = []
for result in chain(
    arrays.first_calls(cases if 0 in arguments.rows else {}),
    arrays.sweep(cases, sizes, arguments.columns) if cases else (),
    tables.sweep(others, sizes, arguments.columns),
):
    print(result, flush=True)
    results.append(result)
print("\nThe peer's or floor's time over ours, worst to best:\n", markdown(results), sep="\n")
print("\nThe widest gaps:", *sorted(results, key=lambda result: result.ratio)[:10], sep="\n")
