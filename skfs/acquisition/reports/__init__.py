"""Checking a fitted policy: against its rivals, as a tree, and for drift."""

from ._export import export_policy
from ._scoring import NetRewardScorer, make_net_reward_scorer, mean_cost_scorer
from .tree import PolicyTree, distill

__all__ = [
    "NetRewardScorer",
    "PolicyTree",
    "distill",
    "export_policy",
    "make_net_reward_scorer",
    "mean_cost_scorer",
]
