"""Estimators that buy features row by row."""

from ._classifier import SequentialFeatureClassifier
from ._regressor import SequentialFeatureRegressor
from .reports import (
    NetRewardScorer,
    PolicyAssessment,
    PolicyTree,
    distill,
    export_policy,
    make_net_reward_scorer,
    mean_cost_scorer,
)
from .serving import Acquisition, Episode, FetchError

__all__ = [
    "Acquisition",
    "Episode",
    "FetchError",
    "NetRewardScorer",
    "PolicyAssessment",
    "PolicyTree",
    "SequentialFeatureClassifier",
    "SequentialFeatureRegressor",
    "distill",
    "export_policy",
    "make_net_reward_scorer",
    "mean_cost_scorer",
]
