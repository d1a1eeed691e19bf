from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from skfs.features import resolve_layout, within_budget
from skfs.features._cheapest import cheapest_completion

NAMES = ["age", "tsh", "t3", "sex"]


def test_groups_costs_and_fixed_features_by_name():
    layout = resolve_layout(
        4,
        NAMES,
        feature_groups={"blood": ["t3", 1]},
        costs=pd.Series({"sex": 0.5, "blood": 7, "age": 1}),
        shared_costs={"visit": (2, ["blood", "sex"])},
        fixed_features="tsh",
    )
    assert layout.labels == ("age", "blood", "sex")
    assert layout.groups == ((0,), (2, 1), (3,))
    assert layout.fixed == {1}
    assert [layout.cost(held) for held in ([0], [1], [1, 2])] == [1, 9, 9.5]


def test_column_costs_add_up_within_a_group():
    layout = resolve_layout(
        4, None, feature_groups=[[0, 1], [2, 3]], costs=[1, 2, 3, 4]
    )
    assert list(layout.costs) == [3, 7]
    assert (layout.labels, layout.requests) == (((0, 1), (2, 3)), (0, 1))


def test_an_unnamed_group_is_never_mistaken_for_a_column():
    assert resolve_layout(3, None, feature_groups=[[1, 2]]).requests == (0, (1, 2))


def test_rounding_does_not_break_a_budget():
    assert within_budget(0.1 + 0.2, 0.3) and not within_budget(0.3001, 0.3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": [1, 2]}, "2 entries, but X has 4 columns"),
        ({"costs": [1, -2, 1, 1]}, r"costs\[1\] is -2"),
        ({"costs": [1, np.nan, 1, 1]}, r"costs\[1\] is nan"),
        ({"costs": {"age": 1}}, r"no entry for \['tsh', 't3', 'sex'\]"),
        ({"costs": {"agee": 1}}, "unknown name 'agee'. Did you mean 'age'"),
        ({"costs": {"age": 1, 0: 2}}, "prices 0 twice"),
        ({"costs": 3}, "'costs' parameter"),
        ({"fixed_features": [4]}, "position 4, but X has 4 columns"),
        ({"fixed_features": [True]}, "True, which is not a feature"),
        ({"feature_groups": {"age": ["t3"]}}, "name of a column outside that group"),
        ({"feature_groups": [[]]}, "is empty"),
        ({"shared_costs": {"visit": 2}}, "'shared_costs' parameter"),
    ],
)
def test_errors_name_the_argument_and_the_value(options, message):
    with pytest.raises(ValueError, match=message):
        resolve_layout(4, NAMES, **options)


@pytest.mark.parametrize("seed", range(20))
def test_the_cheapest_completion_is_the_cheapest(seed):
    rng = np.random.default_rng(seed)
    shared = {name: (rng.integers(1, 9), rng.choice(7, 4)) for name in "abc"}
    layout = resolve_layout(7, None, costs=rng.integers(6, size=7), shared_costs=shared)
    size = rng.integers(1, 7)
    found = cheapest_completion(layout, np.zeros(7, bool), np.ones(7, bool), size)
    assert found.sum() == size
    assert layout.cost_of_masks(found) == min(
        map(layout.cost, combinations(range(7), size))
    )
