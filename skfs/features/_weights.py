"""Row weights: checking them, and getting them to an estimator's ``fit``."""

from inspect import Parameter, signature
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.utils import check_array

from ._estimators import pipeline_steps


def check_weights(
    sample_weight: Any, n_rows: int, name: str = "sample_weight"
) -> np.ndarray:
    """Give one finite, non-negative float weight per row."""
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name=name
    )
    if weights.shape != (n_rows,):
        raise ValueError(
            f"{name} has the shape {weights.shape}, but X has {n_rows} rows. "
            f"Give one {name.removeprefix('sample_')} per row."
        )
    if weights.min() < 0:
        raise ValueError(
            f"{name} has the negative value {weights.min()}, in row "
            f"{weights.argmin()}. Correct it, or leave the row out."
        )
    if not weights.any():
        raise ValueError(f"{name} is all zero. At least one weight must be non-zero.")
    return weights


def weight_fit_params(estimator: Any, weights: np.ndarray) -> dict[str, np.ndarray]:
    """Give the ``fit`` arguments that carry weights to the final model.

    They are empty if that model takes no weights.
    """
    prefix, estimator = pipeline_steps(estimator)[-1]
    parameters = signature(estimator.fit).parameters
    forwards = any(p.kind is Parameter.VAR_KEYWORD for p in parameters.values())
    if "sample_weight" not in parameters and not forwards:
        return {}
    if get_config()["enable_metadata_routing"]:
        prefix = ""  # a routing pipeline follows its steps' requests, not prefixes
    return {prefix + "sample_weight": weights}
