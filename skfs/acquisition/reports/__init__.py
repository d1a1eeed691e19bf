"""Checking a fitted policy: against its rivals, as a tree, and for drift."""

from ._drift import drift
from ._export import export_policy
from ._scoring import NetRewardScorer, make_net_reward_scorer, mean_cost_scorer
from .assessment import PolicyAssessment, assess_policy, measure_curve
from .tree import PolicyTree, distill
