"""What a user would otherwise write for Fisher's discriminant and the entropy index."""

import numpy as np
from scipy.special import entr
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler

from relicglass.numerics.arrays import FloatArray


def sklearn_fisher(X: FloatArray, y: np.ndarray, solver: str = "lsqr") -> LinearDiscriminantAnalysis:
    return LinearDiscriminantAnalysis(solver=solver).fit(X, y)


def numpy_entropy_weights(X: FloatArray) -> FloatArray:
    divergence = 1 - entr(X / X.sum(axis=0)).sum(axis=0) / np.log(len(X))
    return divergence / divergence.sum()


def sklearn_entropy_index(X: FloatArray) -> FloatArray:
    """The index of each row. scikit-learn also makes each component's largest loading positive."""
    components = PCA(0.9).fit_transform(StandardScaler().fit_transform(X))
    scaled = (components - components.min(axis=0)) / np.ptp(components, axis=0)
    return 100 * scaled @ numpy_entropy_weights(scaled)
