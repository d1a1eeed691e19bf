"""One row, live."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..features import Label, resolve_groups
from ._fetching import as_columns
from ._run import DONE, Run

_ROW = np.zeros(1, dtype=np.intp)


class Episode:
    """A dialogue about one row, from the estimator's ``start``.

    It can be pickled at any point, and carries its model with it. A ``tell`` that
    raises changes nothing, so it can be tried again.
    """

    def __init__(self, run: Run, known: Any) -> None:
        self._run = run
        for group, value in self._by_group(known).items():
            run.answer(group, _ROW, self._columns(group, value), free=True)
        run.pending()

    @property
    def request(self) -> Label | None:
        """The feature or group to measure next; None once the policy has stopped."""
        group = self._run.requests[0]
        return None if group == DONE else self._run.agent.layout.requests[group]

    @property
    def prediction(self) -> Any:
        """The prediction from what is known so far."""
        return self._run.agent.policy.task.prediction(self._run.beliefs)[0]

    @property
    def proba(self) -> np.ndarray | None:
        """The class probabilities so far; None for regression."""
        proba = self._run.agent.policy.task.proba(self._run.beliefs)
        return None if proba is None else proba[0].copy()

    @property
    def cost(self) -> float:
        """The sum spent so far."""
        return float(self._run.costs[0])

    @property
    def order(self) -> list[Label]:
        """The features or groups bought so far, in order."""
        return self._run.orders()[0]

    def tell(self, value: Any) -> None:
        """Answer the request.

        Parameters
        ----------
        value : scalar, sequence or mapping
            For a group, one value per column: in the group's order, or by name.
        """
        group = self._open_request("tell")
        self._advance(group, self._columns(group, value))

    def skip(self) -> None:
        """Say that the request is not to be had. That costs nothing."""
        self._advance(self._open_request("skip"), None)

    def __repr__(self) -> str:
        return (
            f"Episode(request={self.request!r}, order={self.order}, cost={self.cost})"
        )

    def _open_request(self, action: str) -> int:
        if self.request is None:
            raise ValueError(
                f"{action} was called after the episode ended: its request is None. "
                "Read episode.prediction, or call start() for the next row."
            )
        return int(self._run.requests[0])

    def _advance(self, group: int, columns: list[np.ndarray] | None) -> None:
        run = self._run.copy()
        run.answer(group, _ROW, columns)
        run.pending()
        self._run = run

    def _columns(self, group: int, value: Any) -> list[np.ndarray]:
        layout = self._run.agent.layout
        if hasattr(value, "items"):  # a mapping or a pandas Series
            by_name = isinstance(value, Mapping) or any(
                name in value.index for name in layout.column_names or ()
            )
            if by_name:
                cells = {key: [cell] for key, cell in value.items()}
                return as_columns(cells, layout, group, 1)
        if isinstance(value, np.datetime64):
            value = value.astype("datetime64[us]").item()
        row = np.array(value, dtype=object).reshape(1, -1)
        return as_columns(row, layout, group, 1)

    def _by_group(self, known: Any) -> dict[int, Any]:
        """Gather ``known``, keyed by request or by column, into whole groups."""
        if known is None:
            return {}
        if not hasattr(known, "items"):
            raise ValueError(
                f"known must map feature names or positions to values. Got {known!r}."
            )
        layout = self._run.agent.layout
        found: dict[int, Any] = {}
        for key, value in known.items():
            if key in layout.requests:
                group = layout.requests.index(key)
                if (
                    len(layout.groups[group]) == 1
                    or np.ndim(value)
                    or hasattr(value, "items")
                ):
                    found[group] = value
                    continue
            (group,) = resolve_groups(layout, [key], "known")
            names = layout.column_names
            key = names[key] if names and not isinstance(key, str) else key
            found.setdefault(group, {})[key] = value
        return found
