import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from skfs.evaluation import Folds, Problem
from skfs.evaluation._problem import Split
from skfs.evaluation.screening import _kernels
from skfs.evaluation.screening._linear import LinearStandIn
from skfs.evaluation.screening._splits import few_splits
from skfs.evaluation.screening._target import sample_rows
from skfs.evaluation.screening._trees import TreeStandIn
from skfs.features import resolve_layout

either = pytest.mark.parametrize("kind", [TreeStandIn, LinearStandIn])
NONE = frozenset()


def folds_of(cv, n_rows, groups=None):
    splits = [Split(*one) for one in cv.split(np.zeros(n_rows), groups=groups)]
    return Folds(splits, len(splits), len(splits))


def stand_in(kind, X, y, model=None, **fields):
    model = model or DecisionTreeRegressor()
    layout = resolve_layout(X.shape[1], None)
    problem = Problem(model, X, y, layout, None, None, **fields)
    return kind(problem, folds_of(KFold(3), X.shape[0]).splits)


@pytest.mark.parametrize("n_outputs", [1, 3])
def test_one_tree_is_scikit_learns(n_outputs):
    rng = np.random.default_rng(0)
    bins = rng.integers(8, size=(400, 4), dtype=np.uint8)
    y = bins @ rng.normal(size=(4, n_outputs)) + rng.normal(size=(400, n_outputs))
    weights, raw, gains = rng.uniform(1, 2, 400), np.zeros_like(y), np.zeros(4)
    train = np.arange(300)
    statistics = np.column_stack(
        [weights[:, None] * y, *[weights] * n_outputs, y[:, 0] ** 0]
    )
    width = statistics.shape[1]
    room = np.zeros((8, 4, 8, width)), np.zeros((16, 4), np.intp), np.zeros((16, width))
    settings = (1.0, 1e-12, 10, np.inf)
    _kernels.add_tree(bins, statistics, train.copy(), *room, settings, raw, gains)
    tree = DecisionTreeRegressor(max_depth=3, min_samples_leaf=10)
    tree.fit(bins[train], y[train], weights[train])
    np.testing.assert_allclose(raw[train].squeeze(), tree.predict(bins[train]))
    np.testing.assert_allclose(gains / gains.sum(), tree.feature_importances_)


def test_linear_gains_are_those_of_least_squares():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 5)) @ rng.normal(size=(5, 5))
    y = X @ rng.normal(size=5) + rng.normal(size=90)
    linear = stand_in(LinearStandIn, X, y)

    def error(columns):
        table = np.column_stack([np.ones(90), X[:, columns]])
        return np.linalg.lstsq(table, linear.targets, rcond=None)[1].item()

    expected = [error([0]) - error([0, other]) for other in range(1, 5)]
    np.testing.assert_allclose(linear.gains(frozenset([0]))[1:], expected, rtol=0.01)


@either
@pytest.mark.parametrize("n_classes", [2, 4, 20])
def test_any_number_of_classes(kind, n_classes):
    X = np.random.default_rng(0).uniform(size=(900, 6))
    y = (X[:, 4] * n_classes).astype(int).astype(str)
    model = stand_in(kind, X, y, DecisionTreeClassifier())
    assert model.gains(NONE).argmax() == 4
    assert model.loss(frozenset([4])) < model.loss(NONE) * 0.97
    assert model.loss(frozenset([1])) > model.loss(NONE) * 0.99


@either
@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_every_kind_of_column_is_read(kind, library):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=600)
    told = np.where(rng.random(600) < 0.9, y, 1 - y)
    columns = {
        "noise": rng.normal(size=600),
        "empty": np.full(600, np.nan),
        "constant": ["same"] * 600,
        "many useless levels": [f"n{at}" for at in rng.integers(150, size=600)],
        "id": [f"row {at}" for at in range(600)],
        "flag": told.astype(bool),
        "text with gaps": [None if one else "no" for one in told],
        "category": [f"c{2 * rng.integers(4) + one}" for one in told],
        "many levels": [f"c{2 * rng.integers(25) + one}" for one in told],
        "date": np.datetime64("2020-01-01", "ms") + told * np.timedelta64(1, "D"),
        "duration": told * np.timedelta64(1000, "ms"),
        "nullable": [None if at % 9 == 0 else int(one) for at, one in enumerate(told)],
    }
    if library == "pandas":
        X = pd.DataFrame(columns).astype({"category": "category", "nullable": "Int64"})
        X.index = X.index[::-1]
    else:
        X = pl.DataFrame(columns).cast({"category": pl.Categorical})
    model = stand_in(kind, X, y, DecisionTreeClassifier())
    gains = model.gains(NONE)
    assert gains[5:].min() > 5 * gains[:5].max()
    assert np.flatnonzero(model.unreadable).tolist() == [4]


def test_trees_learn_from_gaps():
    X = np.random.default_rng(0).normal(size=(300, 4))
    y = np.arange(300) % 2
    X[y == 1, 2] = np.nan
    assert stand_in(TreeStandIn, X, y).loss(frozenset([2])) < 0.01


@either
def test_sparse_and_object_tables_read_as_dense(kind):
    X = sparse.random(200, 5, density=0.3, format="csc", random_state=0)
    y = X[:, 1].toarray().ravel()
    expected = stand_in(kind, X.toarray(), y).gains(NONE)
    frame = pd.DataFrame(X.toarray()).astype(pd.SparseDtype(float, 0.0))
    for table in (X, X.toarray().astype(object), frame):
        np.testing.assert_allclose(stand_in(kind, table, y).gains(NONE), expected)


@either
def test_weights_decide_which_rows_count(kind):
    X = np.random.default_rng(0).normal(size=(400, 3))
    rare = np.arange(400) % 4 == 0
    y = np.where(rare, X[:, 0], X[:, 1])
    assert stand_in(kind, X, y).gains(NONE).argmax() == 1
    assert stand_in(kind, X, y, fit_weight=rare * 1.0).gains(NONE).argmax() == 0


def test_a_sample_keeps_the_rare_class():
    classes = (np.arange(1000) % 50 == 0).astype(int)
    rows = sample_rows(np.arange(1000), classes, 100)
    assert np.bincount(classes[rows]).tolist() == [80, 20]


def test_merged_folds_keep_groups_and_times_apart():
    groups = np.arange(200) % 20
    merged = few_splits(folds_of(GroupKFold(10), 200, groups), 200)
    assert sorted(np.concatenate([test for _, test in merged])) == list(range(200))
    assert not any(set(groups[train]) & set(groups[test]) for train, test in merged)
    for train, test in few_splits(folds_of(TimeSeriesSplit(8, gap=5), 200), 200):
        assert train.max() + 5 < test.min()


@pytest.mark.parametrize("cv", [LeaveOneOut(), ShuffleSplit(30), ShuffleSplit(1)])
def test_merged_folds_leave_rows_to_train_on(cv):
    for train, test in few_splits(folds_of(cv, 60), 60):
        assert len(train) >= 30 and len(test) and not set(train) & set(test)
