"""scikit-learn's checks of the input, less its pass over the values: the kernels find NaN themselves."""

from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_array, validate_data

from relicglass.errors import InputError
from relicglass.numerics.arrays import Matrix, as_matrix

_FLOATS = (np.float64, np.float32)


def as_table(X: Any, estimator: Any = None, least_rows: int = 1) -> Matrix:
    """Kernel input, without a copy of an array or a frame of floats."""
    is_plain = X.dtype in _FLOATS if type(X) is np.ndarray else hasattr(X, "columns")
    shape: Any = getattr(X, "shape", ())
    if not (is_plain and len(shape) == 2 and shape[0] >= least_rows and shape[1] > 0):
        X = check_array(
            X,
            dtype=list(_FLOATS),
            ensure_all_finite=False,
            ensure_min_samples=least_rows,
            estimator=estimator,
            input_name="X",
        )
    return as_matrix(X)


def fit_input(estimator: Any, X: Any, least_rows: int = 1) -> Matrix:
    """Check the estimator's parameters and X, and record X's columns on the estimator."""
    estimator._validate_params()
    matrix = as_table(X, estimator, least_rows)
    if type(X) is np.ndarray and not hasattr(estimator, "feature_names_in_"):
        estimator.n_features_in_ = X.shape[1]
    else:
        validate_data(estimator, X if hasattr(X, "columns") else matrix, skip_check_array=True)
    return matrix


def fitted_input(estimator: Any, X: Any, attribute: str) -> Matrix:
    """Check that the estimator has its fitted `attribute`, and that X has the columns it was fitted on."""
    if not hasattr(estimator, attribute):
        raise NotFittedError(f"This {type(estimator).__name__} instance is not fitted yet. Call 'fit' first.")
    if hasattr(X, "columns"):
        validate_data(estimator, X, skip_check_array=True, reset=False)
        return as_table(X, estimator)
    matrix = as_table(X, estimator)
    assert not isinstance(matrix, tuple)
    if hasattr(estimator, "feature_names_in_") or matrix.shape[1] != getattr(
        estimator, "n_features_in_", None
    ):
        validate_data(estimator, matrix, skip_check_array=True, reset=False)
    return matrix


def refuse_other_than(owner: str, name: str, value: Any, *implemented: str | None) -> None:
    """Refuse, by name, an option that scikit-learn has and relicglass does not."""
    if (value is None or isinstance(value, str)) and value in implemented:
        return
    shown = f"{name}={value!r}" if isinstance(value, str) else name
    raise InputError(f"relicglass's {owner} does not implement {shown}, only {name}={implemented[0]!r}")
