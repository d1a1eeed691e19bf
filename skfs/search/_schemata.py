"""Moore and Lee's schemata search."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._checks import check_number
from ..evaluation import Evaluator, Subset, outside
from ._base import Search
from ._space import SearchSpace
from .racing._bounds import significant

_BATCH = 16


class Schemata(Search):
    """Race every undecided group's "in" against its "out", all at once.

    Each sample tosses a coin for every undecided group and scores that subset on one
    fold, so groups that help only together show up. The start and the direction play
    no part. It is a heuristic: decisions concern averages over the coin tosses.

    Parameters
    ----------
    patience : int, default=200
        After this many samples without a decision, leave out the group that looks
        least useful.
    random_state : int, RandomState or None, default=None
        Tosses the coins. None takes the selector's.

    Examples
    --------
    >>> from skfs.search import Schemata
    >>> Schemata(patience=100)
    Schemata(patience=100)
    """

    def __init__(self, patience: int = 200, random_state: Any = None) -> None:
        self.patience = patience
        self.random_state = random_state

    def needs(self) -> set[str]:
        return {"repeats", "finalists"}

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset:
        check_number("patience", self.patience, low=1, integer=True)
        rng = check_random_state(self.random_state)
        chosen = space.fixed
        undecided = np.array(outside(chosen, space.n_groups))
        coins, scores = np.empty((0, len(undecided)), dtype=bool), np.empty(0)
        while len(undecided) and len(chosen) < space.max_size:
            tossed = rng.rand(_BATCH, len(undecided)) < 0.5
            subsets = [chosen | undecided[heads] for heads in tossed]
            coins = np.vstack([coins, tossed])
            scores = np.append(scores, _centred_scores(evaluator, subsets, rng))
            gain, variance = _effects(coins, scores)
            gain -= evaluator.size_penalty
            alpha, freedom = evaluator.delta / len(undecided) ** 2, len(scores) - 2
            wanted = significant(gain - evaluator.tol, variance, freedom, alpha)
            unwanted = significant(evaluator.tol - gain, variance, freedom, alpha)
            if wanted.any():
                decided = int(np.where(wanted, gain, -np.inf).argmax())
                if space.affords(grown := space.grown(chosen, undecided[decided])):
                    chosen = grown
                    evaluator.move_to(chosen)
            elif unwanted.any() or len(scores) >= self.patience:
                decided = int(gain.argmin())
            else:
                continue
            undecided = np.delete(undecided, decided)
            coins = np.delete(coins, decided, 1)
            # A group that mattered changes the population; one that did not, hardly.
            if wanted.any() or unwanted.any():
                coins, scores = coins[:0], scores[:0]
        return chosen


def _centred_scores(
    evaluator: Evaluator, subsets: list[Subset], rng: np.random.RandomState
) -> np.ndarray:
    """Score on one random split, less the batch's mean: folds differ in difficulty."""
    scores = evaluator.fold_scores(subsets, [rng.randint(evaluator.n_splits)])[:, 0]
    works = np.isfinite(scores)
    if not works.any():
        return np.zeros(len(subsets))
    # A failure counts as clearly worse than the worst score.
    worst = scores[works].min() - max(np.ptp(scores[works]), abs(evaluator.tol), 1e-9)
    scores = np.where(works, scores, worst)
    return scores - scores.mean()


def _effects(coins: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each group's mean score in, less its mean score out, and the variance."""
    gain, variance = np.zeros(coins.shape[1]), np.zeros(coins.shape[1])
    for sign, side in ((1, coins), (-1, ~coins)):
        count = side.sum(axis=0)
        mean = scores @ side / np.maximum(count, 1)
        squares = ((scores[:, None] - mean) ** 2 * side).sum(axis=0)
        gain += sign * mean
        variance += np.where(
            count > 3, squares / np.maximum(count * (count - 1), 1), np.inf
        )
    return gain, variance
