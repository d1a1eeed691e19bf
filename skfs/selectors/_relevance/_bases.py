"""Least squares by projection.

A *table* has a column for each row of X, and a *basis* is one with orthonormal rows.
"""

from collections.abc import Sequence

import numpy as np

LEAST_NEW = 1e-4  # a direction with less of its square left is rounding, or a copy


def orthonormal(table: np.ndarray, least: float = LEAST_NEW) -> np.ndarray:
    """Give a basis of the directions in which ``table`` has more than ``least``."""
    return to_basis(table, least) @ table


def to_basis(table: np.ndarray, least: float) -> np.ndarray:
    """Give the matrix that turns ``table`` into that basis."""
    products = table @ table.T
    if len(table) == 1:  # the usual case, and much quicker
        return products**-0.5 if products.item() > least else products[:0]
    squares, directions = np.linalg.eigh(products)
    kept = squares > least
    return (directions[:, kept] / np.sqrt(squares[kept])).T


def project(table: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Give what least squares on ``basis`` fits of ``table``."""
    return table @ basis.T @ basis


def beyond(table: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Give what is left of ``table`` after least squares on ``basis``."""
    return table - project(table, basis)


def each_beyond(tables: Sequence[np.ndarray], basis: np.ndarray) -> list[np.ndarray]:
    """Give ``beyond`` of several tables, in one pass over ``basis``."""
    ends = np.cumsum([len(table) for table in tables])[:-1]
    return np.split(beyond(np.vstack(tables), basis), ends)


def sums_by_basis(values: np.ndarray, bases: Sequence[np.ndarray]) -> np.ndarray:
    """Sum the rows of ``values`` that belong to each of the stacked ``bases``."""
    widths = np.array([len(basis) for basis in bases])
    sums = np.zeros((len(bases), *values.shape[1:]), dtype=values.dtype)
    starts = (np.cumsum(widths) - widths)[widths > 0]
    sums[widths > 0] = np.add.reduceat(values, starts) if len(starts) else 0
    return sums
