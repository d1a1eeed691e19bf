"""Boosters' offsets: LightGBM's init_score, XGBoost's base_margin, CatBoost's baseline.

A booster is fitted on top of its offset, but predicts without it unless told.
"""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ..features import comes_from, nested_estimators, sklearn_name
from ..features._objectives import booster_link, inner_model
from ..features.narrowing._fit_params import fit_argument

OFFSET_NAMES = {
    "lightgbm": "init_score",
    "xgboost": "base_margin",
    "catboost": "baseline",
}
_N_STEPS = 20  # toward a logistic intercept; each closes most of the gap
_LEAST_SHARE = 1e-12  # of a class that the training rows lack


class Offset(NamedTuple):
    """What a booster starts from, on the scale of its link.

    ``values`` has one entry a row or, with over two classes, a column for each.
    """

    values: np.ndarray
    link: str  # "identity", "log" or "logit"

    def response(self, margins: np.ndarray) -> np.ndarray:
        """Give the means or the probabilities that margins stand for."""
        if self.link != "logit":
            return np.exp(margins) if self.link == "log" else margins
        return (
            special.softmax(margins, 1) if margins.ndim > 1 else special.expit(margins)
        )

    def intercept(self, rows: np.ndarray, y: np.ndarray, weights: Any = None) -> Any:
        """Give the shift at which the mean response of ``rows`` is that of their y.

        Classes are given as indicators, in the shape of ``values``.
        """
        mean, shift = partial(np.average, axis=0, weights=weights), 0.0
        if self.link == "identity":
            return mean(y - self.values[rows])
        binary = self.link == "logit" and y.ndim == 1
        scale = special.logit if binary else np.log
        wanted = scale(np.maximum(mean(y), _LEAST_SHARE))
        for _ in range(_N_STEPS):
            shift += wanted - scale(mean(self.response(self.values[rows] + shift)))
        return shift


def find_offset(estimator: Any, params: dict[str, Any], n_rows: int) -> Offset | None:
    """Give the offset among the arguments of a booster's ``fit``, if there is one."""
    model = inner_model(estimator)
    for library, name in OFFSET_NAMES.items():
        if (given := fit_argument(model, params, name)) is None:
            continue
        if comes_from(model, library):
            return Offset(_checked(name, given, n_rows), booster_link(model))
        wrapped = any(comes_from(part, library) for part in nested_estimators(model))
        if wrapped and sklearn_name(model):
            raise ValueError(
                f"{name} cannot be added to the predictions of a booster inside "
                f"{type(model).__name__}. Use the booster bare, or in a pipeline."
            )
    return None


def _checked(name: str, given: Any, n_rows: int) -> np.ndarray:
    values = np.asarray(given, dtype=np.float64)
    if values.shape[:1] != (n_rows,) or not np.isfinite(values).all():
        raise ValueError(
            f"{name} must have a finite entry for each of X's {n_rows} rows, with a "
            f"column for each class if there are over two. Its shape is {values.shape}."
        )
    return values.ravel() if values.size == n_rows else values


def add_offset(fitted: Any, offset: Offset, rows: np.ndarray) -> None:
    """Make a fitted booster's predictions for these rows start from their offset.

    Its methods are replaced in place, so that any scorer and pipeline gets them.
    """
    model, values = inner_model(fitted), offset.values[rows]

    def lightgbm(predict: Any, X: Any, *args: Any, **options: Any) -> Any:
        plain = predict(X, *args, **options)
        if options.get("pred_leaf") or options.get("pred_contrib"):
            return plain
        if options.get("raw_score") or callable(model.objective):
            return plain + values
        margins = predict(X, *args, **options | {"raw_score": True})
        if not np.allclose(offset.response(margins), plain):
            raise ValueError(
                "init_score can be scored only with an identity, log, logistic or "
                "softmax link. Use another objective, and leave sigmoid at 1."
            )
        return offset.response(margins + values)

    def xgboost(predict: Any, X: Any, *args: Any, **options: Any) -> Any:
        return predict(X, *args, **{"base_margin": values} | options)

    def catboost(predict: Any, X: Any, *args: Any, **options: Any) -> Any:
        from catboost import Pool

        pool = Pool(
            X,
            baseline=values,
            cat_features=model.get_cat_feature_indices(),
            text_features=model.get_text_feature_indices(),
            embedding_features=model.get_embedding_feature_indices(),
        )
        return predict(pool, *args, **options)

    if comes_from(model, "lightgbm"):
        owner, shifted = model.booster_, lightgbm
    else:
        owner, shifted = model, xgboost if comes_from(model, "xgboost") else catboost
    for name in ("predict", "predict_proba"):
        if hasattr(owner, name):
            setattr(owner, name, _for_rows(getattr(owner, name), shifted, len(rows)))


def _for_rows(method: Any, shifted: Callable[..., Any], n_rows: int) -> Any:
    @wraps(method)
    def predict(X: Any, *args: Any, **options: Any) -> Any:
        # A scorer may bring rows of its own, whose offsets are its own business.
        ours = getattr(X, "shape", ())[:1] == (n_rows,) and not hasattr(X, "get_label")
        return (
            shifted(method, X, *args, **options)
            if ours
            else method(X, *args, **options)
        )

    return predict
