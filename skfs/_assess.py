"""One ``assess`` for the selectors and for the estimators that buy."""

from typing import Any

from sklearn.frozen import FrozenEstimator

from ._checks import reject
from .acquisition import PolicyAssessment, PolicyTree
from .acquisition._base import BaseSequentialEstimator
from .acquisition.reports import assess_policy
from .selectors import Assessment
from .selectors import assess as assess_selector
from .selectors._base import BaseSelector


def assess(
    selector: Any,
    X: Any,
    y: Any = None,
    cv: Any = 5,
    *,
    scoring: Any = None,
    n_jobs: int | None = None,
    by: Any = None,
    **params: Any,
) -> Assessment | PolicyAssessment:
    """Judge a selector or a buying policy on unseen rows, beside simple alternatives.

    A selector's ``best_score_`` is the highest of many noisy scores, so it is too
    high. Here each split selects anew, and is set beside a model with all features.

    A buying policy is fitted anew in each split too. It is set beside the best fixed
    subset, a cascade, buying everything and buying nothing, with paired intervals.

    Parameters
    ----------
    selector : skfs selector, buying estimator or PolicyTree
        It is cloned, and left as it is. A tree, or a buying estimator inside a
        ``FrozenEstimator``, is not refitted: it is judged on all of X, which must be
        new to it, beside the rivals that it kept from its own fit.
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
        All rows.
    y : array-like, default=None
        The target.
    cv : int, splitter or iterable, default=5
        The outer splits. A number means so many of the estimator's own kind, such as
        ``TimeSeriesSplit``. K-fold splits keep ``groups`` and copies of rows together,
        and are shuffled for a policy, or if the selector's are.
    scoring : str or callable, default=None
        The score to report; None means the selector's or policy's or, if that is
        "neg_aic" or "neg_bic", the estimator's own.
    n_jobs : int, default=None
        How many outer splits run at once.
    by : str or array-like of shape (n_samples,), default=None
        For a policy: a column's name or a label for each row, to give results by.
    **params : dict
        As for ``fit``, such as ``groups`` and ``sample_weight``. They apply to the
        outer splits, the scores and the intervals too.

    Returns
    -------
    assessment : Assessment or PolicyAssessment
        For a selector and for a policy. Print either for a report.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> from skfs import SequentialFeatureSelector, assess
    >>> X, y = load_diabetes(return_X_y=True)
    >>> selector = SequentialFeatureSelector(LinearRegression(), n_features_to_select=2)
    >>> result = assess(selector, X, y)
    >>> result.frequencies[2], result.frequencies[8]
    (1.0, 1.0)
    """
    inner = selector.estimator if isinstance(selector, FrozenEstimator) else selector
    if isinstance(inner, BaseSequentialEstimator | PolicyTree):
        return assess_policy(selector, X, y, cv, by, scoring, n_jobs, params)
    if not isinstance(selector, BaseSelector):
        expected = "one of the selectors of skfs, a buying estimator or a PolicyTree"
        raise reject("selector", selector, expected)
    if by is not None:
        raise TypeError(
            "by gives a buying policy's subgroups. Leave it out for a selector."
        )
    return assess_selector(selector, X, y, cv, scoring=scoring, n_jobs=n_jobs, **params)
