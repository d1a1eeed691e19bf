"""Locally weighted projection regression."""

from skfs.lwpr._regressor import LWPRRegressor

__all__ = ["LWPRRegressor"]
