import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator

import relicglass as rg
from relicglass.sklearn import OptimalPartition, StepwiseDiscriminantAnalysis
from tests.cyclic_strata import cyclic_strata


@pytest.mark.filterwarnings("ignore:.*priors alone decide", "ignore:No features were selected")
@pytest.mark.parametrize("estimator", [StepwiseDiscriminantAnalysis(), OptimalPartition()], ids=repr)
def test_estimator_checks(estimator):
    for instance, check in estimator_checks_generator(estimator):
        # check_clustering shuffles the rows, whose order is the point of a partition.
        if not check.func.__name__.startswith(("check_array_api", "check_clustering")):
            check(instance)


def test_stepwise_classifies_and_selects():
    frame, species = load_iris(return_X_y=True, as_frame=True)
    fitted = StepwiseDiscriminantAnalysis(f_enter=40).fit(frame, species)
    assert fitted.get_feature_names_out().tolist() == ["sepal width (cm)", "petal length (cm)"]
    np.testing.assert_array_equal(fitted.transform(frame), frame.iloc[:, [1, 2]])
    np.testing.assert_array_equal(
        fitted.predict_proba(frame), rg.stepwise(frame, species, 40).predict_proba(frame)
    )


def test_partition_in_a_pipeline():
    values, layers = cyclic_strata()
    assert (make_pipeline(StandardScaler(), OptimalPartition()).fit_predict(values) == layers).all()
