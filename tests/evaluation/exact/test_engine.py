from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.compose import ColumnTransformer
from sklearn.compose import make_column_transformer as by_column
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.pipeline import make_pipeline as chain
from sklearn.preprocessing import (
    FunctionTransformer,
    Normalizer,
    OneHotEncoder,
    QuantileTransformer,
    StandardScaler,
    TargetEncoder,
)
from sklearn.tree import DecisionTreeRegressor

from skfs.evaluation._problem import Split
from skfs.evaluation.exact import Declined, ExactEngine
from skfs.evaluation.exact._fold_cache import FoldCache
from skfs.evaluation.refit._engine import RefitEngine, fit_and_score
from skfs.evaluation.splits._folds import Folds
from tests.evaluation.exact.differential import pack, subsets
from tests.evaluation.exact.messy import (
    SPLIT,
    make_problem,
    messy_frame,
    usual_preprocessing,
)

FRAME, Y = messy_frame()
X = np.random.default_rng(0).normal(size=(80, 3))
NO_BASE = np.zeros(0, dtype=np.intp)
SINGLES = pack([(True, [j]) for j in range(3)])


class MyRidge(Ridge):
    pass


def ridge_after(*steps):
    return chain(*steps, Ridge())


@pytest.mark.parametrize(
    ("estimator", "given", "reason"),
    [
        (DecisionTreeRegressor(), {}, "no exact engine for DecisionTreeRegressor"),
        (MyRidge(), {}, "subclasses"),
        (Ridge(alpha=-1), {}, "'alpha' parameter"),
        (Ridge(fit_intercept=1), {}, "'fit_intercept' parameter"),
        (GaussianNB(priors=[1.0]), {"y": Y > 2}, "priors"),
        (Ridge(), {"scoring": lambda *_: 0.0}, "(?i)scor"),
        (Ridge(), {"other_params": True}, "sample_weight"),
        (RidgeClassifier(), {"y": X > 0}, "one column of labels"),
        (Ridge(), {"y": None}, "one column"),
        (Ridge(), {"y": np.r_[Y[1:], np.nan]}, "finite"),
        (RidgeClassifier(), {}, "whole numbers"),
        (RidgeClassifier(), {"y": np.arange(80).astype(object)}, "whole numbers"),
        (RidgeClassifier(), {"y": np.ones(80)}, "one class"),
        (Ridge(), {"X": FRAME}, "'town' of X is not of a plain numeric type"),
        (Ridge(), {"X": FRAME[["size", "gappy"]]}, "'gappy' of X holds NaN"),
        (Ridge(), {"X": X.astype(np.float16)}, "plain numeric"),
        (KNeighborsRegressor(), {"X": sparse.csc_array((80, 30_000))}, "too large"),
        (ridge_after(PCA()), {}, "PCA is not known"),
        (ridge_after(Normalizer()), {}, "Normalizer is not known"),
        (ridge_after(FunctionTransformer(np.sort)), {}, "might mix columns"),
        (ridge_after(TargetEncoder()), {}, "at random"),
        (ridge_after(QuantileTransformer(subsample=50)), {}, "at random"),
        (ridge_after(OneHotEncoder(), StandardScaler()), {}, "sparse_output=False"),
        (ridge_after(by_column(("passthrough", [7]))), {}, "does not fit X"),
        (ridge_after(by_column(("passthrough", ["a"]))), {}, "has no names"),
        (ridge_after(by_column(("passthrough", np.ndim))), {}, "must pick a list"),
        (ridge_after(ColumnTransformer([("a", "drop", [0])] * 2)), {}, "not unique"),
        (
            ridge_after(by_column(("drop", [0])).set_output(transform="pandas")),
            {},
            "as a frame",
        ),
        (Pipeline([("a__b", StandardScaler()), ("m", Ridge())]), {}, "a__b"),
    ],
)
def test_declines_with_a_reason(estimator, given, reason):
    with pytest.raises(Declined, match=reason):
        ExactEngine(make_problem(estimator, **{"X": X, "y": Y, **given}))


def test_a_scaler_may_not_take_routed_weights():
    weights = {"fit_params": {"sample_weight": Y**2}, "fit_weight": Y**2}
    with config_context(enable_metadata_routing=True):
        model = Ridge().set_fit_request(sample_weight=True)
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        ExactEngine(make_problem(chain(scaler, model), X, Y, **weights))
        scaler.set_fit_request(sample_weight=True)
        with pytest.raises(Declined, match="routed sample_weight"):
            ExactEngine(make_problem(chain(scaler, model), X, Y, **weights))


def answered(problem, base, changes):
    """Check the intervals against refits, and tell which changes got one."""
    estimate, low, high = ExactEngine(problem).scores(SPLIT, base, changes)
    refit = RefitEngine(problem, Folds([SPLIT], 1, 1))
    for i, columns in enumerate(subsets(base, changes)):
        if np.isnan(estimate[i]):
            assert (low[i], high[i]) == (-np.inf, np.inf)
        else:
            assert low[i] <= fit_and_score(refit, columns, 0) <= high[i] < low[i] + 0.1
    return ~np.isnan(estimate)


@pytest.mark.parametrize(
    "table",
    [
        X.astype(np.float32),
        np.asfortranarray(X),
        sparse.csc_array(X),
        FRAME[["size", "count", "flag"]].astype({"count": "Int64"}),
        pl.DataFrame(FRAME[["size", "count", "flag"]].to_dict("list")),
    ],
)
def test_containers(table):
    assert answered(make_problem(Ridge(0.5), table, Y), NO_BASE, SINGLES).all()


@pytest.mark.parametrize("sparse_output", [False, True])
def test_only_candidates_with_a_failing_column_go_unanswered(sparse_output):
    prepare = usual_preprocessing(sparse_output, handle_unknown="error")
    problem = make_problem(ridge_after(prepare), FRAME, Y)  # column 5 fails
    moves = pack([(True, [3]), (True, [5]), (False, [1]), (True, [2, 3]), (True, [])])
    assert_array_equal(answered(problem, np.array([0, 1]), moves), [1, 0, 1, 1, 1])
    moves = pack([(True, [3]), (False, [5]), (False, [1])])
    assert_array_equal(answered(problem, np.array([1, 5]), moves), [0, 1, 0])


def test_a_subset_of_dropped_columns_goes_unanswered():
    problem = make_problem(ridge_after(by_column(("passthrough", [1]))), X, Y)
    assert_array_equal(answered(problem, NO_BASE, SINGLES), [0, 1, 0])
    assert answered(problem, np.array([1]), pack([(True, [0])])).all()
    losses = ExactEngine(problem).row_losses(SPLIT, NO_BASE, SINGLES)
    assert losses.shape == (3, 3, 20)
    assert_array_equal(np.isnan(losses[0]).all(axis=1), [1, 0, 1])


def test_leave_one_out_needs_nothing_else_to_depend_on_the_row():
    engine = ExactEngine(make_problem(ridge_after("passthrough"), X, Y))
    assert engine.can_leave_one_out
    losses = engine.left_out_losses(NO_BASE, SINGLES, np.array([0]))
    real = Ridge().fit(X[1:, :1], Y[1:]).predict(X[:1, :1])[0] - Y[0]
    assert losses[1, 0, 0] <= real**2 <= losses[2, 0, 0] < real**2 + 1e-6
    for problem in (
        make_problem(ridge_after(SimpleImputer()), X, Y),
        make_problem(Ridge(), X, Y, score_weight=Y**2),
        make_problem(RidgeClassifier(class_weight="balanced"), X, Y > 2),
    ):
        assert not ExactEngine(problem).can_leave_one_out


def test_threads_give_the_same_answers():
    problem = make_problem(ridge_after(StandardScaler()), X, Y)
    splits = [Split(*np.split(np.roll(np.arange(80), i), [60])) for i in range(8)]

    def score_all(mapper):
        engine = ExactEngine(problem)
        return list(mapper(lambda s: engine.scores(s, NO_BASE, SINGLES), splits))

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(score_all(pool.map), score_all(map))


def test_the_cache_is_bounded_and_still_hits_when_splits_come_in_turn():
    prepared = []

    def prepare(split):
        prepared.append(split[0])
        return [np.zeros(100)[:1]]  # a view keeps all 800 bytes alive

    cache, splits = FoldCache(max_bytes=2400), [[i] for i in range(5)]
    for split in splits * 2:
        cache.get(split, None, prepare)
    assert prepared == [0, 1, 2, 3, 4, 2, 3, 4]
