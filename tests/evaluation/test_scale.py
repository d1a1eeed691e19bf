"""Large problems in small: what is kept, what is made on demand, and stopping."""

import pickle
import time
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    LeaveOneGroupOut,
    LeaveOneOut,
    LeavePOut,
    RepeatedKFold,
    ShuffleSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from skfs import HoeffdingRaceSelector, SequentialFeatureSelector
from skfs.evaluation import (
    ExactEngine,
    SearchLimits,
    _exact_runner,
    _memory,
    draw_folds,
)
from skfs.evaluation._baseline import left_out_constant_scores
from skfs.evaluation.exact import _fold_maker, checkpoint
from skfs.evaluation.exact.models import _blocks
from skfs.evaluation.exact.models.neighbors import _neighbors
from skfs.evaluation.splits import _folds
from tests.evaluation.exact.messy import make_problem

MSE = "neg_mean_squared_error"


def table(n_rows, n_columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    return X, X[:, :2] @ [3, 2] + rng.normal(size=n_rows)


def select(estimator, size=2, **options):
    return SequentialFeatureSelector(estimator, n_features_to_select=size, **options)


def run_out_after(monkeypatch, n_looks):
    """Have the time be up once the clock has been looked at so many times."""
    looks = []

    def past_deadline(_):
        looks.append(None)
        return len(looks) > n_looks

    monkeypatch.setattr(SearchLimits, "past_deadline", property(past_deadline))


def test_a_pickle_grows_with_the_subsets_and_not_with_their_width():
    per_subset = []
    for width in (500, 4000):
        fitted = select(Ridge(), 3).fit(*table(40, width))
        per_subset.append(len(pickle.dumps(fitted)) / (3 * width))
    assert per_subset[1] < 1.1 * per_subset[0] < 150
    results = fitted.cv_results_
    assert results["features"][-1] == (0, 1, 3999) and results["cost"][-1] == 3


@pytest.mark.parametrize(
    "estimator", [Ridge(), make_pipeline(StandardScaler(), Ridge())]
)
@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_a_tall_table_is_not_copied_for_each_fold(monkeypatch, estimator, form):
    X, y = table(8000, 50)
    X[:, -1], X[:, -2] = 2006 + np.arange(8000) % 5, 1  # years, and a constant
    expected = select(estimator).fit(X, y)
    monkeypatch.setattr(_fold_maker, "_LARGE_CELLS", 1000)
    monkeypatch.setattr(_blocks, "_BLOCK_CELLS", 10_000)
    given = form(X)
    tracemalloc.start()
    fitted = select(estimator, engine="exact").fit(given, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * X.nbytes
    scores = (one.cv_results_["mean_test_score"] for one in (fitted, expected))
    assert_allclose(*scores, atol=1e-10)


@pytest.mark.parametrize(
    "cv",
    [
        LeaveOneOut(),
        LeaveOneGroupOut(),
        RepeatedKFold(random_state=0),
        ShuffleSplit(30, random_state=0),
    ],
)
def test_splits_made_on_demand_are_the_splitters_own(monkeypatch, cv):
    monkeypatch.setattr(_folds, "_MANY_POSITIONS", 100)
    X, y = table(300, 2)
    params = {"groups": np.arange(300) % 20} if type(cv) is LeaveOneGroupOut else {}
    splits = draw_folds(cv, make_problem(Ridge(), X, y), params).splits
    assert not isinstance(splits, list)
    expected = list(cv.split(X, y, **params))
    assert_array_equal(splits[3].test, expected[3][1])
    for ours, theirs in zip(pickle.loads(pickle.dumps(splits)), expected, strict=True):
        assert_array_equal(np.concatenate(ours), np.concatenate(theirs))


@pytest.mark.parametrize(
    ("estimator", "scoring"),
    [(Ridge(), MSE), (Ridge(), "neg_mean_absolute_error"), (GaussianNB(), None)],
)
def test_leave_one_out_by_algebra_gives_the_refitted_scores(estimator, scoring):
    X, y = table(25, 3)
    y = y if scoring else y > 0
    ours, real = (
        select(estimator, cv=LeaveOneOut(), scoring=scoring, engine=engine).fit(X, y)
        for engine in ("exact", "refit")
    )
    for name in ("mean_test_score", "split0_test_score", "split24_test_score"):
        assert_allclose(ours.cv_results_[name], real.cv_results_[name], rtol=1e-8)


@pytest.mark.parametrize("y", [[0, 0, 1, 1, 2], [1, 1, 1, 0, 0], [0, 0, 0, 1, 1]])
def test_the_constant_is_scored_on_every_left_out_row_at_once(y):
    X, y = np.zeros((5, 1)), np.array(y)
    for model, scoring in [(DummyClassifier(), "accuracy"), (DummyRegressor(), MSE)]:
        expected = cross_val_score(model, X, y, cv=LeaveOneOut(), scoring=scoring)
        found = left_out_constant_scores(make_problem(model, X, y), scoring)
        assert_allclose(found, expected, atol=1e-12)


@pytest.mark.filterwarnings("ignore:The selected features")
@pytest.mark.parametrize("kind", [SequentialFeatureSelector, HoeffdingRaceSelector])
def test_max_time_does_not_wait_for_thousands_of_folds(monkeypatch, kind):
    run_out_after(monkeypatch, 20)
    tree = DecisionTreeRegressor(max_depth=1)
    selector = kind(tree, cv=LeaveOneOut(), scoring=MSE, max_time=9)
    with pytest.warns(ConvergenceWarning, match="max_time"):
        fitted = selector.fit(*table(3000, 3))
    assert fitted.n_fits_ < 30 and not fitted.cv_results_["complete"].any()


@pytest.mark.filterwarnings("ignore")
def test_a_score_that_fails_on_one_row_fails_at_once(monkeypatch):
    fits, real = [], Ridge.fit
    monkeypatch.setattr(Ridge, "fit", lambda *given: fits.append(1) or real(*given))
    with pytest.raises(ValueError, match="NaN on a test fold of 1 rows"):
        select(Ridge(), cv=LeaveOneOut()).fit(*table(3000, 3))
    assert len(fits) < 20


@pytest.mark.filterwarnings("ignore:The selected features")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_max_time_stops_inside_a_batch(monkeypatch, n_jobs):
    monkeypatch.setattr(_neighbors, "_TERMS_A_CALL", 1)
    run_out_after(monkeypatch, 500)  # one batch has 300 queries, and a look for each
    selector = select(
        KNeighborsRegressor(), direction="backward", max_time=9, n_jobs=n_jobs
    )
    with pytest.warns(ConvergenceWarning, match="max_time"):
        fitted = selector.fit(*table(300, 12))
    assert len(fitted.cv_results_["features"]) < 12


def test_an_interruption_stops_the_other_threads(monkeypatch):
    waited = []

    def scores(self, split, base, changes, number):
        if number == 1:
            raise KeyboardInterrupt
        for _ in range(5000 if number else 0):
            checkpoint()
            time.sleep(0.001)
        waited.append(number)
        return np.zeros((3, len(changes.adds)))

    monkeypatch.setattr(_exact_runner, "_SECONDS_WORTH_THREADS", -1)
    monkeypatch.setattr(ExactEngine, "scores", scores)
    with pytest.raises(KeyboardInterrupt):
        select(Ridge(), n_jobs=2).fit(*table(30, 3))
    assert waited == [0]


def test_a_generous_max_time_changes_nothing():
    X, y = table(50, 40)
    timed, free = (select(Ridge(), max_time=limit).fit(X, y) for limit in (1e6, None))
    assert_allclose(*(one.cv_results_["mean_test_score"] for one in (timed, free)))


def test_what_cannot_fit_is_refused_with_its_size(monkeypatch):
    with pytest.raises(
        MemoryError, match=r"8,250,291,250,200 splits.* GB.*fewer splits"
    ):
        select(Ridge(), cv=LeavePOut(5)).fit(*table(1000, 3))
    monkeypatch.setattr(_memory, "machine_memory", lambda: 10**5)
    selector = select(Ridge())
    with pytest.raises(MemoryError, match="subsets on 5 splits"):
        selector.fit(*table(20, 2000))
    assert not hasattr(selector, "support_")
