"""Survival targets, in scikit-survival's form: records of an event and a time."""

from typing import Any, NamedTuple

import numpy as np


class Survival(NamedTuple):
    """Whether each row's event was seen, and when it happened or was censored."""

    event: np.ndarray  # bool
    time: np.ndarray  # float64


def as_survival(y: Any) -> Survival | None:
    """Take a survival target apart; give None for any other y."""
    names: Any = getattr(getattr(y, "dtype", None), "names", None) or ()
    if len(names) != 2 or y.dtype[0].kind != "b" or y.dtype[1].kind not in "iuf":
        return None
    return Survival(np.array(y[names[0]]), np.array(y[names[1]], dtype=np.float64))


class RiskSets:
    """Rows from the last time to the first, so that each risk set is a prefix.

    Among equal times the censored come first. Methods take arrays whose last axis is
    in this order.

    Attributes
    ----------
    order : ndarray
        The rows, so sorted.
    events : ndarray
        The places of the events among them.
    outlived, at_risk : ndarray
        For each event, how many rows outlived it, and how many with its ties.
    """

    def __init__(self, survival: Survival, ties: str = "breslow") -> None:
        self.order = np.lexsort((survival.event, -survival.time))
        event, time = survival.event[self.order], -survival.time[self.order]
        self.events = np.flatnonzero(event)
        when = time[self.events]
        n_tied = np.searchsorted(when, when, "right") - np.searchsorted(when, when)
        self.at_risk = np.searchsorted(time, when, "right")
        self.outlived = self.at_risk - n_tied
        # Efron lets tied events leave the risk set by equal shares; Breslow, at once.
        self._gone = (self.events - self.outlived) / n_tied * (ties == "efron")
        places = np.arange(len(time))
        self._first_at_risk = np.searchsorted(self.at_risk, places, "right")
        self._first_outlived = np.searchsorted(self.outlived, places, "right")

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Give the sum of ``values`` over each event's risk set."""
        totals = values.cumsum(axis=-1)
        sums = totals.take(self.at_risk - 1, axis=-1)
        if self._gone.any():
            later = totals.take(self.outlived - 1, axis=-1) * (self.outlived > 0)
            sums += self._gone * (later - sums)
        return sums

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Sum, for each row, ``values`` over the events whose risk set has it."""
        parts = np.stack([1 - self._gone, self._gone]) * values[..., None, :]
        tails = np.zeros((*parts.shape[:-1], len(self.events) + 1))
        np.cumsum(parts[..., ::-1], axis=-1, out=tails[..., -2::-1])
        return tails[..., 0, self._first_at_risk] + tails[..., 1, self._first_outlived]

    def log_likelihood(self, log_risks: np.ndarray) -> Any:
        """Give Cox's partial log-likelihood."""
        log_risks = log_risks - log_risks.max(axis=-1, keepdims=True)
        sums = self.sums(np.exp(log_risks))
        return (log_risks[..., self.events] - np.log(sums)).sum(axis=-1)
