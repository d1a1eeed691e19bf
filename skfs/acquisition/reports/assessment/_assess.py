"""Judging a policy, frozen or refitted in folds."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from ....evaluation import DefaultFolds
from ....features import check_table, check_weights, clone
from ...training import check_scorer
from .._inputs import checked_targets
from .._stakes import has_stakes
from ..tree import PolicyTree
from ._comparing import compare
from ._folds import agreement, judged, outer_splits, pooled, refitted
from ._outcomes import Judge, source_of
from ._report import PolicyAssessment
from ._subgroups import read_subgroups, recalled_classes, subgroup_table
from ._verdict import verdict


def assess_policy(
    policy: Any,
    X: Any,
    y: Any,
    cv: Any,
    by: Any,
    scoring: Any,
    n_jobs: int | None,
    params: dict[str, Any],
) -> PolicyAssessment:
    """Do what :func:`skfs.assess` says of buying estimators."""
    if frozen := isinstance(policy, FrozenEstimator | PolicyTree):
        policy = policy.estimator if isinstance(policy, FrozenEstimator) else policy
        check_is_fitted(policy)
        if unused := sorted(set(params) - {"groups", "sample_weight"}):
            raise TypeError(f"A frozen policy is not refitted, so {unused} has no use.")
    X = check_table(policy if frozen else clone(policy), X, reset=not frozen)
    y, model = checked_targets(policy, X, y), source_of(policy)
    groups, weights = params.get("groups"), params.get("sample_weight")
    groups = None if groups is None else np.ravel(groups)
    check_consistent_length(y, groups)
    weights = check_weights(1.0 if weights is None else weights, len(y))
    subgroups = None if by is None else read_subgroups(by, X)
    scoring = getattr(model, "scoring", None) if scoring is None else scoring
    scorer, classes = check_scorer(scoring), None
    if is_classifier(policy):  # a frozen model may know classes that y lacks
        fitted = policy if frozen else policy.estimator
        classes = np.union1d(y, getattr(fitted, "classes_", y))
    default = DefaultFolds(X, y, classifies=classes is not None, groups=groups)
    rows = np.arange(len(y))
    units = rows if default.units is None else default.units

    if frozen:
        tests, folds = [rows], [judged(policy, X, y, classes)]
    else:
        splits, in_time = outer_splits(policy, cv, X, y, groups, default)
        if in_time and groups is None:
            units = rows // int(np.sqrt(len(y)))  # neighbours in time are alike
        tests = [test for _, test in splits]
        folds = Parallel(n_jobs)(
            delayed(refitted)(policy, X, y, classes, params, split) for split in splits
        )

    rows, stakes = np.concatenate(tests), folds[0].stakes
    fold_of_row = np.repeat(np.arange(len(tests)), list(map(len, tests)))
    kept = weights[rows] > 0
    rows, outcomes = rows[kept], pooled(folds, kept)
    tilted = np.ptp(stakes.get("class_weights", 1)) > 0 and not has_stakes(stakes)
    if scoring is None and tilted:  # plain accuracy is not what it was fitted for
        scoring = "weighted accuracy"
        scorer = partial(_weighted_accuracy, folds[0].classes, stakes["class_weights"])
    judge = Judge(X, rows, y[rows], weights[rows], classes, scorer)
    table = compare(judge, outcomes, stakes, units[rows], fold_of_row[kept])
    recalled = recalled_classes(judge, stakes, getattr(model, "min_recall", None))
    by_group = subgroups and subgroup_table(
        judge, outcomes["policy"], *subgroups, recalled
    )
    subsets = [fold.subset for fold in folds]
    dearest = max(outcome.cost.max() for outcome in outcomes.values())
    if scoring is None:
        scoring = "r2" if classes is None else "accuracy"
    unmeasured = getattr(model, "missing", None) == "unmeasured"
    return PolicyAssessment(
        verdict=verdict(table, dearest, subsets, model),
        agreement=None if frozen else agreement(folds),
        subsets=subsets,
        scoring=scoring if isinstance(scoring, str) else "score",
        n_rows=len(np.unique(rows)),
        _table=table,
        _subgroups=by_group,
        _recalled=recalled,
        _understated=unmeasured and any(fold.met_gaps for fold in folds),
    )


def _weighted_accuracy(
    classes: Any, class_weights: Any, model: Any, X: Any, y: Any, sample_weight: Any = 1
) -> float:
    weights = sample_weight * ((y[:, None] == classes) @ class_weights)
    return np.average(model.predict(X) == y, weights=weights)
