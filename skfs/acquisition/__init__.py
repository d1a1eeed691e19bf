"""Estimators that buy features row by row, one at a time."""

from ._classifier import SequentialFeatureClassifier
from ._export import export_policy
from ._fetching import FetchError
from ._regressor import SequentialFeatureRegressor
from ._scorers import make_net_reward_scorer, mean_cost_scorer

__all__ = [
    "FetchError",
    "SequentialFeatureClassifier",
    "SequentialFeatureRegressor",
    "export_policy",
    "make_net_reward_scorer",
    "mean_cost_scorer",
]
