"""Cells as well-scaled numbers, for the networks. The estimator never sees these."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...features import FeatureLayout
from ...storage import record
from ._cells import Cells

MAX_LEVELS = 32
RANK_POINTS = 48
N_KNOTS = 6
# With more columns than this, as in images, each number gets one input.
WIDE = 200


@record("acquisition.Inputs")
@dataclass
class Inputs:
    """The cells known of some rows: for the estimator, and for the networks.

    ``informative_gaps`` marks the groups that were often missing in training, so that
    models have learned what it means to ask for one in vain.
    """

    cells: Cells
    encoded: np.ndarray
    informative_gaps: np.ndarray | bool = False

    def known(self, states: Any) -> np.ndarray:
        """Mark the groups that are held, or whose absence says something."""
        return (states.when != 0) | (states.asked & self.informative_gaps)


@record("acquisition.ColumnCode")
@dataclass
class ColumnCode:
    """One column's inputs, from position ``start`` on.

    They are, each where its field is not empty: the rank, interpolated between
    ``points``; one input per level; the z-score; linear interpolation weights on
    ``knots`` along the rank, which let a single layer draw any curve; a step at each
    of ``cuts``; and a flag for a missing value.
    """

    start: int
    points: np.ndarray
    ranks: np.ndarray
    levels: np.ndarray
    moments: np.ndarray  # the mean, the deviation and the largest z-score
    knots: np.ndarray
    cuts: np.ndarray
    flags_missing: bool

    @property
    def width(self) -> int:
        singles = bool(len(self.points)) + bool(len(self.moments)) + self.flags_missing
        return singles + len(self.levels) + len(self.knots) + len(self.cuts)

    def encode(self, values: np.ndarray) -> np.ndarray:
        values = values.astype(float)[:, None]
        blocks = []
        if len(self.points):
            blocks.append(np.interp(values, self.points, self.ranks))
        if len(self.levels):
            blocks.append(values == self.levels)
        if len(self.moments):
            mean, deviation, limit = self.moments
            scores = (values - mean) / deviation
            blocks.append(np.maximum(np.minimum(scores, limit), -limit))
        if len(self.knots):
            spacing = self.knots[1] - self.knots[0]
            blocks.append(np.maximum(1 - np.abs(blocks[0] - self.knots) / spacing, 0))
        if len(self.cuts):
            blocks.append(np.where(values > self.cuts, 1.0, -1.0))
        missing = np.isnan(values)
        encoded = np.where(missing, 0, np.concatenate([values[:, :0], *blocks], axis=1))
        return np.hstack([encoded, missing]) if self.flags_missing else encoded


@record("acquisition.Encoder")
@dataclass
class Encoder:
    """Group ``g`` has the inputs ``spans[g]:spans[g + 1]``, of which the first is 1."""

    codes: dict[int, ColumnCode]
    spans: np.ndarray
    flags: dict[int, int]  # where each column's group has its 1

    @property
    def owners(self) -> np.ndarray:
        """The group behind each input."""
        return np.repeat(np.arange(len(self.spans) - 1), np.diff(self.spans))

    def essentials(self) -> np.ndarray:
        """Give the inputs that a tree needs: all but z-scores, knots and cuts."""
        kept = np.ones(self.spans[-1], dtype=bool)
        for code in self.codes.values():
            if len(code.knots):
                kept[code.start + 1 : code.start + code.width - code.flags_missing] = 0
        return np.flatnonzero(kept)

    def blank(self, n_rows: int) -> np.ndarray:
        """Give rows in which every cell is missing."""
        return np.tile(self._missing, (n_rows, 1))

    @cached_property
    def _missing(self) -> np.ndarray:
        row = np.zeros((1, self.spans[-1]), dtype=np.float32)
        for column in self.codes:
            self.write(row, np.zeros(1, dtype=np.intp), column, np.full(1, np.nan))
        return row

    def write(
        self, out: np.ndarray, rows: np.ndarray, column: int, values: np.ndarray
    ) -> None:
        """Encode one column's ``values`` into ``out[rows]``."""
        if code := self.codes.get(column):
            out[rows, self.flags[column]] = 1
            out[rows, code.start : code.start + code.width] = code.encode(values)

    def transform(self, values: np.ndarray) -> np.ndarray:
        out, rows = self.blank(len(values)), np.arange(len(values))
        for column in self.codes:
            self.write(out, rows, column, values[:, column])
        return out


def fit_encoder(
    cells: Cells,
    layout: FeatureLayout,
    groups: np.ndarray,
    rows: np.ndarray,
    *,
    ranks_only: bool = False,
    cuts: dict[int, list[float]] | None = None,
) -> Encoder:
    """Learn codes for the columns of ``groups`` from ``rows``."""
    ranks_only = ranks_only or len(layout.columns(groups)) > WIDE
    codes, flags, spans, wanted = {}, {}, [0], set(groups.tolist())
    for group, columns in enumerate(layout.groups):
        end = spans[-1] + (group in wanted)
        for column in columns if group in wanted else ():
            values = cells.values[rows, column].astype(float)
            codes[column] = _code(end, values, column in cells.levels, ranks_only)
            if cuts and len(codes[column].knots):
                codes[column].cuts = np.array(cuts.get(column, []))
            flags[column] = spans[-1]
            end += codes[column].width
        spans.append(end)
    return Encoder(codes, np.array(spans, dtype=np.intp), flags)


def _code(
    start: int, values: np.ndarray, labelled: bool, ranks_only: bool
) -> ColumnCode:
    present, none = values[~np.isnan(values)], np.empty(0)
    gaps = len(present) < len(values)
    code = ColumnCode(start, none, none, none, none, none, none, gaps)
    distinct, counts = np.unique(present, return_counts=True)
    if labelled:
        code.levels = distinct[np.argsort(-counts, kind="stable")[:MAX_LEVELS]]
    if labelled or len(distinct) < 2:
        return code
    # Half the rank is among distinct values, or a column that is nearly always zero
    # would barely move.
    ranks = (np.cumsum(counts) - counts / 2) / len(present)
    ranks = ranks + np.linspace(0, 1, len(distinct))
    ranks = (ranks - ranks[0]) / (ranks[-1] - ranks[0])
    kept = np.linspace(0, len(distinct) - 1, RANK_POINTS).round().astype(int)
    kept = np.union1d(kept, np.flatnonzero(counts > len(present) / RANK_POINTS))
    code.points, code.ranks = distinct[kept], ranks[kept]
    if ranks_only:  # the least value stays 0, which the networks skip
        return code
    code.ranks = 2 * (code.ranks - np.average(ranks, weights=counts))
    if len(distinct) > N_KNOTS:
        code.moments = np.array([present.mean(), present.std() or 1.0, 4.0])
        code.knots = np.linspace(code.ranks[0], code.ranks[-1], N_KNOTS)
    elif len(distinct) > 2:
        code.levels = distinct
    return code
