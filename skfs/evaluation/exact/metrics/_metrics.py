"""From responses known within bounds to scores known within bounds."""

from inspect import signature

import numpy as np
from sklearn.metrics import brier_score_loss

from .._protocol import Declined, Fold
from ._counting import choose, choose_by_sign, counted_scores, matthews, tally
from ._ranking import average_precision, find_twins, roc_auc
from ._row_losses import bound_losses
from ._scorers import (
    LABEL_METRICS,
    RANK_METRICS,
    REGRESSION_METRICS,
    Scoring,
    as_scoring,
)
from ._softmax import EPS, softmax

EVERY_ROW = slice(None)
Rows = np.ndarray | slice | None

# The argument came with the release that took Brier's score beyond two classes.
_BRIER_TAKES_MANY = "scale_by_half" in signature(brier_score_loss).parameters


def check_scoring(
    scoring: str | Scoring, *, classifier: bool, proba: bool = True
) -> None:
    """Decline a scoring that is not covered for this kind of estimator."""
    scoring = as_scoring(scoring)
    if classifier == (scoring.name in REGRESSION_METRICS):
        kind = "classifier" if classifier else "regressor"
        raise Declined(
            f"The score {scoring.name} has no exact form for a {kind}. Choose a "
            f"scoring that is meant for {kind}s."
        )
    if scoring.needs_proba and not proba:
        raise Declined(
            f"The score {scoring.name} needs predict_proba, which this estimator "
            "lacks. Score its labels or its decision_function."
        )


def mark_unsure(answer: np.ndarray, unsure: np.ndarray | slice) -> np.ndarray:
    """Give up, in place, on the changes that ``unsure`` picks."""
    for side, value in zip(answer, (np.nan, -np.inf, np.inf), strict=True):
        side[unsure] = value
    return answer


def _bounds(values: np.ndarray, errors: np.ndarray | float) -> np.ndarray:
    bounds = np.empty((3, *values.shape))
    bounds[0] = values
    np.subtract(values, errors, out=bounds[1])
    np.add(values, errors, out=bounds[2])
    return bounds


def _drop_not_finite(answer: np.ndarray, *arrays: np.ndarray) -> np.ndarray:
    """Give up on changes with an entry that is not finite; they are the first axis."""
    for array in arrays:
        finite = np.isfinite(array)
        if not finite.all():
            unsure = ~finite.reshape(len(finite), -1).all(axis=1)
            mark_unsure(answer, np.broadcast_to(unsure, answer.shape[1]))
    return answer


def _as_batch(errors: np.ndarray | float, ndim: int) -> np.ndarray:
    return np.reshape(errors, (1,) * (ndim - np.ndim(errors)) + np.shape(errors))


class _Metric:
    """One scoring on the test side of one fold.

    The ``of_`` methods answer for a batch of changes. With ``rows=None`` they give
    scores, of shape (3, n_changes). Otherwise the responses are those of the test
    rows that ``rows`` picks, and so are the losses: (3, n_changes, n_rows).
    """

    def __init__(self, scoring: str | Scoring, fold: Fold, eps: float | None) -> None:
        self.scoring = as_scoring(scoring)
        self._eps = fold.eps if eps is None else eps
        self._weighted = fold.test_weight is not None
        self._defined = True  # row losses may exist where the scorer fails
        n_rows = len(fold.y_test)
        if n_rows == 0:
            raise Declined("A fold has no test rows.")
        self.weight = np.ones(n_rows)
        if fold.test_weight is not None:
            self.weight = np.array(fold.test_weight, dtype=np.float64)
            if not (self.weight.min() >= 0 and 0 < self.weight.sum() < np.inf):
                raise Declined("Test weights are negative, infinite or all zero.")
        self.share = self.weight / self.weight.sum()
        # Ours are running sums in double precision; scikit-learn's are pairwise.
        self._rounding = EPS * n_rows + 32 * self._eps

    def _widen(self, scores: np.ndarray, margin: np.ndarray | float) -> np.ndarray:
        scores[1] -= margin
        scores[2] += margin
        return scores if self._defined else mark_unsure(scores, slice(None))


class RegressionMetric(_Metric):
    """Errors and deviances. ``eps`` is that of the predictions' dtype.

    With several targets, predictions have an axis for them before that of the rows,
    and scores and losses are means over the targets.

    Attributes
    ----------
    squared : bool
        Whether the score follows from the mean squared error of the predictions.
    """

    def __init__(
        self, scoring: str | Scoring, fold: Fold, eps: float | None = None
    ) -> None:
        super().__init__(scoring, fold, eps)
        self._loss, self._summary = REGRESSION_METRICS[self.scoring.name]
        self._y = np.ascontiguousarray(fold.y_test.T)
        self._inverse = fold.inverse
        if self._loss == "deviance" and self._y.ndim > 1:
            raise Declined("Deviances take a single target.")
        self.squared = self._inverse is None and (
            self._loss in ("squared", "deviance") and not self.scoring.power
        )
        if self._summary == "explained":
            self._find_null_loss()

    def _find_null_loss(self) -> None:
        """Measure the loss of the test rows' own mean, and how well that is known."""
        y = self._y
        mean = (y @ self.share)[..., None]
        drift = self._rounding * np.abs(y).max(axis=-1, keepdims=True)
        with np.errstate(all="ignore"):
            if self.scoring.power:
                bounds = _bounds(np.full((1, len(y)), mean), drift)
                null, low, high = self._losses(y, bounds)[:, 0] @ self.share
                error = high - low
            else:  # the scorer centres on a rounded mean, of targets it may round too
                null, error = (y - mean) ** 2 @ self.share, drift[..., 0] ** 2
        self._defined = bool(np.all(null > 4 * error))
        self._null = null if self._defined else 1.0
        if self._defined:
            self._rounding = 2 * (self._rounding + float(np.max(error / null)))

    def _losses(self, y: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        return bound_losses(self._loss, self.scoring.power, y, bounds, self._eps)

    def of_predictions(
        self, values: np.ndarray, errors: np.ndarray | float, rows: Rows = None
    ) -> np.ndarray:
        """Take predictions (n_changes, n_rows), and errors that broadcast to them."""
        with np.errstate(invalid="ignore", over="ignore"):
            return self.of_bounds(_bounds(values, errors), rows)

    def of_bounds(self, bounds: np.ndarray, rows: Rows = None) -> np.ndarray:
        """Take predictions, bounded: (3, n_changes, n_rows)."""
        y = self._y if rows is None else self._y[..., rows]
        with np.errstate(all="ignore"):
            if self._inverse is not None:
                bounds = self._inverse(bounds)
            losses = self._losses(y, bounds)
            if rows is None:
                return self.of_mean_losses(losses @ self.share)
            if y.ndim > 1:
                losses = losses.mean(axis=2)
            losses[1] *= 1 - 4 * self._eps
            losses[2] *= 1 + 4 * self._eps
        return _drop_not_finite(losses, losses[2])

    def of_mean_losses(self, losses: np.ndarray) -> np.ndarray:
        """Take bounds (3, n_changes) on the weighted mean of the row losses."""
        scores = losses[[0, 2, 1]]
        with np.errstate(invalid="ignore", over="ignore"):
            if not self.scoring.power:  # a rounded deviance may be below zero
                np.maximum(scores, 0, out=scores)
            if self._summary == "root":
                np.sqrt(scores, out=scores)
            elif self._summary == "explained":
                scores /= self._null
            if scores.ndim > 2:
                scores = scores.mean(axis=2)
            margin = self._rounding * scores[1]
            if self._summary == "explained":
                scores = self._widen(1 - scores, margin + 2 * self._eps)
            else:
                scores = self._widen(-scores, margin)
        return _drop_not_finite(scores, losses[2])


class ClassificationMetric(_Metric):
    """Scores of labels, ranks and probabilities.

    ``eps`` is that of the probabilities' dtype. Responses cover only the classes
    that the estimator is trained on, in order.

    Attributes
    ----------
    trained : ndarray
        Those classes, as positions in ``fold.classes``.
    counted : bool
        Whether only the predicted labels matter.
    ranked : bool
        Whether only the order of the responses matters.
    truth : ndarray of bool, (n_trained, n_test)
    weight : ndarray, (n_test,)
    """

    def __init__(
        self, scoring: str | Scoring, fold: Fold, eps: float | None = None
    ) -> None:
        super().__init__(scoring, fold, eps)
        name = self.scoring.name
        assert fold.classes is not None
        n_classes = len(fold.classes)
        in_train = np.bincount(fold.y_train, minlength=n_classes) > 0
        self.trained = np.flatnonzero(in_train)
        if len(self.trained) < 2:
            raise Declined("A fold trains on fewer than two classes.")
        self.counted = name in LABEL_METRICS
        self.ranked = name in RANK_METRICS
        self.truth = fold.y_test == self.trained[:, None]
        self._labels = np.searchsorted(self.trained, fold.y_test)
        support = np.bincount(fold.y_test, self.weight, n_classes)
        untrained = support[~in_train & (support > 0)]
        self._support = np.concatenate([support[in_train], untrained])
        whole_weights = not self._weighted or (
            support.sum() < 2**50 and not (self.weight % 1).any()
        )
        # NumPy sums eight or more terms in an order that depends on their places.
        same_order = not len(untrained) and (n_classes < 8 or support.all())
        self._to_the_bit = whole_weights and (name == "accuracy" or same_order)

        if not self.counted:
            if not in_train[fold.y_test].all():
                raise Declined("A fold tests on a class that it does not train on.")
            self._defined = bool(self._support.all())
            if not self._defined and name not in ("neg_log_loss", "decision"):
                raise Declined(f"{name} needs every class among a fold's test rows.")
        macro = name == "fbeta" and self.scoring.average == "macro"
        if macro and not (self.weight.all() or support.all()):
            raise Declined("Macro averages count the classes of rows with no weight.")
        self._positive = self._find_positive(fold.classes)

    def _find_positive(self, classes: np.ndarray) -> int:
        """Give the positive class's place among the trained ones."""
        name, label = self.scoring.name, self.scoring.pos_label
        labels, brier = classes[self.trained].tolist(), "brier" in name
        two_only = name == "roc_auc" or self.scoring.average == "binary"
        if (two_only or (brier and not _BRIER_TAKES_MANY)) and len(classes) != 2:
            raise Declined(f"The score {name} needs two classes.")
        if len(labels) > 2:
            if name == "average_precision" and label != 1:
                raise Declined("With more than two classes, pos_label must be 1.")
            return 1
        if label is None:
            if self.scoring.average == "binary" or (
                brier and isinstance(labels[0], str)
            ):
                raise Declined(f"The score {name} needs a pos_label.")
            return 1
        if label not in labels:  # the scorer looks for it even where it averages
            raise Declined(f"The score {name} needs a class labelled {label!r}.")
        return labels.index(label)

    def of_decisions(
        self, values: np.ndarray, errors: np.ndarray | float, rows: Rows = None
    ) -> np.ndarray:
        """Take ``decision_function``, whose logistic or softmax is ``predict_proba``.

        ``values`` is (n_changes, n_rows) for two classes, else (n_changes,
        n_classes, n_rows). ``errors`` broadcasts to it.
        """
        errors = _as_batch(errors, values.ndim)
        with np.errstate(invalid="ignore", over="ignore"):
            if self.counted and values.ndim == 2:
                answer = self.of_choices(choose_by_sign(values, errors), rows)
            else:
                answer = self._of_decision_bounds(_bounds(values, errors), rows)
        return _drop_not_finite(answer, values, errors)

    def _of_decision_bounds(self, bounds: np.ndarray, rows: Rows) -> np.ndarray:
        binary = bounds.ndim == 3
        if self.counted:
            return self.of_choices(choose(bounds), rows)
        if self.scoring.name == "decision":
            return bounds if binary else self._of_own_class(bounds, rows)
        if not self.scoring.needs_proba:
            if binary:
                bounds = np.stack([-bounds[[0, 2, 1]], bounds], axis=2)
            return self._of_ranks(bounds)
        if binary:
            bounds = np.stack([np.zeros_like(bounds), bounds], axis=2)
        return self.of_probabilities(softmax(bounds, self._eps), rows)

    def of_log_joint(
        self,
        values: np.ndarray,
        errors: np.ndarray | float,
        rows: Rows = None,
        keys: np.ndarray | None = None,
    ) -> np.ndarray:
        """Take (n_changes, n_classes, n_rows) scores, seen only through a softmax.

        Rows with equal ``keys``, (n_changes, n_rows), are known to tie.
        """
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            if self.counted and len(self.truth) == 2:  # a sign is quicker to judge
                errors = np.broadcast_to(errors, values.shape)
                lead, doubt = values[:, 1] - values[:, 0], errors[:, 0] + errors[:, 1]
                return self.of_decisions(lead, doubt, rows)
            bounds = _bounds(values, errors)
            if self.counted:
                answer = self.of_choices(choose(bounds), rows)
            elif self.ranked:
                answer = self._of_ranks(softmax(bounds, self._eps), keys)
            else:
                answer = self.of_probabilities(softmax(bounds, self._eps), rows)
        return _drop_not_finite(answer, bounds[1])

    def of_probabilities(self, bounds: np.ndarray, rows: Rows = None) -> np.ndarray:
        """Take ``predict_proba``, bounded: (3, n_changes, n_classes, n_rows)."""
        if self.counted:
            return self.of_choices(choose(bounds), rows)
        if self.ranked:
            return self._of_ranks(bounds)

        brier = "brier" in self.scoring.name
        losses = (self._squared_errors if brier else self._log_losses)(bounds, rows)
        eps = self._eps
        if rows is not None:
            losses[1] -= 4 * eps * (1 + losses[1])
            losses[2] += 4 * eps * (1 + losses[2])
            return losses
        scores = -(losses @ self.share)[[0, 2, 1]]
        self._widen(scores, 2 * eps - self._rounding * scores[1])
        if self.scoring.name.startswith("neg_"):
            return scores
        shares = self._support / self._support.sum()
        null = shares @ (1 - shares) if brier else -shares @ np.log(shares)
        scores /= null / 2 if brier and len(shares) == 2 else null
        return self._widen(1 + scores, 4 * self._rounding * (1 - scores[1] / null))

    def _of_own_class(self, bounds: np.ndarray, rows: Rows) -> np.ndarray:
        labels = self._labels if rows is None else self._labels[rows]
        places = labels * len(labels) + np.arange(len(labels))
        return bounds.reshape(*bounds.shape[:2], -1).take(places, axis=2)

    def _squared_errors(self, bounds: np.ndarray, rows: Rows) -> np.ndarray:
        """Give Brier's loss: that of the positive class, or the sum over many."""
        truth = self.truth if rows is None else self.truth[:, rows]
        if len(truth) == 2:
            positive = slice(self._positive, self._positive + 1)
            truth, bounds = truth[positive], bounds[:, :, positive]
        return np.square(np.where(truth, 1 - bounds[[0, 2, 1]], bounds)).sum(axis=2)

    def _log_losses(self, bounds: np.ndarray, rows: Rows) -> np.ndarray:
        labels = self._labels if rows is None else self._labels[rows]
        given = self._of_own_class(bounds, rows)[[0, 2, 1]]
        if len(self.truth) == 2:  # the scorer is handed the second column alone
            scored = np.where(labels == 1, given, 1 - bounds[:, :, 1])
            if rows is not None:  # a row's loss may be read from either
                np.maximum(scored[1], given[1], out=scored[1])
                np.minimum(scored[2], given[2], out=scored[2])
            given = scored
        # The scorer clips at the epsilon of whichever dtype it gets.
        eps = self._eps
        limits = ((eps, 1 - eps), (eps, 1 - EPS), (EPS, 1 - eps))
        for side, (least, most) in zip(given, limits, strict=True):
            np.clip(side, least, most, out=side)
        return np.negative(np.log(given, out=given), out=given)

    def of_choices(self, chosen: np.ndarray, rows: Rows = None) -> np.ndarray:
        """Take whether each class is predicted: by estimate, surely and possibly."""
        if rows is not None:
            return 1.0 - (chosen & self.truth[:, rows]).any(axis=2)[[0, 2, 1]]
        weight = self.weight if self._weighted else self.weight[:0]
        return self.of_tally(tally(chosen, self.truth, weight))

    def of_tally(self, totals: np.ndarray) -> np.ndarray:
        """Take the weights of right and wrong predictions, as ``tally`` gives them."""
        if self.scoring.name == "matthews_corrcoef":
            rounding = 0.0 if self._to_the_bit else 4 * len(self.weight) * EPS
            return matthews(totals, self._support, rounding)
        scores = counted_scores(self.scoring, totals, self._support, self._positive)
        if self._to_the_bit:
            return scores
        return self._widen(scores, 4 * len(self.weight) * EPS)

    def _of_ranks(
        self, bounds: np.ndarray, keys: np.ndarray | None = None
    ) -> np.ndarray:
        twins = None if keys is None else find_twins(keys)
        score = roc_auc if "roc_auc" in self.scoring.name else average_precision
        if len(self.truth) == 2:
            k = self._positive
            scores = score(bounds[:, :, k], self.truth[k], self.weight, twins)
        else:
            by_class = [
                score(bounds[:, :, k], positive, self.weight, twins)
                for k, positive in enumerate(self.truth)
            ]
            weights = self._support if self.scoring.average == "weighted" else None
            scores = np.average(by_class, axis=0, weights=weights)
        # Newer scikit-learns compute precisions in the responses' own dtype.
        single = 4 * self._eps * (score is average_precision)
        return self._widen(scores, 4 * len(self.weight) * EPS + single)
