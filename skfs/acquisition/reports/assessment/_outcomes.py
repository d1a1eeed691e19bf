"""What a policy and its rivals do on some rows, and how that is scored."""

import warnings
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ....features import check_table, take_rows
from ...serving import Acquisition, acquire_from_table
from ...training import score_beliefs
from .._stakes import class_codes, error_costs
from ..tree import PolicyTree

RIVALS = ("fixed_subset", "cascade", "everything", "nothing")


def source_of(policy: Any) -> Any:
    """Give the estimator behind a tree, if it has one; an estimator is its own."""
    return policy._policy if isinstance(policy, PolicyTree) else policy


def rivals_of(policy: Any, X: Any) -> dict[str, Acquisition]:
    """Run the rivals that a policy kept from its fit."""
    if (model := source_of(policy)) is None:
        return {}
    X, limits = check_table(model, X, reset=False), model._limits()
    rivals = {name: model._agent.rival(name, limits) for name in RIVALS}
    return {
        name: acquire_from_table(rival[0], rival[1], X)
        for name, rival in rivals.items()
        if rival
    }


class Outcome(NamedTuple):
    """One strategy's result for each row. ``proba`` has no columns for regression."""

    cost: np.ndarray
    loss: np.ndarray
    prediction: np.ndarray
    proba: np.ndarray

    @classmethod
    def of(
        cls, policy: Any, result: Acquisition, y: np.ndarray, classes: Any
    ) -> "Outcome":
        proba = np.zeros((len(y), 0 if classes is None else len(classes)))
        if classes is not None:  # a refit may not have met every class
            proba[:, class_codes(policy.classes_, classes)] = result.proba
        loss = result.cost + error_costs(policy, y, result)
        return cls(result.cost, loss, result.prediction, proba)

    def equals(self, other: "Outcome") -> bool:
        fields = ("cost", "prediction", "proba")
        return all(np.array_equal(getattr(self, f), getattr(other, f)) for f in fields)


@dataclass(frozen=True)
class Judge:
    """Scores outcomes. ``rows`` has the row of X that each of their entries is for."""

    X: Any
    rows: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    classes: np.ndarray | None
    scorer: Any

    def mean(self, values: np.ndarray, which: Any = slice(None)) -> float:
        return float(np.average(values[which], weights=self.weights[which]))

    def score(self, outcome: Outcome, which: Any = slice(None)) -> float:
        task: Any = (
            None if self.classes is None else SimpleNamespace(classes=self.classes)
        )
        answers = outcome.proba[which], outcome.prediction[which]
        X = None if self.scorer is None else take_rows(self.X, self.rows[which])
        return score_beliefs(
            self.scorer, task, *answers, X, self.y[which], self.weights[which]
        )

    def score_of_part(self, outcome: Outcome, which: Any) -> float:
        """Give NaN where these rows define no score, as when they lack a class."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                return self.score(outcome, which)
            except (ValueError, ZeroDivisionError):
                return np.nan
