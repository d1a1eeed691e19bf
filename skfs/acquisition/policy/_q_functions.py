"""Q-functions: from a state to a value for each allowance and action.

``Q[k, a]`` is the loss that buying ``a`` is expected to remove, if up to
``allowances[k]`` more is then spent as well as possible. The action's price and the
limits enter only when a rule ranks the actions, so both can change without a refit.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...storage import record
from ..network import Batch, Network, bounded_exp


@record("acquisition.NetworkQ")
@dataclass
class NetworkQ:
    """One network for all actions: a term for the state, plus each action's own.

    If ``logarithmic``, Q is ``scale * exp(sum)``. Gains span orders of magnitude, and
    an error that is small beside the best would otherwise swamp all the rest.
    """

    network: Network
    n_actions: int
    logarithmic: bool

    def predict(self, batch: Batch, scales: np.ndarray, n_levels: int) -> np.ndarray:
        """Give the values of all actions, for the first ``n_levels`` allowances."""
        outputs = self.network.predict(batch, n_levels * (self.n_actions + 1))
        outputs = outputs.reshape(len(outputs), n_levels, self.n_actions + 1)
        return self.link(outputs[:, :, :-1] + outputs[:, :, -1:], scales)

    def link(self, sums: np.ndarray, scales: np.ndarray) -> np.ndarray:
        if self.logarithmic:
            sums = bounded_exp(sums)
            sums *= scales[:, None, None].astype(np.float32)
            return sums
        return 3 * sums  # the paper's returns span a few prices


@record("acquisition.RegressorQ")
@dataclass
class RegressorQ:
    """A clone of the user's regressor per action, with the allowance as an input.

    Attributes
    ----------
    columns, owners : ndarray of int
        The encoded inputs that it reads, and the group behind each.
    """

    models: list[Any]
    n_allowances: int
    columns: np.ndarray
    owners: np.ndarray

    def predict(self, batch: Batch, scales: np.ndarray, n_levels: int) -> np.ndarray:
        n_rows = len(batch.rows)
        repeated = batch.take(np.repeat(np.arange(n_rows), n_levels))
        table = self.table(repeated, np.tile(np.arange(n_levels), n_rows))
        values = np.zeros((n_rows, n_levels, len(self.models)))
        for action, model in enumerate(self.models):
            if model is not None and n_rows:
                values[:, :, action] = model.predict(table).reshape(n_rows, n_levels)
        return values

    def table(self, batch: Batch, levels: np.ndarray) -> np.ndarray:
        cells = batch.encoded[np.ix_(batch.rows, self.columns)]
        blocks = [cells * batch.held[:, self.owners], batch.extra]
        if self.n_allowances > 1:
            blocks.append(levels[:, None] / (self.n_allowances - 1))
        return np.concatenate(blocks, axis=1, dtype=float)


QFunction = NetworkQ | RegressorQ
