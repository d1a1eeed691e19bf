"""Cells as well-scaled numbers, for the policy. The estimator never sees these."""

from dataclasses import dataclass

import numpy as np

from ..features import FeatureLayout
from ._cells import Cells

MAX_LEVELS = 16
N_KNOTS = 48


@dataclass
class _Code:
    """One column: one-hot over ``knots``, or, given ``ranks``, its rank."""

    start: int
    knots: np.ndarray
    ranks: np.ndarray | None
    flags_missing: bool

    @property
    def width(self) -> int:
        return (len(self.knots) if self.ranks is None else 1) + self.flags_missing

    def write(self, out: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
        missing = np.isnan(values)
        if self.ranks is None:
            stop = self.start + len(self.knots)
            out[rows, self.start : stop] = 1.5 * (values[:, None] == self.knots)
        else:
            ranks = np.interp(values, self.knots, self.ranks)
            out[rows, self.start] = np.where(missing, 0, ranks)
        if self.flags_missing:
            out[rows, self.start + self.width - 1] = missing


class Encoder:
    """Ranks for numbers, so that skew and scale do not matter; one-hot for labels.

    Attributes
    ----------
    owners : ndarray of int
        The group behind each encoded column.
    """

    def __init__(
        self, cells: Cells, layout: FeatureLayout, groups: np.ndarray, rows: np.ndarray
    ) -> None:
        self.codes: dict[int, _Code] = {}
        owners: list[int] = []
        for group in groups:
            for column in layout.groups[group]:
                values = cells.values[rows, column]
                present = values[~np.isnan(values)]
                knots, ranks = _knots(present, column in cells.levels)
                code = _Code(len(owners), knots, ranks, len(present) < len(values))
                self.codes[column] = code
                owners += [group] * code.width
        self.owners = np.array(owners, dtype=np.intp)

    def blank(self, n_rows: int) -> np.ndarray:
        return np.zeros((n_rows, len(self.owners)), dtype=np.float32)

    def write(
        self, out: np.ndarray, rows: np.ndarray, column: int, values: np.ndarray
    ) -> None:
        """Encode one column's ``values`` into ``out[rows]``."""
        if column in self.codes:
            self.codes[column].write(out, rows, values)

    def transform(self, values: np.ndarray) -> np.ndarray:
        out, rows = self.blank(len(values)), np.arange(len(values))
        for column in self.codes:
            self.write(out, rows, column, values[:, column])
        return out


def _knots(values: np.ndarray, labelled: bool) -> tuple[np.ndarray, np.ndarray | None]:
    distinct, counts = np.unique(values, return_counts=True)
    if labelled or not len(values):
        return distinct[np.argsort(-counts, kind="stable")[:MAX_LEVELS]], None
    ranks = (np.cumsum(counts) - counts / 2) / len(values)
    # A column that is nearly always zero would otherwise barely move.
    ranks = (ranks + np.linspace(0, 1, len(distinct))) / 2
    ranks -= np.average(ranks, weights=counts)
    spread = np.sqrt(np.average(ranks**2, weights=counts))
    kept = np.linspace(0, len(distinct) - 1, N_KNOTS).round().astype(int)
    kept = np.union1d(kept, np.flatnonzero(counts > len(values) / N_KNOTS))
    return distinct[kept].astype(float), ranks[kept] / max(spread, 0.15)
