"""Every search keeps the rules of ``requires``, and still finds the best subset."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from skfs import SequentialFeatureSelector
from skfs.search import Annealing, Genetic
from skfs.search._names import SEARCHES
from tests.search.known import chosen, select
from tests.selectors import common

RULES = {3: [0, 1], 4: [1, 2], 5: [3]}
every_search = pytest.mark.parametrize("search", SEARCHES)
both_ways = pytest.mark.parametrize("direction", ["forward", "backward"])


def keeps_rules(columns):
    return all(set(RULES.get(column, ())) <= set(columns) for column in columns)


def worth(weights):
    def value(columns):
        assert keeps_rules(columns)
        return sum(weights.get(column, -0.01) for column in columns)

    return value


def run(search, weights, **options):
    search = {"annealing": Annealing(100), "genetic": Genetic(10, 8)}.get(
        search, search
    )
    selector = select(search, worth(weights), 7, requires=RULES, **options)
    assert all(map(keeps_rules, selector.cv_results_["features"]))
    assert not np.isnan(selector.cv_results_["mean_test_score"]).any()
    return chosen(selector)


@every_search
@both_ways
def test_a_feature_is_found_behind_useless_prerequisites(search, direction):
    found = run(search, {3: 1.0}, direction=direction)
    assert {0, 1, 3} <= found and keeps_rules(found)


@every_search
@both_ways
def test_sizes_budgets_and_fixed_features_hold(search, direction):
    costs = np.array([2, 2, 1, 0, 0, 5, 3])
    found = run(
        search,
        {3: 1.0, 5: 2.0, 6: 0.5},
        direction=direction,
        n_features_to_select=5,
        fixed_features=[4],
        costs=costs,
        budget=5,
    )
    assert found == {0, 1, 2, 3, 4}


@pytest.mark.parametrize("search", ["hill_climb", "floating", "beam", "exhaustive"])
def test_a_useless_feature_does_not_ride_in_on_its_prerequisites(search):
    assert run(search, {0: 1, 1: 1, 6: 0.5}, n_features_to_select=3) == {0, 1, 6}


def test_exhaustive_search_scores_just_the_subsets_that_keep_the_rules():
    selector = select("exhaustive", worth({}), 7, requires=RULES)
    subsets = (one for size in range(1, 8) for one in combinations(range(7), size))
    expected = set(filter(keeps_rules, subsets))
    assert set(selector.cv_results_["features"]) - {()} == expected


def interaction():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(150, 4)), columns=list("abcd"))
    X["a:b"], X["c:d"] = X.a * X.b, X.c * X.d
    rules = {"a:b": ["a", "b"], "c:d": ["c", "d"]}
    return X, 2 * X["a:b"] + rng.normal(size=150), rules


@common.every_selector
@both_ways
@pytest.mark.parametrize("engine", ["exact", "refit"])
def test_a_pure_interaction_brings_its_main_effects(make, direction, engine):
    X, y, rules = interaction()
    selector = make(
        LinearRegression(),
        requires=rules,
        direction=direction,
        engine=engine,
        scoring="neg_bic",
        n_features_to_select="best",
    )
    assert common.chosen(selector.fit(X, y)) == ["a", "b", "a:b"]


def test_rules_hold_between_groups():
    X, y, rules = interaction()
    groups = {"b and c": ["b", "c"], "d and c:d": ["d", "c:d"]}
    selector = SequentialFeatureSelector(
        LinearRegression(), requires=rules, feature_groups=groups, tol=0.05
    )
    assert common.chosen(selector.fit(X, y)) == ["a", "b", "c", "a:b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"requires": {"a": "b", "b": "a"}}, "cycle: 'a' -> 'b' -> 'a'"),
        ({"requires": {"a:c": "a"}}, "unknown name 'a:c'"),
        ({"fixed_features": ["a:b"], "n_features_to_select": 2}, "the 3 .* requires"),
        ({"fixed_features": ["a:b"], "budget": 2}, "requires cost 3"),
        ({"costs": [2, 2, 2, 2, 0, 0], "budget": 1}, "cheapest subset of 1 costs 2"),
    ],
)
def test_rules_that_cannot_be_kept_are_refused(options, message):
    X, y, rules = interaction()
    options = {"requires": rules, **options}
    with pytest.raises(ValueError, match=message):
        SequentialFeatureSelector(LinearRegression(), **options).fit(X, y)
