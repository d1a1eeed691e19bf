"""Learning a policy. ``_fit.py`` lists the stages."""

from ._fit import fit_agent
from ._learner import Report
from ._scoring import check_scorer, score_beliefs
from ._settings import check_settings, resolve_settings

__all__ = [
    "Report",
    "check_scorer",
    "check_settings",
    "fit_agent",
    "resolve_settings",
    "score_beliefs",
]
