"""Feature selection and per-row feature buying for scikit-learn."""

from .lwpr import LWPRRegressor
from .selectors import (
    BestFirstSelector,
    HoeffdingRaceSelector,
    SequentialFeatureSelector,
    assess,
)

__version__ = "0.1.0"

__all__ = [
    "BestFirstSelector",
    "HoeffdingRaceSelector",
    "LWPRRegressor",
    "SequentialFeatureSelector",
    "assess",
]
