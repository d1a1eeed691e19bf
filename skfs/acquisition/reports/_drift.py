"""A batch's purchases and decisions, beside those that ``fit`` expected."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from sklearn.base import is_classifier

from ..._checks import reject
from ..serving import Acquisition

# The chance that an unchanged batch raises any alarm, shared among the quantities.
FALSE_ALARMS = 0.05
# The expectation comes from the models of the folds, which differ a little from the
# one that serves. So it is trusted no more than a sample of this many rows.
TRUSTED_ROWS = 300
# A regressor's prediction is extreme if it is beyond this quantile, at either end.
EXTREME = 0.05


class Check(NamedTuple):
    """One quantity, and the chance of so large a difference if nothing has changed."""

    quantity: str
    expected: float
    observed: float
    p_value: float


def drift(model: Any, result: Acquisition) -> dict[str, np.ndarray]:
    """Do what the estimators' ``drift`` says."""
    limits, agent = model._limits_in_force(), model._agent
    if not isinstance(result, Acquisition):
        raise reject("result", type(result).__name__, "what acquire(X) gives")
    fits = result.mask.shape[1] == model.n_features_in_
    if not (fits and (result.proba is not None) == is_classifier(model)):
        raise ValueError("result comes from another model. Give one of this model's.")
    if not len(result.cost):
        raise ValueError("result has no rows, so there is nothing to compare.")
    if agent.curve is not None and not agent.curve.measured:
        raise ValueError(
            "What to expect was measured at the old prices. Give with_costs some rows "
            "as X to measure it again; they need no labels."
        )
    plan = agent.plan(limits)
    expected = agent.expected(plan)
    if expected.beliefs is None:
        raise ValueError(
            "This policy was fitted by an earlier release, which kept no record of the "
            "decisions to expect. Refit it."
        )
    prediction, abstained = agent.decide(plan, expected.beliefs)
    checks = [
        _mean("cost", expected.cost, result.cost, expected.weights),
        *_purchases(agent.layout, expected, result),
        *_decisions(model, prediction, abstained, expected.weights, result),
    ]
    quantities, *figures, p_values = zip(*checks, strict=True)
    return {
        "quantity": np.array(quantities, dtype=object),
        "expected": np.array(figures[0]),
        "observed": np.array(figures[1]),
        "alarm": np.array(p_values) < FALSE_ALARMS / len(checks),
    }


def _purchases(layout: Any, expected: Any, result: Acquisition) -> Iterator[Check]:
    for group, (column, *_) in enumerate(layout.groups):
        name, weights = layout.requests[group], expected.weights
        held, asked = expected.when[:, group] != 0, expected.asked[:, group]
        got, wanted = result.mask[:, column], result.requested[:, column]
        if group not in layout.fixed and (asked.any() or wanted.any()):
            yield _share(f"bought: {name}", held, got, weights)
        if asked.any() and wanted.any():
            # Whether a source answers does not depend on the model.
            gaps = ~held[asked], ~got[wanted]
            yield _share(f"asked in vain: {name}", *gaps, weights[asked], np.inf)


def _decisions(
    model: Any,
    prediction: np.ndarray,
    abstained: np.ndarray,
    weights: np.ndarray,
    result: Acquisition,
) -> Iterator[Check]:
    if is_classifier(model):
        for label in model.classes_:
            then = (prediction == label) & ~abstained
            now = (result.prediction == label) & ~result.abstained
            yield _share(f"predicted: {label}", then, now, weights)
        if model.abstain_cost is not None:
            yield _share("abstained", abstained, result.abstained, weights)
        return
    targets = [
        part.reshape(len(part), -1).T for part in (prediction, result.prediction)
    ]
    for at, (then, now) in enumerate(zip(*targets, strict=True)):
        suffix = f": target {at}" * (len(targets[0]) > 1)
        # A fold's constant answer is near the served one, and seldom equal to it.
        slack = 0.1 * np.ravel(model._agent.task.scale)[at]
        low, high = np.quantile(then, [EXTREME, 1 - EXTREME])
        extreme = [(own < low - slack) | (own > high + slack) for own in (then, now)]
        yield _mean(f"mean prediction{suffix}", then, now, weights, slack)
        yield _share(f"extreme predictions{suffix}", extreme[0], extreme[1], weights)


def _share(
    name: str,
    then: np.ndarray,
    now: np.ndarray,
    weights: np.ndarray,
    most_rows: float = TRUSTED_ROWS,
) -> Check:
    """Compare two shares by Fisher's exact test."""
    share = np.average(then, weights=weights)
    n_rows = round(min(_n_rows(weights), most_rows))
    n_all, n_hits = n_rows + len(now), round(share * n_rows) + now.sum()
    tails = stats.hypergeom.cdf(
        [now.sum(), (~now).sum()], n_all, [n_hits, n_all - n_hits], len(now)
    )
    return Check(name, share, now.mean(), 2 * tails.min())


def _mean(
    name: str,
    then: np.ndarray,
    now: np.ndarray,
    weights: np.ndarray,
    slack: float = 0.0,
) -> Check:
    mean = np.average(then, weights=weights)
    variance = np.average((then - mean) ** 2, weights=weights)
    n_rows = min(_n_rows(weights), TRUSTED_ROWS)
    noise = np.sqrt(variance / n_rows + max(variance, now.var()) / len(now))
    gap = abs(now.mean() - mean) - slack - 1e-6 * abs(mean)
    # Student's tails keep a few dear rows in a small batch from raising an alarm.
    p_value = 2 * stats.t.sf(gap / max(noise, 1e-150), max(len(now) - 1, 1))
    return Check(name, mean, now.mean(), p_value if len(now) > 1 else 1.0)


def _n_rows(weights: np.ndarray) -> float:
    """Give the number of equal rows that would measure a mean as well."""
    return weights.sum() ** 2 / (weights @ weights)
