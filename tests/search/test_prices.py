import numpy as np
import pytest
from lightgbm import LGBMRegressor
from sklearn.linear_model import Ridge

from skfs import (
    BestFirstSelector,
    HoeffdingRaceSelector,
    ProbabilisticWrapperSelector,
    SequentialFeatureSelector,
)
from skfs.search._names import SEARCHES

X = np.random.default_rng(0).normal(size=(400, 7))
Y = X @ [1.4, 1, 1, 1, 1, 0, 0]  # the first is best alone, and the next four together
PRICINGS = {
    "own": {"costs": [8, 2, 2, 2, 2, 1, 1], "budget": 8},
    # Per price the first is best too, until the fee has been paid.
    "shared": {
        "costs": [8, 0.25, 0.25, 0.25, 0.25, 1, 1],
        "shared_costs": {"panel": (7, [1, 2, 3, 4])},
        "budget": 8,
    },
}
every_pricing = pytest.mark.parametrize("prices", PRICINGS.values(), ids=PRICINGS)
TREES = LGBMRegressor(n_estimators=20, learning_rate=0.3, n_jobs=1, verbose=-1)


def chosen(selector):
    return selector.fit(X, Y).get_support(indices=True).tolist()


@every_pricing
@pytest.mark.parametrize("direction", ["forward", "backward", "both"])
@pytest.mark.parametrize(
    ("model", "screen"), [(Ridge(), None), (Ridge(), 2), (TREES, "auto")]
)
def test_the_race_prefers_several_cheap_features(prices, direction, model, screen):
    selector = HoeffdingRaceSelector(
        model, direction=direction, screen=screen, random_state=0, **prices
    )
    assert chosen(selector) == [1, 2, 3, 4]
    if direction == "forward":
        assert sorted(step["added"][0] for step in selector.path_) == [1, 2, 3, 4]


@every_pricing
@pytest.mark.parametrize("search", SEARCHES)
def test_so_does_every_search(prices, search):
    selector = ProbabilisticWrapperSelector(
        Ridge(), search=search, cv=2, max_repeats=1, random_state=0, **prices
    )
    assert chosen(selector) == [1, 2, 3, 4]


@pytest.mark.parametrize("kind", [SequentialFeatureSelector, BestFirstSelector])
def test_the_textbook_selectors_step_by_gain_alone(kind):
    selector = kind(Ridge(), **PRICINGS["own"]).fit(X, Y)
    assert selector.path_[0]["added"] == (0,)


def test_free_features_and_a_fixed_size():
    selector = HoeffdingRaceSelector(
        Ridge(), n_features_to_select=3, costs=[8, 2, 2, 3, 9, 0, 0], budget=8
    )
    assert chosen(selector) == [1, 2, 3]
