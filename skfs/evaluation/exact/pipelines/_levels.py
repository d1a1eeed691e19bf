"""One row for each level, on which imputers and encoders of text learn the same.

Strings are slow, and such steps do the same to equal cells. What they learn depends
only on which levels occur and which is the most frequent. So they are run on one row
for each level, and the result is spread over the real rows.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ....features import column_dtypes, is_frame, sklearn_name, take_columns
from ._plan import ColumnStep, Stage


class LevelRows(NamedTuple):
    cells: np.ndarray  # of objects, with a row for each level of the widest column
    rows: np.ndarray  # for each real cell, a row of ``cells`` that holds its value

    def spread(self, output: Any, inputs: np.ndarray) -> Any:
        """Give the real rows of an output whose columns come from ``inputs``."""
        if sparse.issparse(output):
            return self._spread_sparse(output, inputs)
        output = np.ascontiguousarray(np.asarray(output).T)
        spread = np.empty((len(inputs), self.rows.shape[1]), dtype=output.dtype)
        for column, source in enumerate(inputs):
            output[column].take(self.rows[source], out=spread[column], mode="clip")
        return spread.T

    def _spread_sparse(self, output: Any, inputs: np.ndarray) -> Any:
        """Multiply out: each real cell picks its level's row, in its own columns."""
        n_inputs, n_rows = self.rows.shape
        height, entries = output.shape[0], output.tocoo()
        stacked = sparse.csr_array(
            (entries.data, (inputs[entries.col] * height + entries.row, entries.col)),
            shape=(n_inputs * height, len(inputs)),
        )
        picked = (self.rows.T + height * np.arange(n_inputs)).ravel()
        picks = sparse.csr_array(
            (np.ones(len(picked)), picked, n_inputs * np.arange(n_rows + 1)),
            shape=(n_rows, n_inputs * height),
        )
        return (picks @ stacked).tocsc()


def level_wise_steps(stages: list[Stage]) -> list[ColumnStep]:
    """Give the encoder that the stages start with, and any imputer before it."""
    steps = [stage for stage in stages if isinstance(stage, ColumnStep)]
    if not (steps and len(steps) == len(stages) and steps[0].raw):
        return []
    n_imputers = int(sklearn_name(steps[0].transformer) == "SimpleImputer")
    encoder = steps[min(n_imputers, len(steps) - 1)].transformer
    if sklearn_name(encoder) not in ("OneHotEncoder", "OrdinalEncoder"):
        return []
    counts_levels = (encoder.min_frequency, encoder.max_categories) != (None, None)
    return [] if counts_levels else steps[: n_imputers + 1]


class TextLevels:
    """The levels of those columns of X that hold only strings and missing values."""

    def __init__(self, X: Any) -> None:
        self._columns: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        text = np.flatnonzero([dtype.kind == "O" for dtype in column_dtypes(X)])
        if not len(text) or not (is_frame(X) or X.dtype == object):
            return
        for column in text.tolist():
            cells = np.asarray(take_columns(X, np.array([column]))).ravel().tolist()
            if not set(map(type, cells)) <= {str, float, type(None)}:
                continue
            distinct = dict.fromkeys(cells)
            words = sorted(level for level in distinct if isinstance(level, str))
            gaps = [level for level in distinct if level is None or level != level]
            if words and len(words) + len(gaps) == len(distinct):
                code = {level: i for i, level in enumerate(words + gaps)}
                codes = np.fromiter(map(code.get, cells), np.int32, len(cells))
                self._columns[column] = np.array(words + gaps, dtype=object), codes

    def level_rows(
        self, columns: np.ndarray, rows: np.ndarray, first_step: Any
    ) -> LevelRows | None:
        """Give these cells of X by their levels, if steps will surely learn alike."""
        if not all(column in self._columns for column in columns):
            return None
        missing = getattr(first_step, "missing_values", np.nan)
        if not (missing is None or isinstance(missing, str | float)):
            return None
        height = 1 + max(len(self._columns[column][0]) for column in columns)
        cells = np.empty((height, len(columns)), dtype=object)
        where = np.empty((len(columns), len(rows)), dtype=np.intp)
        for i, column in enumerate(columns):
            levels, codes = self._columns[column]
            codes = codes[rows]
            counts = np.bincount(codes, minlength=len(levels))
            present = counts > 0
            gaps = levels == missing if missing == missing else levels != levels
            counts[gaps] = 0
            tied = np.flatnonzero(present & (counts == counts.max()))
            if len(tied) > 1 and not isinstance(levels[tied[-1]], str):
                return None  # only among strings is a tie known to go to the first
            cells[:, i] = levels[tied[0]]
            cells[: present.sum(), i] = levels[present]
            where[i] = (np.cumsum(present) - 1)[codes]
        return LevelRows(cells, where)
