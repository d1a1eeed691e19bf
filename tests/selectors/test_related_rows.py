"""Rows that belong together, and labels that are not positions, in every selector."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.tree import DecisionTreeClassifier

from skfs import SequentialFeatureSelector, assess
from tests.selectors.common import SELECTORS, chosen, every_selector, planted

TREE = DecisionTreeClassifier(random_state=0)
drawing_own_folds = pytest.mark.parametrize(
    "make", [make for name, make in SELECTORS.items() if name != "sequential"]
)


def patients(n=60):
    """A symptom tells four labels in five. The id tells all, of known patients."""
    rng = np.random.default_rng(0)
    y, patient = rng.integers(2, size=n), np.tile(np.arange(n), 5)
    X = pd.DataFrame({"id": np.arange(n), "symptom": y ^ (np.arange(n) % 5 == 0)})
    return X.iloc[patient], y[patient], patient


@every_selector
@pytest.mark.parametrize("routing", [False, True])
def test_a_number_of_folds_keeps_groups_together(make, routing):
    X, y, patient = patients()
    X = X.assign(visit=np.arange(len(y)) // 60)  # so that no row is a copy
    with config_context(enable_metadata_routing=routing):
        selector = make(TREE, n_features_to_select=1, cv=3).fit(X, y, groups=patient)
    assert chosen(selector) == ["symptom"]
    assert selector.best_score_ == pytest.approx(0.8, abs=0.02)


def test_assess_keeps_groups_together_inside_and_outside():
    X, y, patient = patients()
    selector = SequentialFeatureSelector(TREE, n_features_to_select=1)
    result = assess(selector, X, y, cv=3, groups=patient)
    assert result.frequencies == {"id": 0, "symptom": 1}
    assert result.test_scores.mean() == pytest.approx(0.8, abs=0.02)


@drawing_own_folds
def test_copies_do_not_vouch_for_each_other(make):
    X, y, _ = patients()
    selector = make(TREE, n_features_to_select=1).fit(X, y)
    assert chosen(selector) == ["symptom"]
    assert selector.best_score_ == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("name", ["race", "probabilistic"])
def test_outer_folds_shuffle_where_the_selectors_do(name):
    X, y = load_diabetes(return_X_y=True)
    X, y = X[np.argsort(y)][:, [2, 3, 8]], np.sort(y)
    result = assess(SELECTORS[name](LinearRegression()), X, y, cv=3)
    assert result.test_scores.mean() > 0.4


def test_a_grid_search_with_group_folds_gets_the_groups():
    X, y = planted(60, 2)
    tuned = GridSearchCV(Ridge(), {"alpha": [1]}, cv=GroupKFold(2))
    selector = SequentialFeatureSelector(tuned, cv=2, refit=True)
    assert chosen(selector.fit(X, y, groups=np.arange(60) % 6)) == ["x0"]


@every_selector
def test_an_id_is_refused_as_the_classes(make):
    with pytest.raises(ValueError, match="10,000 classes in 10,000 rows"):
        make(TREE).fit(np.zeros((10_000, 2)), np.arange(10_000))


@pytest.mark.parametrize("names", [[1, 2, 3, 4], [3, 2, 1, 0]])
def test_integer_column_names_are_names(names):
    X, y = planted(n_columns=4)
    X.columns = names
    costs = pd.Series([9, 1, 1, 1], index=names).sort_index()
    selector = SequentialFeatureSelector(
        Ridge(),
        n_features_to_select=2,
        fixed_features=[names[2]],
        costs=costs,
        budget=2,
    ).fit(X, y)
    assert selector.support_.tolist() == [False, True, True, False]
    assert selector.path_[-1]["added"] == (names[1],)
    seen = set()
    selector.set_params(narrow=lambda model, columns: seen.update(columns) or model)
    assert selector.fit(X, y) and seen == set(names[1:])
    with pytest.raises(ValueError, match="same order"):
        selector.transform(X[names[::-1]])
    with pytest.raises(ValueError, match="is a name here"):
        selector.set_params(fixed_features=[-1]).fit(X, y)


def test_costs_as_files_and_databases_give_them():
    X, y = planted(n_columns=3)
    selector = SequentialFeatureSelector(
        Ridge(), n_features_to_select=1, budget=Decimal(2)
    )
    selector.set_params(costs=[Decimal("2.5"), Decimal(2), Decimal(1)])
    assert chosen(selector.fit(X, y)) == ["x1"]
    with pytest.raises(ValueError, match="in their order"):
        selector.set_params(costs={1, 2, 3}).fit(X, y)
    with pytest.raises(ValueError, match=r"text, not numbers: costs\['x1'\] is '\$3'"):
        selector.set_params(costs=pd.Series(["1", "$3", "2.5"], list(X))).fit(X, y)


def test_a_masked_cell_is_missing():
    X, y = planted(n_columns=2)
    with pytest.raises(ValueError, match="contains NaN"):
        SequentialFeatureSelector(Ridge()).fit(np.ma.masked_less(X.to_numpy(), -2), y)
