"""A release of scikit-learn that fits differently must not give a wrong subset."""

import warnings
from functools import wraps
from inspect import Parameter, signature

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import LeaveOneOut
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from skfs import HoeffdingRaceSelector, SequentialFeatureSelector
from skfs.evaluation._confirmation import Confirmation
from skfs.evaluation.exact.models.linear._least_squares import LeastSquaresModel

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 4)) * [0.1, 1, 10, 1]
Y = X @ [30, 1, 0.1, 0] + 0.1 * RNG.normal(size=60)


def forward(estimator, **options):
    return SequentialFeatureSelector(estimator, n_features_to_select=2, **options)


def penalise_more(monkeypatch, kind, when=lambda X: True):
    real = kind.fit

    def fit(self, X, y, **params):
        alpha = self.alpha
        self.alpha = alpha * len(X) if when(X) else alpha
        real(self, X, y, **params)
        self.alpha = alpha
        return self

    monkeypatch.setattr(kind, "fit", fit)


def assert_noticed(selector, X=X, y=Y):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        selector.fit(X, y)
    assert sum("does not match" in str(one.message) for one in caught) == 1
    refit = clone(selector).set_params(engine="refit", memory=None).fit(X, y)
    assert selector.engine_ == "refit" and selector.best_score_ == refit.best_score_
    assert_array_equal(selector.support_, refit.support_)
    with pytest.raises(ValueError, match="does not match"):
        clone(selector).set_params(engine="exact").fit(X, y)


@pytest.mark.parametrize(
    "selector",
    [
        forward(Ridge()),
        forward(Ridge(), direction="backward", n_jobs=1, max_time=1000),
        forward(make_pipeline(StandardScaler(), Ridge())),
        forward(TransformedTargetRegressor(Ridge(), transformer=StandardScaler())),
        forward(Ridge(), cv=LeaveOneOut(), scoring="neg_mean_absolute_error"),
        HoeffdingRaceSelector(Ridge(), random_state=0),
        HoeffdingRaceSelector(Ridge(), cv=3, random_state=0),
    ],
)
def test_a_changed_fit_is_noticed(monkeypatch, selector):
    assert clone(selector).fit(X, Y).engine_ == "least_squares"
    penalise_more(monkeypatch, Ridge)
    assert_noticed(selector)


def test_stored_intervals_are_not_taken_on_trust(monkeypatch, tmp_path):
    assert forward(Ridge(), memory=tmp_path).fit(X, Y).n_fits_ == 0
    penalise_more(monkeypatch, Ridge)
    assert_noticed(forward(Ridge(), memory=tmp_path))


@pytest.mark.parametrize("estimator", [RidgeClassifier(), LogisticRegression()])
def test_a_change_that_moves_no_label_and_no_rank_is_noticed(monkeypatch, estimator):
    real = type(estimator).decision_function
    stretched = wraps(real)(lambda self, X: 1.1 * real(self, X))
    monkeypatch.setattr(type(estimator), "decision_function", stretched)
    assert_noticed(forward(estimator, scoring="roc_auc"), y=Y > 0)


def test_a_change_in_how_columns_combine_is_noticed(monkeypatch):
    real = KNeighborsRegressor.fit
    monkeypatch.setattr(
        KNeighborsRegressor, "fit", lambda self, X, y: real(self.set_params(p=1), X, y)
    )
    assert_noticed(forward(KNeighborsRegressor()), X=X / X.std(axis=0))


def test_a_step_that_starts_to_mix_columns_is_noticed(monkeypatch):
    real = StandardScaler.transform
    monkeypatch.setattr(
        StandardScaler, "transform", lambda self, X: real(self, X) / X.shape[1]
    )
    assert_noticed(forward(make_pipeline(StandardScaler(), Ridge())))


def test_later_refits_are_checked(monkeypatch):
    penalise_more(monkeypatch, Ridge, when=lambda X: X.shape[1] == 1)
    assert_noticed(forward(Ridge()), X=np.column_stack([X, X[:, 0]]))  # twins tie


def test_the_winner_is_confirmed_after_a_long_search(monkeypatch):
    monkeypatch.setattr(Confirmation, "affords_another", True)
    penalise_more(monkeypatch, Ridge, when=lambda X: X.shape[1] == 2)
    assert_noticed(forward(Ridge()))


def test_confirming_fits_are_made_and_not_counted(monkeypatch):
    shapes = []
    penalise_more(monkeypatch, Ridge, when=lambda X: shapes.append(X.shape))
    assert forward(Ridge()).fit(X, Y).n_fits_ == 0
    assert shapes in ([(48, 3)], [(48, 3), (48, 2)])


@pytest.mark.parametrize("method", ["check", "__init__", "scores", "row_losses"])
def test_an_error_inside_an_engine_means_refitting(monkeypatch, capsys, method):
    monkeypatch.setattr(LeastSquaresModel, method, lambda *_, **__: 1 / 0)
    selector = forward(Ridge(), verbose=1).fit(X, Y)
    assert selector.engine_ == "refit" and "ZeroDivision" in capsys.readouterr().out
    assert (
        selector.best_score_ == forward(Ridge(), engine="refit").fit(X, Y).best_score_
    )
    with pytest.raises(ValueError, match="ZeroDivisionError"):
        forward(Ridge(), engine="exact").fit(X, Y)


@pytest.mark.parametrize(
    "kind", [Ridge, StandardScaler, Pipeline, TransformedTargetRegressor]
)
def test_a_parameter_of_a_later_release_is_declined_once_set(monkeypatch, kind):
    real = kind.__init__

    def __init__(self, *arguments, novelty="off", **options):
        real(self, *arguments, **options)
        self.novelty = novelty

    declared = signature(real)
    added = Parameter("novelty", Parameter.KEYWORD_ONLY, default="off")
    __init__.__signature__ = declared.replace(
        parameters=[*declared.parameters.values(), added]
    )
    monkeypatch.setattr(kind, "__init__", __init__)
    estimator = TransformedTargetRegressor(make_pipeline(StandardScaler(), Ridge()))
    assert forward(estimator).fit(X, Y).engine_ == "least_squares"

    parts = [estimator, *estimator.get_params().values()]
    next(part for part in parts if type(part) is kind).novelty = "on"
    assert forward(estimator).fit(X, Y).engine_ == "refit"
    with pytest.raises(ValueError, match=f"{kind.__name__} has novelty='on'"):
        forward(estimator, engine="exact").fit(X, Y)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(4))
def test_average_precision_on_float32_is_no_mismatch(seed):
    X = np.random.default_rng(seed).normal(size=(40, 3)).astype(np.float32)
    selector = SequentialFeatureSelector(
        GaussianNB(), n_features_to_select=2, scoring="average_precision", cv=2
    )
    assert selector.fit(X, X.sum(axis=1) > 0).engine_ == "gaussian_nb"
