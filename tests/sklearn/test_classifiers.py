import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import estimator_checks_generator

from relicglass.sklearn import (
    BoostedTreesClassifier,
    GeneticNetworkClassifier,
    SingleTreeClassifier,
    VotingTreesClassifier,
)

QUICK_ESTIMATORS = [
    BoostedTreesClassifier(rounds=10),
    GeneticNetworkClassifier(population=3, generations=2),
    SingleTreeClassifier(),
    VotingTreesClassifier(trees=9),
]


@pytest.mark.parametrize("estimator", QUICK_ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_scikit_learn_checks(estimator):
    for instance, check in estimator_checks_generator(estimator):
        # That check skips itself unless SciPy was started in its array API mode.
        if check.func.__name__ != "check_array_api_input":
            check(instance)


def test_rules_use_the_frames_names():
    frame = pd.DataFrame({"PbO": [0.0, 1, 9, 10], "CaO": 2.0})
    tree = SingleTreeClassifier().fit(frame, ["potash", "potash", "lead", "lead"], groups=list("abcd"))
    assert tree.rules() == ["if PbO <= 5: potash (2 of 2)", "if PbO > 5: lead (2 of 2)"]
    assert tree.rules(["a", "b"])[0].startswith("if a <= 5")


@pytest.mark.parametrize(
    ("labels", "reject"), [([0, 1, 2], -1), ([0, 1, 2], "none"), (list("abc"), "rejected")]
)
def test_rows_without_a_majority_get_the_reject_label(labels, reject):
    X = np.random.default_rng(0).standard_normal((300, 3))
    voters = VotingTreesClassifier(reject_label=reject, random_state=0).fit(X[:150], labels * 50)
    rejected = voters.predict_proba(X[150:]).max(axis=1) <= 0.5
    predicted = voters.predict(X[150:])
    assert set(predicted[rejected]) == {reject}
    assert set(predicted[~rejected]) == set(labels)


def test_grid_search_reaches_the_settings():
    search = GridSearchCV(
        BoostedTreesClassifier(rounds=5, random_state=0), {"leaf_penalty": [1e6, 0.0]}, cv=3
    )
    search.fit(*load_iris(return_X_y=True))
    assert search.best_params_ == {"leaf_penalty": 0.0}
    assert search.best_estimator_.feature_importances_[2:].sum() > 0.8
