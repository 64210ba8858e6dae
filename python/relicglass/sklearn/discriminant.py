"""LinearDiscriminantAnalysis, from one pass of class moments."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn import discriminant_analysis
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import column_or_1d

from relicglass.errors import InputError
from relicglass.numerics.arrays import FloatArray, Matrix, encode_labels, shape_of
from relicglass.numerics.linear import LinearMap
from relicglass.numerics.moments import Moments, class_moments
from relicglass.sklearn.validation import fit_input, fitted_input, refuse_other_than


class LinearDiscriminantAnalysis(discriminant_analysis.LinearDiscriminantAnalysis):  # type: ignore[misc]
    """scikit-learn's `LinearDiscriminantAnalysis`, with each solver's own attributes, in float64.

    Covariances are divided by the number of rows, not by n - K as in `relicglass.fisher`. The sign of each
    column of `scalings_` is arbitrary. `covariance_estimator` is refused.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the discriminant to the rows of X and their classes."""
        matrix = fit_input(self, X, least_rows=2)
        refuse_other_than(type(self).__name__, "covariance_estimator", self.covariance_estimator, None)
        if self.solver == "svd" and self.shrinkage is not None:
            raise NotImplementedError("shrinkage not supported with 'svd' solver.")
        if self.shrinkage == "auto":
            # Ledoit and Wolf's amount needs fourth moments, which only the rows give.
            super().fit(X, y)
            return self
        moments = self._summarise(matrix, y)
        self.means_, self.priors_ = moments.means, self._prior_shares(moments.counts)
        if self.solver != "svd" or self.store_covariance:
            self.covariance_ = self._shrunk(np.tensordot(self.priors_ / moments.counts, moments.scatters, 1))
        solve = {"svd": self._whiten, "lsqr": self._least_squares, "eigen": self._diagonalise}[self.solver]
        coef, intercept = solve(moments)
        with np.errstate(divide="ignore"):
            intercept += np.log(self.priors_)
        is_binary = len(coef) == 2
        self.coef_ = coef[1:] - coef[:1] if is_binary else coef
        self.intercept_ = intercept[1:] - intercept[:1] if is_binary else intercept
        return self

    def decision_function(self, X: Any) -> FloatArray:
        """Each class's score; for two classes, the log-odds of the second."""
        matrix = fitted_input(self, X, "coef_")
        scores = LinearMap(np.zeros(self.n_features_in_), self.coef_, self.intercept_).apply(matrix)
        return scores.ravel() if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row."""
        matrix = fitted_input(self, X, "coef_")
        return self._class_scores().best(matrix, self.classes_)

    def predict_proba(self, X: Any) -> FloatArray:
        """Each row's probability of each class."""
        matrix = fitted_input(self, X, "coef_")
        return self._class_scores().softmax(matrix)

    def transform(self, X: Any) -> FloatArray:
        """The leading `n_components` canonical variates."""
        if self.solver == "lsqr":
            raise NotImplementedError("transform not implemented for 'lsqr' solver (use 'svd' or 'eigen').")
        matrix = fitted_input(self, X, "scalings_")
        weights = self.scalings_[:, : self._max_components].T
        if not len(weights):
            return np.empty((shape_of(matrix)[0], 0))
        center = self.xbar_ if self.solver == "svd" else np.zeros(self.n_features_in_)
        return LinearMap(center, weights, np.zeros(len(weights))).apply(matrix)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support = False
        return tags

    def _summarise(self, matrix: Matrix, y: Any) -> Moments:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        if len(getattr(y, "shape", ())) != 1:
            y = column_or_1d(y, warn=True)
        rows, columns = shape_of(matrix)
        classes, codes = encode_labels(y, rows)
        if classes.dtype.kind == "f" and np.isinf(classes).any():
            raise InputError("y contains infinity")
        # Fractional numbers are not classes.
        self.classes_ = classes if classes.dtype.kind in "iubU" else unique_labels(classes)
        if len(classes) == rows:
            raise InputError("The number of samples must be more than the number of classes.")
        most = min(len(classes) - 1, columns)
        if (self.n_components or 0) > most:
            raise InputError("n_components cannot be larger than min(n_features, n_classes - 1).")
        self._max_components = self._n_features_out = self.n_components or most
        return class_moments(matrix, codes, len(classes))

    def _prior_shares(self, counts: FloatArray) -> FloatArray:
        if self.priors is None:
            return np.asarray(counts / counts.sum())
        priors = np.asarray(self.priors, dtype=np.float64)
        if priors.shape != counts.shape or not (priors.min() >= 0 and priors.any()):
            raise InputError(f"priors must be non-negative, one for each of the {len(counts)} classes")
        if abs(priors.sum() - 1) <= 1e-5:
            return priors
        warnings.warn("The priors do not sum to 1. Renormalizing", UserWarning, stacklevel=3)
        return np.asarray(priors / priors.sum())

    def _shrunk(self, covariance: FloatArray) -> FloatArray:
        """scikit-learn shrinks toward a multiple of the identity."""
        if not self.shrinkage:
            return covariance
        sphere = np.trace(covariance) / len(covariance) * np.eye(len(covariance))
        return np.asarray((1 - self.shrinkage) * covariance + self.shrinkage * sphere)

    # Each solver returns one function a class, without the priors' term.

    def _whiten(self, moments: Moments) -> tuple[FloatArray, FloatArray]:
        pooled = moments.within / moments.counts.sum()
        spread = np.sqrt(pooled.diagonal())
        spread[spread == 0] = 1
        variances, axes = np.linalg.eigh(pooled / spread / spread[:, None])
        # Below the second limit an eigenvalue is rounding error.
        kept = variances > max(self.tol**2, 1e-14 * variances[-1])
        whitening = axes[:, kept] / spread[:, None] / np.sqrt(variances[kept])
        self.xbar_ = self.priors_ @ self.means_
        offsets = self.means_ - self.xbar_
        _, sizes, turn = np.linalg.svd(
            np.sqrt(self.priors_)[:, None] * offsets @ whitening, full_matrices=False
        )
        self.explained_variance_ratio_ = (sizes**2 / ((sizes**2).sum() or 1))[: self._max_components]
        self.scalings_ = whitening @ turn[sizes > self.tol * sizes.max(initial=0)].T
        projected = offsets @ self.scalings_
        coef = projected @ self.scalings_.T
        return coef, -(projected**2).sum(axis=1) / 2 - coef @ self.xbar_

    def _least_squares(self, moments: Moments) -> tuple[FloatArray, FloatArray]:
        return self._about_origin(np.asarray(np.linalg.lstsq(self.covariance_, self.means_.T)[0].T))

    def _diagonalise(self, moments: Moments) -> tuple[FloatArray, FloatArray]:
        between = self._shrunk(moments.total / moments.counts.sum()) - self.covariance_
        ratios, axes = linalg.eigh(between, self.covariance_)
        self.explained_variance_ratio_ = (ratios[::-1] / ratios.sum())[: self._max_components]
        self.scalings_ = axes[:, ::-1].copy()
        return self._about_origin(self.means_ @ axes @ axes.T)

    def _about_origin(self, coef: FloatArray) -> tuple[FloatArray, FloatArray]:
        return coef, -(self.means_ * coef).sum(axis=1) / 2

    def _class_scores(self) -> LinearMap:
        weights, offsets = self.coef_, self.intercept_
        if len(self.classes_) == 2:
            # Splitting the log-odds in this way keeps a prior of zero from giving NaN.
            weights = np.concatenate([np.zeros_like(weights), weights])
            offsets = np.minimum(np.concatenate([-offsets, offsets]), 0)
        return LinearMap(np.zeros(self.n_features_in_), weights, offsets)
