"""What an exact model is given, and what it answers.

A model scores a batch of subsets, each a small change to one base subset. It
answers with intervals that hold what the real estimator would give. The evaluator
refits only where intervals overlap and the overlap could change a decision.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np


class Declined(Exception):
    """No exact answer is to be had. The message says why, and what would avoid it."""


class Mismatch(Declined):
    """A real fit fell outside an engine's interval, so none of them can be trusted."""


class Entry(NamedTuple):
    """Where an estimator's model is, and which of its parameters the model knows.

    Any other parameter that is set away from its default is declined.
    """

    module: str
    model: str
    parameters: str  # names, with spaces between them


class Changes(NamedTuple):
    """Change ``i`` adds or removes ``columns[offsets[i]:offsets[i + 1]]``.

    It adds them, none being in the base, if ``adds[i]``; else it removes them, all
    being in the base. A change may be empty, which asks for the base itself. The
    base may be empty; the changed subset never is.
    """

    columns: np.ndarray  # intp
    offsets: np.ndarray  # intp, one more than there are changes
    adds: np.ndarray  # bool


@dataclass(frozen=True, eq=False)
class Fold:
    """One split as the final estimator meets it, after any column-wise steps.

    Attributes
    ----------
    X_train, X_test : ndarray
        Dense, finite, float64 and C-ordered. Never written to. A model that opts in
        may get a CSC array or a RowView instead.
    y_train, y_test : ndarray
        One-dimensional: intp positions in ``classes``, or float64 targets.
        Either side may lack some of the classes. A model that opts in may get
        several targets, as (n_rows, n_targets).
    classes : ndarray or None
        The sorted labels of the whole of y; None for regression.
    train_weight, test_weight : ndarray or None
    eps : float
        The machine epsilon of the least precise dtype that the estimator may get.
    sparse : bool
        Whether the estimator may get some subsets as sparse matrices, which can
        change its solver or make it fail.
    inverse : callable or None
        Given if ``y_train`` is transformed, while ``y_test`` is not. It maps bounded
        predictions, (3, n_changes, [n_targets,] n_rows), to those in ``y_test``'s
        units, with NaN where there are none.
    inexact : ndarray of bool, or None for no column
        The columns whose last bits may be others when steps are fitted on a subset.
    alone : callable or None
        Gives ``X_train`` and ``X_test`` as they are for subsets of one column, where
        those differ in their last bits.
    """

    X_train: Any
    X_test: Any
    y_train: np.ndarray
    y_test: np.ndarray
    classes: np.ndarray | None
    train_weight: np.ndarray | None = None
    test_weight: np.ndarray | None = None
    eps: float = float(np.finfo(np.float64).eps)
    sparse: bool = False
    inverse: Callable[[np.ndarray], np.ndarray] | None = None
    inexact: np.ndarray | None = None
    alone: Callable[[], tuple[np.ndarray, np.ndarray]] | None = None


def no_answer(*shape: int) -> np.ndarray:
    """Give (estimate, low, high) for so many changes, saying that nothing is known."""
    answer = np.empty((3, *shape))
    answer[0], answer[1], answer[2] = np.nan, -np.inf, np.inf
    return answer


class FoldModel(Protocol):
    """The algebra of one kind of estimator on one fold.

    Every answer is a float64 array whose first axis is (estimate, low, high).
    ``low == high`` promises the real estimator's value to the last bit. A subset
    that the model is unsure of, or on which the estimator or the scorer would
    fail, gets ``(nan, -inf, inf)``. ``base`` holds sorted intp columns.

    A model calls ``checkpoint`` at least every 0.2 s, so that a search can be stopped.
    It opts in to other forms of Fold by class attributes, which are False if absent:

    - ``takes_sparse``: X as canonical CSC arrays, if it is sparse and no step precedes.
    - ``takes_views``: X as RowView objects, if it is large and tall. At any size, the
      last bits of a lone StandardScaler's output may then differ from the real ones.
    - ``takes_targets``: several targets of a regression.
    - ``takes_inverse``: a transformed target.
    - ``takes_survival``: y as scikit-survival's records. Its ``row_losses`` are then
      the predicted risks, under the scoring "concordance".

    It sets ``interprets`` to False if its kernels are hopelessly slow uncompiled.
    """

    name: str  # what ``engine_`` reports

    def __init__(self, estimator: Any, scoring: Any, fold: Fold) -> None:
        """Prepare the fold, or raise Declined for this fold alone."""

    @staticmethod
    def check(estimator: Any, scoring: Any, *, weighted: bool, sparse: bool) -> None:
        """Raise Declined for settings that the algebra does not cover.

        ``scoring`` is what ``find_metric`` gives.
        """

    def scores(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        """Give test scores, of shape (3, n_changes)."""

    def row_losses(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        """Give unweighted test losses, of shape (3, n_changes, n_test).

        They are 0/1 errors for "accuracy", squared errors for "r2" and
        "neg_mean_squared_error", absolute errors for "neg_mean_absolute_error" and
        log losses for "neg_log_loss". For "decision" they are the decision values of
        the rows' own classes. No other scoring is asked for. Real fits are compared
        with these, so they have to work for absolute errors, or else for accuracy and
        either log loss or, if the estimator gives no probabilities, decisions.
        """


class LeaveOneOutModel(FoldModel, Protocol):
    """A model that can also leave out single training rows without refitting."""

    def left_out_losses(
        self, base: np.ndarray, changes: Changes, rows: np.ndarray
    ) -> np.ndarray:
        """Give each training row's loss under a fit to all the other training rows.

        The shape is (3, n_changes, len(rows)), and losses are as in ``row_losses``.
        The fold has no weights, and its test side is its training side.
        """
