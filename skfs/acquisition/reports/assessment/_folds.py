"""The folds of an assessment, and what each fit did in them."""

import warnings
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import PredefinedSplit, TimeSeriesSplit, check_cv
from sklearn.utils import Bunch

from ...._checks import check_number, is_integer
from ....evaluation import DefaultFolds, outer_splitter, split_params
from ....features import FeatureLayout, clone, take_rows
from ...data import warn_if_groups_are_split
from ...serving import Acquisition
from .._stakes import stakes_of
from ._outcomes import Outcome, rivals_of, source_of

# Rows on which the refits are compared with each other.
AGREEMENT_ROWS = 2000

Splits = list[tuple[np.ndarray, np.ndarray]]


class Fold(NamedTuple):
    """What one fit did on its held-out rows, and on the ``common`` rows of all fits."""

    outcomes: dict[str, Outcome]
    subset: tuple[Any, ...]
    stakes: dict[str, Any]
    classes: Any
    met_gaps: bool
    common: Any = None


def outer_splits(
    policy: Any, cv: Any, X: Any, y: np.ndarray, groups: Any, default: DefaultFolds
) -> tuple[Splits, bool]:
    """Give the splits, and whether they follow time."""
    if np.iterable(policy.cv) or isinstance(policy.cv, PredefinedSplit):
        raise ValueError(
            "The policy's cv lists rows by position, so it cannot be refitted on a "
            "part of them. Give it a number or a splitter, or assess it frozen."
        )
    if cv is None or is_integer(cv):
        check_number("cv", cv, low=2, integer=True, optional=True)
        same_kind = outer_splitter(policy.cv, cv or 5, default.units is not None)
        cv = same_kind or default.split(cv or 5, seed=0)
    rows = np.arange(len(y))
    splitter = check_cv(cv, y, classifier=is_classifier(policy))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        units = default.units if groups is None else groups
        splits = [(rows[a], rows[b]) for a, b in splitter.split(X, y, units)]
    if not splits:
        raise ValueError(f"cv={cv!r} gives no split. Give a number of folds.")
    warn_if_groups_are_split(splits, groups)
    return splits, isinstance(cv, TimeSeriesSplit)


def judged(policy: Any, X: Any, y: np.ndarray, classes: Any) -> Fold:
    """Run a fitted policy and its rivals on X."""
    own = policy.acquire(X)
    results = {"policy": own, **rivals_of(policy, X)}
    outcomes = {key: Outcome.of(policy, r, y, classes) for key, r in results.items()}
    subset: tuple[Any, ...] = ()
    if "fixed_subset" in results:
        layout = source_of(policy)._agent.layout
        asked = results["fixed_subset"].requested.any(axis=0)
        subset = tuple(
            layout.labels[g] for g, at in _priced(layout).items() if asked[at]
        )
    met_gaps = bool((own.requested & ~own.mask).any())
    known = getattr(policy, "classes_", None)
    return Fold(outcomes, subset, stakes_of(policy), known, met_gaps)


def refitted(
    policy: Any,
    X: Any,
    y: np.ndarray,
    classes: Any,
    params: dict[str, Any],
    split: tuple[np.ndarray, np.ndarray],
) -> Fold:
    train, test = split
    params = split_params(params, train, len(y))
    policy = clone(policy).fit(take_rows(X, train), y[train], **params)
    common = np.unique(np.linspace(0, len(y) - 1, AGREEMENT_ROWS).astype(np.intp))
    with warnings.catch_warnings():
        # A label that only this fold lacks is no fault in the user's data.
        warnings.filterwarnings("ignore", "(?s)Feature .* which fit never saw")
        fold = judged(policy, take_rows(X, test), y[test], classes)
        result = policy.acquire(take_rows(X, common))
    paid = result.mask[:, list(_priced(policy._agent.layout).values())]
    return fold._replace(common=replace(result, mask=paid))


def pooled(folds: list[Fold], kept: np.ndarray) -> dict[str, Outcome]:
    """Join each strategy's outcomes over the folds."""
    outcomes = {}
    for name in folds[0].outcomes:
        fields = zip(*(fold.outcomes[name] for fold in folds), strict=True)
        outcomes[name] = Outcome(*(np.concatenate(parts)[kept] for parts in fields))
    return outcomes


def agreement(folds: list[Fold]) -> Bunch:
    """Compare each pair of fits on the same rows."""
    pairs = combinations([fold.common for fold in folds], 2)
    alike = [_likeness(*pair) for pair in pairs] or [(np.nan, np.nan)]
    purchases, decisions = np.mean(alike, axis=0).tolist()
    return Bunch(purchases=purchases, decisions=decisions)


def _likeness(one: Acquisition, other: Acquisition) -> tuple[float, float]:
    n_bought = one.mask.sum() + other.mask.sum()
    purchases = 2 * (one.mask & other.mask).sum() / n_bought if n_bought else 1.0
    first, second = one.prediction, other.prediction
    if one.proba is None:  # Lin's concordance
        apart = np.square(first.mean(axis=0) - second.mean(axis=0))
        spread = first.var(axis=0) + second.var(axis=0) + apart
        return purchases, 1 - np.mean(np.square(first - second) / (spread + 1e-300))
    same = (one.abstained == other.abstained) & (one.abstained | (first == second))
    return purchases, same.mean()


def _priced(layout: FeatureLayout) -> dict[int, int]:
    """Give one column of each group that has to be paid for."""
    return {
        group: columns[0]
        for group, columns in enumerate(layout.groups)
        if group not in layout.fixed and layout.cost([group]) > 0
    }
