"""What sets each search apart, on scores that are written down."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold

from skfs import SequentialFeatureSelector
from skfs.search import Beam, BestFirst, PlusMinus
from tests.search.known import Oracle, chosen, select, table

pytestmark = pytest.mark.filterwarnings("error")


def rugged(seed):
    """A score with no structure at all."""
    return lambda columns: np.random.default_rng([seed, *sorted(columns)]).random()


def coverage(seed, n_columns):
    """A monotone score: the worth of the items that any of the columns covers."""
    rng = np.random.default_rng(seed)
    covers, worth = (
        rng.random((n_columns, 40)) < rng.random((n_columns, 1)) / 2,
        rng.random(40),
    )
    return lambda columns: worth[covers[list(columns)].any(axis=0)].sum()


def decoy(columns):
    """Column 0 is the best alone, and 1 and 2 are better together."""
    if {1, 2} <= columns:
        return 1 - 0.01 * len(columns)
    return sum({0: 0.5, 1: 0.2, 2: 0.1}.get(column, -0.01) for column in columns)


def synergy(columns):
    """Columns 1 and 2 are of use only together."""
    return 0.5 * (0 in columns) + 0.5 * ({1, 2} <= columns) - 0.01 * len(columns)


def test_exhaustive_scores_exactly_the_allowed_subsets():
    costs, value = np.array([1, 4, 2, 1, 3, 2, 1]), rugged(0)
    allowed = [
        subset
        for size in (2, 3, 4)
        for subset in combinations(range(7), size)
        if 3 in subset and costs[list(subset)].sum() <= 6
    ]
    selector = select(
        "exhaustive",
        value,
        7,
        n_features_to_select=(2, 4),
        fixed_features=[3],
        costs=costs,
        budget=6,
    )
    assert selector.cv_results_["features"].tolist() == allowed
    assert chosen(selector) == set(max(allowed, key=value))


@pytest.mark.parametrize("search", ["exhaustive", "branch_and_bound"])
def test_a_search_that_cannot_finish_is_refused_before_any_fit(search):
    fitted = []
    with pytest.raises(ValueError, match="1,152,921,504,606,846,975 subsets"):
        select(search, fitted.append, 60)
    with pytest.raises(ValueError, match=r"1\.15e\+602 subsets"):
        select(search, fitted.append, 2000)
    assert not fitted
    with pytest.warns(ConvergenceWarning, match="max_evaluations"):
        assert chosen(select(search, sum, 60, max_evaluations=60)) == {59}


def test_a_tight_budget_makes_exhaustive_search_possible():
    assert chosen(select("exhaustive", sum, 25, budget=2)) == {23, 24}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("budget", [None, 7])
def test_branch_and_bound_is_exact_on_a_monotone_score(seed, budget):
    value, costs = coverage(seed, 10), 1 + np.arange(10) % 3
    allowed = [
        subset
        for subset in combinations(range(10), 4)
        if budget is None or costs[list(subset)].sum() <= budget
    ]
    selector = select(
        "branch_and_bound",
        value,
        10,
        n_features_to_select=4,
        costs=costs,
        budget=budget,
    )
    assert selector.best_score_ == pytest.approx(max(map(value, allowed)))


def test_branch_and_bound_prunes():
    selector = select("branch_and_bound", coverage(0, 14), 14, n_features_to_select=7)
    assert len(selector.cv_results_["features"]) < 3432 / 5


@pytest.mark.parametrize("search", ["floating", "plus_minus", "beam", "best_first"])
def test_a_decoy_that_traps_hill_climbing_is_dropped(search):
    assert chosen(select("hill_climb", decoy, 5)) == {0, 1, 2}
    assert chosen(select(search, decoy, 5)) == {1, 2}


def test_hill_climbing_both_ways_deletes():
    assert chosen(select("hill_climb", decoy, 5, direction="both")) == {1, 2}


@pytest.mark.parametrize(
    "search", ["beam", "best_first", "bidirectional", "genetic", "annealing"]
)
def test_columns_that_help_only_together_are_found(search):
    assert chosen(select("hill_climb", synergy, 5)) == {0}
    assert chosen(select(search, synergy, 5)) == {0, 1, 2}


def test_best_first_without_patience_is_a_climb():
    assert chosen(select(BestFirst(patience=1), synergy, 5)) == {0}


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize(
    ("search", "floating"),
    [
        ("hill_climb", False),
        (Beam(1), False),
        (PlusMinus(1, 0), False),
        ("floating", True),
    ],
)
def test_special_cases_are_sequential_selection(search, floating, direction):
    options = {"n_features_to_select": 4, "direction": direction, "cv": KFold(2)}
    expected = SequentialFeatureSelector(
        Oracle(rugged(1)), floating=floating, **options
    )
    found = select(search, rugged(1), 8, **options)
    assert chosen(found) == chosen(expected.fit(*table(8)))


def test_plus_minus_takes_its_steps_in_turn():
    selector = select(PlusMinus(3, 1), sum, 8, n_features_to_select=5)
    assert [move["n_features"] for move in selector.path_][:7] == [1, 2, 3, 2, 3, 4, 5]
    with pytest.raises(ValueError, match="less than n_ahead=2"):
        select(PlusMinus(2, 2), sum, 8)


@pytest.mark.parametrize("search", ["genetic", "annealing"])
def test_random_searches_climb_where_guessing_would_not(search):
    target = set(range(0, 14, 2))  # one of 16,383 subsets
    selector = select(search, lambda columns: 14 - len(columns ^ target), 14, noise=0.1)
    assert len(chosen(selector) ^ target) <= 1
    assert len(selector.cv_results_["features"]) < 500
