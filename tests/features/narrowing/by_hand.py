"""A plain forward search that adapts the model by hand, to compare selectors with."""

import warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import KFold

import skfs

CV = KFold(2)
NAMES = list("abcd")


def table(seed=0, n_rows=120):
    """Columns a (small integers), b, c and d, with y = 3 b - 2 d + a little of a."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=NAMES)
    X["a"] = rng.integers(5, size=n_rows)
    y = 3 * X["b"] - 2 * X["d"] + 0.5 * (X["a"] % 2) + rng.normal(0, 0.1, n_rows)
    return X, y


def with_text(X):
    return X.assign(c=np.where(X["c"] > 0, "up", "down"))


def at(columns, *wanted):
    """Give the positions, among ``columns``, of those ``wanted`` that are there."""
    return [columns.index(name) for name in wanted if name in columns]


def each(columns, default=0, **entries):
    return [entries.get(name, default) for name in columns]


def forward(build, X, y, size=2, fit=lambda columns: {}, cv=CV):
    """Give the winner and the score of each subset tried."""
    held, scores = [], {}
    while len(held) < size:
        step = {}
        for new in X.columns.difference(held, sort=False):
            columns = [name for name in X if name in [*held, new]]
            folds = []
            for train, test in cv.split(X, y):
                part = X[columns]
                model = build(columns)
                model.fit(part.iloc[train], y.iloc[train], **fit(columns))
                folds.append(model.score(part.iloc[test], y.iloc[test]))
            step[tuple(columns)] = np.mean(folds)
        scores |= step
        held = list(max(step, key=step.get))
    return held, scores


def assert_as_by_hand(
    estimator, build, X, y, size=2, params=None, fit=lambda columns: {}, **options
):
    """Check the winner, and every score on the way to it."""
    options = {"cv": CV, "refit": True, **options}
    selector = skfs.SequentialFeatureSelector(
        estimator, n_features_to_select=size, **options
    )
    with warnings.catch_warnings():
        warnings.simplefilter("error", FitFailedWarning)
        selector.fit(X, y, **(params or {}))
    winner, scores = forward(build, X, y, size, fit, options["cv"])
    results = selector.cv_results_
    found = dict(zip(results["features"], results["mean_test_score"], strict=True))
    for columns, score in scores.items():
        np.testing.assert_allclose(found[columns], score, 1e-9, 1e-12, err_msg=columns)
    assert list(selector.get_feature_names_out()) == winner
    return selector
