import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from skfs import BestFirstSelector
from skfs.datasets import make_monks
from tests.selectors.common import chosen, planted


def monk_features(**options):
    X, y = make_monks(124, random_state=0)
    names = [f"a{number}" for number in range(1, 7)]
    X = pd.get_dummies(pd.DataFrame(np.asarray(X), columns=names).astype(str))
    groups = {name: list(X.filter(like=name)) for name in names}
    tree = DecisionTreeClassifier(criterion="entropy", random_state=0)
    cv = StratifiedKFold(10, shuffle=True, random_state=0)
    selector = BestFirstSelector(tree, feature_groups=groups, cv=cv, **options)
    return {name[:2] for name in chosen(selector.fit(X, y))}


def test_it_finds_monk_1_where_hill_climbing_stops():
    assert monk_features() == {"a1", "a2", "a5"}
    assert monk_features(patience=1) == {"a5"}


def test_compound_operators_save_evaluations_going_backward():
    X, y = planted(n_columns=25)
    plain, compound = (
        BestFirstSelector(
            Ridge(), direction="backward", size_penalty=0.001, compound=flag
        ).fit(X, y)
        for flag in (False, True)
    )
    assert chosen(plain) == chosen(compound) == ["x0", "x1"]
    assert len(compound.cv_results_["cost"]) < len(plain.cv_results_["cost"]) / 2


@pytest.mark.parametrize("option", ["size_penalty", "tol"])
def test_a_feature_has_to_earn_its_place(option):
    X, y = planted()
    assert chosen(BestFirstSelector(Ridge(), **{option: 0.2}).fit(X, y)) == ["x0", "x1"]
    assert chosen(BestFirstSelector(Ridge(), **{option: 0.45}).fit(X, y)) == ["x0"]


def test_patience_counts_expansions_without_a_gain():
    selector = BestFirstSelector(Ridge(), patience=3).fit(*planted())
    # The start and x0 are expanded with a gain, and three more without.
    assert len(selector.path_) + 1 == 2 + 3
    assert selector.stop_reason_ == "patience"


@pytest.mark.parametrize(
    "scoring", ["neg_mean_squared_error", "neg_mean_absolute_error"]
)
def test_the_default_tol_suits_a_target_in_tiny_units(scoring):
    X, y = planted()
    selector = BestFirstSelector(Ridge(), scoring=scoring).fit(X, y * 1e-4)
    assert chosen(selector) == ["x0", "x1"]
