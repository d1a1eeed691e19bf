"""Honest scores for a selector, by nested cross-validation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from .._checks import reject
from ..evaluation import (
    Folds,
    Problem,
    RefitEngine,
    default_folds,
    draw_folds,
    fit_and_score,
    is_fold_count,
    outer_splitter,
    split_params,
)
from ..evaluation.criteria import is_criterion
from ..features import Label, clone, final_estimator, take_rows
from ..storage import Versioned
from ._base import BaseSelector, new_selection

_FEATURES_IN_SUMMARY = 15
_OWN_SCORES = {"ClassifierMixin.score": "accuracy", "RegressorMixin.score": "r2"}


@dataclass(frozen=True, eq=False, repr=False)
class Assessment(Versioned):
    """What :func:`skfs.assess` found. Print it for a summary.

    Attributes
    ----------
    test_scores : ndarray of shape (n_splits,)
        Scores on rows that the selection never saw.
    baseline_scores : ndarray of shape (n_splits,)
        Those of the same estimator with all features.
    search_scores : ndarray of shape (n_splits,)
        Each selection's own ``best_score_``, to show its optimism. It is by the
        selector's scoring, even where another is reported.
    subsets : list of tuple
        The features selected in each split.
    frequencies : dict
        For each feature, in X's order, the share of splits that selected it.
    stability : float
        The index of Nogueira, Sechidis and Brown (2018): 1 when all splits select the
        same, about 0 when they agree only by chance.
    scoring, search_scoring : str or None
        The names of the metric of the first two scores, and of ``search_scores``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skfs import SequentialFeatureSelector, assess
    >>> selector = SequentialFeatureSelector(GaussianNB(), n_features_to_select=4)
    >>> assess(selector, *load_iris(return_X_y=True)).stability
    1.0
    """

    test_scores: np.ndarray
    baseline_scores: np.ndarray
    search_scores: np.ndarray
    subsets: list[tuple[Label, ...]]
    frequencies: dict[Label, float]
    stability: float
    scoring: str | None = None
    search_scoring: str | None = None

    def __repr__(self) -> str:
        size = np.mean([len(subset) for subset in self.subsets])
        scores = {
            "selected features": self.test_scores,
            "all features": self.baseline_scores,
            "difference": self.test_scores - self.baseline_scores,
            "claimed by the search": self.search_scores,
        }
        metrics = [self.scoring] * 3 + [self.search_scoring]
        named = self.scoring != self.search_scoring
        chosen = [(name, share) for name, share in self.frequencies.items() if share]
        chosen.sort(key=lambda entry: -entry[1])
        shown, hidden = chosen[:_FEATURES_IN_SUMMARY], chosen[_FEATURES_IN_SUMMARY:]
        return "\n".join(
            [
                f"Scores over {len(self.subsets)} outer splits (mean +/- deviation)",
                *(
                    f"  {name:<22}{values.mean():>10.4g} +/- {values.std():.2g}"
                    + (f"  ({metric})" if named else "")
                    for (name, values), metric in zip(
                        scores.items(), metrics, strict=True
                    )
                ),
                f"Selected {size:.1f} of {len(self.frequencies)} features on average, "
                f"with stability {self.stability:.2f}",
                *(f"  {share:>4.0%}  {name}" for name, share in shown),
                *([f"  and {len(hidden)} more"] if hidden else []),
            ]
        )


def assess(
    selector: BaseSelector,
    X: Any,
    y: Any = None,
    cv: Any = 5,
    *,
    scoring: Any = None,
    n_jobs: int | None = None,
    **params: Any,
) -> Assessment:
    """Do what :func:`skfs.assess` does for a selector."""
    if is_criterion(scoring):
        raise reject("scoring", scoring, "a score for held-out rows, such as 'r2'")
    reporting = clone(selector)
    if scoring is not None or is_criterion(selector.scoring):
        reporting.set_params(scoring=scoring)
    selection = new_selection(reporting, X, y, params)
    X, problem = selection.X, selection.problem
    folds = _outer_folds(selector, cv, problem, params.get("groups"))
    outcomes = Parallel(n_jobs)(
        delayed(_one_split)(selector, X, y, params, RefitEngine(problem, folds), split)
        for split in range(folds.n_folds)
    )
    scores, baselines, claimed, held = map(np.array, zip(*outcomes, strict=True))
    labels = problem.layout.labels
    return Assessment(
        test_scores=scores,
        baseline_scores=baselines,
        search_scores=claimed,
        subsets=[tuple(labels[group] for group in np.flatnonzero(row)) for row in held],
        frequencies=dict(zip(labels, held.mean(axis=0).tolist(), strict=True)),
        stability=_stability(held),
        scoring=_metric_name(reporting),
        search_scoring=_metric_name(selector),
    )


def _metric_name(selector: BaseSelector) -> str:
    scoring = selector.scoring
    if scoring is not None:
        return getattr(scoring, "__name__", str(scoring))
    model = final_estimator(selector.estimator)
    owner = getattr(getattr(model, "score", None), "__qualname__", "")
    return _OWN_SCORES.get(owner, f"{type(model).__name__}.score")


def _outer_folds(
    selector: BaseSelector, cv: Any, problem: Problem, groups: Any
) -> Folds:
    groups = problem.queries if groups is None else groups
    split_params = {} if groups is None else {"groups": groups}
    if not is_fold_count(cv):
        return draw_folds(cv, problem, split_params)
    default = default_folds(problem, split_params)
    same_kind = outer_splitter(selector.cv, cv, grouped=default.units is not None)
    seed = selector._shuffling_seed()
    return draw_folds(
        same_kind or cv, problem, split_params, seed=seed, default=default
    )


def _one_split(
    selector: BaseSelector,
    X: Any,
    y: Any,
    params: dict[str, Any],
    engine: RefitEngine,
    split: int,
) -> tuple[float, float, float, list[bool]]:
    train, layout = engine.splits[split].train, engine.problem.layout
    fitted = clone(selector).set_params(refit=False)
    fitted.fit(
        take_rows(X, train),
        take_rows(y, train),
        **split_params(params, train, X.shape[0]),
    )
    return (
        fit_and_score(engine, fitted.get_support(indices=True), split),
        fit_and_score(engine, np.arange(layout.n_columns), split),
        fitted.best_score_,
        [fitted.support_[columns[0]] for columns in layout.groups],
    )


def _stability(held: np.ndarray) -> float:
    if len(held) < 2:
        return np.nan
    share = held.mean()
    if share == 1:
        return 1.0
    return float(1 - held.var(axis=0, ddof=1).mean() / (share * (1 - share)))
