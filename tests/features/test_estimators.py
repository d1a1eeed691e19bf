import pickle

import numpy as np
import pytest
from sklearn import base
from sklearn.ensemble import (
    BaggingRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
    VotingRegressor,
)
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from skfs.features import (
    clone,
    family,
    final_estimator,
    pipeline_steps,
    split_pipeline,
)


class Named(Pipeline):
    pass


class Clipped(Pipeline):
    def predict(self, X):
        return super().predict(X).clip(0, 1)


class OwnForest(RandomForestRegressor):
    pass


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (HistGradientBoostingRegressor(), "boosting"),
        (OwnForest(), "forest"),
        (BaggingRegressor(), "ensemble"),
        (DecisionTreeRegressor(), "tree"),
        (Ridge(), "linear"),
        (GaussianNB(), "bayes"),
        (KNeighborsRegressor(), "neighbors"),
        (MLPRegressor(), "network"),
        (SVR(), "other"),
    ],
)
def test_the_family_is_that_of_the_final_model(model, name):
    wrapped = Named([("scale", StandardScaler()), ("rest", make_pipeline(model))])
    assert family(model) == family(wrapped) == name


def test_nested_pipelines_are_flattened():
    first, second, model = StandardScaler(), MinMaxScaler(), Ridge()
    inner = Named([("b", second), ("skip", "passthrough"), ("m", model)])
    outer = Pipeline([("a", first), ("rest", inner)])
    steps = [("a__", first), ("rest__b__", second), ("rest__m__", model)]
    assert pipeline_steps(outer) == steps
    assert final_estimator(outer, exact=True) is inner
    preprocessing, final = split_pipeline(outer)
    assert [step for _, step in preprocessing.steps] == [first, second]
    assert final is model


def test_a_pipeline_that_predicts_in_its_own_way_stays_whole():
    own = Clipped([("scale", StandardScaler()), ("m", Ridge())])
    assert split_pipeline(own) == (None, own)


def test_a_sampler_stays_with_the_model():
    pipeline = pytest.importorskip("imblearn.pipeline")
    from imblearn.over_sampling import SMOTE

    steps = StandardScaler(), SMOTE(), GaussianNB()
    preprocessing, final = split_pipeline(pipeline.make_pipeline(*steps))
    assert preprocessing[-1] is steps[0]
    assert isinstance(final, pipeline.Pipeline)
    assert [step for _, step in final.steps] == list(steps[1:])


def test_catboost_with_lists_is_cloned_however_nested():
    catboost = pytest.importorskip("catboost")
    model = catboost.CatBoostRegressor(
        2, cat_features=[0], verbose=0, allow_writing_files=False, thread_count=1
    )
    search = GridSearchCV(make_pipeline(model), {"catboostregressor__depth": [1]}, cv=2)
    X, y = np.arange(40).reshape(20, 2) % 7, np.arange(20.0)
    fitted = clone(VotingRegressor([("search", search)])).fit(X, y)
    assert b"skfs" not in pickle.dumps(fitted)
    best = fitted.estimators_[0].best_estimator_[-1]
    assert best.get_cat_feature_indices() == [0]
    assert not clone(best).is_fitted()
    assert not model.is_fitted()
    with pytest.raises(RuntimeError, match="Cannot clone"):
        base.clone(model)  # the user's own is as it was
