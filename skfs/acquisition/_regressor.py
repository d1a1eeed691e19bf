"""The regressor that buys features one at a time."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import validate_data

from ._base import BaseSequentialEstimator
from .data import Regression


class SequentialFeatureRegressor(RegressorMixin, BaseSequentialEstimator):
    """Predict a number for each row from the few features worth paying for.

    This is :class:`SequentialFeatureClassifier` for regression. Parameters that
    are not described here, and the attributes, are the same as there.

    y may have a column for each of several targets. One set of purchases then serves
    them all, and they count equally once each is divided by its standard deviation. An
    estimator that takes one target is fitted once for each. :meth:`acquire` gives the
    expected error of every prediction as ``std``.

    Parameters
    ----------
    estimator : regressor
        Any regressor or pipeline, with all preprocessing inside it.
    costs : array-like or mapping, default=None
    feature_groups : list of lists or dict, default=None
    shared_costs : dict, default=None
    fixed_features : list, default=None
    requires : dict, default=None
    budget : float, default=None
        No row ever costs more.
    mean_budget : float, default=None
        The mean cost to aim for.
    reward : float or "auto", default="auto"
        What removing one unit of squared error is worth, in the units of
        ``costs``. For several targets, the error is the mean of their standardised
        squared errors, times their mean variance.
    max_rounds : int, default=None
    stopping : {"learned"}, default="learned"
        A prediction has no confidence and no right answer to stop on.
    masking : {"auto", "augment", "refit", "fill"}, default="auto"
    fill : {"auto", "mean", "zero", "nan"}, default="auto"
    blend : bool, default=False
    narrow : callable, default=None
    observation : {"full", "belief"}, default="full"
        "belief" shows the policy the current prediction alone.
    q_estimator : regressor, default=None
    missing : {"unavailable", "unmeasured", "value"}, default="unavailable"
    max_iter : int, default=8
    temperature : float or (float, float), default=(0.3, 0.05)
    discount : float, default=1.0
    cv : int, splitter or iterable, default=None
    scoring : str or callable, default=None
        The score behind every automatic choice; by default the negative squared
        error, as in ``history_``.
    n_jobs : int, default=None
    random_state : int or RandomState, default=None
    verbose : int, default=0

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> from skfs.acquisition import SequentialFeatureRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> reg = SequentialFeatureRegressor(LinearRegression(), budget=2, max_iter=0)
    >>> sorted(reg.set_params(random_state=0).fit(X, y).acquire(X).order[0])
    ['bmi', 's5']
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _read_target(self, y: Any) -> np.ndarray:
        y = validate_data(self, y=y, multi_output=True)
        y = check_array(y, ensure_2d=False, dtype=None, input_name="y")
        if y.dtype.kind not in "iuf":
            y = check_array(y, ensure_2d=False, dtype=float, input_name="y")
        return y[:, 0] if y.shape[1:] == (1,) else y

    def _make_task(
        self, y: np.ndarray, frequencies: np.ndarray
    ) -> tuple[Regression, np.ndarray]:
        center = np.average(y, axis=0, weights=frequencies)
        scale = np.sqrt(np.average((y - center) ** 2, axis=0, weights=frequencies))
        scale = np.where(scale > 1e-12 * np.abs(center), scale, 1.0)
        if y.ndim == 1:
            return Regression(float(center), float(scale)), frequencies
        return Regression(center, scale), frequencies
