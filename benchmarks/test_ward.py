"""Ward beside fastcluster, and its growth to a million rows."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import is_monotonic

import relicglass as rg
from benchmarks import contests
from benchmarks.shapes import SHAPES
from benchmarks.workloads import gaussian, survey


def beside_fastcluster(X):
    """SciPy is several times slower at these sizes."""
    contest = contests.ward(X)
    return replace(contest, peers={"fastcluster": contest.peers["fastcluster"]})


def assert_splits_the_sum_of_squares(X, Z):
    assert is_monotonic(Z)
    assert Z[-1, 3] == len(X)
    assert_allclose((Z[:, 2] ** 2).sum() / 2, len(X) * X.var(axis=0).sum(), rtol=1e-9)


def test_ward_survey(race, data):
    beside_fastcluster(survey(20_000)[0]).enter(race, 40)


def test_ward_gaussian(race):
    beside_fastcluster(gaussian(20_000)).enter(race, 10)


def test_ward_67_rows(race, data):
    contests.ward(survey(67)[0]).enter(race, 1)


@pytest.mark.parametrize("shape", SHAPES)
def test_ward_shapes(race, shape):
    beside_fastcluster(SHAPES[shape](2500 if shape == "300 columns" else 10_000)).enter(race, 3)


def test_ward_million_rows_in_15_times_the_time_of_100_000(race, data):
    small, large = survey(100_000)[0], survey(1_000_000)[0]
    Z, _ = race(lambda: rg.ward(large), 1 / 15, **{"100,000 rows": lambda: rg.ward(small)})
    assert_splits_the_sum_of_squares(large, Z)


@pytest.mark.parametrize("shape", ["identical", "growing gaps", "lattice"])
def test_ward_million_awkward_rows(benchmark, shape):
    X = SHAPES[shape](1_000_000)
    assert_splits_the_sum_of_squares(X, benchmark.pedantic(rg.ward, (X,)))


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_ward_million_rows_in_a_gigabyte(benchmark, data, tmp_path):
    np.save(tmp_path / "X.npy", survey(1_000_000)[0])
    script = "import numpy, relicglass; relicglass.ward(numpy.load('X.npy')); print(open('/proc/self/status').read())"
    status = benchmark.pedantic(subprocess.check_output, ([sys.executable, "-c", script],), {"cwd": tmp_path})
    benchmark.extra_info["peak_bytes"] = peak = 1024 * int(status.split(b"VmHWM:")[1].split()[0])
    assert peak < 1e9
