"""Small problems and helpers that the acquisition tests share."""

import numpy as np
import pandas as pd
from sklearn.naive_bayes import GaussianNB

from skfs.acquisition import SequentialFeatureClassifier


def quick(estimator=None, **params):
    """Give a classifier that fits small data in a fraction of a second."""
    params = {"max_iter": 2, "cv": 3, "random_state": 0, **params}
    estimator = GaussianNB() if estimator is None else estimator
    return SequentialFeatureClassifier(estimator, **params)


def fading(n_rows=300, seed=0, n_columns=5):
    """Give two classes, with evidence that weakens from column to column."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_rows)
    shifts = 1.6 * 0.8 ** np.arange(n_columns)
    return rng.normal(size=(n_rows, n_columns)) + y[:, None] * shifts, y


def signpost(n_rows, seed=0):
    """Give bits where x0 says which of x1..x4 is the class, and x5 is a weak hint.

    x0 alone says nothing. With it, one more purchase is always enough.
    """
    rng = np.random.default_rng(seed)
    X = rng.integers(2, size=(n_rows, 6)).astype(float)
    X[:, 0] = rng.integers(4, size=n_rows)
    y = X[np.arange(n_rows), 1 + X[:, 0].astype(int)].astype(int)
    X[:, 5] = np.where(rng.random(n_rows) < 0.75, y, 1 - y)
    return X, y


def clinic(n_rows=200, seed=0):
    """Give a frame with every common dtype, missing cells and a shuffled index."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_rows)

    def hint(accuracy):
        return np.where(rng.random(n_rows) < accuracy, y, 1 - y)

    X = pd.DataFrame(
        {
            "ward": pd.Categorical(np.array(["east", "west"])[hint(0.85)]),
            "note": pd.array(np.array(["fine", "$ <ill>"])[hint(0.8)], dtype="string"),
            "visits": pd.array(rng.integers(3, size=n_rows) + y, dtype="Int64"),
            "smoker": hint(0.7).astype(bool),
            "weight": rng.normal(70 + 8 * y, 8),
            "age": rng.integers(20, 80, size=n_rows),
            "seen": pd.to_datetime("2020-01-01") + pd.to_timedelta(hint(0.6), "D"),
        }
    )
    for name in ["ward", "note", "visits", "weight"]:
        X[name] = X[name].mask(rng.random(n_rows) < 0.1)
    X.index = rng.permutation(n_rows)
    return X, np.array(["no", "yes"])[y]


def play(estimator, measure, **options):
    """Run one live episode to its end."""
    episode = estimator.start(**options)
    while episode.request is not None:
        episode.tell(measure(episode.request))
    return episode


def assert_same(first, second):
    assert first.order == second.order
    np.testing.assert_array_equal(first.mask, second.mask)
    np.testing.assert_array_equal(first.requested, second.requested)
    np.testing.assert_array_equal(first.prediction, second.prediction)
    np.testing.assert_allclose(first.proba, second.proba, atol=1e-9)
