"""Counting the parameters that some columns give a linear model."""

from typing import Any

import numpy as np

from ..exact.models._blocks import EVERY_COLUMN, Columns, centred_blocks, column_means

# An eigenvalue of a correlation matrix below this is rounding, and no direction.
LEAST_EIGENVALUE = 1e-11


def correlations(
    X: Any, weight: np.ndarray | None, intercept: bool, columns: Columns = EVERY_COLUMN
) -> np.ndarray:
    """Give the products of unit columns, centred if there is an intercept.

    Their rank counts the coefficients: a full set of dummies has one fewer than its
    columns, and a constant column or a copy has none.
    """
    mean = column_means(X, columns, weight) * intercept
    products = np.zeros((len(mean), len(mean)))
    for _, block in centred_blocks(X, columns, mean, weight):
        products += block.T @ block
    norm = np.sqrt(products.diagonal())
    norm[norm == 0] = 1
    return products / norm / norm[:, None]


def count_parameters(rank: Any, intercept: bool, n_classes: int | None) -> Any:
    """Count coefficients and intercepts. Of classes, one is the reference."""
    return (rank + bool(intercept)) * (1 if n_classes is None else n_classes - 1)
