"""Scores of beliefs, with the noise in them."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from .._checks import reject
from ..features import take_rows
from ._tasks import Classification, Task, squared_distance
from ._training_set import TrainingSet


class _Answers(BaseEstimator):
    """Shows a scorer predictions that have been made already."""

    def __init__(self, task: Any, belief: np.ndarray) -> None:
        self.task, self.belief = task, belief

    def predict(self, X: Any) -> np.ndarray:
        return self.task.prediction(self.belief)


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
    scorer: Any, task: Task, belief: np.ndarray, X: Any, y: Any, weights: Any
) -> float:
    """Apply a scorer, or else accuracy or R2, to the predictions in ``belief``."""
    kind = _Classes if isinstance(task, Classification) else _Numbers
    answers = kind(task, belief.astype(float))
    uniform = weights is None or np.ptp(weights) == 0
    extra = {} if uniform else {"sample_weight": weights}
    if scorer is None:
        return float(answers.score(X, y, **extra))
    return float(scorer(answers, X, y, **extra))


class Judge:
    """Scores held-out rows: all of them, and then random halves.

    A score, or a difference of scores, varies over the halves by about its
    standard error. That holds for any scorer.
    """

    def __init__(
        self,
        data: TrainingSet,
        X: Any,
        rows: np.ndarray,
        scorer: Any,
        rng: np.random.Generator,
    ) -> None:
        self.data, self.X, self.rows, self.scorer = data, X, rows, scorer
        self.truth = data.truth[rows]
        self.frequencies = data.frequencies[rows] / data.frequencies[rows].sum()
        kinds = self.truth.argmax(axis=1)
        self.samples = np.ones((41 if scorer is None else 9, len(rows)), dtype=bool)
        for sample in self.samples[1:]:
            for kind in np.unique(kinds):
                members = rng.permutation(np.flatnonzero(kinds == kind))
                sample[members[: len(members) // 2]] = False
        shares = self.samples * data.weights[rows]
        self.shares = shares / shares.sum(axis=1, keepdims=True)

    def mean_cost(self, costs: np.ndarray) -> float:
        return float(self.frequencies @ costs)

    def merit(self, belief: np.ndarray) -> float:
        """Give the mean of what a reward is paid for, class weights included."""
        data = self.data
        merits = data.task.merit(belief, self.truth) * data.weights[self.rows]
        return float(merits.sum() / data.frequencies[self.rows].sum())

    def scores(
        self, belief: np.ndarray, *, smooth: bool, halves: bool = True
    ) -> np.ndarray:
        """Give the score on all rows, followed by those on the halves.

        With no scorer that is accuracy or negative squared error. ``smooth`` adds
        the Brier score to accuracy, which tells policies apart with fewer rows.
        """
        if self.scorer is not None:
            samples = self.samples if halves else self.samples[:1]
            return np.array([self._apply_scorer(belief, s) for s in samples])
        values = -squared_distance(belief, self.truth)
        if isinstance(self.data.task, Classification):
            values = self.data.task.merit(belief, self.truth) + smooth * values
        return self.shares @ values

    def _apply_scorer(self, belief: np.ndarray, sample: np.ndarray) -> float:
        data, rows = self.data, self.rows[sample]
        X, y, weights = take_rows(self.X, rows), data.y[rows], data.frequencies[rows]
        score = score_beliefs(self.scorer, data.task, belief[sample], X, y, weights)
        if not np.isfinite(score):
            raise ValueError(
                f"scoring gave {score} on {len(rows)} held-out rows, so policies "
                "cannot be compared. Use a scorer that is defined for any predictions, "
                "constant ones included."
            )
        return score


def beats(challenger: np.ndarray, holder: np.ndarray, margin: float) -> bool:
    """Tell whether the first scores lead by more than ``margin`` standard errors."""
    lead = challenger - holder
    return bool(lead[0] > margin * lead[1:].std() + 1e-9)
