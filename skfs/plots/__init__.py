"""Displays of selections and purchases. They need matplotlib."""

from ..storage import publish as _publish
from ._cost_curve import CostCurveDisplay
from ._frequencies import SelectionFrequencyDisplay
from ._learning import PolicyLearningDisplay
from ._patches import PatchDisplay
from ._policy_tree import PolicyTreeDisplay
from ._purchases import PurchaseDisplay
from ._race import RaceDisplay
from ._relevance import RelevanceDisplay
from ._selection_curve import SelectionCurveDisplay

__all__ = [
    "CostCurveDisplay",
    "PatchDisplay",
    "PolicyLearningDisplay",
    "PolicyTreeDisplay",
    "PurchaseDisplay",
    "RaceDisplay",
    "RelevanceDisplay",
    "SelectionCurveDisplay",
    "SelectionFrequencyDisplay",
]

_publish(globals())
