"""The ``fit`` that all selectors share."""

from abc import abstractmethod
from collections.abc import Set
from copy import deepcopy
from typing import Any

from sklearn.base import MetaEstimatorMixin
from sklearn.model_selection import GroupKFold
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.validation import check_is_fitted

from .._checks import check_number, draw_seed
from .._rollback import rollback_on_failure
from ..evaluation import (
    ExactEngine,
    Folds,
    Problem,
    default_folds,
    draw_folds,
    is_fold_count,
)
from ..features import check_table
from ..search import Search
from ._fitted import FittedSelector
from .results._resizing import best_of_size
from .results._results import compact_results, describe_path
from .selection._arguments import check_common_arguments
from .selection._callbacks import CallbackSupportMixin, callback_tasks, with_callbacks
from .selection._metadata import build_router
from .selection._notices import warn_of_doubts
from .selection._problem import fit_final_model
from .selection._selection import Selection


class BaseSelector(CallbackSupportMixin, MetaEstimatorMixin, FittedSelector):
    """Runs a Selection, and keeps its outcome. Subclasses name search and folds."""

    n_features_to_select: Any
    tol: float | None
    direction: str
    scoring: Any
    cv: Any
    n_jobs: int | None
    feature_groups: Any
    fixed_features: Any
    initial_features: Any
    requires: Any
    costs: Any
    shared_costs: Any
    budget: float | None
    max_time: float | None
    max_evaluations: int | None
    memory: Any
    engine: str
    narrow: Any
    screen: int | str | None
    verbose: int

    _directions: tuple[str, ...] = ("forward", "backward", "both")
    _default_tol = 0.0
    _default_n_folds = 0  # this many are lowered to what a small table can fill
    _keeps_copies = True

    @abstractmethod
    def _new_search(self) -> Search:
        """Give the search that the arguments describe."""

    def _run(self, selection: Selection) -> None:
        selection.run(self._new_search())

    def _check_own_arguments(self) -> None:
        """Check what the subclass adds."""

    def _draw_folds(
        self,
        cv: Any,
        problem: Problem,
        split_params: dict[str, Any],
        exact: ExactEngine | None,
        needs: Set[str],
    ) -> Folds:
        default = None
        if is_fold_count(cv):
            default = default_folds(
                problem, split_params, keep_copies=self._keeps_copies
            )
            cv = default.most(cv) if cv == self._default_n_folds else cv
        return draw_folds(cv, problem, split_params, default=default)

    def _shuffling_seed(self) -> int | None:
        """Give a seed for outer folds, if the selector's own folds are shuffled."""
        if hasattr(self.cv, "random_state") and getattr(self.cv, "shuffle", True):
            return draw_seed(self.cv.random_state)
        return None

    @with_callbacks
    def fit(self, X: Any, y: Any = None, **params: Any) -> "BaseSelector":
        """Search for the best subset of X's columns.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Training rows. A frame reaches the estimator with its dtypes intact.
        y : array-like, default=None
            The target; None for an unsupervised estimator.
        **params : dict
            ``groups`` goes to the splitter, and ``sample_weight`` to both the fit and
            the score. Others, such as ``eval_set``, go to the estimator's ``fit``.
            With metadata routing on, anything goes where it is requested.

        Returns
        -------
        self : object
            The fitted selector.
        """
        with rollback_on_failure(self, "_results"):
            selection = new_selection(self, X, y, params)
            with callback_tasks(selection):
                try:
                    self._run(selection)
                    warn_of_doubts(selection)
                finally:
                    if selection.winner is not None:
                        self._record(selection)
                if self.refit:
                    self._fit_final_model(selection, y)
        return self

    def with_size(
        self, n: int, X: Any = None, y: Any = None, **params: Any
    ) -> "BaseSelector":
        """Give a fitted copy that keeps the best subset of another size.

        Nothing is searched again: the choice is among the subsets already scored.

        Parameters
        ----------
        n : int
            The size, in groups, fixed ones included.
        X, y : array-like, default=None
            The training rows, for the final model. Only with ``refit=True``.
        **params : dict
            As for ``fit``.

        Returns
        -------
        selector : object
            A fitted selector with ``n_features_to_select=n``.
        """
        check_is_fitted(self)
        check_number("n", n, low=1, integer=True)
        if self.refit and X is None:
            raise ValueError(
                "with_size needs the training rows when refit=True, to fit the final "
                "model. Call with_size(n, X, y)."
            )
        groups, score = best_of_size(self, n)
        resized = deepcopy(self).set_params(n_features_to_select=n)
        resized._keep(groups, score)
        if self.refit:
            check_table(self, X, reset=False, accept_sparse="csc")
            resized._fit_final_model(new_selection(resized, X, y, params), y)
        return resized

    def _fit_final_model(self, selection: Selection, y: Any) -> None:
        columns = self.get_support(indices=True)
        self.estimator_ = fit_final_model(selection.problem, selection.X, y, columns)
        self.n_fits_ += 1

    def _check_arguments(self) -> None:
        check_common_arguments(self, self._directions)
        self._check_own_arguments()

    def _record(self, selection: Selection) -> None:
        backend, winner = selection.backend, selection.winner
        assert winner is not None
        archive, layout = backend.archive, selection.problem.layout
        self.__dict__.pop("cv_results_", None)
        self._layout = layout
        self._results = compact_results(archive, layout.n_groups)
        self._non_finite = selection.non_finite
        self._start_score = selection.score_of(archive.path[0])
        self._keep(winner, selection.score_of(winner.bits))
        self.path_ = describe_path(archive, layout)
        exact = backend.exact if backend.exact_answered else None
        self.engine_ = "refit" if exact is None else exact.name
        self.stop_reason_ = selection.evaluator.stop_reason
        self.n_fits_ = selection.n_fits

    def get_metadata_routing(self) -> MetadataRouter:
        """Give the routing of metadata to the estimator, the splitter and the scorer.

        Returns
        -------
        routing : MetadataRouter
            Where each argument of ``fit`` goes.
        """
        return build_router(self, self._routed_cv())

    def _routed_cv(self) -> Any:
        return GroupKFold() if is_fold_count(self.cv) else self.cv  # asks for groups


def new_selection(
    selector: BaseSelector, X: Any, y: Any, params: dict[str, Any]
) -> Selection:
    """Check a selector's arguments and data, and give the run that they describe."""
    selector._check_arguments()
    return Selection(
        selector, X, y, params, selector._draw_folds, selector._default_tol
    )
