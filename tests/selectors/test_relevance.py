import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, ShuffleSplit
from sklearn.tree import DecisionTreeClassifier

from skfs import ProbabilisticWrapperSelector, relevance
from skfs.datasets import make_corral, make_monks
from skfs.search import Search

pytestmark = pytest.mark.filterwarnings("error")

TREE = DecisionTreeClassifier(random_state=0)


def initials(X, y, estimator=TREE, **options):
    grades = relevance(estimator, X, y, random_state=0, **options)
    return "".join(grade[0] for grade in grades.values())


def xor_with_negated_copies():
    a, b, c = np.random.default_rng(0).integers(2, size=(3, 200))
    return np.column_stack([a, b, c, 1 - b, 1 - c]), a ^ b


def test_xor_with_a_negated_copy():
    assert initials(*xor_with_negated_copies()) == "swiwi"


def test_nothing_is_strong_when_everything_has_a_copy():
    X, y = xor_with_negated_copies()
    X[:, 4] = X[:, 0]
    assert initials(X, y) == "wwiww"


def test_a_feature_that_two_others_replace_is_weak():
    a, b, c = np.random.default_rng(0).integers(2, size=(3, 200))
    assert initials(np.column_stack([a, b, c, a ^ b]), a ^ b) == "wwiw"


def test_corral():
    assert initials(*make_corral()) == "ssssiw"


@pytest.mark.parametrize(("problem", "truth"), [(1, "ssiisi"), (3, "isissi")])
def test_monks(problem, truth):
    assert initials(*make_monks(1500, problem=problem, random_state=0)) == truth


def test_regression_with_a_noisy_proxy():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    X[:, 2] += X[:, 0]
    y = X[:, 0] + X[:, 1] + 0.3 * rng.normal(size=200)
    assert initials(X, y, LinearRegression()) == "sswi"


def test_noise_is_irrelevant_without_a_warning():
    rng = np.random.default_rng(0)
    assert initials(rng.normal(size=(100, 5)), rng.integers(2, size=100)) == "iiiii"


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_names_and_groups(frame):
    X, y = xor_with_negated_copies()
    X = frame(dict(zip(["a", "b", "c", "not b", "not c"], X.T, strict=True)))
    grades = relevance(
        TREE,
        X,
        y,
        feature_groups={"both": ["b", "not b"]},
        cv=GroupKFold(4),
        groups=np.arange(200) // 10,
        random_state=0,
    )
    assert grades == {
        "a": "strong",
        "both": "strong",
        "c": "irrelevant",
        "not c": "irrelevant",
    }


def test_a_column_that_cannot_be_fitted_spoils_no_other():
    X, y = xor_with_negated_copies()
    X[:, 2] = 9

    def scorer(model, X, y):
        return np.nan if (X == 9).any() else model.score(X, y)

    with pytest.warns(FitFailedWarning, match=r"held \[2\]"):
        assert initials(X, y, scoring=scorer) == "swiwi"


def test_one_split_is_refused():
    with pytest.raises(ValueError, match="two splits or more"):
        initials(*xor_with_negated_copies(), cv=ShuffleSplit(1))


class StayAtStart(Search):
    def run(self, evaluator, space):
        return space.start


@pytest.mark.parametrize(
    ("data", "strong"),
    [
        (make_corral(400, random_state=0), [0, 1, 2, 3]),
        (make_monks(1500, random_state=0), [0, 1, 4]),
    ],
)
def test_a_search_can_start_from_the_strong_features(data, strong):
    selector = ProbabilisticWrapperSelector(
        TREE, search=StayAtStart(), initial_features="strong", random_state=0
    )
    assert selector.fit(*data).get_support(indices=True).tolist() == strong


def test_a_strong_start_leaves_out_copies_and_lets_hill_climbing_find_xor():
    selector = ProbabilisticWrapperSelector(
        TREE, search="hill_climb", initial_features="strong"
    ).fit(*xor_with_negated_copies())
    assert [move["added"] for move in selector.path_] == [(0,), (1,)]
