"""Which paths compete, and finding them on some of the rows."""

from dataclasses import replace

from ..._checks import is_integer
from ...evaluation import Evaluator, Folds, Subset, from_bits
from ...evaluation.screening import (
    LinearStandIn,
    Screen,
    can_stand_in,
    few_splits,
    is_linear,
)
from ...features import family, is_quick
from ...search import BestFirst, Exhaustive, HillClimb, Search, SearchSpace
from ...search._base import walk_to_answer
from ...search._finalists import WithFinalists
from ...search.paths import Path, linear_paths, stand_in_paths
from ..selection._selection import Selection
from ..selection._sizes import starts_strong
from ..selection._strong import strongly_relevant

FEW_ROWS = 500  # on fewer, a linear model's own search adds nothing to its other paths
_LEAST_ROWS_FOR_TREES = 30  # on fewer the stand-in's trees cannot split
# The estimator's own search tries every subset of so few groups, every move among a
# few more, and beyond that a shortlist, with less patience.
_FEWEST_GROUPS, _FEW_GROUPS = 6, 8
_SHORTLIST, _SCREENED_PATIENCE = 4, 3


class PathFinder:
    """Finds the paths that suit a selection's estimator, on the rows of given folds.

    Attributes
    ----------
    growing : SearchSpace
        Paths grow from the fixed groups. A start is for the estimator's own search.
    quick : bool
        Whether hundreds of fits are cheap. It does not depend on ``engine``.
    exhaustive : bool
        Whether the own search can score every subset. So few leave it little noise to
        fit, and it counts as the steadiest path.
    """

    def __init__(self, selection: Selection, space: SearchSpace) -> None:
        self._selection, self._space = selection, space
        self._problem = problem = selection.problem
        self._n_rows = problem.X.shape[0]
        self.growing = replace(
            space, direction="forward", start=space.fixed, screen=None
        )
        backward = space.direction == "backward"
        self._pool = space.start if backward else Subset(range(space.n_groups))
        self._family = family(problem.estimator)
        self._linear = is_linear(problem.estimator)
        self._stands_in = can_stand_in(problem) and (
            self._linear or self._n_rows >= _LEAST_ROWS_FOR_TREES
        )
        self._has_start = space.start != space.fixed or starts_strong(
            selection.selector
        )
        self._misses_columns = False
        self.quick = is_quick(problem.estimator) or self._family == "neighbors"
        self.exhaustive = (
            self.quick
            and space.n_groups <= _FEWEST_GROUPS
            and not (self._linear or self._has_start)
        )

    def quick_paths(self, folds: Folds) -> dict[str, Path]:
        """Give the paths that need a fit or none, the steadiest first."""
        paths: dict[str, Path] = {}
        if not self._stands_in:
            return paths
        self._selection.backend.check_time()
        if self._linear or self._family not in ("boosting", "forest", "tree"):
            stand_in = LinearStandIn(self._problem, few_splits(folds, self._n_rows))
            self._misses_columns |= bool(stand_in.unreadable.any())
            paths |= linear_paths(stand_in, self.growing, self._pool)
        if not self._linear or self._space.prices_matter():
            with self._selection.open_evaluator(self._problem, folds) as evaluator:
                screen = Screen(evaluator, folds, "auto")
                paths |= stand_in_paths(screen, self.growing, self._pool)
                self._misses_columns |= bool(screen.unreadable.any())
        return paths

    @property
    def needs_own_search(self) -> bool:
        """Whether a search by the estimator's own score may beat the quick paths."""
        selector = self._selection.selector
        if self._misses_columns or callable(selector.scoring):
            return True
        if self._has_start or is_integer(selector.screen):
            return True
        if self._linear:
            return self._n_rows >= FEW_ROWS
        if self._family == "tree":
            return self._space.n_groups <= _FEW_GROUPS
        return self._family not in ("boosting", "forest")

    def own_search(self, folds: Folds) -> Path:
        """Search by the estimator's own score on these folds."""
        self._selection.backend.check_time()
        with self._selection.open_evaluator(self._problem, folds) as evaluator:
            screen = self._screen(evaluator, folds)
            space = replace(self._space, screen=screen, _evaluator=evaluator)
            if starts_strong(self._selection.selector):
                strong = strongly_relevant(evaluator, space)
                space = replace(space, start=space.prerequisites.completed(strong))
            evaluator.move_to(space.start)
            found = self._search(screen).run(evaluator, space)
            end = walk_to_answer(evaluator, space, Subset(found or ()))
            moves = [*map(from_bits, evaluator.backend.archive.path), end]
        order = dict.fromkeys(group for move in moves for group in move & end)
        return Path(list(order), end)

    def _search(self, screen: Screen | None) -> Search:
        if self.exhaustive:
            return Exhaustive()
        search: Search = BestFirst(_SCREENED_PATIENCE) if screen else BestFirst()
        if self._linear and not self._has_start:
            search = HillClimb()
        # With a screen, the finalists are among the quick paths.
        return search if screen else WithFinalists(search)

    def _screen(self, evaluator: Evaluator, folds: Folds) -> Screen | None:
        if self._space.screen is not None:
            return Screen(evaluator, folds, self._space.screen.length)
        if self._stands_in and self._space.n_groups > _FEW_GROUPS:
            return Screen(evaluator, folds, _SHORTLIST)
        return None
