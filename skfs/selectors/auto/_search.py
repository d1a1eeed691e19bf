"""The search itself: find paths, judge them, follow the winner, and report."""

import math
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import get_scorer

from ...evaluation import Evaluator, Folds, Problem, Subset
from ...evaluation.refit._scoring import scoring_name
from ...evaluation.screening import is_linear
from ...search import BestFirst, Search, SearchSpace
from ...search._finalists import WithFinalists
from ...search.paths import Path, steps, take
from ..selection._selection import Selection
from ._contest import EVERYTHING, Contest
from ._paths import FEW_ROWS, PathFinder
from ._splits import inner_folds, outer_folds, siblings

_OWN_SEARCH = "own search"
_USUAL_SIZE = 8  # where to begin with a path that has no end of its own
_SIZES = (*range(1, 11), 12, 14, 16, 20, 26, 32)  # then each is half as large again
_FIRST = {1, 2, 3}  # the sizes on the way that are scored even where fits are dear


class HeldOut(NamedTuple):
    """How the whole procedure did on each split, by the user's score."""

    scores: np.ndarray
    baseline: np.ndarray  # of all features
    constant: np.ndarray
    frequencies: np.ndarray  # by group
    n_folds: int

    @property
    def score(self) -> float:
        return _mean(self.scores)

    @property
    def baseline_score(self) -> float:
        return _mean(self.baseline)


class Auto(Search):
    """Chooses among a few paths, and the size, on rows that those paths never saw.

    Attributes
    ----------
    held_out : HeldOut or None
        Set by ``run``, unless a limit comes first.
    """

    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.held_out: HeldOut | None = None

    def needs(self) -> set[str]:
        return {"repeats", "final"}

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Iterable[int] | None:
        self.held_out = None
        selection, problem = self.selection, self.selection.problem
        n_rows, linear = problem.X.shape[0], is_linear(problem.estimator)
        self._finder = finder = PathFinder(selection, space)
        self._space = finder.growing
        # A second cross-validation gained half a point there, and nothing for a tree.
        n_repeats = 2 if finder.quick and linear and n_rows < FEW_ROWS else 1
        outer = outer_folds(selection.folds, n_rows, n_repeats)
        whole = Folds(outer.splits[: outer.n_folds], outer.n_folds, outer.n_folds)

        # A limit or an interruption keeps the best subset so far, so there must be one.
        final = finder.quick_paths(whole)
        if first := next(iter(final.values()), None):
            way = list(steps(self._space, first.order, self._first_size([first])))
            self._follow(evaluator, way)
        elif evaluator.limited:
            WithFinalists(BestFirst()).run(evaluator, space)
        else:
            evaluator.best([space.cheapest()])

        with ExitStack() as stack:
            judge = scorer = stack.enter_context(
                selection.open_evaluator(problem, outer)
            )
            if guide := _smoother(problem, outer):
                judge = stack.enter_context(selection.open_evaluator(guide, outer))
            contest = self._contest(judge, outer, list(final))
            winner = contest.winner()
            if winner is None:  # a plain search finds what works, or says what is wrong
                found = WithFinalists(BestFirst()).run(evaluator, space)
                return None if found is None else Subset(found)
            self.held_out = _report(contest, scorer, outer, space.n_groups)

        evaluator.best(sorted(contest.failed, key=len)[:1])  # so that it is reported
        evaluator.stop_reason = "held_out"
        if winner == EVERYTHING:
            way = [Subset(range(space.n_groups))]
        else:
            path = final.get(winner.path) or finder.own_search(whole)
            way = list(steps(self._space, path.order, winner.size))
        # From a start of the user's, the answer is one move away.
        self._follow(evaluator, way if space.start == space.fixed else way[-1:])
        return way[-1] if way else space.fixed

    def _contest(self, judge: Evaluator, outer: Folds, names: list[str]) -> Contest:
        selection, finder, space = self.selection, self._finder, self._space
        wanted = selection.selector.n_features_to_select
        contest = Contest(judge, space, wanted if isinstance(wanted, str) else "best")
        contest.enter_everything()
        inner = [
            inner_folds(outer, split, selection.problem, selection.split_params)
            for split in range(outer.n_counted)
        ]
        if finder.exhaustive:
            own = list(map(finder.own_search, inner))
            contest.enter(_OWN_SEARCH, own, [space.max_size])
        found = list(map(finder.quick_paths, inner))
        for name in names:
            if all(name in paths for paths in found):
                self._explore(contest, name, [paths[name] for paths in found])
        # The quick paths know nothing of columns on which the estimator fails.
        needed = finder.needs_own_search or contest.failed or not contest.leader()
        if needed and not finder.exhaustive:
            self._explore(contest, _OWN_SEARCH, list(map(finder.own_search, inner)))
        return contest

    def _explore(self, contest: Contest, name: str, paths: list[Path]) -> None:
        """Enter a path at a likely size, then at the sizes around its best."""
        leader = contest.leader()
        sizes = {self._first_size(paths), *([leader.size] if leader else [])}
        while contest.enter(name, paths, sizes):
            best = contest.best_size(name)
            if best is None:
                sizes = {self._space.min_size}
            elif self._finder.quick or best == contest.leader():
                sizes = self._around(best.size)
                if best == contest.leader() and contest.lags(best):
                    tried = (one.size for one in contest.subsets if one.path == name)
                    sizes |= {self._nearest(1.5 * max(tried))}

    def _first_size(self, paths: list[Path]) -> int:
        if self._space.prices_matter():
            return self._nearest(max(map(self._affordable_size, paths)))
        ends = [len(path.end) for path in paths if path.end]
        usual = len(self._space.fixed) + _USUAL_SIZE
        return self._nearest(float(np.median(ends)) if ends else usual)

    def _affordable_size(self, path: Path) -> int:
        return len(take(self._space, path.order, self._space.max_size))

    def _around(self, size: int) -> set[int]:
        """Give the sizes to compare with: fewer, where fits are dear."""
        if self._finder.quick:
            return {one for one in self._sizes() if size / 2 <= one <= 2 * size + 1}
        return {self._nearest(min(size - 1, size / 1.3)), self._nearest(1.4 * size + 1)}

    def _sizes(self) -> list[int]:
        space = self._space
        larger = (round(_SIZES[-1] * 1.5**power) for power in count(1))
        added = [*_SIZES, *takewhile(lambda size: size < space.max_size, larger)]
        sizes = np.add(added, len(space.fixed)).clip(space.min_size, space.max_size)
        return sorted({space.min_size, *sizes.tolist(), space.max_size})

    def _nearest(self, size: float) -> int:
        return min(self._sizes(), key=lambda one: abs(one - size))

    def _follow(self, evaluator: Evaluator, way: list[Subset]) -> None:
        """Make these steps ``path_``, and score them: only a few, if fits are dear."""
        moves = evaluator.backend.archive.path
        pairs = zip(moves[1:], way, strict=False)
        n_shared = len(list(takewhile(lambda pair: pair[0] == pair[1].bits, pairs)))
        del moves[1 + n_shared :]
        shown = {*range(_SIZES[-1]), *self._sizes()} if self._finder.quick else _FIRST
        for subset in way[n_shared:]:
            if len(subset) in shown or subset is way[-1]:
                evaluator.best([subset])
            evaluator.move_to(subset)


def _smoother(problem: Problem, folds: Folds) -> Problem | None:
    """Give the problem with AUC for the default accuracy, where that chooses better.

    On few rows accuracy moves in steps of a point or more. On many it is as good a
    guide, and AUC would hide its last gains.
    """
    estimator, y = problem.estimator, np.asarray(problem.y)
    by_accuracy = (
        problem.scoring is None and scoring_name(estimator, None) == "accuracy"
    )
    if not (by_accuracy and is_classifier(estimator) and is_linear(estimator)):
        return None
    if y.ndim != 1 or len(y) >= FEW_ROWS or not hasattr(estimator, "decision_function"):
        return None
    parts = (y[part] for split in folds.splits for part in split)
    if problem.other_params or any(len(np.unique(part)) != 2 for part in [y, *parts]):
        return None
    return replace(problem, scoring="roc_auc", scorer=get_scorer("roc_auc"))


def _report(
    contest: Contest, scorer: Evaluator, folds: Folds, n_groups: int
) -> HeldOut:
    """Score each split's subset, with the path and the size that other splits chose.

    The winner's own scores would be optimistic, as it was chosen for them.
    """
    splits = np.arange(folds.n_counted)
    subsets = []
    for split in splits.tolist():
        others = siblings(folds, split)
        entry = contest.winner(others if len(others) else None)
        subsets.append(contest.subsets[entry or EVERYTHING][split])
    scores = scorer.paired_scores(subsets, splits)
    references = scorer.fold_scores([range(n_groups), ()], splits)
    scores, baseline, constant = (
        np.where(np.isfinite(one), one, math.nan) for one in (scores, *references)
    )
    kept = np.bincount([group for one in subsets for group in one], minlength=n_groups)
    return HeldOut(scores, baseline, constant, kept / len(subsets), folds.n_folds)


def _mean(scores: np.ndarray) -> float:
    """Give the mean over the splits that have a score, or NaN."""
    known = scores[~np.isnan(scores)]
    return float(known.mean()) if len(known) else math.nan
