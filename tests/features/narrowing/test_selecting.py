"""Selections around scikit-learn's own estimators, against a loop written by hand."""

import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.validation import has_fit_parameter

import skfs
from skfs.features import narrow_estimator, widen_estimator
from tests.features.narrowing.by_hand import NAMES, assert_as_by_hand, at, each, table

X, y = table()
X_VAL, Y_VAL = table(1)


def scales(columns):
    return each(columns, 3.0, b=1.0, d=2.0)


def process(columns):
    bounds = [(scale / 2, scale * 2) for scale in scales(columns)]
    kernel = 2 * Matern(scales(columns), bounds) + WhiteKernel(0.1)
    return GaussianProcessRegressor(kernel, optimizer=None)


def mahalanobis(columns):
    inverse = np.linalg.inv(X[columns].cov())
    return KNeighborsRegressor(metric="mahalanobis", metric_params={"VI": inverse})


def weighted(columns):
    return KNeighborsRegressor(metric_params={"w": np.array(scales(columns))})


def kernel_ridge(columns):
    return KernelRidge(kernel=RBF(scales(columns)))


@pytest.mark.parametrize("build", [process, mahalanobis, weighted])
def test_a_scale_for_each_column(build):
    assert_as_by_hand(build(NAMES), build, X, y)


def test_kernels_and_metrics_inside_other_models():
    assert narrow_estimator(kernel_ridge(NAMES), [1, 3], 4, None).kernel == RBF([1, 2])
    lwpr = skfs.LWPRRegressor(init_D=np.diag([1.0, 2, 3, 4]))
    assert narrow_estimator(lwpr, [1, 3], 4, None).init_D.tolist() == [[2, 0], [0, 4]]


@pytest.mark.skipif(
    "categorical_features" not in DecisionTreeRegressor().get_params(),
    reason="needs scikit-learn 1.10",
)
@pytest.mark.parametrize("key", [[0], ["a"]])
def test_categories_in_trees(key):
    def forest(key):
        return RandomForestRegressor(2, categorical_features=key, random_state=0)

    assert_as_by_hand(forest(key), lambda c: forest(at(c, "a") or None), X, y)


def boosting(columns=None):
    return HistGradientBoostingRegressor(
        max_iter=8, learning_rate=0.9, early_stopping=True, n_iter_no_change=1
    )


needs_x_val = pytest.mark.skipif(
    not has_fit_parameter(boosting(), "X_val"), reason="needs scikit-learn 1.7"
)


def held_out(columns):
    return {"X_val": X_VAL[columns], "y_val": Y_VAL}


@needs_x_val
def test_validation_rows_are_cut_by_column_and_never_by_row():
    assert_as_by_hand(boosting(), boosting, X, y, params=held_out(NAMES), fit=held_out)


@needs_x_val
def test_validation_rows_that_a_pipeline_transforms():
    def build(columns):
        listed = [name for name in columns if name == "a"]
        encode = (OneHotEncoder(sparse_output=False), listed)
        steps = [
            ("encode", make_column_transformer(encode, remainder="passthrough")),
            ("model", boosting().set_fit_request(X_val=True, y_val=True)),
        ]
        return Pipeline(steps, transform_input=["X_val"])

    with config_context(enable_metadata_routing=True):
        params = held_out(NAMES)
        assert_as_by_hand(build(NAMES), build, X, y, 1, params=params, fit=held_out)


class Scaled(RegressorMixin, BaseEstimator):
    """A ridge with a setting that skfs cannot know."""

    def __init__(self, factors):
        self.factors = factors

    def fit(self, X, y):
        if X.shape[1] != len(self.factors):
            raise ValueError("One factor a column, please.")
        self.model_ = Ridge(50).fit(X * self.factors, y)
        return self

    def predict(self, X):
        return self.model_.predict(X * self.factors)


def test_narrow_gets_a_fresh_clone_and_the_names():
    def narrow(estimator, columns):
        assert estimator.factors == scales(NAMES)
        return estimator.set_params(factors=scales(columns))

    estimator = Scaled(scales(NAMES))
    assert_as_by_hand(estimator, lambda c: Scaled(scales(c)), X, y, narrow=narrow)


def test_narrow_gets_positions_and_takes_the_place_of_our_own():
    seen = []

    def narrow(estimator, columns):
        seen.append((estimator.monotonic_cst, columns))
        return Ridge(len(columns))

    estimator = DecisionTreeRegressor(monotonic_cst=[0, 1, 0, -1])
    selector = skfs.SequentialFeatureSelector(
        estimator, n_features_to_select=2, narrow=narrow, refit=True
    ).fit(X.to_numpy(), y)
    assert seen[-1] == ([0, 1, 0, -1], [1, 3])
    assert (selector.estimator_.alpha, selector.engine_) == (2, "refit")


def test_narrow_must_return_the_estimator():
    selector = skfs.SequentialFeatureSelector(Ridge(), narrow=lambda model, _: None)
    with pytest.raises(ValueError, match="narrow must return the estimator"):
        selector.fit(X, y)


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_an_unknown_setting_of_the_wrong_length_is_named(direction):
    selector = skfs.SequentialFeatureSelector(
        Scaled(scales(NAMES)), direction=direction
    )
    with pytest.raises(ValueError, match=r"factors of Scaled.*narrow=.*fixed_features"):
        selector.fit(X, y)


class Wrapper(RegressorMixin, BaseEstimator):
    def __init__(self, inner):
        self.inner = inner

    def fit(self, X, y):
        self.inner_ = clone(self.inner).fit(X, y)
        return self


def test_inside_an_unknown_wrapper_names_hold_and_positions_do_not():
    by_name = Wrapper(HistGradientBoostingRegressor(monotonic_cst={"a": 1, "b": 1}))
    narrowed = narrow_estimator(by_name, [1, 3], 4, tuple(NAMES))
    assert narrowed.inner.monotonic_cst == {"b": 1}
    by_position = Wrapper(HistGradientBoostingRegressor(categorical_features=[0]))
    with pytest.raises(ValueError, match=r"categorical_features.*narrow="):
        narrow_estimator(by_position, [1, 3], 4, tuple(NAMES))


def test_flags_are_unconstrained():
    model = HistGradientBoostingRegressor(
        max_iter=1,
        monotonic_cst=[0, 1, 0, -1],
        interaction_cst=[{1, 3}],
        categorical_features=[True, False, False, False],
    )
    wide = widen_estimator(model, 4, None, [[1], [2]])
    assert wide.monotonic_cst == [0, 1, 0, -1, 0, 0]
    assert wide.interaction_cst == [[1, 3, 4]]
    wide.fit(np.c_[X, X[["b", "c"]] > 0], y)


def named(X):
    return NAMES


def test_the_final_model_names_no_private_class():
    model = make_pipeline(make_column_transformer(("passthrough", named)), Ridge())
    selector = skfs.SequentialFeatureSelector(model, n_features_to_select=2, refit=True)
    stored = pickle.dumps(selector.fit(X, y).estimator_)
    assert b"skfs.features" not in stored
    assert isinstance(pickle.loads(stored)[0].transformers[0][2], skfs.PresentColumns)
