"""Orders of the features from a linear model, which take no time and no seed."""

import numpy as np

from ..data import TrainingSet
from ..policy import Prices

# A column of labels gets an input for each of its commonest levels, and all columns
# together about so many.
MAX_LEVELS, MAX_INPUTS = 16, 1500
# Backward elimination starts from so many leading groups.
BACKWARD_FROM = 40


class LeastSquares:
    """Forward selection and backward elimination, by squared error for the price."""

    def __init__(self, data: TrainingSet, prices: Prices, rows: np.ndarray) -> None:
        self.actions, self.opening = prices.actions, data.opening
        self.prices = np.ones(data.layout.n_groups)
        self.prices[self.actions] = np.maximum(prices.scaled(prices.alone), 1e-4)
        groups = np.append(self.opening, self.actions)
        blocks = [_inputs(data, g, rows, MAX_INPUTS // len(groups) + 1) for g in groups]
        self.owners = np.repeat(groups, [block.shape[1] for block in blocks])
        weights = data.weights[rows] * data.boost[data.codes[rows]]
        table = np.hstack([*blocks, data.truth[rows]])
        self.n_inputs, self.n_rows = len(self.owners), len(rows)
        self.covariance = np.atleast_2d(np.cov(table.T, aweights=weights, ddof=0))
        inputs = np.arange(self.n_inputs)
        self.covariance[inputs, inputs] += 5 / len(rows)  # a ridge, for few rows

    def forward(self, power: float = 1.0) -> np.ndarray:
        """Add the group with the most gain for its price to this ``power``, in turn."""
        rest, n = self.covariance.copy(), self.n_inputs
        places = {
            g: np.flatnonzero(self.owners == g) for g in [*self.opening, *self.actions]
        }

        def rate(group: int) -> float:
            own = places[group]
            cross, square = rest[own, n:], rest[own[:, None], own]
            solved = cross / square if len(own) == 1 else np.linalg.solve(square, cross)
            chance = len(own) * np.trace(rest[n:, n:]) / self.n_rows
            return ((cross * solved).sum() - chance) / self.prices[group] ** power

        order: list[int] = []
        waiting = self.actions.tolist()
        for step in range(len(places)):
            if step < len(self.opening):
                group = self.opening[step]
            elif len(order) < BACKWARD_FROM:
                order.append(group := max(waiting, key=rate))
                waiting.remove(group)
            else:
                break
            own = places[group]
            rest -= rest[:, own] @ np.linalg.solve(rest[own[:, None], own], rest[own])
        return np.array(order + sorted(waiting, key=rate, reverse=True), dtype=np.intp)

    def backward(self, order: np.ndarray) -> np.ndarray:
        """Reorder the front of ``order``, by dropping what is missed least in turn."""
        kept, dropped = order[:BACKWARD_FROM].tolist(), order[BACKWARD_FROM:].tolist()
        inputs = np.flatnonzero(np.isin(self.owners, [*self.opening, *kept]))
        inverse = np.linalg.inv(self.covariance[np.ix_(inputs, inputs)])
        cross = self.covariance[inputs, self.n_inputs :]
        places = {group: np.flatnonzero(self.owners[inputs] == group) for group in kept}
        while kept:
            slopes, rates = inverse @ cross, []
            for group in kept:
                own = places[group]
                solved = np.linalg.solve(inverse[own[:, None], own], slopes[own])
                rates.append((slopes[own] * solved).sum() / self.prices[group])
            dropped.insert(0, kept.pop(int(np.argmin(rates))))
            own = places[dropped[0]]
            inverse -= inverse[:, own] @ np.linalg.solve(
                inverse[own[:, None], own], inverse[own]
            )
        return np.array(dropped, dtype=np.intp)


def _inputs(data: TrainingSet, group: int, rows: np.ndarray, most: int) -> np.ndarray:
    """Give a group's clipped z-scores and one-hot labels, with zero for a gap."""
    blocks, columns = [], data.layout.groups[group]
    for column in columns[:: len(columns) // (4 * most) + 1]:
        values = data.cells.values[rows, column].astype(float)[:, None]
        present = values[~np.isnan(values)]
        if column in data.cells.levels:
            levels, counts = np.unique(present, return_counts=True)
            blocks.append(
                2.0
                * (values == levels[np.argsort(-counts, kind="stable")[:MAX_LEVELS]])
            )
        elif len(present):
            largest = np.abs(present).max() or 1.0  # or squares could overflow
            values, present = values / largest, present / largest
            scores = (values - present.mean()) / (present.std() or 1.0)
            blocks.append(np.nan_to_num(scores).clip(-3, 3))
    return np.hstack(
        [np.zeros((len(rows), int(not any(b.size for b in blocks)))), *blocks]
    )
