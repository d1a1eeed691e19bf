from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from skfs import BestFirstSelector, ProbabilisticWrapperSelector
from skfs.datasets import make_monks
from skfs.evaluation import Evaluator
from skfs.search import Genetic, Search
from tests.search.known import chosen, select, table
from tests.selectors.common import Spy, planted

TREE = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
best_first = partial(ProbabilisticWrapperSelector, search="best_first")
FULL_EFFORT = {"cv": KFold(5), "max_repeats": 5}


def two_useful(columns):
    return 0.5 * (0 in columns) + 0.3 * (1 in columns)


def test_it_finds_monk_1():
    codes, y = make_monks(150, random_state=0)
    X = pd.get_dummies(pd.DataFrame(codes).astype(str)).to_numpy()
    groups = np.split(np.arange(17), [3, 6, 8, 11, 15])
    selector = best_first(TREE, feature_groups=list(map(list, groups)), random_state=0)
    assert chosen(selector.fit(X, y)) == {*groups[0], *groups[1], *groups[4]}


def test_it_finds_monk_1_in_sorted_rows():
    selector = best_first(TREE, random_state=0).fit(*make_monks())
    assert chosen(selector) == {0, 1, 4}


def test_it_needs_half_the_splits_of_plain_best_first():
    X, y = planted(100, 20)
    y += np.random.default_rng(1).normal(size=100)
    plain = BestFirstSelector(LinearRegression()).fit(X, y)
    ours = best_first(LinearRegression(), random_state=0).fit(X, y)
    assert {0, 1} <= chosen(ours)
    assert len(chosen(ours)) <= len(chosen(plain))
    assert ours.cv_results_["n_splits"].sum() < plain.cv_results_["n_splits"].sum() / 2


def test_effort_goes_to_the_contenders_and_is_reported():
    selector = select("best_first", two_useful, 6, noise=0.03, **FULL_EFFORT)
    results = pd.DataFrame(selector.cv_results_).set_index("features")
    effort = results["n_splits"].to_dict()
    assert effort[(5,)] == 2
    assert effort[tuple(sorted(chosen(selector)))] > 5
    assert results["n_fits"].sum() == sum(effort.values()) == selector.n_fits_


def test_intervals_cover_the_true_score_about_as_often_as_promised():
    selector = select("exhaustive", len, 8, noise=0.1, delta=0.2)
    results = selector.set_params(delta=0.9).cv_results_  # too late to matter
    truth = results["n_features"]
    covered = (results["low_test_score"] < truth) & (truth < results["high_test_score"])
    assert covered.mean() == pytest.approx(0.8, abs=0.07)


@pytest.mark.parametrize("wanted", [2, (1, 3), "best"])
@pytest.mark.parametrize("search", ["best_first", "annealing"])
def test_the_winner_of_a_given_size_has_had_every_repeat(search, wanted):
    selector = select(
        search, lambda columns: 1, 6, noise=0.1, n_features_to_select=wanted
    )
    results = selector.cv_results_
    at = results["features"].tolist().index(tuple(sorted(chosen(selector))))
    assert results["n_splits"][at] == 6
    assert results["mean_test_score"][at] == selector.best_score_


class BestSingle(Search):
    def run(self, evaluator, space):
        return evaluator.best(space.additions(space.start))


def test_a_crowd_of_lucky_leaders_is_refined_in_batches(monkeypatch):
    batches, fold_scores = [], Evaluator.fold_scores

    def spy(evaluator, subsets, splits):
        batches.append(len(subsets))
        return fold_scores(evaluator, subsets, splits)

    def lucky_at_first(model, X, y):
        reshuffled = np.ptp(y) >= len(y)
        return float(model.columns_ == {170}) / 2 if reshuffled else 1.0

    monkeypatch.setattr(Evaluator, "fold_scores", spy)
    selector = select(
        BestSingle(), len, 200, scoring=lucky_at_first, n_features_to_select=1
    )
    assert chosen(selector) == {170}
    assert sum(batches) == 200
    assert len(batches) < 50


def test_a_subset_that_fails_only_in_a_repeat_is_given_up():
    def scorer(model, X, y):
        reshuffled = np.ptp(y) >= len(y)
        return np.nan if reshuffled and 0 in model.columns_ else model.score(X, y)

    with pytest.warns(FitFailedWarning):
        selector = select(
            "best_first",
            two_useful,
            4,
            noise=0.1,
            scoring=scorer,
            n_features_to_select=2,
        )
    assert 1 in chosen(selector) <= {1, 2, 3}


def test_without_repeats_the_score_is_scikit_learns():
    X, y = planted()
    selector = best_first(LinearRegression(), max_repeats=1).fit(X, y)
    expected = cross_val_score(LinearRegression(), X[["x0", "x1"]], y).mean()
    assert selector.best_score_ == pytest.approx(expected)


@pytest.mark.parametrize(
    "cv", [ShuffleSplit(1, random_state=0), TimeSeriesSplit(3), LeaveOneOut()]
)
def test_other_splitters_are_used_as_they_are(cv):
    X, y = planted(40, 4)
    selector = best_first(
        LinearRegression(), cv=cv, scoring="neg_mean_squared_error", tol=0.01
    )
    assert chosen(selector.fit(X, y)) == {0, 1}
    assert selector.cv_results_["n_splits"].max() == cv.get_n_splits(X)


def test_repeats_reshuffle_whole_groups(watch):
    X, y = planted(60, 2)
    y = y.round(9)
    group_of = dict(zip(y, np.arange(60) // 5, strict=True))
    trained = set()
    watch(lambda X, y, weights: trained.add(tuple(map(group_of.get, y))))
    best_first(Spy(), cv=GroupKFold(3), n_features_to_select=1, random_state=0).fit(
        X, y, groups=np.arange(60) // 5
    )
    assert len(trained) > 3
    assert all(set(np.bincount(groups)) <= {0, 5} for groups in trained)


@pytest.mark.parametrize("option", [{"tol": 0.4}, {"size_penalty": 0.4}, {"tol": -0.4}])
def test_a_feature_has_to_earn_its_place(option):
    assert chosen(select("best_first", two_useful, 4, **option)) == {0}


def test_the_unit_of_the_score_does_not_matter():
    one, other = (
        select(
            "best_first", lambda c, u=unit: u * two_useful(c), 8, noise=unit / 9, tol=0
        )
        for unit in (1, 2.0**-60)
    )
    assert (
        one.cv_results_["n_splits"].tolist() == other.cv_results_["n_splits"].tolist()
    )
    assert chosen(one) == chosen(other)


def test_a_search_takes_the_selectors_seed_unless_it_has_its_own():
    def subsets(own, selectors):
        search = Genetic(4, 1, random_state=own)
        selector = select(search, len, 12, random_state=selectors)
        return selector.cv_results_["features"].tolist()

    assert subsets(None, 1) == subsets(None, 1) != subsets(None, 2)
    assert subsets(7, 1) == subsets(7, 2)


class Suggest(Search):
    def __init__(self, answer):
        self.answer = answer

    def run(self, evaluator, space):
        evaluator.best([{0}, {1}])
        return self.answer


@pytest.mark.parametrize(
    ("answer", "wanted", "expected"),
    [([1], "auto", {1}), (None, "auto", {0}), ([1], 2, {0, 1})],
)
def test_a_search_of_ones_own(answer, wanted, expected):
    selector = select(Suggest(answer), two_useful, 4, n_features_to_select=wanted)
    assert chosen(selector) == expected


@pytest.mark.parametrize(
    "option",
    [
        {"search": "tabu"},
        {"search": Genetic},
        {"delta": 1},
        {"max_repeats": 0},
        {"size_penalty": -1},
        {"random_state": "seed"},
    ],
)
def test_bad_arguments_are_named(option):
    with pytest.raises(ValueError, match=f"'{next(iter(option))}' parameter"):
        ProbabilisticWrapperSelector(TREE, **option).fit(*table(2))


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [ProbabilisticWrapperSelector(LinearRegression(), cv=2, max_repeats=1, refit=True)]
)
def test_estimator_checks(estimator, check):
    check(estimator)
