"""Hill climbing in which each step is a race."""

from typing import Any

from sklearn.utils import check_random_state

from .._checks import check_option
from ..evaluation import Evaluator, Subset
from ._base import Search
from ._bounds import GUARANTEED, HEURISTIC
from ._heats import Racetrack
from ._space import SearchSpace
from ._stepwise import dead_end

_FULL_RACES = 2  # early gains say little about later ones
_LEAST_FIELD_FOR_RESTS = 16
_SHARE_OF_FAVOURITES = 1 / 4
_TURNS = 3  # any other move is raced at least once in this many steps


class Race(Search):
    """Climb by racing the neighbours: losers drop out as evidence comes in.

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
        return {"row_losses", "trials"} if self.bound == "auto" else {"row_losses"}

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset:
        check_option("bound", self.bound, ("auto", *GUARANTEED, *HEURISTIC))
        track = Racetrack(evaluator, self.bound, check_random_state(self.random_state))
        roster = _Roster()
        current = answer = space.start
        visited = {current.bits}
        climbs = space.own_size or space.direction == "both"
        while True:
            optional = space.allows(current)
            if optional:
                answer = current
                evaluator.best([current])
            moves = [
                move
                for move in (space.neighbors if optional else space.toward)(current)
                if move.bits not in visited
            ]
            must_gain = optional and climbs
            entered, resting = (
                roster.pick(current, moves) if track.thrifty else (moves, [])
            )
            for field in (entered, resting):  # none may rest before the search gives up
                step = track.winner(field)
                if step and (not must_gain or evaluator.improves(step, current)):
                    break
            else:
                no_gain = must_gain and moves
                evaluator.stop_reason = "tol" if no_gain else dead_end(space, current)
                return answer if space.allows(answer) else current
            roster.update(current, track.standings)
            current = step
            visited.add(current.bits)
            evaluator.move_to(current)


class _Roster:
    """Lets moves that did badly sit out some races, and take turns in the others."""

    def __init__(self) -> None:
        self._n_races = 0
        self._last_raced: dict[int, int] = {}  # by the bit that the move flips
        self._last_place: dict[int, int] = {}

    def update(self, parent: Subset, worst_first: list[Subset]) -> None:
        self._n_races += 1
        for place, move in enumerate(reversed(worst_first)):
            self._last_raced[move.bits ^ parent.bits] = self._n_races
            self._last_place[move.bits ^ parent.bits] = place

    def pick(
        self, parent: Subset, moves: list[Subset]
    ) -> tuple[list[Subset], list[Subset]]:
        """Give the moves that race, and those that rest."""
        if self._n_races < _FULL_RACES or len(moves) < _LEAST_FIELD_FOR_RESTS:
            return moves, []
        flips = [move.bits ^ parent.bits for move in moves]
        by_place = sorted(flips, key=lambda flip: self._last_place.get(flip, 0))
        n_favourites = int(len(moves) * _SHARE_OF_FAVOURITES)
        others = sorted(
            by_place[n_favourites:], key=lambda f: self._last_raced.get(f, 0)
        )
        resting = set(others[-(-len(others) // _TURNS) :])
        return (
            [
                move
                for move, flip in zip(moves, flips, strict=True)
                if flip not in resting
            ],
            [move for move, flip in zip(moves, flips, strict=True) if flip in resting],
        )
