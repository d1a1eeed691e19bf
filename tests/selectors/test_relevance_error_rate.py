"""Shuffles give a fair null, also where rows depend on each other."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import TimeSeriesSplit

from skfs import relevance
from skfs.selectors._relevance._shuffles import GroupShuffles, Shuffles, TimeShuffles

N_NOISE = 300


def independent(rng):
    X = rng.normal(size=(200, N_NOISE + 1))
    return X, X[:, 0] + rng.normal(size=200), {}


def rare(rng):
    X = rng.random((500, N_NOISE + 1)) < 0.02
    X[:, 0] = y = rng.random(500) < 0.05
    return X * 1.0, y | (rng.random(500) < 0.02), {}


def copies(rng):
    X, y, _ = independent(rng)
    return np.tile(X, (4, 1)), np.tile(y, 4), {}


def weights(rng):
    X, y, _ = independent(rng)
    X[:100] *= 5
    return X, X[:, 0] + y, {"sample_weight": np.repeat([10.0, 1.0], 100)}


def groups(rng):
    labels = np.repeat(np.arange(60), rng.integers(1, 12, size=60))
    X = rng.normal(size=(60, N_NOISE + 1))[labels]
    X[:, 0] = np.arange(len(X)) - np.searchsorted(labels, labels)  # the visit
    y = 0.3 * X[:, 0] + rng.normal(size=60)[labels] + 0.3 * rng.normal(size=len(X))
    return X, y, {"groups": labels}


def random_walks(rng):
    X = rng.normal(size=(300, N_NOISE + 2)).cumsum(axis=0)
    return X[:, :-1], X[:, 0] + X[:, -1], {"cv": TimeSeriesSplit()}


@pytest.mark.parametrize(
    "case", [independent, rare, copies, weights, groups, random_walks]
)
def test_noise_is_not_discovered_and_the_signal_is(case):
    shares = []
    for seed in range(4):
        X, y, params = case(np.random.default_rng(seed))
        model = LogisticRegression() if y.dtype == bool else Ridge()
        q = relevance(model, X, y, random_state=seed, **params).summary()["q_value"]
        assert q[0] < 0.05
        shares.append((q[1:] <= 0.2).mean())
    # A fair null gives about one false discovery in two runs; a naive one, dozens each.
    assert np.mean(shares) < 3 / N_NOISE


@pytest.mark.parametrize("n_groups", [None, "time", 6, 40])
def test_the_mean_squares_are_those_of_the_shuffles(n_groups):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(5, 200)).cumsum(axis=1)
    values -= values.mean(axis=1, keepdims=True)
    shuffles = TimeShuffles(values[3:]) if n_groups == "time" else Shuffles()
    if isinstance(n_groups, int):
        shuffles = GroupShuffles(values[3:], np.sort(rng.integers(n_groups, size=200)))
    table, target = np.split(shuffles.whiten(values), [3])
    products = shuffles.draw(target, rng, 4000) @ table.T
    drawn = (products**2).sum(axis=0).mean(axis=0)
    np.testing.assert_allclose(shuffles.mean_squares(table, target), drawn, rtol=0.15)


def test_groups_of_one_size_move_whole():
    labels = np.tile(np.arange(30), 4)
    target = np.random.default_rng(0).normal(size=(1, 120))
    drawn = GroupShuffles(target, labels).draw(target, np.random.default_rng(1), 1)

    def contents(values):
        table = np.abs(values.reshape(4, 30) - values.reshape(4, 30).mean(axis=0))
        return np.sort(table.sum(axis=0) + values.reshape(4, 30).sum(axis=0))

    np.testing.assert_allclose(contents(drawn), contents(target))
    assert not np.allclose(drawn[0], target)
