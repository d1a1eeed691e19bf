"""Scores of beliefs, with the noise in them."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from ..._checks import reject
from ...features import take_rows
from .._tuning import TUNING
from ..data import Classification, Task, TrainingSet
from ..policy import Simulator

# Random halves of the rows behind a standard error; a scorer is slow, so it gets few.
N_HALVES, N_SCORER_HALVES = 40, 8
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
    """Scores up to ``limit`` held-out rows: all of them, and then random halves.

    A score, or a difference of scores, varies over the halves by about its standard
    error. That holds for any scorer.
    """

    def __init__(
        self,
        simulator: Simulator,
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
        self.weights = data.weights[rows] * stands_for
        if task.in_money:  # a few dear mistakes would otherwise decide everything
            informed = whole_row_beliefs(simulator, rows)
            self.truth = self.truth + TUNING.money_trust * (informed - self.truth)
        n_halves = N_HALVES if scorer is None else N_SCORER_HALVES
        self.samples = np.ones((1 + n_halves, len(rows)), dtype=bool)
        for code in np.unique(self.codes):
            members = np.flatnonzero(self.codes == code)
            kept = np.tile(np.arange(len(members)) >= len(members) // 2, (n_halves, 1))
            self.samples[1:, members] = rng.permuted(kept, axis=1)
        shares = self.samples * self.weights
        self.shares = shares / shares.sum(axis=1, keepdims=True)

    def mean_cost(self, costs: np.ndarray) -> float:
        return float(np.average(costs, weights=self.frequencies))

    def merit(self, belief: np.ndarray) -> float:
        """Give the mean of what a reward is paid for, class weights included."""
        merits = self.task.merit(belief, self.truth, self._bias(belief))
        return float(merits @ self.weights / self.frequencies.sum())

    def scores(
        self, belief: np.ndarray, *, smooth: bool, halves: bool = True
    ) -> np.ndarray:
        """Give the score on all rows, followed by those on the halves.

        With no scorer that is the task's merit. ``smooth`` adds a part of its loss to
        accuracy, which tells policies apart with fewer rows.
        """
        task, bias = self.task, self._bias(belief)
        if self.scorer is not None:
            prediction, _ = task.decide(belief, bias)
            samples = self.samples if halves else self.samples[:1]
            return np.array([self._apply(belief, prediction, kept) for kept in samples])
        values = task.merit(belief, self.truth, bias)
        if smooth and isinstance(task, Classification) and not task.in_money:
            values = values - (1 - task.prior @ task.prior) * task.loss(
                belief, self.truth
            )
        return self.shares @ values

    def standard_error(self, belief: np.ndarray) -> float:
        """Give the noise in the score itself.

        Halves keep the classes' shares, so they would show none in always answering
        with the largest class, and luck on a few rows would then count as a gain.
        """
        if self.scorer is not None:
            return float(self.scores(belief, smooth=False)[1:].std())
        merits = self.task.merit(belief, self.truth, self._bias(belief))
        shares = self.shares[0]
        return float(np.sqrt((merits - shares @ merits) ** 2 @ shares**2))

    def _bias(self, belief: np.ndarray) -> Any:
        return self.task.class_bias(belief, self.codes, self.frequencies)

    def _apply(
        self, belief: np.ndarray, prediction: np.ndarray, kept: np.ndarray
    ) -> float:
        data, rows = self.data, self.rows[kept]
        X, y, weights = take_rows(data.X, rows), data.y[rows], self.frequencies[kept]
        answers = belief[kept], prediction[kept]
        score = score_beliefs(self.scorer, self.task, *answers, X, y, weights)
        if not np.isfinite(score):
            raise ValueError(
                f"scoring gave {score} on {len(rows)} held-out rows, so policies "
                "cannot be compared. Use a scorer that is defined for any predictions, "
                "constant ones included."
            )
        return score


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


def beats(challenger: np.ndarray, holder: np.ndarray, margin: float) -> bool:
    """Tell whether the first scores lead by more than ``margin`` standard errors."""
    lead = challenger - holder
    return bool(lead[0] > margin * lead[1:].std() + 1e-9)
