"""The stand-in for linear models."""

import numpy as np

from .._problem import Problem, Split
from ._stand_in import Fit, StandIn

_RIDGE = 1e-4  # of a column's sum of squares: enough to keep copies of a column apart
_MOST_COLUMNS = 500


class LinearStandIn(StandIn):
    """Weighted least squares on standardised columns; classes become indicators.

    With r the residuals of the columns held, and Q an orthonormal basis of those,
    adding the column x lowers the squared error by (x'r)^2 / (x'x - |Q'x|^2).
    """

    def __init__(self, problem: Problem, splits: list[Split]) -> None:
        super().__init__(problem, splits)
        targets, _, weights = self._target
        roots, n_rows = np.sqrt(weights), len(weights)
        self._most_columns = min(_MOST_COLUMNS, n_rows // 2 + 1)
        self._y = (targets - weights @ targets / n_rows) * roots[:, None]
        # A row for each column of X, of length 1 or 0. A gap counts as the mean.
        self._table = np.zeros((problem.layout.n_columns, n_rows), dtype=np.float32)
        for out, values in zip(self._table, self._columns(), strict=True):
            known = np.isfinite(values) & (weights > 0)
            values, own = values[known], weights[known]
            if len(values) and values.min() < values.max():
                values = (values - own @ values / own.sum()) * roots[known]
                out[known] = values / np.sqrt(values @ values)

    def _cross_validate(self, columns: np.ndarray) -> Fit:
        X, y = self._table[columns].T.astype(float), self._y
        ridge, loss = _RIDGE * np.eye(len(columns)), 0.0
        for train, test in self._splits:
            part = X[train]
            slopes = np.linalg.solve(part.T @ part + ridge, part.T @ y[train])
            loss += ((y[test] - X[test] @ slopes) ** 2).sum() / len(y)
        inverse = np.linalg.inv(X.T @ X + ridge)
        slopes = inverse @ (X.T @ y)
        return Fit(loss, X @ slopes, (slopes**2).sum(axis=1) / inverse.diagonal())

    def _column_gains(self, groups: frozenset[int]) -> np.ndarray:
        held = self._table[self._layout.columns(groups)]
        basis = np.linalg.qr(held.T)[0] if groups else held.T
        residuals = (self._y - basis @ (basis.T @ self._y)).astype(np.float32)
        unexplained = (1 - ((self._table @ basis) ** 2).sum(axis=1)).clip(0)
        return ((self._table @ residuals) ** 2).sum(axis=1) / (unexplained + _RIDGE)
