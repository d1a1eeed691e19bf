"""Hill climbing in which each step is a race."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._checks import check_option
from ..evaluation import Evaluator, Subset
from ._base import Search
from ._finalists import finalists, is_better
from ._space import SearchSpace
from ._stepwise import dead_end
from .paths import take
from .racing._bounds import GUARANTEED, HEURISTIC
from .racing._racer import Racer


class Race(Search):
    """Climb by racing the neighbours: losers drop out as evidence comes in.

    With screening or a budget, the ends of several other paths race as well, and the
    search takes the path to the best. Where it chooses the size, it compares its answer
    with all features at the end.

    Parameters
    ----------
    bound : {"auto", "hoeffding", "bernstein", "betting", "normal", "brace"}, \
default="auto"
        The test that drops a candidate, as in :class:`skfs.HoeffdingRaceSelector`.
    random_state : int, RandomState or None, default=None
        Draws the order of rows or folds. None takes the selector's.

    Examples
    --------
    >>> from skfs.search import Race
    >>> Race(bound="betting").get_params()
    {'bound': 'betting', 'random_state': None}
    """

    def __init__(self, bound: str = "auto", random_state: Any = None) -> None:
        self.bound = bound
        self.random_state = random_state

    def needs(self) -> set[str]:
        return set() if self.bound == "auto" else {"every_candidate"}

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset:
        """Search, and give the subset found best."""
        check_option("bound", self.bound, ("auto", *GUARANTEED, *HEURISTIC))
        racer = Racer(evaluator, self.bound, check_random_state(self.random_state))
        climb = _Climb(evaluator, space, racer)
        # With a range of sizes the selector picks among all that has been scored.
        ends_at_answer = space.own_size or space.min_size == space.max_size
        # A stand-in that is like the estimator can choose the steps. Under a limit, the
        # search must have real scores to end with, so it may not.
        stand_in_leads = (
            space.screen is not None
            and space.screen.decides_alone
            and space.direction != "backward"
            and ends_at_answer
            and not evaluator.limited
        )
        answer = None if stand_in_leads else climb.onward()
        rivals = [one for one in finalists(evaluator, space) if one != answer]
        races, n_logged = evaluator.backend.archive.races, racer.samples.n_logged
        best = racer.winner(rivals)
        # The finalists' race is no step, so it is race 0, and comes last in the log.
        entries = [entry._replace(race=0) for entry in races[n_logged:]]
        del races[n_logged:]
        if best and ends_at_answer and is_better(evaluator, space, best, answer):
            climb.walk_to(best)
            answer = None
        answer = climb.onward() if answer is None else answer
        races += entries if len(entries) > 1 else []
        if space.own_size and space.allows(answer):
            answer = _not_behind_everything(evaluator, space, answer)
        return answer


def _not_behind_everything(
    evaluator: Evaluator, space: SearchSpace, answer: Subset
) -> Subset:
    """Double the answer by importance until all features no longer beat it.

    Many features can each gain too little for a step, and much together.
    """
    everything = Subset(range(space.n_groups))
    order: list[int] = []
    while space.allows(everything) and answer != everything:
        doublings = max(math.log2(space.n_groups / len(answer)), 1)
        if not evaluator.beats(everything, answer, abs(evaluator.tol) * doublings):
            break
        if space.screen is not None and not order:
            worth = space.screen.importances()[-1]
            order = np.argsort(-worth, kind="stable").tolist()
        larger = take(replace(space, start=answer), order, 2 * len(answer))
        answer = everything if larger == answer else larger
        evaluator.move_to(answer)
        evaluator.stop_reason = "all_features"
    return answer


class _Climb:
    """A path through the space, on which each step has won a race."""

    def __init__(self, evaluator: Evaluator, space: SearchSpace, racer: Racer) -> None:
        self._evaluator = evaluator
        self._space = space
        self._racer = racer
        self._path = [space.start]
        self._n_logged = [0]  # the races on record on reaching each subset of the path

    def onward(self) -> Subset:
        """Climb until no step is left, or none gains; give the answer."""
        evaluator, space = self._evaluator, self._space
        answer = self._path[-1]
        while True:
            current = self._path[-1]
            optional = space.allows(current)
            if optional:
                answer = current
                evaluator.best([current])
            must_gain = optional and (space.own_size or space.direction == "both")
            moves = self._fewer(self._moves(space, optional))
            step = self._racer.winner(moves)
            if step is None and space.screen is not None:  # the whole shortlist failed
                others = self._moves(replace(space, screen=None), optional)
                step = self._racer.winner([one for one in others if one not in moves])
            if step is None or (must_gain and not evaluator.improves(step, current)):
                no_gain = must_gain and moves
                evaluator.stop_reason = "tol" if no_gain else dead_end(space, current)
                return answer if space.allows(answer) else current
            self._step_to(step)

    def walk_to(self, target: Subset) -> None:
        """Undo the steps that lead away from ``target``, and go straight there."""
        evaluator, space = self._evaluator, self._space
        n_shared = 1
        for before, after in zip(self._path, self._path[1:], strict=False):
            if len(after ^ target) > len(before ^ target):
                break
            n_shared += 1
        self._go_back(n_shared)
        while (current := self._path[-1]) != target:
            groups = list(target - current or space.unneeded(current) - target)
            shortlist = groups
            if space.screen is not None:
                length = 1 if space.screen.decides_alone else None
                shortlist = space.screen.shortlist(current, groups, length)
            moves = [
                current - {group} if group in current else space.grown(current, group)
                for group in shortlist
            ]
            # The target works, even if the estimator fails on the way there.
            self._step_to(self._racer.winner(moves) or moves[0])
        if space.own_size and space.direction != "backward":
            best = None  # the last steps may not have been worth `tol`
            for subset in filter(space.allows, self._path):
                best = subset if is_better(evaluator, space, subset, best) else best
            self._go_back(self._path.index(best or target) + 1)

    def _moves(self, space: SearchSpace, optional: bool) -> list[Subset]:
        current = self._path[-1]
        moves = (space.neighbors if optional else space.toward)(current)
        if optional:  # after a large start, the space would let the subset grow again
            moves = [move for move in moves if len(move) <= space.max_size]
        near = [old for old in self._path if len(old ^ current) == 1]
        return [move for move in moves if move not in near]

    def _fewer(self, moves: list[Subset]) -> list[Subset]:
        """Leave a removal to the stand-in while the answer is still far off."""
        screen, current = self._space.screen, self._path[-1]
        is_far = len(current) > 2 * self._space.max_size
        if is_far and moves and screen is not None and screen.decides_alone:
            return [screen.best_flip(current, [min(one ^ current) for one in moves])]
        return moves

    def _step_to(self, subset: Subset) -> None:
        self._path.append(subset)
        self._n_logged.append(self._racer.samples.n_logged)
        self._evaluator.move_to(subset)

    def _go_back(self, length: int) -> None:
        n_steps = len(self._path) - length
        del self._path[length:], self._n_logged[length:]
        self._racer.samples.undo(n_steps, self._n_logged[-1])
