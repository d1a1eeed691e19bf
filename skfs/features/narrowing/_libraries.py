"""Finding the library that answers for a step."""

from typing import Any

from ._by_name import OtherPackages, Skrub
from ._catboost import CatBoost
from ._feature_engine import FeatureEngine
from ._imblearn import Smotenc
from ._lightgbm import LightGBM
from ._rules import Library
from ._xgboost import XGBoost

_LIBRARIES = (
    LightGBM(),
    XGBoost(),
    CatBoost(),
    Smotenc(),
    Skrub(),
    FeatureEngine(),
    OtherPackages(),
)
# In a parameter grid, "alpha" nearly always belongs to a model that takes one number.
SETTING_NAMES = {name for library in _LIBRARIES for name in library.rules} - {"alpha"}
FIT_NAMES = frozenset(name for library in _LIBRARIES for name in library.fit_rules)


def library_of(step: Any) -> Library:
    """Give the first library that owns the step. The last owns any."""
    return next(library for library in _LIBRARIES if library.owns(step))
