"""Models that use no feature, for any scorer to score the empty subset by."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier, DummyRegressor

from ._offsets import Offset

_LEAST_PROBABILITY = 1e-15


class ConstantClassifier(DummyClassifier):
    """Predicts the classes' shares, also as log odds."""

    def decision_function(self, X: Any) -> np.ndarray:
        logs = np.log(np.maximum(self.predict_proba(X), _LEAST_PROBABILITY))
        return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs


class OffsetClassifier(ConstantClassifier):
    """Predicts, for the test rows, from their offset and an intercept."""

    def __init__(self, offset: Offset, train: np.ndarray, test: np.ndarray) -> None:
        super().__init__()
        self.offset, self.train, self.test = offset, train, test

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "OffsetClassifier":
        self.classes_ = np.unique(y)
        hits = np.reshape(y, (-1, 1)) == self.classes_
        hits = hits[:, 1] if self.offset.values.ndim == 1 else hits
        shares = _expected(self, hits, sample_weight)
        self.shares_ = np.c_[1 - shares, shares] if shares.ndim == 1 else shares
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.shares_

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.shares_.argmax(axis=1)]


class OffsetRegressor(DummyRegressor):
    """Predicts, for the test rows, from their offset and an intercept."""

    def __init__(self, offset: Offset, train: np.ndarray, test: np.ndarray) -> None:
        super().__init__()
        self.offset, self.train, self.test = offset, train, test

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "OffsetRegressor":
        y = np.reshape(y, self.offset.values[self.train].shape)
        self.means_ = _expected(self, y, sample_weight)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.means_


def _expected(model: Any, y: np.ndarray, weights: Any) -> np.ndarray:
    shift = model.offset.intercept(model.train, y, weights)
    return model.offset.response(model.offset.values[model.test] + shift)


class ConstantRisk(BaseEstimator):
    """Gives every row the same risk and, for survival, the Kaplan-Meier curve."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "ConstantRisk":
        self.y_, self.weights_ = y, sample_weight
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.zeros(X.shape[0])

    def score(self, X: Any, y: Any) -> float:
        return 0.5  # the concordance, as every pair ties

    def predict_survival_function(self, X: Any, **options: Any) -> Any:
        nothing = self.predict(X)[:, None]
        return self._leaf().predict_survival_function(nothing, **options)

    def predict_cumulative_hazard_function(self, X: Any, **options: Any) -> Any:
        nothing = self.predict(X)[:, None]
        return self._leaf().predict_cumulative_hazard_function(nothing, **options)

    @property
    def unique_times_(self) -> np.ndarray:
        return self._leaf().unique_times_

    def _leaf(self) -> Any:
        from sksurv.tree import SurvivalTree

        return SurvivalTree().fit(np.zeros((len(self.y_), 1)), self.y_, self.weights_)
