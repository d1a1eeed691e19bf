import warnings

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from skfs import BestFirstSelector, SequentialFeatureSelector
from tests.selectors.common import every_selector


def warns_of_chance(selector, X, y, **params):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        selector.fit(X, y, **params)
    found = [str(one.message) for one in caught if "chance" in str(one.message)]
    assert all("skfs.assess" in message for message in found)
    return bool(found)


def noise(seed, n_rows=60, n_columns=60):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n_rows, n_columns)), rng.normal(size=n_rows)


@every_selector
def test_noise_gets_the_warning_and_a_signal_does_not(make):
    selector = make(Ridge(), n_features_to_select=3, cv=5)
    tables = list(map(noise, range(5)))
    assert sum(warns_of_chance(selector, X, y) for X, y in tables) >= 4
    X, y = tables[0]
    assert not warns_of_chance(selector, X, y + 1.5 * X[:, 7])


@pytest.mark.parametrize(
    ("estimator", "scoring", "cut"),
    [
        (GaussianNB(), "roc_auc", 1),
        (GaussianNB(), None, 0),
        (LinearRegression(), "neg_aic", None),
    ],
)
def test_luck_seldom_passes(estimator, scoring, cut):
    selector = SequentialFeatureSelector(
        estimator, n_features_to_select=3, scoring=scoring
    )
    tables = (noise(seed, 80, 40) for seed in range(12))
    found = [
        warns_of_chance(selector, X, y if cut is None else y > cut) for X, y in tables
    ]
    assert np.mean(found) >= 0.75


def test_features_that_help_only_together_get_none():
    X = np.random.default_rng(0).integers(2, size=(100, 4))
    selector = BestFirstSelector(DecisionTreeClassifier(random_state=0), cv=3)
    assert not warns_of_chance(selector, X, X[:, 0] ^ X[:, 1])


def test_related_rows_are_one_piece_of_evidence():
    selector = SequentialFeatureSelector(Ridge(), n_features_to_select=1, cv=4)
    patient = np.arange(240) // 10
    found = [
        warns_of_chance(selector, X[patient], y[patient], groups=patient)
        for X, y in (noise(seed, 24) for seed in range(10))
    ]
    assert np.mean(found) >= 0.8


def test_a_category_can_stand_out():
    X, y = noise(0, 120, 3)
    kinds = pd.Categorical(np.resize(list("abc"), 120))
    table = pd.DataFrame(X).add_prefix("x").assign(kind=kinds)
    model = LGBMRegressor(n_estimators=5, n_jobs=1, verbose=-1, min_data_per_group=5)
    selector = SequentialFeatureSelector(model, n_features_to_select=1, cv=3)
    assert not warns_of_chance(selector, table, y + 1.2 * (kinds == "b"))


def test_more_subsets_than_a_float_can_count():
    X, _ = noise(0, 20, 1100)
    selector = SequentialFeatureSelector(
        Ridge(), n_features_to_select=1100 // 2, fixed_features=list(range(550)), cv=2
    )
    assert not warns_of_chance(selector, X, X[:, :550].sum(axis=1) / 9 + 50 * X[:, 549])
