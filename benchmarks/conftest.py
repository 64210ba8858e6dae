"""The `race` fixture, and the table of ratios that ends a benchmark run."""

import pytest

from benchmarks.timing import best_time

RATIOS = []


@pytest.fixture
def race(benchmark, request):
    """Times `ours` and each peer, records the ratio to the fastest, and returns ours and the peers' results."""

    def run(ours, target, **peers):
        timed = {name: best_time(call) for name, call in peers.items()}
        fastest = min(timed, key=lambda name: timed[name][0])
        best_time(ours, budget=0)
        result = benchmark(ours)
        if benchmark.stats:
            seconds, peer_seconds = benchmark.stats.stats.min, timed[fastest][0]
            benchmark.extra_info.update(peer=fastest, peer_seconds=peer_seconds, target=target)
            RATIOS.append((request.node.name, seconds, fastest, peer_seconds, target))
        return result, {name: answer for name, (_, answer) in timed.items()}

    return run


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("speed beside the fastest peer")
    for name, seconds, peer, peer_seconds, target in RATIOS:
        ratio = peer_seconds / seconds
        verdict = "met" if ratio >= target else "MISSED"
        terminalreporter.write_line(
            f"{name:52} {seconds * 1e3:10.3f} ms  {peer:14} {peer_seconds * 1e3:10.3f} ms"
            f"  {ratio:6.2f}x  target {target:.3g}x {verdict}"
        )
