"""Fisher's discriminant, entropy weights and the entropy index, each beside its fastest peer."""

import pytest

from benchmarks import contests
from benchmarks.workloads import survey

LARGE, SMALL = 1_000_000, 67


def sizes(target):
    return pytest.mark.parametrize(("rows", "target"), [(LARGE, target), (SMALL, 10)])


@sizes(25)
def test_fisher_fit(race, data, rows, target):
    contests.fisher_fit(*survey(rows)).enter(race, target)


@sizes(6)
def test_fisher_predict(race, data, rows, target):
    contests.fisher_predict(*survey(rows)).enter(race, target)


@sizes(8)
def test_fisher_probabilities(race, data, rows, target):
    contests.fisher_probabilities(*survey(rows)).enter(race, target)


# On 67 rows the peer is four NumPy calls, for which the only target is not to be slower.
@pytest.mark.parametrize(("rows", "target"), [(LARGE, 10), (SMALL, 1)])
def test_entropy_weights(race, data, rows, target):
    contests.entropy_weights(survey(rows)[0]).enter(race, target)


@sizes(12)
def test_entropy_index(race, data, rows, target):
    contests.entropy_index(survey(rows)[0]).enter(race, target)
