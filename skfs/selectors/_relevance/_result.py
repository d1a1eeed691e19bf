"""What ``relevance`` returns."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, Literal

import numpy as np

from ...features import Label
from ._discovery import Evidence
from ._grades import Grades

Grade = Literal["strong", "weak", "irrelevant"]


class Relevance(dict[Label, Grade]):
    """A dict of "strong", "weak" or "irrelevant" for each feature, with the evidence.

    :func:`relevance` makes it.

    Attributes
    ----------
    delta : float
        The false discovery rate that was asked for.
    chance_gain : ndarray
        For each feature, in order, the gain up to which it counts as chance.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> from skfs import relevance
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> found = relevance(Ridge(), X, y, random_state=0)
    >>> found["bmi"], list(found.summary())
    ('strong', ['feature', 'verdict', 'gain', 'q_value', 'stands_in_for'])
    """

    delta: float
    chance_gain: np.ndarray
    _table: dict[str, np.ndarray]

    def summary(self) -> dict[str, np.ndarray]:
        """Give a table of the verdicts, ready for ``DataFrame``.

        Returns
        -------
        table : dict of ndarray
            One entry for each feature or group, in X's order: ``feature``;
            ``verdict``; ``gain``, the share of the target's variation that the
            feature explained in its most significant test; ``q_value``, the least
            ``delta`` at which it is called relevant; and ``stands_in_for``, a tuple
            of the features that a weak one can replace.
        """
        return deepcopy(self._table)


def describe(
    labels: Sequence[Label], found: Evidence, grades: Grades, delta: float
) -> Relevance:
    """Put the evidence and the grades together."""
    verdicts = np.where(found.q_values <= delta, "weak", "irrelevant").astype(object)
    verdicts[list(grades.strong)] = "strong"
    replaced: list[list[Label]] = [[] for _ in labels]
    for feature, rivals in sorted(grades.replacements.items()):
        for rival in np.compress(verdicts[rivals] == "weak", rivals).tolist():
            replaced[rival].append(labels[feature])
    result = Relevance(zip(labels, verdicts.tolist(), strict=True))
    result.delta, result.chance_gain = float(delta), found.needed
    result._table = {
        "feature": _objects(labels),
        "verdict": verdicts,
        "gain": found.gains,
        "q_value": found.q_values,
        "stands_in_for": _objects([tuple(one) for one in replaced]),
    }
    return result


def _objects(values: Sequence[Any]) -> np.ndarray:
    return np.fromiter(values, dtype=object, count=len(values))
