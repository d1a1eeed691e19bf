"""What training asks of each way to meet partial rows."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from sklearn.frozen import FrozenEstimator

from ...features import is_flexible
from ..data import Inputs, TrainingSet
from ..policy import Predictor
from ._copies import mixes_target_encodings
from ._masks import Masks
from ._models import Setup, has_memory
from ._predictors import Predictors


class Masking(ABC):
    """Fits the user's estimator so that it can answer for partial rows."""

    #: Whether it trains on the policy's masks, which networks must then find first.
    learns_from_masks: ClassVar[bool] = True

    def __init__(self, setup: Setup, data: TrainingSet, inputs: Inputs) -> None:
        self.setup, self.data, self.inputs = setup, data, inputs

    @classmethod
    def groups_read(cls, setup: Setup, data: TrainingSet, groups: np.ndarray) -> Any:
        """Leave out groups that the estimator ignores, unless planning would notice."""
        return groups

    def preview(self, masks: Masks, rng: np.random.Generator) -> Predictor | None:
        """Give held-out beliefs to find the fixed order with, if they come cheaply."""
        return None

    def n_masks(self) -> int:
        """Give the number of the policy's states that ``fit`` can use."""
        return min(8 * len(self.data.usable), 30_000)

    @abstractmethod
    def fit(self, masks: Masks, rng: np.random.Generator) -> Predictors:
        """Fit on all rows, and on each fold's for its held-out rows."""


def choose_masking(estimator: Any, masking: str) -> str:
    """Resolve "auto", and refuse what cannot be done."""
    if isinstance(estimator, FrozenEstimator) or has_memory(estimator):
        if masking not in ("auto", "fill"):
            raise ValueError(
                f"masking={masking!r} trains the estimator on partial rows, which a "
                "frozen estimator, or one with predict_proba_sequence, does not "
                "allow. Use masking='fill'."
            )
        return "fill"
    leaks = mixes_target_encodings(estimator)
    if masking == "augment" and leaks:
        raise ValueError(
            "masking='augment' would show each row its own label: a branch of the "
            "estimator mixes a TargetEncoder's outputs with other columns. Move the "
            "mixing step to the outer pipeline, or use masking='refit'."
        )
    if masking != "auto":
        return masking
    return "augment" if is_flexible(estimator) and not leaks else "refit"
