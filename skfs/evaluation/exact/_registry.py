"""Which exact model stands for which estimator."""

import warnings
from importlib import import_module
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import clone

from ...features import sklearn_name
from ._protocol import Declined
from .models import bayes, cox, iterative, linear, neighbors

_MODELS = {
    name: entry._replace(module=f"{family.__name__}.{entry.module}")
    for family in (linear, iterative, bayes, neighbors, cox)
    for name, entry in family.MODELS.items()
}
_N_TRIAL_ROWS = 12  # of each class: enough for an estimator's own ten folds


def find_model(estimator: Any) -> Any:
    """Give the class of the FoldModel that stands for ``estimator``."""
    name = sklearn_name(estimator)
    if type(estimator).__module__.startswith("sksurv."):
        name = type(estimator).__name__
    if name not in _MODELS:
        raise Declined(
            f"There is no exact engine for {type(estimator).__name__}. There is one "
            f"for each of {', '.join(_MODELS)}, but not for subclasses."
        )
    entry = _MODELS[name]
    decline_unknown(estimator, entry.parameters)
    return getattr(import_module(entry.module), entry.model)


def decline_unknown(estimator: Any, known: str) -> None:
    """Decline a parameter that is not among ``known``, unless it is at its default."""
    for name in _changed_parameters(estimator):
        if name not in known.split():
            raise Declined(
                f"{type(estimator).__name__} has {name}={getattr(estimator, name)!r}, "
                f"a parameter that the exact engine does not know. Leave {name} at its "
                "default, or upgrade skfs."
            )


def _changed_parameters(estimator: Any) -> list[str]:
    declared = signature(type(estimator).__init__).parameters
    return [
        name
        for name, value in estimator.get_params(deep=False).items()
        if name not in declared or not _same(value, declared[name].default)
    ]


def _same(value: Any, default: Any) -> bool:
    # Clones copy defaults, and NaN or arrays would not compare equal.
    alike = type(value) is type(default)
    return value is default or (alike and repr(value) == repr(default))


def check_parameters(estimator: Any, classes: np.ndarray | None) -> None:
    """Decline parameters that the estimator's own ``fit`` would refuse."""
    if not _changed_parameters(estimator):
        return
    # Only fit validates parameters, so fit one column that suits every estimator.
    y = np.repeat([1.0, 2.0] if classes is None else classes, _N_TRIAL_ROWS)
    X = (np.arange(len(y)) % 4).astype(np.float64)[:, None]
    if type(estimator).__name__ in cox.MODELS:
        y = np.array([(True, time) for time in y], dtype="?,f8")
    check_fit(clone(estimator), X, y)


def check_fit(estimator: Any, X: Any, y: Any) -> None:
    """Fit on made-up data, and decline with the reason if that fails."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they would be about the made-up data
            estimator.fit(X, y)
    except Exception as error:
        raise Declined(
            f"A trial fit of {type(estimator).__name__} failed, so check its "
            f"parameters: {str(error).rstrip('.')}."
        ) from error
