"""Each feature as a few numeric columns: the shapes that its effect may take.

Nothing here reads the target, which is why shuffling the target gives a fair null.
Arrays have a column for each row of the table.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata
from sklearn.feature_extraction.text import CountVectorizer

from ...evaluation import Problem
from ...evaluation.screening import is_linear, is_text, number_levels, read_blocks
from ...features import is_a, nested_estimators, pipeline_steps

# A curve gets a wave for so many rows: each costs power where the effect is simple.
_ROWS_PER_WAVE, _LEAST_WAVES, _MOST_WAVES = 150, 2, 10
_MOST_CELLS = 2**25  # in the waves of all columns
_MOST_LEVELS, _MOST_LEVEL_CELLS = 500, 2**22  # beyond, levels share columns
_MOST_WORDS, _ROWS_PER_WORD = 200, 5
_ALIKE = 0.9  # a column with a lower R2 on its normal scores is tested by both


class Shapes(NamedTuple):
    """A feature's simplest shapes, which are tested on their own too, and all."""

    trend: np.ndarray
    whole: np.ndarray
    # For products with other features: two tame columns, then the feature as it is.
    contrasts: np.ndarray


def read_shapes(problem: Problem, rows: np.ndarray) -> Iterator[Shapes]:
    """Yield the shapes of each group of columns: straight for a linear estimator."""
    n_waves = min(len(rows) // _ROWS_PER_WAVE, _MOST_WAVES)
    n_waves = min(n_waves, _MOST_CELLS // (len(rows) * problem.layout.n_columns))
    n_waves = 0 if is_linear(problem.estimator) else max(n_waves, _LEAST_WAVES)
    encoded = _encoded(problem)
    columns = (cells for block in read_blocks(problem, rows) for cells in block)
    shapes = (
        _labels(cells) if cells.dtype == object else _numbers(cells, n_waves, is_code)
        for cells, is_code in zip(columns, encoded, strict=True)
    )
    waiting: dict[int, Shapes] = {}
    numbered = enumerate(shapes)
    for group in problem.layout.groups:
        while not waiting.keys() >= set(group):
            waiting.update([next(numbered)])
        own = zip(*map(waiting.pop, group), strict=True)
        trend, whole, contrasts = map(np.vstack, own)
        yield Shapes(trend, whole, contrasts[:3])


def _encoded(problem: Problem) -> np.ndarray:
    """Mark the columns that a pipeline gives to an encoder of categories."""

    def encodes(step: Any) -> bool:
        parts = nested_estimators(step) if hasattr(step, "get_params") else []
        return any("Encoder" in type(part).__name__ for part in parts)

    layout, first = problem.layout, pipeline_steps(problem.estimator)[0][1]
    if not is_a(first, "ColumnTransformer"):
        return np.full(layout.n_columns, encodes(problem.estimator))
    marked = np.full(layout.n_columns, encodes(first.remainder))
    for _, step, columns in first.transformers:
        if encodes(step) and not isinstance(columns, slice):
            columns = columns(problem.X) if callable(columns) else columns
            labels = np.ravel(columns)
            if labels.dtype.kind in "bi":
                marked[labels] = True
            elif layout.column_names:
                marked |= np.isin(layout.column_names, labels)
    return marked


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Replace values by those of a normal sample in the same order."""
    return ndtri((rankdata(values, axis=-1) - 0.5) / values.shape[-1])


def _numbers(cells: np.ndarray, n_waves: int, encoded: bool) -> Shapes:
    known = np.isfinite(cells)
    gaps = np.empty((0, len(cells))) if known.all() else ~known[None] * 1.0
    values, codes, counts = np.unique(cells[known], False, True, True)
    if len(values) < 2:
        return Shapes(gaps, gaps, gaps)
    scaled = (values - values[0]) / (values[-1] - values[0])
    by_value = [scaled - scaled @ counts / len(codes)]
    by_value += list(_of_ranks(counts.tobytes(), max(n_waves, 2)))
    table = np.zeros((len(by_value), len(cells)))  # a gap counts as the mean
    table[:, known] = np.array(by_value)[:, codes]
    raw, scores, waves = table[:1], table[1:2], table[2:]
    if len(values) == 2:
        return Shapes(raw, np.vstack([raw, gaps]), np.vstack([raw, gaps]))
    alike = (raw @ scores.T) ** 2 > _ALIKE * (raw @ raw.T) * (scores @ scores.T)
    trend = raw if alike and not n_waves else scores
    whole = [raw, gaps] if trend is raw else [raw, scores, waves[:n_waves], gaps]
    if encoded and (values == values.round()).all() and not is_text(codes):
        whole = [raw, scores, _indicators(np.unique(cells, return_inverse=True)[1])]
    return Shapes(trend, np.vstack(whole), np.vstack([waves[:2], raw]))


@lru_cache(maxsize=1)  # all columns without ties or gaps have the same counts
def _of_ranks(counts_as_bytes: bytes, n_waves: int) -> np.ndarray:
    """Give the centred normal score and waves of each value, from its count."""
    counts = np.frombuffer(counts_as_bytes, dtype=np.intp)
    scores = ndtri((np.cumsum(counts) - counts / 2) / counts.sum())
    # Ties count for little, so that a column of mostly zeros has room for the rest.
    room = np.minimum(counts, counts.sum() / (n_waves + 2))
    places = (np.cumsum(room) - room / 2) / room.sum()
    table = np.vstack([scores, np.cos(np.pi * np.outer(range(1, n_waves + 1), places))])
    return table - (table @ counts / counts.sum())[:, None]


def _labels(cells: np.ndarray) -> Shapes:
    levels = number_levels(cells)
    table = _words(cells) if is_text(levels) else _indicators(levels)
    return Shapes(table, table, table[: min(2, levels.max())])


def _indicators(levels: np.ndarray) -> np.ndarray:
    """Give a column for each level that comes twice or more, the commonest first."""
    counts = np.bincount(levels)
    most = min(_MOST_LEVELS, _MOST_LEVEL_CELLS // len(levels))
    places = np.argsort(np.argsort(-counts, kind="stable"))[levels] % most
    width = min(int((counts > 1).sum()), most)
    return ((places == np.arange(width)[:, None]) & (counts > 1)[levels]).astype("f4")


def _words(cells: np.ndarray) -> np.ndarray:
    """Give a column for each of the commonest words. An id has none."""
    most = min(_MOST_WORDS, len(cells) // _ROWS_PER_WORD)
    counter = CountVectorizer(binary=True, min_df=2, max_features=most)
    try:
        table = counter.fit_transform(map(str, cells)).T.toarray().astype("f4")
    except ValueError:  # no word comes twice
        return np.empty((0, len(cells)))
    return table[np.argsort(-table.var(axis=1), kind="stable")]
