"""Classes for a run of ordered rows, never going back: a left-to-right hidden Markov model.

From one row to the next, staying in a class and moving to the next have weight 1, and leaping over any
number of classes has weight `_LEAP`. A run may start and end anywhere. The forward-backward algorithm, in
logarithms, gives each row's probabilities; the path is the one expected to get the most rows right.
Time and memory are rows times classes.
"""

from math import exp, log

import numpy as np
from numpy.typing import NDArray

from relicglass.numerics.arrays import Codes, FloatArray
from relicglass.numerics.compiled import kernel

_LEAP = 0.1
# Beside 1, exp(-40) is lost in rounding.
_NEGLIGIBLE = 40.0
_VALUES_A_BLOCK = 1 << 18


def sequence_probabilities(evidence: FloatArray) -> FloatArray:
    """Each row's probability of each class, given the log-likelihoods of all rows."""
    beliefs = evidence.copy()
    _sweep(evidence, beliefs)
    _sweep(evidence[::-1, ::-1], beliefs[::-1, ::-1])
    beliefs -= beliefs.max(axis=1, keepdims=True)
    np.exp(beliefs, out=beliefs)
    beliefs /= beliefs.sum(axis=1, keepdims=True)
    return beliefs


def log_odds_of_reversal(evidence: FloatArray) -> float:
    """How much better the rows suit the classes from last to first than from first to last."""
    return _sweep(evidence[::-1]) - _sweep(evidence)


def best_path(probabilities: FloatArray) -> Codes:
    """The classes, never decreasing, with the largest sum of probabilities."""
    path = np.empty(len(probabilities), np.int32)
    _trace(probabilities, np.zeros(probabilities.shape[1]), np.empty(probabilities.shape, np.bool_), path)
    return path


def _sweep(evidence: FloatArray, beliefs: FloatArray | None = None) -> float:
    """Adds to each row's beliefs what the earlier rows say, and returns the run's log-likelihood."""
    message, total = np.zeros(evidence.shape[1]), 0.0
    step = max(1, _VALUES_A_BLOCK // len(message))
    for first in range(0, len(evidence), step):
        block = evidence[first : first + step].copy()
        total += _pass_on(block, message)
        if beliefs is not None:
            beliefs[first : first + step] += block
    return total


@kernel
def _pass_on(block: FloatArray, message: FloatArray) -> float:
    """Replaces each row's evidence with the message that reaches it, and leaves the next in `message`."""
    rows, classes = block.shape
    total = 0.0
    for row in range(rows):
        # The log of the weight of all classes so far, and the share of it that the last one has.
        so_far, last_share = -np.inf, 0.0
        for k in range(classes):
            weight = message[k] + block[row, k]
            block[row, k] = message[k]
            if weight - so_far > _NEGLIGIBLE:
                so_far, last_share, message[k] = weight, 1.0, weight
                continue
            share = 0.0
            if so_far - weight < _NEGLIGIBLE:
                odds = exp(weight - so_far)
                share = odds / (1 + odds)
                so_far += log(1 + odds)
            near = share + last_share * (1 - share)
            message[k] = so_far + (log(_LEAP + (1 - _LEAP) * near) if near else log(_LEAP))
            last_share = share
        for k in range(classes):
            message[k] -= so_far
        total += so_far
    return total


@kernel
def _trace(probabilities: FloatArray, best: FloatArray, improves: NDArray[np.bool_], path: Codes) -> None:
    rows, classes = probabilities.shape
    for row in range(rows):
        record = -1.0
        for k in range(classes):
            reached = best[k] + probabilities[row, k]
            improves[row, k] = reached > record
            record = reached if reached > record else record
            best[k] = record
    k = classes - 1
    for row in range(rows - 1, -1, -1):
        while k and not improves[row, k]:
            k -= 1
        path[row] = k
