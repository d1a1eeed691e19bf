"""What a number of folds means."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.model_selection import KFold, StratifiedKFold

from skfs.datasets import make_monks, make_parity
from skfs.evaluation import DefaultFolds


def straddling(folds, units, seed=0):
    return sum(np.isin(units[b], units[a]).sum() for a, b in folds.split(5, seed))


@pytest.mark.parametrize("seed", [None, 3])
@pytest.mark.parametrize("kind", [KFold, StratifiedKFold])
def test_unrelated_rows_get_the_folds_of_scikit_learn(kind, seed):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(53, 3)), rng.integers(3, size=53)
    ours = DefaultFolds(X, y, classifies=kind is StratifiedKFold).split(4, seed)
    theirs = kind(4, shuffle=seed is not None, random_state=seed).split(X, y)
    np.testing.assert_equal([tuple(one) for one in ours], list(theirs))


def with_text(X, library):
    text = [None if cell > 1 else f"level {cell:.0f}" for cell in X[:, 0]]
    return library.DataFrame({"text": text, "a": X[:, 1], "b": X[:, 2]})


FORMS = {
    "array": lambda X: X,
    "gaps": lambda X: np.where(X > 1, np.nan, X),
    "binary": lambda X: X > 0,
    "sparse": lambda X: sparse.csr_array(X * (X > 0)),
    "pandas": lambda X: with_text(X, pd),
    "polars": lambda X: with_text(X, pl),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("how", ["repeated", "oversampled"])
def test_copies_stay_together_and_classes_stay_balanced(form, how):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 14)), np.arange(200) < 40
    extra = np.tile(np.arange(200), 3) if how == "repeated" else rng.choice(40, 120)
    rows = rng.permutation(np.r_[np.arange(200), extra])
    folds = DefaultFolds(FORMS[form](X[rows]), y[rows], classifies=True)
    assert straddling(folds, rows) == 0
    assert {y[np.unique(rows[test])].sum() for _, test in folds.split(5)} <= {7, 8, 9}


def equal_by_chance():
    rng = np.random.default_rng(0)
    bits, levels = rng.integers(2, size=(400, 8)), rng.integers(20, size=400)
    party = rng.integers(2, size=400)
    idle = rng.normal(size=(400, 4)) * (rng.random((400, 1)) < 0.5)
    yield make_monks(300, random_state=0)
    yield make_parity(1000, n_features=8, n_informative=5, random_state=0)
    yield bits, bits[:, 0] ^ bits[:, 1]
    yield np.tile(np.indices((2, 2, 2)).reshape(3, -1).T, (20, 1)), np.zeros(160)
    yield np.eye(20)[levels], levels % 2
    yield party[:, None] ^ (rng.random((400, 16)) < 0.12), party
    yield idle, idle[:, 0] > 0


@pytest.mark.parametrize(("X", "y"), list(equal_by_chance()))
def test_rows_that_are_equal_by_chance_stay_free(X, y):
    assert len(np.unique(X, axis=0)) < 0.95 * len(X)
    assert DefaultFolds(X, y, classifies=True).units is None


def test_a_repeated_table_has_as_many_units_as_it_had_rows():
    X, y = make_monks(600, random_state=0)
    folds = DefaultFolds(np.tile(X, (2, 1)), np.tile(y, 2), classifies=True)
    assert np.bincount(folds.units).tolist() == [2] * 600


def test_groups_are_joined_by_their_copies():
    X = np.tile(np.random.default_rng(0).normal(size=(60, 3)), (2, 1))
    groups = np.arange(120) // 3
    folds = DefaultFolds(X, X[:, 0], classifies=False, groups=groups.astype(str))
    assert straddling(folds, groups % 20) == 0


def test_queries_stay_whole():
    X, queries = np.random.default_rng(0).normal(size=(70, 2)), np.arange(70) // 10
    folds = DefaultFolds(X, X[:, 0], classifies=False, queries=queries)
    assert straddling(folds, queries) == 0


def test_events_are_balanced():
    y = np.zeros(100, dtype=[("died", bool), ("days", float)])
    y["died"][:10], y["days"] = True, np.arange(100)
    folds = DefaultFolds(np.arange(100.0)[:, None], y, classifies=False)
    assert [y["died"][test].sum() for _, test in folds.split(5)] == [2] * 5
    y["died"][3:] = False
    folds = DefaultFolds(np.arange(100.0)[:, None], y, classifies=False)
    assert [y["died"][test].sum() for _, test in folds.split(5)] == [1] * 3


def test_few_groups_give_few_folds_and_one_is_refused():
    X = np.arange(30.0)[:, None]
    folds = DefaultFolds(X, X[:, 0], classifies=False, groups=np.arange(30) % 3)
    assert len(folds.split(5)) == 3
    with pytest.raises(ValueError, match="one group"):
        DefaultFolds(X, X[:, 0], classifies=False, groups=np.zeros(30)).split(5)
    with pytest.raises(ValueError, match="no label in row 1"):
        DefaultFolds(X, X[:, 0], classifies=False, groups=["a", None] * 15)
