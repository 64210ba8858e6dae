import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import estimator_checks_generator

import relicglass as rg
from relicglass.sklearn import EntropyIndexTransformer

STATE = np.array(["fresh", "weathered"] * 50)
X = np.random.default_rng(0).normal(size=(100, 4)) + 4 * (STATE == "fresh")[:, None]


@pytest.mark.filterwarnings("ignore")
def test_estimator_checks():
    for instance, check in estimator_checks_generator(EntropyIndexTransformer()):
        if not check.func.__name__.startswith("check_array_api"):
            check(instance)


@pytest.mark.parametrize(("pos_label", "high"), [(None, "weathered"), ("fresh", "fresh")])
def test_it_is_the_oriented_index(pos_label, high):
    expected = rg.entropy_index(X, 0.95, orient=high == STATE)
    transformer = EntropyIndexTransformer(0.95, pos_label=pos_label)
    np.testing.assert_array_equal(transformer.fit_transform(X, STATE), expected.scores[:, None])
    np.testing.assert_array_equal(transformer.transform(X / 2), expected.score(X / 2)[:, None])


def test_in_a_pipeline_of_frames():
    pipeline = make_pipeline(
        EntropyIndexTransformer(0.5).set_output(transform="pandas"), LogisticRegression()
    )
    assert pipeline.fit(X, STATE).score(X, STATE) == 1
    assert pipeline[-1].feature_names_in_.tolist() == ["entropyindextransformer0"]


def test_an_unknown_pos_label_is_named():
    with pytest.raises(ValueError, match="pos_label='new'"):
        EntropyIndexTransformer(pos_label="new").fit(X, STATE)
