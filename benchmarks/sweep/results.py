"""One timing, and the table of them all."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.timing import best_time


class Result(NamedTuple):
    name: str
    rows: int
    """0 for the first call in a process."""
    case: str
    ours: float
    peer: float

    @property
    def ratio(self) -> float:
        return self.peer / self.ours

    def __str__(self) -> str:
        times = f"{self.ours * 1e3:11.3f} ms {self.peer * 1e3:11.3f} ms {self.ratio:8.2f}x"
        return f"{self.name:34}{self.rows:>10,} {self.case:28}{times}"


def seconds(call: Callable[[], object]) -> float:
    """The best of at least two calls, unless one takes seconds: the first may load or compile something."""
    first = best_time(call, budget=0, pause=0.02)[0]
    return first if first > 3 else min(first, best_time(call, budget=0.03, pause=0)[0])


def markdown(results: list[Result]) -> str:
    """For each function and size, its worst and best ratio over widths, containers and precisions."""
    sizes = sorted({result.rows for result in results})
    lines = [
        ["Function", *(f"{rows:,} rows" if rows else "First call" for rows in sizes)],
        ["---"] * (len(sizes) + 1),
    ]
    for name in dict.fromkeys(result.name for result in results):
        ratios = [
            [each.ratio for each in results if (each.name, each.rows) == (name, rows)] for rows in sizes
        ]
        lines.append([f"`{name}`", *map(_span, ratios)])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _span(ratios: list[float]) -> str:
    ends = (min(ratios), max(ratios)) if ratios else ()
    return " to ".join(dict.fromkeys(f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.2g}" for ratio in ends))
