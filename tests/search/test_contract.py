"""What every search promises, whichever it is."""

import pickle

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.naive_bayes import GaussianNB

import skfs.search
from skfs import ProbabilisticWrapperSelector
from skfs.search import Search
from skfs.search._names import SEARCHES
from tests.search.known import Oracle, chosen, select, table

pytestmark = pytest.mark.filterwarnings("error")

WORTH = np.array([-0.05, 0.4, -0.06, 0.3, 0.2, -0.07])
COSTS = np.array([1, 5, 1, 2, 2, 1])
DIRECTIONS = ["forward", "backward", "both"]
SHORTER = {
    "annealing": {"n_steps": 80},
    "genetic": {"population_size": 10, "n_generations": 15},
    "schemata": {"patience": 32},
}


def worth(columns):
    return WORTH[list(columns)].sum()


def capped_worth(columns):
    """Monotone, as branch and bound needs: useless columns do no harm."""
    return WORTH[list(columns)].clip(0).sum()


@pytest.fixture(params=SEARCHES)
def search(request):
    return SEARCHES[request.param](**SHORTER.get(request.param, {}))


def test_every_public_search_has_a_name():
    public = {getattr(skfs.search, name) for name in skfs.search.__all__}
    searches = {kind for kind in public if issubclass(kind, Search)} - {Search}
    assert searches == set(SEARCHES.values())


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_finds_the_useful_columns(search, direction):
    selector = select(search, capped_worth, 6, direction=direction)
    assert chosen(selector) == {1, 3, 4}
    assert selector.best_score_ == pytest.approx(0.9)


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize(
    ("wanted", "sizes"),
    [(1, [1]), (2, [2]), (0.85, [5]), (6, [6]), ((4, 5), [4, 5]), ((1, 2), [2])],
)
def test_sizes(search, direction, wanted, sizes):
    selector = select(
        search, capped_worth, 6, n_features_to_select=wanted, direction=direction
    )
    assert selector.n_groups_selected_ in sizes
    assert selector.best_score_ == pytest.approx(
        np.sort(WORTH.clip(0))[-sizes[0] :].sum()
    )


@pytest.mark.parametrize("wanted", ["best", "one_se"])
def test_size_rules(search, wanted):
    selector = select(search, capped_worth, 6, n_features_to_select=wanted)
    assert chosen(selector) == {1, 3, 4}


def test_one_column(search):
    assert chosen(select(search, worth, 1)) == {0}


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("wanted", ["auto", 1, 3])
def test_fixed_features_are_in_every_subset(search, direction, wanted):
    selector = select(
        search,
        capped_worth,
        6,
        fixed_features=[5],
        n_features_to_select=wanted,
        direction=direction,
    )
    assert chosen(selector) == {"auto": {1, 3, 4, 5}, 1: {5}, 3: {1, 3, 5}}[wanted]
    assert all(5 in features for features in selector.cv_results_["features"])


def test_all_features_fixed(search):
    assert chosen(select(search, worth, 3, fixed_features=[0, 1, 2])) == {0, 1, 2}


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("wanted", [1, 4])
def test_a_start_of_another_size(search, direction, wanted):
    selector = select(
        search,
        worth,
        6,
        initial_features=[0, 1, 2],
        n_features_to_select=wanted,
        direction=direction,
    )
    assert selector.n_groups_selected_ == wanted
    assert 1 in chosen(selector)


def test_groups_stay_whole(search):
    groups = {"pair": [0, 1], "trio": [2, 3, 5]}
    selector = select(
        search, capped_worth, 6, feature_groups=groups, n_features_to_select=2
    )
    assert chosen(selector) in ({0, 1, 2, 3, 5}, {0, 1, 4})


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize(("wanted", "budget"), [("auto", 4), (3, 5), ("best", 7)])
def test_budgets(search, direction, wanted, budget):
    selector = select(
        search,
        capped_worth,
        6,
        costs=COSTS,
        budget=budget,
        n_features_to_select=wanted,
        direction=direction,
    )
    assert COSTS[selector.support_].sum() <= budget
    assert selector.best_score_ >= 0.3
    assert isinstance(wanted, str) or selector.n_groups_selected_ == wanted


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("limit", [1, 4])
def test_max_evaluations(search, direction, limit):
    with pytest.warns(ConvergenceWarning, match="max_evaluations"):
        selector = select(
            search,
            worth,
            6,
            max_evaluations=limit,
            direction=direction,
            costs=COSTS,
            budget=7,
        )
    assert len(selector.cv_results_["features"]) == limit
    assert selector.stop_reason_ == "max_evaluations"
    assert 0 < COSTS[selector.support_].sum() <= 7


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_no_time_still_gives_an_answer_for_few_fits(search, direction):
    with pytest.warns(ConvergenceWarning, match="max_time"):
        selector = select(search, len, 60, max_time=0, direction=direction)
    assert selector.stop_reason_ == "max_time"
    assert selector.best_score_ == selector.support_.sum() > 0
    assert selector.n_fits_ <= 10


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_failing_candidates_are_passed_over(search, direction):
    def fragile(columns):
        if 1 in columns:
            raise ArithmeticError("column 1 is cursed")
        return capped_worth(columns)

    with pytest.warns(FitFailedWarning, match="cursed"):
        selector = select(search, fragile, 6, direction=direction)
    assert 3 in chosen(selector) <= {0, 2, 3, 4, 5}


def test_the_estimators_error_surfaces_when_all_fail(search):
    with pytest.raises(ZeroDivisionError):
        select(search, lambda columns: 1 / 0, 4)


def assert_same_search(one, other):
    assert chosen(one) == chosen(other)
    assert [move["added"] for move in one.path_] == [m["added"] for m in other.path_]
    for column in ("features", "n_splits"):
        assert one.cv_results_[column].tolist() == other.cv_results_[column].tolist()


def test_a_seed_repeats_the_search_on_any_number_of_workers(search):
    alone = select(search, worth, 5, noise=0.1)
    with parallel_config("threading"):
        assert_same_search(alone, select(search, worth, 5, noise=0.1, n_jobs=2))


def test_the_engine_does_not_change_the_search(search):
    X, y = make_classification(60, 4, n_redundant=1, flip_y=0.2, random_state=0)
    selector = ProbabilisticWrapperSelector(
        GaussianNB(), search=search, cv=3, max_repeats=2, random_state=0
    )
    exact = clone(selector).set_params(engine="exact").fit(X, y)
    assert_same_search(exact, selector.set_params(engine="refit").fit(X, y))
    assert exact.n_fits_ < selector.n_fits_


def test_clone_nested_parameters_and_pickle(search):
    before = search.get_params()
    selector = ProbabilisticWrapperSelector(Oracle(len), search=search, cv=2)
    fitted = pickle.loads(pickle.dumps(selector.fit(*table(2))))
    assert chosen(fitted) == {0, 1}
    assert vars(search) == before
    for name in before:
        changed = clone(selector).set_params(**{f"search__{name}": "nonsense"})
        with pytest.raises(ValueError, match=f"{name}|nonsense"):
            changed.fit(*table(2))
    assert search.get_params() == before
