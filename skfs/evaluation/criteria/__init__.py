"""Akaike's and the Bayesian information criterion, from one fit on all rows."""

from ._scorer import get_scorer, is_criterion

__all__ = ["get_scorer", "is_criterion"]
