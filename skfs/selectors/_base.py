"""The ``fit`` that all selectors share."""

import math
from abc import abstractmethod
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.metrics import check_scoring
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRouter

from .._rollback import rollback_on_failure
from ..evaluation import (
    ESTIMATE,
    Backend,
    Declined,
    Evaluator,
    ExactEngine,
    Folds,
    LeftOutBackend,
    Limits,
    Problem,
    ScoreStore,
    SearchStopped,
    Subset,
    draw_folds,
    memory_folder,
)
from ..features import (
    check_table,
    column_names,
    narrow_estimator,
    refuse_non_finite,
    refuse_unusable,
    resolve_groups,
    resolve_layout,
    take_columns,
)
from ..search import SearchSpace
from ..search._base import walk_to_answer
from . import _inputs, _notices
from ._arguments import check_common_arguments
from ._callbacks import CallbackSupportMixin, callback_tasks, with_callbacks
from ._fitted import FittedSelector
from ._metadata import build_router, route
from ._progress import progress_bar
from ._results import compact_results, describe_path
from ._sizes import build_space
from ._strong import strongly_relevant
from ._winner import choose_winner, finish_one, sharpen

_CUT_SHORT = ("max_time", "max_evaluations", "callback", "interrupted")


class BaseSelector(CallbackSupportMixin, MetaEstimatorMixin, FittedSelector):
    """A search, run through an evaluator. Subclasses name the search."""

    n_features_to_select: Any
    tol: float | None
    direction: str
    scoring: Any
    cv: Any
    n_jobs: int | None
    feature_groups: Any
    fixed_features: Any
    initial_features: Any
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

    @abstractmethod
    def _search(self, evaluator: Evaluator, space: SearchSpace) -> Any:
        """Run the search, and give its answer."""

    def _check_own_arguments(self) -> None:
        """Check what the subclass adds."""

    def _draw_folds(
        self, problem: Problem, split_params: dict[str, Any], exact: ExactEngine | None
    ) -> Folds:
        return draw_folds(self.cv, problem, split_params)

    def _evaluator(self, backend: Backend) -> Evaluator:
        return Evaluator(
            backend,
            tol=self._default_tol if self.tol is None else self.tol,
            size_penalty=getattr(self, "size_penalty", 0.0),
            delta=getattr(self, "delta", 0.05),
        )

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
            the score. With metadata routing on, anything goes where it is requested.

        Returns
        -------
        self : object
            The fitted selector.
        """
        with rollback_on_failure(self, "_results"):
            self._fit(X, y, params)
        return self

    def _check_arguments(self) -> None:
        check_common_arguments(self, self._directions)
        self._check_own_arguments()

    def _fit(self, X: Any, y: Any, params: dict[str, Any]) -> None:
        self._check_arguments()
        limits = Limits(self.max_time, self.max_evaluations)
        folder = memory_folder(self.memory)
        X = check_table(self, X, reset=True, accept_sparse="csc")
        problem, split_params = self._problem(X, y, params)
        space = self._space(problem)
        non_finite, n_fits = self._check_cells(X, problem)
        exact = self._exact_engine(problem)
        folds = self._draw_folds(problem, split_params, exact)
        store = None if folder is None else ScoreStore(folder, problem, folds)
        kind = LeftOutBackend if folds.left_out else Backend
        backend = kind(problem, folds, limits, exact, store, self.n_jobs)
        evaluator = self._evaluator(backend)

        def keep(winner: Subset) -> None:
            self._record(backend, winner, evaluator.stop_reason)
            self._non_finite = non_finite
            self.n_fits_ = n_fits + int(backend.archive.fits.sum())

        with ExitStack() as stack:
            stack.enter_context(closing(backend.workers))
            if self.verbose:
                stack.enter_context(progress_bar(backend, type(self).__name__))
            evaluator.move_to(space.start)
            stack.enter_context(callback_tasks(self, backend))
            try:
                answer = self._explore(evaluator, space, backend)
                winner = self._winner(backend, evaluator, space, answer)
            except KeyboardInterrupt:
                evaluator.stop_reason = "interrupted"
                if salvaged := self._winner(backend, evaluator, space, None):
                    keep(salvaged)
                raise
            if winner is None:
                backend.raise_latest_failure()
            _notices.warn_if_useless(backend, evaluator, winner)
            keep(winner)
            _notices.warn_of_failures(backend)
            if self.stop_reason_ in _CUT_SHORT:
                _notices.warn_if_cut_short(self.stop_reason_, winner)
            if self.refit:
                self._fit_final_model(X, y, problem)

    def _problem(
        self, X: Any, y: Any, params: dict[str, Any]
    ) -> tuple[Problem, dict[str, Any]]:
        layout = resolve_layout(
            X.shape[1],
            column_names(X),
            feature_groups=self.feature_groups,
            fixed_features=self.fixed_features,
            costs=self.costs,
            shared_costs=self.shared_costs,
        )
        estimator = clone(self.estimator)
        scorer = check_scoring(estimator, scoring=self.scoring)
        metadata = route(self, scorer, params, X.shape[0])
        problem = Problem(
            estimator,
            _inputs.prepare_table(X, estimator, self.scoring),
            _inputs.prepare_target(y, X, estimator, self.scoring),
            layout,
            self.scoring,
            scorer,
            narrow=self.narrow,
            **metadata.problem_fields,
        )
        return problem, metadata.split_params

    def _starts_strong(self) -> bool:
        given = self.initial_features
        return isinstance(given, str) and given == "strong"

    def _space(self, problem: Problem) -> SearchSpace:
        layout, initial = problem.layout, None
        if self.initial_features is not None and not self._starts_strong():
            initial = resolve_groups(layout, self.initial_features, "initial_features")
        wanted = self.n_features_to_select
        return build_space(layout, wanted, self.direction, self.budget, initial)

    def _check_cells(self, X: Any, problem: Problem) -> tuple[str, int]:
        """Give what ``transform`` is to let through, and the fits spent on asking."""
        estimator = problem.estimator
        missing = np.empty(0, dtype=np.intp)
        non_finite = "all"
        if not get_tags(estimator).input_tags.allow_nan:
            numbers = problem.X if getattr(X, "dtype", None) == "O" else X
            missing = refuse_non_finite(numbers, allow_nan=True)
            expected = _inputs.takes_nan(estimator)
            non_finite = "nan" if expected or len(missing) else "none"
            missing = missing[:0] if expected else missing
        table = X if column_names(X) and len(missing) else problem.X
        return non_finite, refuse_unusable(table, problem.y, estimator, missing)

    def _exact_engine(self, problem: Problem) -> ExactEngine | None:
        try:
            return None if self.engine == "refit" else ExactEngine(problem)
        except Declined as reason:
            if self.engine == "auto":
                return None
            raise ValueError(
                f"engine='exact' does not apply: {str(reason).rstrip('.')}. Use "
                "engine='auto' to fall back on refitting."
            ) from None

    def _explore(
        self, evaluator: Evaluator, space: SearchSpace, backend: Backend
    ) -> Subset | None:
        try:
            if backend.limits.given and space.budget < math.inf:
                evaluator.best([space.cheapest()])  # so that some answer is affordable
            if self._starts_strong():
                space = replace(space, start=strongly_relevant(evaluator, space))
                evaluator.move_to(space.start)
            found = self._search(evaluator, space)
            if found is None:
                wanted = self.n_features_to_select
                found = choose_winner(
                    backend, evaluator, space, wanted, None, any_size=True
                )
            answer = walk_to_answer(evaluator, space, Subset(found or ()))
            evaluator.best([answer])
        except SearchStopped as stop:
            evaluator.stop_reason = stop.args[0]
            return None
        return answer

    def _winner(
        self,
        backend: Backend,
        evaluator: Evaluator,
        space: SearchSpace,
        answer: Subset | None,
    ) -> Subset | None:
        backend.limits.lift()
        if evaluator.stop_reason in ("max_time", "max_evaluations"):
            finish_one(backend, evaluator, space)
        if evaluator.stop_reason in ("max_time", "interrupted"):
            backend.settle_on_estimates()
        wanted, cut_short = (
            self.n_features_to_select,
            evaluator.stop_reason in _CUT_SHORT,
        )
        winner = choose_winner(
            backend, evaluator, space, wanted, answer, any_size=cut_short
        )
        if winner is not None:
            sharpen(backend, winner)
        return winner

    def _record(self, backend: Backend, winner: Subset, stop_reason: str) -> None:
        archive, layout = backend.archive, backend.problem.layout
        for stale in ("cv_results_", "estimator_"):
            self.__dict__.pop(stale, None)
        row = np.array([archive.row_of(winner.bits)])
        self._layout = layout
        self._results = compact_results(archive, layout.n_groups)
        self.support_ = np.zeros(layout.n_columns, dtype=bool)
        self.support_[layout.columns(winner)] = True
        self.n_features_to_select_ = int(self.support_.sum())
        self.n_groups_selected_ = len(winner)
        self.best_score_ = float(archive.means(row)[0, ESTIMATE])
        self.path_ = describe_path(archive, layout)
        exact = backend.exact if backend.exact_answered else None
        self.engine_ = "refit" if exact is None else exact.name
        self.stop_reason_ = stop_reason

    def _fit_final_model(self, X: Any, y: Any, problem: Problem) -> None:
        layout, columns = problem.layout, self.get_support(indices=True)
        model = narrow_estimator(
            problem.estimator, columns, layout.n_columns, layout.column_names
        )
        self.estimator_ = model.fit(take_columns(X, columns), y, **problem.fit_params)
        self.n_fits_ += 1

    def get_metadata_routing(self) -> MetadataRouter:
        """Give the routing of metadata to the estimator, the splitter and the scorer.

        Returns
        -------
        routing : MetadataRouter
            Where each argument of ``fit`` goes.
        """
        return build_router(self, self._routed_cv())

    def _routed_cv(self) -> Any:
        return self.cv
