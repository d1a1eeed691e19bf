"""Learning a policy. ``_fit.py`` lists the stages."""

from ._fit import fit_agent
from ._learner import Report
from ._scoring import check_scorer, score_beliefs
from ._settings import check_settings, resolve_settings
