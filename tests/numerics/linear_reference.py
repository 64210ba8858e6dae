"""Slow, plain versions of the moment-based kernels."""

import numpy as np
from scipy.special import entr


def fisher_functions(X, y, priors=None):
    classes = np.unique(y)
    means = np.array([X[y == label].mean(axis=0) for label in classes])
    residuals = X - means[np.searchsorted(classes, y)]
    covariance = residuals.T @ residuals / (len(X) - len(classes))
    coef = np.linalg.solve(covariance, means.T).T
    priors = [np.mean(y == label) for label in classes] if priors is None else priors
    return coef, np.log(priors) - (coef * means).sum(axis=1) / 2


def wilks_lambda(X, y):
    within = sum(
        np.atleast_2d(np.cov(X[y == label].T, bias=True)) * np.sum(y == label) for label in np.unique(y)
    )
    return np.linalg.det(within) / np.linalg.det(np.atleast_2d(np.cov(X.T, bias=True)) * len(X))


def entropy_weights(X):
    divergence = 1 - entr(X / X.sum(axis=0)).sum(axis=0) / np.log(len(X))
    return divergence / divergence.sum()


def entropy_index(X, orient, variance=0.9):
    z = (X - X.mean(axis=0)) / X.std(axis=0)
    u, s, _ = np.linalg.svd(z, full_matrices=False)
    kept = np.searchsorted(np.cumsum(s**2) / np.sum(s**2), variance) + 1
    components = u[:, :kept] * np.sign(u[orient, :kept].mean(axis=0))
    scaled = (components - components.min(axis=0)) / np.ptp(components, axis=0)
    weights = entropy_weights(scaled)
    return weights, 100 * scaled @ weights
