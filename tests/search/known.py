"""Selection problems whose scores are written down, so that no model is needed."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import KFold

from skfs import ProbabilisticWrapperSelector

N_ROWS = 30


class Oracle(BaseEstimator):
    """Scores ``value(columns)``, plus noise that depends on the columns and the fold.

    Each cell of X holds its column's number, and y the row's.
    """

    def __init__(self, value=None, noise=0.0):
        self.value = value
        self.noise = noise

    def fit(self, X, y):
        self.columns_ = frozenset(X[0].tolist())
        self.value_ = self.value(self.columns_)
        return self

    def score(self, X, y):
        if not self.noise:
            return self.value_
        rng = np.random.default_rng([*sorted(self.columns_), *y.tolist()])
        return self.value_ + self.noise * rng.normal()


def table(n_columns):
    return np.tile(np.arange(n_columns), (N_ROWS, 1)), np.arange(N_ROWS)


def select(search, value, n_columns, *, noise=0.0, **options):
    options = {"cv": KFold(3), "max_repeats": 2, "random_state": 0, **options}
    selector = ProbabilisticWrapperSelector(
        Oracle(value, noise), search=search, **options
    )
    return selector.fit(*table(n_columns))


def chosen(selector):
    return set(selector.get_support(indices=True).tolist())
