import pickle

import numpy as np
import pytest
from joblib import parallel_config
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from skfs.acquisition import (
    SequentialFeatureRegressor,
    make_net_reward_scorer,
    mean_cost_scorer,
)
from tests.acquisition.problems import assert_same, fading, quick

SAMPLES_AT_RANDOM = {
    "check_sample_weight_equivalence_on_dense_data": "folds and episodes are random"
}


@parametrize_with_checks(
    [
        quick(max_iter=1, cv=2),
        SequentialFeatureRegressor(Ridge(), max_iter=1, masking="fill", cv=2),
    ],
    expected_failed_checks=lambda estimator: SAMPLES_AT_RANDOM,
)
def test_scikit_learn_checks(estimator, check):
    if check.func.__name__ == "check_class_weight_classifiers":
        # It sets max_iter=1000. With both of its columns in hand, no round is needed.
        estimator = clone(estimator).set_params(fixed_features=[0, 1])
    check(estimator)


def test_grid_search_sees_cost_through_a_pipeline():
    X, y = fading()
    search = GridSearchCV(
        make_pipeline(FunctionTransformer(), quick(max_iter=0, cv=2)),
        {"sequentialfeatureclassifier__budget": [0, 1, 5]},
        scoring={"cost": mean_cost_scorer, "net": make_net_reward_scorer(10)},
        refit="net",
        cv=2,
    ).fit(X, y)
    assert search.cv_results_["mean_test_cost"][:2].tolist() == [0, -1]
    assert search.best_index_ == 1
    assert search.score(X, y) == pytest.approx(10 * (search.predict(X) == y).mean() - 1)
    assert mean_cost_scorer(search, X) == -1


def test_net_reward_of_a_regressor_is_paid_for_squared_error():
    X, _ = fading()
    y = X[:, 0] + X[:, 1]
    model = SequentialFeatureRegressor(Ridge(), budget=1, max_iter=0).fit(X, y)
    expected = -3 * np.mean((model.predict(X) - y) ** 2) - 1
    assert make_net_reward_scorer(3)(model, X, y) == pytest.approx(expected)


def test_pickles_clones_and_workers_give_the_same_purchases():
    X, y = fading()
    model = quick().fit(X, y)
    assert_same(pickle.loads(pickle.dumps(model)).acquire(X), model.acquire(X))
    with parallel_config(backend="threading"):
        parallel = clone(model).set_params(n_jobs=2).fit(X, y)
    assert_same(parallel.acquire(X), model.acquire(X))


def test_a_pickle_holds_no_training_rows():
    X, y = fading()
    stored = pickle.dumps(quick().fit(X, y))
    assert X[0].tobytes() not in stored
    assert X[:5, 0].tobytes() not in stored


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("cv", [None, 2, GroupKFold(2)])
def test_no_group_is_on_both_sides_of_a_split(routing, cv):
    X, y = fading(60, n_columns=1)
    groups = np.arange(60) // 5
    group_of = dict(zip(X[:, 0], groups, strict=True))
    seen = []

    class Spy(GaussianNB):
        def fit(self, X, y, sample_weight=None):
            seen.append(np.bincount([group_of[value] for value in X[:, 0]]))
            return super().fit(X, y, sample_weight)

    with config_context(enable_metadata_routing=routing):
        quick(Spy(), cv=cv, max_iter=0).fit(X, y, groups=groups)
    assert min(counts.sum() for counts in seen) < 60
    assert set(np.concatenate(seen)) == {0, 5}


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_a_pipeline_from_cross_validation(routing):
    X, y = fading()
    model = quick(
        make_pipeline(StandardScaler(), LogisticRegression()), budget=1, max_iter=0
    )
    with config_context(enable_metadata_routing=routing):
        if routing:
            model.set_fit_request(sample_weight=True).set_score_request(
                sample_weight=False
            )
        params = {"sample_weight": np.where(y == 1, 100.0, 1.0)}
        fitted = cross_validate(model, X, y, cv=2, params=params, return_estimator=True)
    assert fitted["estimator"][0].predict(X).mean() > 0.9


def test_progress_is_shown_only_when_asked_for(capsys):
    X, y = fading(60)
    quick().fit(X, y)
    assert capsys.readouterr() == ("", "")
    quick(verbose=1).fit(X, y)
    shown = capsys.readouterr().err
    assert "fitted Q" in shown
    assert "100%" in shown
