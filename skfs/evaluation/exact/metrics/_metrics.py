"""From responses known within bounds to scores known within bounds."""

import numpy as np

from .._protocol import Declined, Fold
from ._counting import COUNTED, choose, choose_by_sign, counted_scores, tally
from ._ranking import average_precision, find_twins, roc_auc
from ._softmax import EPS, softmax

RANKED = frozenset(["roc_auc", "average_precision"])
PROBABILISTIC = frozenset(["neg_log_loss", "roc_auc_ovr", "roc_auc_ovr_weighted"])
SQUARED = frozenset(["r2", "neg_mean_squared_error", "neg_root_mean_squared_error"])
REGRESSION = SQUARED | {"neg_mean_absolute_error"}

EVERY_ROW = slice(None)
Rows = np.ndarray | slice | None


def check_scoring(scoring: str, *, classifier: bool, proba: bool = True) -> None:
    """Decline a scoring that is not covered for this kind of estimator."""
    covered = COUNTED | RANKED if classifier else REGRESSION
    if scoring not in covered and not (
        classifier and proba and scoring in PROBABILISTIC
    ):
        raise Declined(f"scoring={scoring!r} has no exact form for this estimator")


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

    def __init__(self, scoring: str, fold: Fold, eps: float | None = None) -> None:
        self.scoring = scoring
        self._eps = fold.eps if eps is None else eps
        self._weighted = fold.test_weight is not None
        self._defined = True  # row losses may exist where the scorer fails
        n_rows = len(fold.y_test)
        if n_rows == 0:
            raise Declined("a fold has no test rows")
        self._weight = np.ones(n_rows)
        if fold.test_weight is not None:
            self._weight = np.array(fold.test_weight, dtype=np.float64)
            if not (self._weight.min() >= 0 and 0 < self._weight.sum() < np.inf):
                raise Declined("test weights are negative, infinite or all zero")
        self._share = self._weight / self._weight.sum()
        # Ours are running sums in double precision; scikit-learn's are pairwise.
        self._rounding = EPS * n_rows + 32 * self._eps

    def _widen(self, scores: np.ndarray, margin: np.ndarray | float) -> np.ndarray:
        scores[1] -= margin
        scores[2] += margin
        return scores if self._defined else mark_unsure(scores, slice(None))


class RegressionMetric(_Metric):
    """Squared and absolute error. ``eps`` is that of the predictions' dtype."""

    def __init__(self, scoring: str, fold: Fold, eps: float | None = None) -> None:
        super().__init__(scoring, fold, eps)
        self._y = fold.y_test
        if scoring == "r2":
            self._variance = (self._y - self._y @ self._share) ** 2 @ self._share
            # The scorer centres on a rounded mean, of targets that it may round too.
            drift = (self._rounding * np.abs(self._y).max()) ** 2
            self._defined = bool(self._variance > 4 * drift)
            if self._defined:
                self._rounding = 2 * (self._rounding + drift / self._variance)
            else:
                self._variance = 1.0

    def of_predictions(
        self, values: np.ndarray, errors: np.ndarray | float, rows: Rows = None
    ) -> np.ndarray:
        """Take predictions (n_changes, n_rows), and errors that broadcast to them."""
        with np.errstate(invalid="ignore", over="ignore"):
            return self.of_bounds(_bounds(values, errors), rows)

    def of_bounds(self, bounds: np.ndarray, rows: Rows = None) -> np.ndarray:
        """Take predictions, bounded: (3, n_changes, n_rows)."""
        y = self._y if rows is None else self._y[rows]
        with np.errstate(invalid="ignore", over="ignore"):
            slack = self._eps * np.abs(y)  # the scorer may round the targets
            above, below = bounds[2] - (y - slack), (y + slack) - bounds[1]
            losses = np.stack(
                [
                    np.abs(bounds[0] - y),
                    -np.minimum(above, below),
                    np.maximum(above, below),
                ]
            )
            np.maximum(losses[1], 0, out=losses[1])
            if self.scoring in SQUARED:
                np.square(losses, out=losses)
            if rows is None:
                return self.of_mean_losses(losses @ self._share)
            losses[1] *= 1 - 4 * self._eps
            losses[2] *= 1 + 4 * self._eps
        return _drop_not_finite(losses, losses[2])

    def of_mean_losses(self, losses: np.ndarray) -> np.ndarray:
        """Take bounds (3, n_changes) on the weighted mean of the row losses."""
        scores = np.maximum(losses[[0, 2, 1]], 0)
        with np.errstate(invalid="ignore", over="ignore"):
            if self.scoring == "neg_root_mean_squared_error":
                np.sqrt(scores, out=scores)
            if self.scoring == "r2":
                scores /= self._variance
                margin = self._rounding * scores[1] + 2 * self._eps
                scores = self._widen(1 - scores, margin)
            else:
                scores = self._widen(-scores, self._rounding * scores[1])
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
    """

    def __init__(self, scoring: str, fold: Fold, eps: float | None = None) -> None:
        super().__init__(scoring, fold, eps)
        assert fold.classes is not None
        n_classes = len(fold.classes)
        in_train = np.bincount(fold.y_train, minlength=n_classes) > 0
        self.trained = np.flatnonzero(in_train)
        if len(self.trained) < 2:
            raise Declined("a fold trains on fewer than two classes")
        self.counted = scoring in COUNTED
        self.ranked = not self.counted and scoring != "neg_log_loss"
        self.truth = fold.y_test == self.trained[:, None]
        self._labels = np.searchsorted(self.trained, fold.y_test)
        support = np.bincount(fold.y_test, self._weight, n_classes)
        untrained = support[~in_train & (support > 0)]
        self._support = np.concatenate([support[in_train], untrained])
        whole_weights = not self._weighted or (
            support.sum() < 2**50 and not (self._weight % 1).any()
        )
        # NumPy sums eight or more terms in an order that depends on their places.
        same_order = not len(untrained) and (n_classes < 8 or support.all())
        self._to_the_bit = whole_weights and (scoring == "accuracy" or same_order)

        if not self.counted:
            if not in_train[fold.y_test].all():
                raise Declined("a fold tests on a class that it does not train on")
            self._defined = bool(self._support.all())
            if not self._defined and scoring != "neg_log_loss":
                raise Declined(f"{scoring} needs every class among a fold's test rows")
        if scoring.endswith("_macro") and not (self._weight.all() or support.all()):
            raise Declined("macro averages count the classes of rows with no weight")
        self._positive = self._find_positive(fold.classes)

    def _find_positive(self, classes: np.ndarray) -> int:
        two_only = self.scoring in ("f1", "precision", "recall", "roc_auc")
        if two_only and len(classes) != 2:
            raise Declined(f"scoring={self.scoring!r} needs two classes")
        binary_precision = self.scoring == "average_precision" and len(self.truth) == 2
        if binary_precision or (two_only and self.counted):
            labels = classes[self.trained].tolist()
            if 1 not in labels:
                raise Declined(f"scoring={self.scoring!r} needs a class labelled 1")
            return labels.index(1)
        return 1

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
        if self.scoring in RANKED:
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

        labels = self._labels if rows is None else self._labels[rows]
        places = labels * len(labels) + np.arange(len(labels))
        given = bounds.reshape(*bounds.shape[:2], -1).take(places, axis=2)[[0, 2, 1]]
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
        losses = np.negative(np.log(given, out=given), out=given)
        if rows is not None:
            losses[1] -= 4 * eps * (1 + losses[1])
            losses[2] += 4 * eps * (1 + losses[2])
            return losses
        scores = -(losses @ self._share)[[0, 2, 1]]
        return self._widen(scores, 2 * eps - self._rounding * scores[1])

    def of_choices(self, chosen: np.ndarray, rows: Rows = None) -> np.ndarray:
        """Take whether each class is predicted: by estimate, surely and possibly."""
        if rows is not None:
            return 1.0 - (chosen & self.truth[:, rows]).any(axis=2)[[0, 2, 1]]
        weight = self._weight if self._weighted else self._weight[:0]
        return self.of_tally(tally(chosen, self.truth, weight))

    def of_tally(self, totals: np.ndarray) -> np.ndarray:
        """Take the weights of right and wrong predictions, as ``tally`` gives them."""
        scores = counted_scores(self.scoring, totals, self._support, self._positive)
        if self._to_the_bit:
            return scores
        return self._widen(scores, 4 * len(self._weight) * EPS)

    def _of_ranks(
        self, bounds: np.ndarray, keys: np.ndarray | None = None
    ) -> np.ndarray:
        twins = None if keys is None else find_twins(keys)
        score = average_precision if self.scoring == "average_precision" else roc_auc
        if len(self.truth) == 2:
            k = self._positive
            scores = score(bounds[:, :, k], self.truth[k], self._weight, twins)
        else:
            by_class = [
                score(bounds[:, :, k], positive, self._weight, twins)
                for k, positive in enumerate(self.truth)
            ]
            weights = self._support if self.scoring.endswith("weighted") else None
            scores = np.average(by_class, axis=0, weights=weights)
        return self._widen(scores, 4 * len(self._weight) * EPS)
