"""Who left a race when."""

from typing import Any

import numpy as np

from .._checks import check_number
from ._canvas import (
    label_rows,
    note_rest,
    one_axes,
    require_fitted,
    size_for_rows,
    text_of,
)

_COLORS = {"won": "C2", "beaten": "C0", "dropped": "0.7", "failed": "C3"}
_MOST_NAMES = 4  # in a finalist's label


class RaceDisplay:
    """How long each candidate lasted in one race.

    Make it with :meth:`from_estimator`. A candidate is *dropped* early, *beaten* at
    the finish, or has *failed* to fit. The number by its bar is its last score, which
    compares only with those of equally long bars.

    Parameters
    ----------
    moves : list
        The feature that each candidate adds or removes, the winner's first. For a
        finalist, the tuple of all its features.
    n_samples : ndarray of shape (n_candidates,)
        How many test rows or folds it had met when it left.
    scores : ndarray of shape (n_candidates,)
    outcomes : ndarray of shape (n_candidates,)

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skfs import HoeffdingRaceSelector
    >>> from skfs.plots import RaceDisplay
    >>> selector = HoeffdingRaceSelector(GaussianNB(), random_state=0)
    >>> selector = selector.fit(*load_wine(return_X_y=True, as_frame=True))
    >>> RaceDisplay.from_estimator(selector).moves[0]
    'flavanoids'
    """

    def __init__(
        self,
        *,
        moves: list[Any],
        n_samples: np.ndarray,
        scores: np.ndarray,
        outcomes: np.ndarray,
    ) -> None:
        self.moves = moves
        self.n_samples = n_samples
        self.scores = scores
        self.outcomes = outcomes

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        race: int | None = None,
        max_features: int = 30,
        ax: Any = None,
    ) -> "RaceDisplay":
        """Draw one race of a fitted selector.

        Parameters
        ----------
        estimator : fitted HoeffdingRaceSelector
        race : int, default=None
            Its number in ``races_["race"]``, which counts from 1, or 0 for the race of
            the finalists. None means the first in which there was a choice.
        max_features : int, default=30
            Show only this many of those that lasted longest.
        ax : matplotlib Axes, default=None

        Returns
        -------
        display : RaceDisplay
        """
        require_fitted(estimator, "races_", "a HoeffdingRaceSelector")
        tables = [estimator.races_, getattr(estimator, "_finalists", None)]
        races = {
            name: np.concatenate([table[name] for table in tables if table])
            for name in estimator.races_
        }
        if not len(races["race"]):
            raise ValueError("This selector ran no race: it had nothing to choose.")
        numbers, counts = np.unique(races["race"], return_counts=True)
        if race is None:
            race = int(numbers[np.lexsort((numbers == 0, counts == 1))[0]])
        first, last = numbers[[0, -1]].tolist()
        check_number("race", race, low=first, high=last, ends="[]", integer=True)
        rows = np.flatnonzero(races["race"] == race)[::-1]
        return cls(
            moves=list(races["move"][rows]),
            n_samples=races["n_samples"][rows],
            scores=races["score"][rows],
            outcomes=races["outcome"][rows],
        ).plot(ax, max_features=max_features)

    def plot(self, ax: Any = None, *, max_features: int = 30) -> "RaceDisplay":
        """Draw again.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
        max_features : int, default=30

        Returns
        -------
        self : RaceDisplay
        """
        check_number("max_features", max_features, low=1, integer=True)
        moves = self.moves[:max_features]
        self.ax_ = ax = one_axes(ax, size_for_rows(len(moves) + 1))
        self.figure_ = ax.figure
        for outcome, color in _COLORS.items():
            rows = np.flatnonzero(self.outcomes[:max_features] == outcome)
            if len(rows):
                bars = ax.barh(rows, self.n_samples[rows], color=color, label=outcome)
                scores = self.scores[rows]
                texts = [f"{s:.3g}" if np.isfinite(s) else outcome for s in scores]
                ax.bar_label(bars, texts, padding=3, size="small")
        label_rows(ax, _differences(moves))
        note_rest(ax, len(self.moves) - len(moves), "candidates")
        ax.set_xlabel("Samples seen before leaving, and the last score")
        ax.xaxis.get_major_locator().set_params(integer=True)
        ax.margins(x=0.15)
        ax.legend(
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=4,
            frameon=False,
            fontsize="small",
            borderaxespad=0,
        )
        return self


def _differences(moves: list[Any]) -> list[Any]:
    """Name finalists by how they differ from the winner; leave steps as they are."""
    if not all(isinstance(move, tuple) for move in moves):
        return moves
    winner, *others = moves
    if not set(winner) & {feature for one in others for feature in one}:
        return moves  # unnamed groups, or finalists with nothing in common

    def spelled(parts: list[str]) -> str:
        rest = len(parts) - _MOST_NAMES
        return "  ".join(parts[:_MOST_NAMES]) + f"  and {rest} more" * (rest > 0)

    return [spelled(list(map(text_of, winner)))] + [
        spelled(
            [f"+ {text_of(new)}" for new in one if new not in winner]
            + [f"- {text_of(old)}" for old in winner if old not in one]
        )
        for one in others
    ]
