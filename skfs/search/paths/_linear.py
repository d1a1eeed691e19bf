"""Paths of least squares, from strongly regularised to greedy.

They only give an order. The user's estimator is then fitted as it is.
"""

import numpy as np

from ...evaluation import Subset
from ...evaluation.screening import LinearStandIn
from .._space import SearchSpace
from ._path import Path

# Penalties, as shares of a column's sum of squares. The first only keeps copies of a
# column apart. The second stops forward steps from chasing tiny differences between
# columns, and still lets them subtract one wavelength of a spectrum from the next.
_LASSO_RIDGE, _FORWARD_RIDGE = 1e-3, 0.01
_MOST_STEPS = 128  # after these, columns follow in the order of their present gains


def linear_paths(
    stand_in: LinearStandIn, space: SearchSpace, pool: Subset
) -> dict[str, Path]:
    """Give the lasso's order and that of forward selection, the steadier first."""
    layout, table = space.layout, stand_in.table
    targets = stand_in.targets.astype(table.dtype)
    if space.start:  # what the groups held can explain is no gain
        held = table[layout.columns(space.start)].T
        basis, strengths, _ = np.linalg.svd(held, full_matrices=False)
        basis = basis[:, strengths > _LASSO_RIDGE]
        table = table - (table @ basis) @ basis.T
    owners, members = layout.group_of_column(), set(pool - space.start)
    prices = np.ones(len(owners))
    if space.prices_matter():
        prices = space.prices(space.start)[owners]
        prices = prices / prices.max()
    prices = prices / np.isin(owners, list(members)).clip(1e-12)
    n_columns = space.max_size * max(map(len, layout.groups))
    n_steps = min(n_columns, *table.shape, _MOST_STEPS)
    orders = {
        "lasso": _least_angle(table, targets, prices, n_steps),
        "forward": _forward(table, targets, prices, n_steps),
    }
    return {
        name: Path([g for g in dict.fromkeys(owners[order].tolist()) if g in members])
        for name, order in orders.items()
    }


def _least_angle(
    table: np.ndarray, targets: np.ndarray, prices: np.ndarray, n_steps: int
) -> np.ndarray:
    """Order the columns as they enter least angle regression (Efron and others, 2004).

    The fit moves toward least squares on the columns that are in, so their squared
    products with the residuals, each divided by its price, fall together. The next
    column enters when its own draws level. Several targets add their squares.
    """
    products = (table @ targets).astype(float)
    gram = np.zeros((n_steps, len(table)))
    order = [int(((products**2).sum(axis=1) / prices).argmax())]
    for step in range(n_steps - 1):
        gram[step] = table @ table[order[-1]]
        gram[step, order[-1]] += _LASSO_RIDGE
        rows = gram[: step + 1]
        change = rows.T @ np.linalg.solve(rows[:, order], products[order])
        level = prices * (products[order[0]] ** 2).sum() / prices[order[0]]
        # The first t at which |products - t change|^2 = (1 - t)^2 level.
        a = level - (change**2).sum(axis=1)
        b = level - (products * change).sum(axis=1)
        c = (level - (products**2).sum(axis=1)).clip(0)
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = c / (b + np.sqrt((b**2 - a * c).clip(0)))
        shares[~(shares >= 0)] = np.inf
        shares[order] = np.inf
        if shares.min() >= 1:  # nothing is left to explain
            break
        order.append(int(shares.argmin()))
        products -= shares.min() * change
    return _continued(order, (products**2).sum(axis=1) / prices)


def _forward(
    table: np.ndarray, targets: np.ndarray, prices: np.ndarray, n_steps: int
) -> np.ndarray:
    """Add the column that most lowers the penalised squared error, for its price."""
    products = (table @ targets).astype(float)
    unexplained = np.einsum("ij,ij->i", table, table) + _FORWARD_RIDGE
    factor = np.zeros((n_steps, len(table)))  # Cholesky's, of the penalised Gram matrix
    order: list[int] = []
    for step in range(n_steps):
        gains = (products**2).sum(axis=1) / unexplained / prices
        gains[order] = -1
        order.append(column := int(gains.argmax()))
        root = np.sqrt(unexplained[column])
        row = (table @ table[column] - factor[:step, column] @ factor[:step]) / root
        products -= np.outer(row, products[column] / root)
        unexplained = (unexplained - row**2).clip(_FORWARD_RIDGE)
        factor[step] = row
    return _continued(order, gains)


def _continued(order: list[int], gains: np.ndarray) -> np.ndarray:
    rest = np.argsort(-gains, kind="stable")
    return np.append(order, rest[~np.isin(rest, order)])
