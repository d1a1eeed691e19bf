"""One selection, from the user's arguments to the subset that wins."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._interrupts import noting_interrupts, raise_if_interrupted
from ..._jit import compiling
from ..._warn import warn
from ...evaluation import (
    ESTIMATE,
    Backend,
    Declined,
    Evaluator,
    ExactEngine,
    Folds,
    LeftOutBackend,
    Mismatch,
    Problem,
    ScoreStore,
    SearchLimits,
    SearchStopped,
    Subset,
    ignoring_own_changes,
    memory_folder,
)
from ...evaluation.criteria import all_rows_fold, exact_engine, is_criterion
from ...evaluation.screening import Screen, screens
from ...search import Search
from ...search._base import walk_to_answer
from ._notices import CUT_SHORT
from ._problem import build_problem, check_cells
from ._progress import progress_bar
from ._sizes import build_space, starts_strong
from ._strong import strongly_relevant
from ._winner import choose_winner, finish_one, refine_winner, sharpen

if TYPE_CHECKING:
    from .._base import BaseSelector

# These say nothing against the scores so far, so the best of them is kept.
_INTERRUPTIONS = (KeyboardInterrupt, BrokenExecutor, MemoryError)
# Scores that are in the units of y, by the power of those units.
_ERROR_POWERS = {
    "neg_mean_squared_error": 2,
    "neg_root_mean_squared_error": 1,
    "neg_mean_absolute_error": 1,
    "neg_median_absolute_error": 1,
    "neg_max_error": 1,
}


class Selection:
    """The problem, limits, backend, archive and winner of one run of a search.

    Making one checks the data, and fits nothing.

    Attributes
    ----------
    winner : Subset or None
        Set by ``run``; after an interruption, to the best subset so far.
    on_move : callable
        Called whenever the search moves.
    """

    backend: Backend
    evaluator: Evaluator
    folds: Folds
    search: Search

    def __init__(
        self,
        selector: "BaseSelector",
        X: Any,
        y: Any,
        params: dict[str, Any],
        draw_folds: Callable[..., Folds],
        default_tol: float,
    ) -> None:
        self.selector = selector
        self._draw_folds, self._default_tol = draw_folds, default_tol
        self.limits = SearchLimits(selector.max_time, selector.max_evaluations)
        self._folder = memory_folder(selector.memory)
        self.X, self.problem, self.split_params = build_problem(selector, X, y, params)
        self.space = build_space(self.problem.layout, selector)
        self.winner: Subset | None = None
        self.on_move: Callable[[], None] = lambda: None
        # A generator is used up by one reading, and a second attempt needs it again.
        cv = selector.cv
        self._cv = list(cv) if isinstance(cv, Iterator) else cv

    def run(self, search: Search) -> Subset:
        """Search with an exact engine if one holds to the end, else by refitting."""
        self.search = search
        remembering = ignoring_own_changes if self._folder else nullcontext
        verbose, at_once = self.selector.verbose, self.selector.engine == "exact"
        with (
            noting_interrupts(),
            remembering(self.problem),
            compiling(verbose=verbose, at_once=at_once),
        ):
            return self._run(search)

    def _run(self, search: Search) -> Subset:
        self.non_finite, self._other_fits = check_cells(self.X, self.problem)
        engine = self.selector.engine
        if engine != "refit":
            try:
                return self._attempt(search, exact_engine(self.problem))
            except Declined as reason:
                raise_if_interrupted(reason)
                if engine == "exact":
                    raise ValueError(
                        f"engine='exact' does not apply: {str(reason).rstrip('.')}. "
                        "Use engine='auto' to fall back on refitting."
                    ) from reason
                if isinstance(reason, Mismatch):
                    warn(f"{reason} The search starts again, and refits every subset.")
                elif self.selector.verbose:
                    print(f"Refitting every subset. {reason}")
        return self._attempt(search, None)

    @property
    def n_fits(self) -> int:
        """How many times the real estimator has been fitted."""
        return self._other_fits + int(self.backend.archive.fits.sum())

    def score_of(self, bits: int) -> float:
        """Give a subset's mean score so far; NaN if it has none."""
        archive = self.backend.archive
        row = archive.row_of(bits)
        if row is None or not archive.done[row, : archive.n_counted].any():
            return math.nan
        return float(archive.means(np.array([row]))[0, ESTIMATE])

    @contextmanager
    def open_evaluator(
        self, problem: Problem, folds: Folds, limits: SearchLimits | None = None
    ) -> Iterator[Evaluator]:
        """Give an evaluator with an archive of its own, for other folds or scores.

        It shares the selection's settings and limits, and its fits count.
        """
        exact = None
        if self.backend.exact is not None:
            with suppress(Declined):
                exact = exact_engine(problem)
        evaluator = self._new_evaluator(problem, folds, limits or self.limits, exact)
        try:
            yield evaluator
        finally:
            evaluator.backend.workers.close()
            self._other_fits += int(evaluator.backend.archive.fits.sum())

    @property
    def _wanted(self) -> Any:
        return self.selector.n_features_to_select

    def _attempt(self, search: Search, exact: ExactEngine | None) -> Subset:
        self._open(search, exact)
        with ExitStack() as stack:
            stack.enter_context(closing(self.backend.workers))
            if self.selector.verbose:
                title = type(self.selector).__name__
                stack.enter_context(progress_bar(self.backend, title))
            try:
                with noting_interrupts():
                    self.winner = self._choose(self._explore(search))
            except _INTERRUPTIONS:
                self.evaluator.stop_reason = "interrupted"
                self.winner = self._choose(None)
                raise
            if self.winner is None:
                self.backend.refitter.raise_latest_failure()
        if self.selector.verbose and self.backend.fallback_reason:
            print(f"Some subsets were refitted. {self.backend.fallback_reason}")
        return self.winner

    def _open(self, search: Search, exact: ExactEngine | None) -> None:
        """Draw the folds, and begin an empty archive."""
        selector, problem = self.selector, self.problem
        if is_criterion(problem.scoring):
            folds = all_rows_fold(problem)
        else:
            folds = self._draw_folds(
                self._cv, problem, self.split_params, exact, search.needs()
            )
        self.limits.impose()
        self.folds, self._is_final = folds, "final" in search.needs()
        self.evaluator = self._new_evaluator(problem, folds, self.limits, exact)
        self.backend = self.evaluator.backend
        screen = None
        if selector.screen and screens(
            selector.screen, problem, exact, search.needs(), folds
        ):
            screen = Screen(self.evaluator, folds, selector.screen)
        self.space = replace(self.space, screen=screen, _evaluator=self.evaluator)
        self.evaluator.move_to(self.space.start)
        self.backend.on_move = self.on_move

    def _new_evaluator(
        self,
        problem: Problem,
        folds: Folds,
        limits: SearchLimits,
        exact: ExactEngine | None,
    ) -> Evaluator:
        selector = self.selector
        store = ScoreStore(self._folder, problem, folds) if self._folder else None
        default_tol = self._default_tol * _unit_of_score(problem)
        kind = LeftOutBackend if folds.left_out else Backend
        return Evaluator(
            kind(problem, folds, limits, exact, store, selector.n_jobs),
            tol=default_tol if selector.tol is None else selector.tol,
            size_penalty=getattr(selector, "size_penalty", 0.0),
            delta=getattr(selector, "delta", 0.05),
            prerequisites=self.space.prerequisites,
        )

    def _explore(self, search: Search) -> Subset | None:
        """Give the search's own answer, or None if a limit came first."""
        backend, evaluator, space = self.backend, self.evaluator, self.space
        answer = None
        try:
            if self.limits.given and space.budget < math.inf:
                evaluator.best([space.cheapest()])  # so that some answer is affordable
            if starts_strong(self.selector):
                strong = strongly_relevant(evaluator, space)
                space = replace(space, start=space.prerequisites.completed(strong))
                evaluator.move_to(space.start)
            found = search.run(evaluator, space)
            if found is None:
                found = choose_winner(
                    backend, evaluator, space, self._wanted, None, any_size=True
                )
            reached = walk_to_answer(evaluator, space, Subset(found or ()))
            evaluator.best([reached])
            answer = reached
            stands = space.own_size or self._is_final
            if evaluator.n_splits > evaluator.n_folds and not stands:
                for wanted in ("best", self._wanted):
                    refine_winner(backend, evaluator, space, wanted)
        except SearchStopped as stop:
            evaluator.stop_reason = stop.args[0]
        return answer

    def _choose(self, answer: Subset | None) -> Subset | None:
        backend, evaluator, space = self.backend, self.evaluator, self.space
        reason = evaluator.stop_reason
        self.limits.lift()
        if self._is_final:
            space = replace(space, own_size=True)
        if reason in ("max_time", "max_evaluations", "callback"):
            finish_one(backend, evaluator, space)
        if reason in ("max_time", "interrupted"):
            backend.archive.settle_on_estimates()
        winner = choose_winner(
            backend,
            evaluator,
            space,
            self._wanted,
            answer,
            any_size=reason in CUT_SHORT,
        )
        if winner is not None:
            sharpen(backend, winner)
            if reason != "interrupted":
                backend.confirm_winner(winner)
        return winner


def _unit_of_score(problem: Problem) -> float:
    """Give 1, or less where y varies so little that every error is tiny."""
    if not (isinstance(problem.scoring, str) and problem.scoring in _ERROR_POWERS):
        return 1.0
    deviation = np.asarray(problem.y, dtype=float).std(axis=0).mean()
    return min(float(deviation), 1.0) ** _ERROR_POWERS[problem.scoring]
