"""Estimators that buy features row by row."""

from ._classifier import SequentialFeatureClassifier
from ._export import export_policy
from ._regressor import SequentialFeatureRegressor
from ._scoring import NetRewardScorer, make_net_reward_scorer, mean_cost_scorer
from .serving import Acquisition, Episode, FetchError

__all__ = [
    "Acquisition",
    "Episode",
    "FetchError",
    "NetRewardScorer",
    "SequentialFeatureClassifier",
    "SequentialFeatureRegressor",
    "export_policy",
    "make_net_reward_scorer",
    "mean_cost_scorer",
]
