"""Synthetic strata whose chemistry recurs, by default in the shape of the paper's section."""

import numpy as np


def cyclic_strata(rows=180, layers=14, elements=37, core=0):
    """One core's values and layers. Every fourth layer repeats an environment, with slight differences."""
    section = np.random.default_rng(0)
    environments = 0.8 * section.normal(size=(4, elements))
    means = 10 + environments[np.arange(layers) % 4] + 0.15 * section.normal(size=(layers, elements))
    labels = np.arange(rows) * layers // rows
    return means[labels] + np.random.default_rng([1, core]).normal(size=(rows, elements)), labels
