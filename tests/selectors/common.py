"""Data and estimators that the selectors' tests share."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression

import skfs

SELECTORS = {
    "sequential": skfs.SequentialFeatureSelector,
    "best_first": skfs.BestFirstSelector,
    "race": partial(skfs.HoeffdingRaceSelector, random_state=0),
    "probabilistic": partial(skfs.ProbabilisticWrapperSelector, random_state=0),
}
every_selector = pytest.mark.parametrize("make", SELECTORS.values(), ids=SELECTORS)


def planted(n_rows=200, n_columns=6, seed=0):
    """A frame of x0, x1, ... in which y = 3 x0 + 2 x1 + a little noise."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")
    return X, 3 * X["x0"] + 2 * X["x1"] + rng.normal(scale=0.1, size=n_rows)


def chosen(selector):
    return list(selector.get_feature_names_out())


class Spy(RegressorMixin, BaseEstimator):
    """Least squares that shows each fit's input to ``Spy.watch`` first."""

    watch = None

    def fit(self, X, y, sample_weight=None):
        if Spy.watch is not None:
            Spy.watch(X, y, sample_weight)
        self.model_ = LinearRegression().fit(np.asarray(X), y, sample_weight)
        return self

    def predict(self, X):
        return self.model_.predict(np.asarray(X))
