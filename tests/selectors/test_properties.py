"""Seeded properties that hold for every selector."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeRegressor

from tests.selectors.common import Spy, chosen, every_selector, planted

pytestmark = pytest.mark.filterwarnings("ignore:The selected features score no better")


def noisy(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(110, 7)).round(1)
    X[:, 5] = X[:, 2]
    return X, X[:, :4] @ rng.normal(size=4) + rng.normal(size=110)


@every_selector
@pytest.mark.parametrize(
    ("seed", "estimator"),
    list(
        enumerate([Ridge(), GaussianNB(), LogisticRegression(), KNeighborsClassifier()])
    ),
)
def test_the_engine_does_not_matter(make, seed, estimator):
    X, y = noisy(seed)
    y = y if isinstance(estimator, Ridge) else y > 0
    options = {"cv": 3, "n_features_to_select": ["auto", 3, "one_se", (1, 2)][seed]}
    exact = make(estimator, engine="exact", **options).fit(X, y)
    refit = make(estimator, engine="refit", **options).fit(X, y)
    assert chosen(exact) == chosen(refit)
    assert exact.best_score_ == pytest.approx(refit.best_score_, rel=1e-8)
    assert exact.engine_ != refit.engine_ == "refit"


@every_selector
def test_the_container_and_the_workers_do_not_matter(make):
    X, y = noisy(0)
    X = X[:, :5]
    frame = pd.DataFrame(X, index=np.arange(len(X))[::-1]).add_prefix("x")
    # In tiny leaves splits tie, and a tree settles that differently on sparse input.
    tree = DecisionTreeRegressor(min_samples_leaf=6, random_state=0)
    selector = make(tree, n_features_to_select=2, cv=2)
    expected = chosen(selector.fit(X, y)), pytest.approx(selector.best_score_)
    tables = [
        X.tolist(),
        np.asfortranarray(X),
        X.astype(object),
        sparse.coo_matrix(X),
        frame,
        frame.astype("Float64"),
        pl.from_pandas(frame),
    ]
    for table in tables:
        selector.fit(table, pd.Series(y))
        assert (chosen(selector), selector.best_score_) == expected
    for backend in ("loky", "threading"):
        with parallel_config(backend):
            selector.set_params(n_jobs=2).fit(X, y)
        assert (chosen(selector), selector.best_score_) == expected


@every_selector
@pytest.mark.parametrize("seed", range(25))
def test_no_limit_is_ever_exceeded(make, seed):
    X, y = noisy(seed)
    rng = np.random.default_rng(seed)
    costs, budget = rng.integers(0, 6, size=7), int(rng.integers(2, 16))
    sharers, fixed = (
        set(rng.choice(7, 3).tolist()),
        set(rng.choice(7, seed % 2).tolist()),
    )
    size, limit = int(rng.integers(1, 5)), [None, None, 1, 9][rng.integers(4)]

    def cost(subset):
        return costs[list(subset)].sum() + 3 * bool(sharers & set(subset))

    selector = make(
        Ridge(),
        n_features_to_select=size if seed % 3 else "auto",
        direction=["forward", "backward"][rng.integers(2)],
        fixed_features=fixed,
        initial_features=rng.choice(7, 3) if seed % 5 == 0 else None,
        costs=costs,
        shared_costs={"shared": (3, sharers)},
        budget=budget,
        max_evaluations=limit,
    )
    options = combinations(range(7), size if seed % 3 else 1)
    if not any(fixed <= set(one) and cost(one) <= budget for one in options):
        with pytest.raises(ValueError, match="budget"):
            selector.fit(X, y)
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The search was cut short")
        subset = selector.fit(X, y).get_support(indices=True)
    assert fixed <= set(subset) and len(subset) and cost(subset) <= budget
    assert len(selector.cv_results_["cost"]) <= (limit or np.inf)
    if seed % 3 and selector.stop_reason_ != "max_evaluations":
        assert len(subset) == size


@every_selector
@pytest.mark.parametrize("engine", ["auto", "refit"])
def test_inputs_are_never_changed(make, engine):
    X, y = noisy(0)
    weights = np.linspace(1, 2, len(y))
    for array in (X, y, weights):
        array.flags.writeable = False
    originals = X.copy(), y.copy(), weights.copy()
    selector = make(Ridge(copy_X=False), n_features_to_select=7, cv=2, engine=engine)
    selector.set_params(refit=True).fit(X, y, sample_weight=weights)
    for array, original in zip((X, y, weights), originals, strict=True):
        np.testing.assert_array_equal(array, original)


@pytest.mark.parametrize("library", ["pandas", "polars"])
@every_selector
def test_frames_keep_their_dtypes(make, library, watch):
    _, y = planted(60)
    X = pd.DataFrame(
        {
            "count": pd.array(np.arange(60), dtype="Int64"),
            "flag": np.arange(60) % 2 == 0,
            "small": np.arange(60, dtype=np.float32) ** 0.5,
        }
    )
    X = pl.from_pandas(X) if library == "polars" else X
    kinds = dict(zip(X.columns, X.dtypes, strict=True))
    seen = []
    watch(lambda X, *_: seen.extend(zip(X.columns, X.dtypes, strict=True)))
    selector = make(Spy(), n_features_to_select=3, cv=2).set_output(transform=library)
    selected = selector.fit_transform(X, y)
    assert type(selected) is type(X) and selected.equals(X)
    assert set(seen) == set(kinds.items())
