"""Kohavi's best-first search, which takes each mean score at face value."""

from ..evaluation import Evaluator, Subset, key_of
from ._base import Search
from ._space import SearchSpace


class PlainBestFirst(Search):
    """Expand the best subset not yet expanded, until ``patience`` expansions fail.

    Children are tested as they are scored, so a patience of 1 is hill climbing.
    ``compound`` adds the operators of Kohavi and John (1997).
    """

    def __init__(self, patience: int, compound: bool) -> None:
        self.patience = patience
        self.compound = compound

    def needs(self) -> set[str]:
        return set()

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset:
        best = current = space.start
        seen = {key_of(current)}
        frontier = evaluator.ranking()
        stale = 0
        while True:
            moves = [*space.removals(current), *space.additions(current)]
            children = [child for child in moves if key_of(child) not in seen]
            if self.compound:
                compounds = _compounds(evaluator, space, current, moves)
                children += [child for child in compounds if key_of(child) not in seen]
            seen.update(key_of(child) for child in children)
            frontier.add(children)
            children.sort(key=len)
            champion = evaluator.best(children)
            stale += 1
            if champion is not None and _replaces(evaluator, space, champion, best):
                best, stale = champion, 0
            following = frontier.pop() if stale < self.patience else None
            if following is None:
                exhausted = stale < self.patience
                evaluator.stop_reason = "exhausted" if exhausted else "patience"
                return best
            current = following
            evaluator.move_to(current)


def _replaces(
    evaluator: Evaluator, space: SearchSpace, new: Subset, best: Subset
) -> bool:
    if not space.affords(best) and len(new) < len(best):
        return True  # any step toward the budget is progress
    return evaluator.improves(new, best)


def _compounds(
    evaluator: Evaluator, space: SearchSpace, parent: Subset, children: list[Subset]
) -> list[Subset]:
    """Stack the best single changes for as long as each one more helps."""
    ranking = evaluator.ranking()
    ranking.add(children)
    stacked = ranking.pop()
    tried: list[Subset] = []
    while stacked is not None and (child := ranking.pop()) is not None:
        grown = stacked ^ child ^ parent
        if not space.admits(grown):
            break
        tried.append(grown)
        stacked = grown if evaluator.improves(grown, stacked) else None
    return tried
