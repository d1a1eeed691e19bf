"""The stand-in for linear models."""

import numpy as np

from .._problem import Problem, Split
from ._stand_in import Fit, StandIn

_RIDGE = 1e-4  # of a column's sum of squares: enough to keep copies of a column apart
_MOST_COLUMNS = 500


class LinearStandIn(StandIn):
    """Weighted least squares on standardised columns, for the loss's gradient.

    With r the residuals of the columns held, and Q an orthonormal basis of those,
    adding the column x lowers the squared error by (x'r)^2 / (x'x - |Q'x|^2).

    Attributes
    ----------
    table : ndarray of shape (n_columns, n_rows)
        Each column of X: centred, weighted, and of length 1 or 0.
    targets : ndarray of shape (n_rows, n_outputs)
        Centred and weighted likewise, with a mean square of 1.
    """

    def __init__(self, problem: Problem, splits: list[Split]) -> None:
        super().__init__(problem, splits)
        targets, weights = self._target.residuals()
        roots, n_rows = np.sqrt(weights), len(weights)
        self._most_columns = min(_MOST_COLUMNS, n_rows // 2 + 1)
        targets = (targets - weights @ targets / n_rows) * roots[:, None]
        self.targets = targets / (np.sqrt((targets**2).mean()) or 1)
        self.table = np.vstack([_unit_rows(one, weights) for one in self._blocks()])

    def _cross_validate(self, columns: np.ndarray) -> Fit:
        X, y = self.table[columns].T.astype(float), self.targets
        ridge, loss = _RIDGE * np.eye(len(columns)), 0.0
        for train, test in self._splits:
            part = X[train]
            slopes = np.linalg.solve(part.T @ part + ridge, part.T @ y[train])
            loss += ((y[test] - X[test] @ slopes) ** 2).sum() / len(y)
        inverse = np.linalg.inv(X.T @ X + ridge)
        slopes = inverse @ (X.T @ y)
        return Fit(loss, X @ slopes, (slopes**2).sum(axis=1) / inverse.diagonal())

    def _column_gains(self, groups: frozenset[int]) -> np.ndarray:
        held = self.table[self._layout.columns(groups)]
        basis = np.linalg.qr(held.T)[0] if groups else held.T
        residuals = (self.targets - basis @ (basis.T @ self.targets)).astype(np.float32)
        unexplained = (1 - ((self.table @ basis) ** 2).sum(axis=1)).clip(0)
        return ((self.table @ residuals) ** 2).sum(axis=1) / (unexplained + _RIDGE)


def _unit_rows(block: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Centre and weigh each row, and scale it to length 1. A gap counts as the mean."""
    known = np.isfinite(block) & (weights > 0)
    # Taking a known value off first makes a constant exactly 0.
    first = np.take_along_axis(block, known.argmax(axis=1)[:, None], axis=1)
    with np.errstate(invalid="ignore"):
        block = np.where(known, block - first, 0.0)
    block -= known * (block @ weights / (known @ weights).clip(1e-300))[:, None]
    block *= np.sqrt(weights)
    lengths = np.linalg.norm(block, axis=1, keepdims=True)
    return (block / np.where(lengths > 0, lengths, 1)).astype(np.float32)
