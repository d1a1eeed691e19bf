"""Naive Bayes on counts or on presence, with sparse input never made dense."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import check_scoring as get_scorer

from ..._chunks import checkpoint, cut, in_chunks
from ..._protocol import Changes, Fold
from ...metrics import Scoring
from ...metrics._metrics import Rows, mark_unsure
from ...metrics._softmax import EPS
from .._blocks import row_blocks
from .._changes import change_sizes, select, subset_sizes
from ._bayes_base import (
    LeavesOneOut,
    SmoothedBayesModel,
    add_up,
    add_up_errors,
    add_up_moved,
    fingerprints,
)
from ._count_kernels import (
    Cells,
    Terms,
    add_cells,
    log_joint,
    sum_cells,
    tally_two_classes,
)

_TERM_CELLS = 2**18
_TALLIED_CELLS = 2**24  # about a twentieth of a second


class _CountsModel(SmoothedBayesModel):
    """A log-likelihood that is linear in a row's cells, as ``Terms`` describes.

    A change costs one pass over the test rows, and its own cells that are not zero.
    """

    takes_sparse = takes_views = True
    _logs: np.ndarray  # (n_columns, n_classes)
    _exact_terms: int  # a dense product with so many terms rounds alike in every row

    def __init__(self, estimator: Any, scoring: Scoring, fold: Fold) -> None:
        super().__init__(estimator, scoring, fold)
        self._eps, self._sparse = fold.eps, sparse.issparse(fold.X_test)
        self._unusable = np.zeros(fold.X_train.shape[1], dtype=bool)
        by_class = sparse.csc_array(
            (self._weight, self._y, np.arange(len(self._y) + 1))
        )
        self._counts = np.zeros((len(self._unusable), len(self._mass)))
        self._whole = not (self._weight % 1).any()
        for rows, block in self._read(fold.X_train):
            self._counts += (by_class[:, rows] @ block).toarray().T
            self._whole &= not (block.data % 1).any()
        self._whole &= bool(self._counts.sum() < 2**50)  # so the counts are exact
        blocks = [block for _, block in self._read(fold.X_test)]
        self._test = sparse.vstack(blocks, format="csr")
        self._cells = _as_cells(self._test)

    def _read(self, X: Any) -> Any:
        """Yield blocks of rows as the estimator counts them."""
        for rows, block in [(slice(None), X)] if sparse.issparse(X) else row_blocks(X):
            block = sparse.csr_array(block, copy=True)
            block.data, unusable = self._convert(block.data)
            self._unusable[block.indices[unusable]] = True
            block.eliminate_zeros()
            yield rows, block

    def _convert(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give cells as they are counted, and mark those that need a refit."""
        raise NotImplementedError

    def _terms(self, base: np.ndarray, changes: Changes) -> Terms:
        raise NotImplementedError

    def _in_chunks(self, base: np.ndarray, changes: Changes, rows: Rows) -> np.ndarray:
        sums = _row_sums(self._cells, self._logs, base)
        metric = self._metric
        step = max(self._chunk_cells() // metric.truth.size, 1)

        def count(part: Changes) -> np.ndarray:
            terms = self._terms(base, part)
            totals = tally_two_classes(
                self._cells, self._logs, sums, part, terms, metric.truth * metric.weight
            )
            finite = np.isfinite(np.sum(terms, axis=(0, 2)))
            return mark_unsure(metric.of_tally(totals), ~finite)

        def answer(part: Changes) -> np.ndarray:
            terms, answers = self._terms(base, part), []
            for start in range(0, max(len(part.adds), 1), step):
                checkpoint()
                few = cut(part, start, start + step)
                own = Terms(*(term[start : start + step] for term in terms))
                values, errors = log_joint(self._cells, self._logs, sums, few, own)
                keys = self._row_keys(base, few)
                answers.append(metric.of_log_joint(values, errors, rows, keys))
            return np.concatenate(answers, axis=1)

        with np.errstate(all="ignore"):
            two_classes = len(metric.truth) == 2 and metric.truth.any(axis=0).all()
            if rows is None and metric.counted and two_classes:
                return in_chunks(count, changes, _TALLIED_CELLS // metric.truth.size)
            return in_chunks(answer, changes, _TERM_CELLS // len(self._mass))

    @cached_property
    def _fingerprints(self) -> np.ndarray:
        cells = self._cells
        columns = np.repeat(np.arange(len(self._logs)), np.diff(cells.starts))
        return fingerprints(cells.values[:, None], columns)[:, 0]

    def _row_keys(self, base: np.ndarray, changes: Changes) -> np.ndarray | None:
        if not self._metric.ranked:
            return None
        keys = sum_cells(self._cells, self._fingerprints, base, changes)
        if self._sparse:
            return keys
        ones = np.ones_like(self._fingerprints)
        alike = sum_cells(self._cells, ones, base, changes) <= self._exact_terms
        return np.where(alike, keys, np.arange(1, keys.shape[1] + 1))


def _row_sums(cells: Cells, logs: np.ndarray, base: np.ndarray) -> np.ndarray:
    sums = np.zeros((logs.shape[1] + 2, cells.n_rows))
    add_cells(cells, logs, base, 1.0, sums)
    return sums


def _as_cells(X: Any) -> Cells:
    X = X.tocsc()
    return Cells(
        X.data, X.indices.astype(np.uint32), X.indptr.astype(np.intp), X.shape[0]
    )


class MultinomialBayesModel(_CountsModel):
    """``MultinomialNB``.

    With c[j] the count of column j in class k plus alpha, and T its sum over S::

        log P(x, k) = log prior[k] + sum(x[j] log(c[j] / T) for j in S)

    A single column has c = T, and so says nothing: all such subsets tie.
    """

    name = "multinomial_nb"
    _exact_terms = 1

    def __init__(self, estimator: Any, scoring: Scoring, fold: Fold) -> None:
        super().__init__(estimator, scoring, fold)
        # Fractions are summed in some order, and a step before may move their last bit.
        rounding = 0.0 if self._whole else 2 * EPS * len(self._y) + 4 * fold.eps
        with np.errstate(all="ignore"):
            self._smoothed, magnified = self._smooth()
            self._logs = np.log(self._smoothed)
            self._log_errors = rounding * magnified
        usable = ~self._unusable[:, None] & (self._log_errors < 0.1)
        self._log_errors[~(usable & np.isfinite(self._logs))] = np.nan
        self._largest_log = np.abs(self._logs[np.isfinite(self._logs)]).max(initial=0)
        # Where nothing is added to them, priors that are equal stay equal.
        top = self._log_prior == self._log_prior.max()
        known = self._metric.counted and not (self._weight % 1).any()
        self._bare_error = 2 * self._prior_error * ~(top & known)
        self._lone_score = self._score_lone_column(estimator, fold)

    def _smooth(self) -> tuple[np.ndarray, np.ndarray]:
        """Give c, and by what factor it magnifies the counts' relative errors."""
        return self._counts + self._alpha, np.ones(self._counts.shape)

    def _convert(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return values, (values < 0) | (values > 1e100)  # it fails, or may overflow

    def _score_lone_column(self, estimator: Any, fold: Fold) -> float | None:
        """Ask the real scorer, once, as only its last bit can show subsets to tie."""
        scoring = self._metric.scoring
        if self._metric.counted or scoring.source is None or fold.eps > EPS:
            return None
        assert fold.classes is not None
        X, y = np.ones((len(self._y), 1)), fold.classes[fold.y_train]
        weights = (
            {} if fold.test_weight is None else {"sample_weight": fold.test_weight}
        )
        try:
            with np.errstate(all="ignore"):
                fitted = clone(estimator).fit(X, y, sample_weight=fold.train_weight)
                X, y = np.ones((len(fold.y_test), 1)), fold.classes[fold.y_test]
                return get_scorer(fitted, scoring.source)(fitted, X, y, **weights)
        except ValueError:  # as it will again, for the user to see, on refitting
            return np.nan

    def scores(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        lone = subset_sizes(base, changes) == 1
        if self._lone_score is None or not lone.any():
            return super().scores(base, changes)
        scores = np.full((3, len(lone)), self._lone_score)
        if not lone.all():
            scores[:, ~lone] = super().scores(base, select(changes, ~lone))
        usable = np.isfinite(add_up_moved(self._log_errors, base, changes)).all(axis=1)
        return mark_unsure(scores, ~usable | np.isnan(scores[0]))

    def _terms(self, base: np.ndarray, changes: Changes) -> Terms:
        totals = add_up(self._smoothed.__getitem__, base, changes)
        log_totals = np.log(totals)
        n_terms = len(base) + change_sizes(changes)[:, None] + 8
        # A removal leaves T as a difference, which may cancel.
        cancelled = add_up_moved(self._smoothed, base, changes) / totals
        error = (2 * EPS * n_terms + 4 * self._eps) * (
            cancelled + self._largest_log + np.abs(log_totals)
        )
        column_errors = add_up_moved(self._log_errors, base, changes)
        offset, scale, error = self._weigh(
            base, changes, log_totals, error + 2 * column_errors
        )
        lone = subset_sizes(base, changes)[:, None] == 1
        offset = offset + 0 * column_errors  # which is NaN for an unusable column
        empty_error = np.zeros(totals.shape) + self._bare_error
        return Terms(
            offset,
            np.where(lone, 0.0, -scale * log_totals),
            np.where(lone, 0.0, scale + np.zeros(totals.shape)),
            np.where(lone, empty_error, self._prior_error),
            np.where(lone, 0.0, error),
            empty_error,
        )

    def _weigh(
        self, base: np.ndarray, changes: Changes, log_totals: np.ndarray, error: Any
    ) -> tuple[Any, Any, Any]:
        """Give the offset, the factor of log(c / T), and the error of their product."""
        return self._log_prior, 1.0, error


class ComplementBayesModel(MultinomialBayesModel):
    """``ComplementNB``.

    With c[j] the count of column j outside class k plus alpha, T its sum over S and
    w[j] = log(c[j] / T), class k scores ``-sum(x[j] w[j])``; with ``norm``, it scores
    ``sum(x[j] w[j]) / sum(w[j])``. Priors play no part.
    """

    name = "complement_nb"

    def __init__(self, estimator: Any, scoring: Scoring, fold: Fold) -> None:
        super().__init__(estimator, scoring, fold)
        self._norm = bool(estimator.norm)
        self._bare_error = np.zeros(len(self._mass))

    def _smooth(self) -> tuple[np.ndarray, np.ndarray]:
        everywhere = self._counts.sum(axis=1, keepdims=True) + self._alpha
        smoothed = everywhere - self._counts  # rounded as the estimator rounds it
        return smoothed, 2 * everywhere / np.abs(smoothed)

    def _weigh(
        self, base: np.ndarray, changes: Changes, log_totals: np.ndarray, error: Any
    ) -> tuple[Any, Any, Any]:
        if not self._norm:
            return 0.0, -1.0, error
        sizes = subset_sizes(base, changes)[:, None]
        scale = 1 / (add_up(self._logs.__getitem__, base, changes) - sizes * log_totals)
        # Each w over their sum is at most 1, and the sum has an error for each term.
        error = (
            2 * error * np.abs(scale) * (len(base) + change_sizes(changes)[:, None] + 1)
        )
        # A single column gives 0 / 0, and then the first class, as a tie does.
        defined = (sizes > 1) | self._metric.counted
        return (
            np.where(defined, 0.0, np.nan),
            scale,
            np.where(error < 0.1, error, np.nan),
        )


class BernoulliBayesModel(LeavesOneOut, _CountsModel):
    """``BernoulliNB``.

    If class k has weight N, of which n lies on the same side of ``binarize`` as x[j]::

        log P(x, k) = log prior[k] + sum(log((n + alpha) / (N + 2 alpha)) for j in S)

    That is a sum for a row of zeros, and a further term for each cell that is on. A
    left-out row takes one from its own class's n and N.
    """

    name = "bernoulli_nb"
    _exact_terms = 2

    def __init__(self, estimator: Any, scoring: Scoring, fold: Fold) -> None:
        self._threshold = estimator.binarize
        super().__init__(estimator, scoring, fold)
        self._logs, self._off_logs, self._log_errors = self._tabulate(0)
        # Classes of one size and prior tie exactly on a column that they count alike.
        alike = self._whole and not (np.ptp(self._mass) or np.ptp(self._log_prior))
        self._informative = np.ones(len(self._logs), dtype=np.intp)
        if alike and self._metric.counted:
            self._informative[np.ptp(self._counts, axis=1) == 0] = 0

    def _convert(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        threshold = self._threshold
        if threshold is None:
            return values, (values != 0) & (values != 1)
        margin = self._eps * threshold * (self._eps > EPS)  # it may be rounded
        near = (np.abs(values - threshold) < margin) & (values != threshold)
        return (values > threshold).astype(np.float64), near

    def _tabulate(self, n_left_out: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give each column's log odds of being on, log chance of off, and error."""
        on = np.maximum(self._counts - n_left_out, 0) + self._alpha
        off = np.maximum(self._mass - self._counts - n_left_out, 0) + self._alpha
        total = self._mass - n_left_out + 2 * self._alpha
        with np.errstate(all="ignore"):
            size = np.abs(np.log(total)) + np.abs(np.log(self._alpha))
            # The estimator takes log(1 - exp(log p)), which cancels as p nears one.
            errors = 4 * EPS * (2 * size + self._n_summed + 8) * (total + 1) / off
            errors[self._unusable[:, None] | ~(errors < 0.1)] = np.nan
            return np.log(on) - np.log(off), np.log(off) - np.log(total), errors

    def _terms(self, base: np.ndarray, changes: Changes) -> Terms:
        terms = _presence_terms(self._off_logs, self._log_errors, base, changes)
        error = terms.error + self._prior_error
        offset = terms.offset + self._log_prior
        tied = add_up(self._informative.__getitem__, base, changes) == 0
        tied &= subset_sizes(base, changes) == 1
        for term in (offset, terms.scale, error):
            term[tied] *= 0  # which keeps NaN
        return terms._replace(offset=offset, error=error, empty_error=error)

    @cached_property
    def _left_out_tables(self) -> list[np.ndarray]:
        """The tables of classes that keep their rows, beside those that lose one."""
        pairs = zip(self._tabulate(0), self._tabulate(1), strict=True)
        return [np.hstack(pair) for pair in pairs]

    def _left_out_likelihoods(
        self, base: np.ndarray, rows: np.ndarray
    ) -> Callable[[Changes], Any]:
        logs, off_logs, log_errors = self._left_out_tables
        cells, own = _as_cells(self._test[rows]), self._metric.truth[:, rows]
        sums = _row_sums(cells, logs, base)

        def likelihoods(changes: Changes) -> np.ndarray:
            terms = _presence_terms(off_logs, log_errors, base, changes)
            both = log_joint(cells, logs, sums, changes, terms)
            return np.where(own, both[:, :, len(own) :], both[:, :, : len(own)])

        return likelihoods


def _presence_terms(
    off_logs: np.ndarray, log_errors: np.ndarray, base: np.ndarray, changes: Changes
) -> Terms:
    with np.errstate(invalid="ignore"):
        offset = add_up(off_logs.__getitem__, base, changes)
    error = np.ascontiguousarray(add_up_errors(log_errors, base, changes))
    zero = np.zeros(offset.shape)
    return Terms(offset, zero, zero + 1, error, zero, error)
