"""Results as Markdown and as a plot."""

import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.compare.measuring import KERNELS, PLOTTED, Result
from relicglass._core import runtime
from relicglass.io.atomic import atomic_path

COLOURS = {"relicglass": "#0072b2", "fastcluster": "#009e73", "SciPy": "#cc79a7", "scikit-learn": "#e69f00"}


def duration(seconds: float) -> str:
    for unit, size in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"


def case(result: Result) -> str:
    return f"{result.source}, {result.rows:,} × {result.columns}"


def peer_times(result: Result) -> str:
    ranked = sorted(result.peer_seconds.items(), key=lambda item: item[1])
    return "; ".join(f"{peer} {duration(seconds)}" for peer, seconds in ranked)


def markdown(results: Sequence[Result]) -> str:
    """Each kernel's best and worst ratio to its fastest peer, then every timing."""
    by_kernel = {kernel: [result for result in results if result.kernel == kernel] for kernel in KERNELS}
    by_kernel = {kernel: cases for kernel, cases in by_kernel.items() if cases}
    extremes = []
    for kernel, cases in by_kernel.items():
        worst, best = (pick(cases, key=lambda result: result.ratio) for pick in (min, max))
        extremes.append([kernel, f"{best.ratio:.1f}×", case(best), f"{worst.ratio:.1f}×", case(worst)])
    timings = [
        [
            kernel,
            case(each),
            duration(each.seconds),
            peer_times(each),
            f"{each.ratio:.1f}×",
            "NO" if each.fault else "yes",
        ]
        for kernel, cases in by_kernel.items()
        for each in cases
    ]
    peers = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn", "fastcluster"))
    machine = f"{platform.machine()} ({runtime.active_isa()}), {runtime.default_threads()} threads"
    parts = [
        _table(["Kernel", "Best", "on", "Worst", "on"], extremes),
        _table(["Kernel", "Data", "relicglass", "Peers", "Ratio", "Right answer"], timings),
        f"A ratio is the fastest peer's best time over relicglass's. Measured on {machine}, with {peers}.",
    ]
    return "\n\n".join(parts) + "\n"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def plot(results: Sequence[Result], path: Path) -> None:
    figure = Figure(figsize=(9, 3), layout="constrained")
    panels = figure.subplots(1, len(PLOTTED), sharey=True)
    for kernel, panel in zip(PLOTTED, panels, strict=True):
        times = {
            each.rows: {"relicglass": each.seconds} | each.peer_seconds
            for each in results
            if each.kernel == kernel
        }
        for name, colour in COLOURS.items():
            if line := {rows: found[name] for rows, found in times.items() if name in found}:
                panel.loglog(list(line), list(line.values()), "o-", color=colour, markersize=3, label=name)
        panel.set(title=kernel, xlabel="Rows")
        panel.grid(color="0.9")
        panel.legend(frameon=False, loc="lower right")
    panels[0].set_ylabel(f"Seconds ({results[0].source} data)", parse_math=False)
    with atomic_path(path) as draft:
        figure.savefig(draft, format="png", dpi=100)
