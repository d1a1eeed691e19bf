"""Scores of beliefs, with the noise in them."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from ..._checks import reject
from ...features import take_rows
from ..data import Classification, Task, TrainingSet
from ..policy import Simulator

# Rows are sampled by class only for scores that can weigh them back.
WEIGHTED_METRICS = (
    "accuracy_score",
    "average_precision_score",
    "balanced_accuracy_score",
    "brier_score_loss",
    "f1_score",
    "fbeta_score",
    "log_loss",
    "matthews_corrcoef",
    "precision_score",
    "recall_score",
    "roc_auc_score",
)


class _Answers(BaseEstimator):
    """Shows a scorer predictions that have been made already."""

    def __init__(self, task: Any, belief: np.ndarray, prediction: np.ndarray) -> None:
        self.task, self.belief, self.prediction = task, belief, prediction

    def predict(self, X: Any) -> np.ndarray:
        return self.prediction


class _Numbers(RegressorMixin, _Answers):
    pass


class _Classes(ClassifierMixin, _Answers):
    @property
    def classes_(self) -> np.ndarray:
        return self.task.classes

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.belief / self.belief.sum(axis=1, keepdims=True)


def check_scorer(scoring: Any) -> Any:
    if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
        raise reject("scoring", scoring, "None, a scorer's name or a callable")
    return get_scorer(scoring)


def score_beliefs(
    scorer: Any,
    task: Task,
    belief: np.ndarray,
    prediction: np.ndarray,
    X: Any,
    y: Any,
    weights: Any,
) -> float:
    """Apply a scorer, or else accuracy or R2, to answers that are already made."""
    kind = _Classes if hasattr(task, "classes") else _Numbers
    answers = kind(task, belief.astype(float), prediction)
    uniform = weights is None or np.ptp(weights) == 0
    extra = {} if uniform else {"sample_weight": weights}
    if scorer is None:
        return float(answers.score(X, y, **extra))
    return float(scorer(answers, X, y, **extra))


class HeldOutScorer:
    """Scores beliefs about up to ``limit`` held-out rows."""

    def __init__(
        self,
        data: TrainingSet,
        task: Task,
        scorer: Any,
        limit: int,
        rng: np.random.Generator,
    ) -> None:
        rows, stands_for = data.sample(data.held_out, limit, rng)
        if scorer is not None and not takes_weights(scorer):
            rows = rng.permutation(data.held_out)[:limit]
            stands_for = np.ones(len(rows))
        self.data, self.task, self.scorer, self.rows = data, task, scorer, rows
        self.codes, self.truth = data.codes[rows], data.truth[rows]
        self.frequencies = data.frequencies[rows] * stands_for
        weights = data.weights[rows] * stands_for
        self.shares = weights / weights.sum()
        self.mean_weight = weights.sum() / self.frequencies.sum()
        self.originals = data.original(rows)

    @property
    def n_rows(self) -> float:
        """The number of distinct rows of equal weight that would be as informative."""
        return 1 / np.square(np.bincount(self.originals, self.shares)).sum()

    def error(self, values: np.ndarray) -> float:
        return self.data.error(self.rows, self.shares, values)

    def leads(self, differences: np.ndarray, n_errors: float) -> bool:
        """Tell whether their mean is above zero by so many standard errors."""
        return bool(
            differences @ self.shares > n_errors * self.error(differences) + 1e-9
        )

    def mean(self, costs: np.ndarray) -> float:
        return float(np.average(costs, weights=self.frequencies))

    def merits(self, belief: np.ndarray, truth: Any = None) -> np.ndarray:
        """Give what a reward is paid for, row by row."""
        truth = self.truth if truth is None else truth
        return self.task.merit(belief, truth, self._bias(belief))

    def values(self, belief: np.ndarray, truth: Any = None) -> np.ndarray:
        """Add to a classifier's merits its smooth loss, which has far less noise."""
        task, truth = self.task, self.truth if truth is None else truth
        if not isinstance(task, Classification):
            return self.merits(belief, truth)
        unit = task.loss_unit if task.in_money else 1 - task.prior @ task.prior
        return self.merits(belief, truth) - unit * task.loss(belief, truth)

    def score(self, belief: np.ndarray) -> float:
        """Give the user's score, or without a scorer the mean value."""
        if self.scorer is None:
            return float(self.values(belief) @ self.shares)
        data, rows = self.data, self.rows
        answers = belief, self.task.decide(belief, self._bias(belief))[0]
        X, y = take_rows(data.X, self.originals), data.y[rows]
        score = score_beliefs(self.scorer, self.task, *answers, X, y, self.frequencies)
        if not np.isfinite(score):
            raise ValueError(
                f"scoring gave {score} on {len(rows)} held-out rows, so policies "
                "cannot be compared. Use a scorer that is defined for any predictions, "
                "constant ones included."
            )
        return score

    def _bias(self, belief: np.ndarray) -> Any:
        return self.task.class_bias(belief, self.codes, self.frequencies)


def takes_weights(scorer: Any) -> bool:
    """Tell whether a scorer is known to accept ``sample_weight``."""
    return type(scorer).__module__.startswith("sklearn.") and any(
        f"({name}" in repr(scorer) for name in WEIGHTED_METRICS
    )


def whole_row_beliefs(simulator: Simulator, rows: np.ndarray) -> np.ndarray:
    """Give the beliefs of rows that hold all that they have."""
    states = simulator.start(rows)
    states.asked[:], states.when[:] = True, simulator.available[rows]
    return simulator.believe(states)
