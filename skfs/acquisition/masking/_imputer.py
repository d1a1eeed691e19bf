"""Plausible values for the cells that a row lacks, given those that it holds."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ...storage import record

# The covariance is exact up to this many inputs, and of this rank beyond.
MAX_RANK = 128
# The regression on the held cells is a ridge with this alpha, on standardised inputs.
ALPHA = 2.0
# A column of labels gets an input for each of its commonest levels.
MAX_LEVELS = 32
# The most values of a column that are kept to round draws to.
MAX_VALUES = 64
# Rows and cells that the covariance is estimated from, or that are drawn at a time.
MAX_ROWS = 10_000
MAX_CELLS = 2_000_000


@record("acquisition.Imputer")
@dataclass(frozen=True, eq=False)
class Imputer:
    """A normal model of numbers and one-hot labels, to draw absent cells from.

    The standardised inputs have the covariance ``C = factors @ factors.T +
    diag(noise)``. Each of the fixed ``samples`` ``z`` of that distribution becomes a
    sample given the held inputs ``x[S]`` as ``z + C[:, S] @ inv(C[S, S]) @ (x[S] -
    z[S])``. They come in opposite pairs, so their mean is the least-squares prediction
    from the held inputs, and a linear model's mean answer is that of a refit on those.

    Attributes
    ----------
    columns, levels : ndarray of shape (n_inputs,)
        Each input's column, and the level that it stands for; NaN for a number.
    values : dict
        For some columns of numbers, real values that their draws are rounded to.
    """

    columns: np.ndarray
    levels: np.ndarray
    mean: np.ndarray
    scale: np.ndarray
    factors: np.ndarray
    noise: np.ndarray
    samples: np.ndarray
    values: dict[int, np.ndarray]

    def draw(
        self, table: np.ndarray, held: np.ndarray, wanted: np.ndarray
    ) -> np.ndarray:
        """Give several copies of each row, with the ``wanted`` columns all filled in.

        ``held`` masks the cells of ``table`` that may be read. The result has the shape
        (n_rows, n_samples, n_columns), and NaN in other columns that are not held.
        """
        table = np.where(held, table, np.nan)
        inputs = (_inputs(table, self.columns, self.levels) - self.mean) / self.scale
        own = np.flatnonzero(np.isin(self.columns, wanted))
        drawn = self._shifts(inputs) @ (self.factors[own].T * self.scale[own])
        drawn += self.samples[:, own] * self.scale[own] + self.mean[own]
        starts = np.searchsorted(self.columns[own], [*wanted, len(self.columns)])
        copies = np.repeat(table[:, :, None], len(self.samples), axis=2)
        for column, start, end in zip(wanted, starts, starts[1:], strict=False):
            absent = np.flatnonzero(~held[:, column])
            levels = self.levels[own[start:end]]
            if np.isnan(levels[0]):
                values = _rounded(drawn[absent, :, start], self.values.get(column))
            else:
                values = levels[drawn[absent, :, start:end].argmax(axis=2)]
            copies[absent, column] = values
        return copies.swapaxes(1, 2)

    def _shifts(self, inputs: np.ndarray) -> np.ndarray:
        """Give how far each row's inputs move each sample along the factors."""
        known, rank = ~np.isnan(inputs), self.factors.shape[1]
        sizes = known.sum(axis=1)
        shifts = np.zeros((len(inputs), len(self.samples), rank))
        for size in np.unique(sizes[sizes > 0]):
            rows = np.flatnonzero(sizes == size)
            for part in np.array_split(rows, len(rows) * size * rank // MAX_CELLS + 1):
                own = np.nonzero(known[part])[1].reshape(-1, size)
                errors = inputs[part[:, None], own][:, :, None] - self.samples.T[own]
                factors, noise = self.factors[own], self.noise[own][:, :, None]
                if size <= rank:
                    square = factors @ factors.swapaxes(1, 2) + noise * np.eye(size)
                    solved = factors.swapaxes(1, 2) @ np.linalg.solve(square, errors)
                else:  # the same, from the smaller system
                    weighted = (factors / noise).swapaxes(1, 2)
                    square = weighted @ factors + np.eye(rank)
                    solved = np.linalg.solve(square, weighted @ errors)
                shifts[part] = solved.swapaxes(1, 2)
        return shifts


def fit_imputer(
    table: np.ndarray,
    weights: np.ndarray,
    labelled: list[int],
    n_samples: int,
    *,
    rounds: bool,
) -> Imputer:
    """Fit on numbers, and on the codes in the ``labelled`` columns. NaN is a gap.

    With ``rounds``, drawn numbers are values that their column had, as a model needs
    that takes them for codes or counts.
    """
    rng = np.random.default_rng(0)
    most = np.clip(MAX_CELLS // table.shape[1], 2 * MAX_RANK, MAX_ROWS)
    rows = rng.permutation(len(table))[:most]
    table = table[rows].astype(float)
    weights = weights[rows, None] / weights[rows].sum()
    kinds, values = [], {}
    for column, cells in enumerate(table.T):
        seen, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
        if column in labelled and len(seen):
            kinds.append(seen[np.argsort(-counts, kind="stable")[:MAX_LEVELS]])
            continue
        kinds.append(np.full(1, np.nan))
        if (rounds or column in labelled) and len(seen):
            kept = np.linspace(0, len(seen) - 1, MAX_VALUES).round().astype(int)
            values[column] = seen[np.unique(kept)]
    columns = np.repeat(np.arange(len(kinds)), list(map(len, kinds)))
    levels = np.concatenate(kinds)

    inputs = _inputs(table, columns, levels)
    shares = np.maximum(np.sum(weights * ~np.isnan(inputs), axis=0), 1e-12)
    mean = np.nansum(weights * inputs, axis=0) / shares
    centred = np.nan_to_num(inputs - mean) * np.sqrt(weights)
    scale = np.sqrt(np.square(centred).sum(axis=0) / shares)
    varies = scale > 1e-12 * np.abs(mean)
    scale[~varies] = 1.0
    rank = min(MAX_RANK, *inputs.shape)
    _, sizes, axes = randomized_svd(centred / scale, rank, n_iter=2, random_state=0)
    # What the factors leave out is spread evenly over the other directions.
    rest = (varies.sum() - np.square(sizes).sum()) / max(varies.sum() - rank, 1)
    factors = axes.T * np.sqrt(
        np.maximum(np.square(sizes) - rest * (varies.sum() > rank), 0)
    )
    unexplained = np.maximum(varies - np.square(factors).sum(axis=1), 0)
    samples = rng.standard_normal((n_samples // 2, rank)) @ factors.T
    samples += rng.standard_normal(samples.shape) * np.sqrt(unexplained)
    samples, noise = np.vstack([samples, -samples]), unexplained + ALPHA / len(rows)
    return Imputer(columns, levels, mean, scale, factors, noise, samples, values)


def _inputs(table: np.ndarray, columns: np.ndarray, levels: np.ndarray) -> np.ndarray:
    cells = table[:, columns]
    return np.where(np.isnan(levels) | np.isnan(cells), cells, cells == levels)


def _rounded(drawn: np.ndarray, values: np.ndarray | None) -> np.ndarray:
    if values is None:
        return drawn
    return values[np.searchsorted((values[1:] + values[:-1]) / 2, drawn)]
