"""Which exact model stands for which estimator."""

import warnings
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import clone

from ._protocol import Declined
from .models import bayes, iterative, linear, neighbors

_MODELS = {
    name: (f"{family.__name__}.{module}", model)
    for family in (linear, iterative, bayes, neighbors)
    for name, (module, model) in family.MODELS.items()
}


def sklearn_name(estimator: Any) -> str | None:
    """Name the class if it is scikit-learn's own: a subclass may fit differently."""
    kind = type(estimator)
    return kind.__name__ if kind.__module__.startswith("sklearn.") else None


def find_model(estimator: Any) -> Any:
    """Give the class of the FoldModel that stands for ``estimator``."""
    name = sklearn_name(estimator)
    if name not in _MODELS:
        raise Declined(
            f"There is no exact engine for {type(estimator).__name__}. There is one "
            f"for each of scikit-learn's {', '.join(_MODELS)}, but not for subclasses."
        )
    module, model = _MODELS[name]
    return getattr(import_module(module), model)


def check_parameters(estimator: Any, classes: np.ndarray | None) -> None:
    """Decline parameters that the estimator's own ``fit`` would refuse."""
    given = vars(estimator)
    if all(
        type(given[name]) is type(default) and given[name] == default
        for name, default in vars(type(estimator)()).items()
    ):
        return
    # Only fit validates parameters, so fit one column that suits every estimator.
    y = np.repeat([0.0, 1.0] if classes is None else classes, 3)
    X = (np.arange(len(y)) % 4).astype(np.float64)[:, None]
    check_fit(clone(estimator), X, y)


def check_fit(estimator: Any, X: Any, y: Any) -> None:
    """Fit on made-up data, and decline with the reason if that fails."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they would be about the made-up data
            estimator.fit(X, y)
    except Exception as error:
        raise Declined(
            f"A trial fit of {type(estimator).__name__} failed: {error}"
        ) from error
