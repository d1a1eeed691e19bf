"""The selectors are good scikit-learn citizens."""

import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import skfs
from tests.selectors.common import SELECTORS, chosen, every_selector, planted


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [
        skfs.SequentialFeatureSelector(Ridge(), cv=2),
        skfs.SequentialFeatureSelector(GaussianNB(), cv=2, refit=True),
        skfs.BestFirstSelector(GaussianNB(), cv=2),
        skfs.BestFirstSelector(LinearRegression(), cv=2, refit=True),
        skfs.HoeffdingRaceSelector(GaussianNB()),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@every_selector
def test_grid_search_over_a_pipeline(make):
    X, y = planted(n_columns=3)
    pipeline = make_pipeline(make(Ridge()), Ridge())
    step = pipeline.steps[0][0]
    grid = {f"{step}__n_features_to_select": [1, 2]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(X, y)
    assert chosen(search.best_estimator_[0]) == ["x0", "x1"]


@every_selector
def test_pickles_keep_results_but_not_the_data(make):
    X, y = planted(n_rows=3000)
    selector = make(Ridge(), n_features_to_select=2, refit=True).fit(X, y)
    features = list(selector.cv_results_["features"])
    stored = pickle.dumps(selector)
    loaded = pickle.loads(stored)
    assert list(loaded.cv_results_["features"]) == features
    np.testing.assert_array_equal(loaded.predict(X), selector.predict(X))
    assert len(stored) < y.to_numpy().nbytes


@every_selector
def test_refit_takes_on_the_estimators_kind(make):
    X, y = load_iris(return_X_y=True)
    plain, final = make(GaussianNB()), make(GaussianNB(), refit=True)
    assert not is_classifier(plain) and not hasattr(plain, "predict")
    assert is_classifier(final) and not hasattr(final, "decision_function")
    assert is_regressor(make(Ridge(), refit=True))
    with pytest.raises(NotFittedError):
        final.predict(X)
    final.fit(X, y)
    alone = GaussianNB().fit(X[:, final.support_], y)
    np.testing.assert_allclose(
        final.predict_proba(X), alone.predict_proba(X[:, final.support_])
    )
    assert list(final.classes_) == [0, 1, 2]


@every_selector
def test_a_second_fit_forgets_the_first(make):
    X, y = planted()
    selector = make(Ridge(), n_features_to_select=2, refit=True).fit(X, y)
    assert ("x0",) in list(selector.cv_results_["features"])
    selector.set_params(refit=False).fit(X[["x1", "x2", "x3"]], y)
    assert ("x0",) not in list(selector.cv_results_["features"])
    assert not hasattr(selector, "estimator_")


@every_selector
def test_a_failed_fit_keeps_the_last_good_one(make):
    X, y = planted()
    selector = make(Ridge(), n_features_to_select=2).fit(X, y)
    with pytest.raises(ValueError, match="n_features_to_select"):
        selector.fit(X[["x3"]], y)
    assert selector.transform(X).shape == (200, 2)


@pytest.mark.parametrize("engine", ["auto", "refit"])
@pytest.mark.parametrize("weighted_score", [True, False])
def test_routed_weights_go_where_requested(engine, weighted_score):
    X, y = planted()
    weights = np.random.default_rng(0).uniform(0.1, 5, size=len(y))
    with config_context(enable_metadata_routing=True):
        ridge = Ridge(alpha=50).set_fit_request(sample_weight=True)
        scorer = get_scorer("r2").set_score_request(sample_weight=weighted_score)
        ridge.set_score_request(sample_weight=weighted_score)
        selector = skfs.SequentialFeatureSelector(
            ridge, n_features_to_select=2, engine=engine
        ).fit(X, y, sample_weight=weights)
        expected = cross_val_score(
            ridge, X[["x0", "x1"]], y, scoring=scorer, params={"sample_weight": weights}
        )
    assert selector.best_score_ == pytest.approx(expected.mean(), rel=1e-9)


@every_selector
def test_unrequested_metadata_is_refused(make):
    X, y = planted()
    with config_context(enable_metadata_routing=True):
        undecided = Ridge().set_fit_request(sample_weight=None)
        with pytest.raises(UnsetMetadataPassedError):
            make(undecided).fit(X, y, sample_weight=np.ones(len(y)))
        with pytest.raises(TypeError, match="not routed"):
            make(Ridge()).fit(X, y, other=y)


@pytest.mark.parametrize("name", SELECTORS)
@pytest.mark.parametrize("routing", [False, True])
def test_a_generator_of_splits_is_read_once(name, routing):
    X, y = planted()
    with config_context(enable_metadata_routing=routing):
        selector = SELECTORS[name](
            Ridge(), n_features_to_select=2, cv=KFold(3).split(X)
        )
        assert chosen(selector.fit(X, y)) == ["x0", "x1"]
        with pytest.raises(ValueError, match="used it up"):
            selector.fit(X, y)


@every_selector
def test_clone_and_docs_cover_every_parameter(make):
    selector = clone(make(Ridge()))
    for name in selector.get_params(deep=False):
        assert f"{name} : " in type(selector).__doc__
