"""Reading the columns of any table: an array, or a frame of any library."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from ._table import is_frame, is_pandas

_TEXT = np.dtype(object)
_NONE = np.array(None)
_OTHER = np.dtype("V1")


def column_dtypes(X: Any) -> list[np.dtype]:
    """Give each column's nearest numpy dtype.

    Text and categories are ``object``. What scikit-learn treats in ways of its own
    (dates, sparse columns, half and extended precision) is ``void``.
    """
    if not is_frame(X):
        return [nearest_dtype(X.dtype)] * X.shape[1]
    dtypes = X.dtypes if is_pandas(X) else nw.from_native(X).schema.dtypes()
    return [nearest_dtype(dtype) for dtype in dtypes]


def nearest_dtype(dtype: Any) -> np.dtype:
    """Give what ``column_dtypes`` does, for a dtype of numpy, pandas or narwhals."""
    if isinstance(dtype, nw.dtypes.DType):
        if dtype in (nw.String, nw.Categorical, nw.Enum):
            return _TEXT
        name = "bool" if dtype == nw.Boolean else str(dtype).lower()
        if name == "object" or name not in np.sctypeDict:
            return _OTHER
        dtype = np.dtype(name)
    if hasattr(dtype, "fill_value"):  # a sparse column of pandas
        return _OTHER
    if dtype.kind in "OU":
        return _TEXT
    if dtype.kind in "biu" or (dtype.kind == "f" and dtype.itemsize in (4, 8)):
        return getattr(dtype, "numpy_dtype", dtype)
    return _OTHER


def number_columns(X: Any) -> np.ndarray:
    """Give the positions of the numeric and boolean columns."""
    if not is_frame(X):
        return np.arange(X.shape[1] if X.dtype.kind in "biuf" else 0)
    dtypes = nw.from_native(X, eager_only=True).schema.dtypes()
    return np.flatnonzero([kind.is_numeric() or kind == nw.Boolean for kind in dtypes])


def as_floats(X: Any) -> np.ndarray:
    """Give numeric columns as float64, with NaN for missing values."""
    if is_pandas(X):
        return X.to_numpy(dtype=np.float64, na_value=np.nan)
    if not isinstance(X, np.ndarray):
        X = nw.from_native(X).select(nw.all().cast(nw.Float64)).to_numpy()
    return np.asarray(X, dtype=np.float64)


def read_column(X: Any, column: int) -> np.ndarray:
    """Give one column without judging its values: plain numbers, or else objects."""
    if isinstance(X, np.ndarray):
        return X[:, column]
    if sparse.issparse(X):
        return X[:, [column]].toarray()[:, 0]
    if is_pandas(X):
        series = X.iloc[:, column]
        plain = isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf"
        return series.to_numpy(dtype=None if plain else object)
    series = nw.from_native(X, eager_only=True)[:, column]
    if series.dtype.is_numeric():
        return series.to_numpy()
    return np.fromiter(series.to_list(), dtype=object, count=len(series))


def read_floats(X: Any, column: int) -> np.ndarray:
    """Give a column of numbers or times as floats, and any other as objects.

    A missing value is NaN among floats, and None among objects.
    """
    cells = read_column(X, column)
    if cells.dtype.kind in "biuf":
        return cells.astype(float)
    missing = missing_mask(cells)
    if is_frame(X):
        series = nw.from_native(X, eager_only=True)[:, column]
        if series.dtype in (nw.String, nw.Categorical, nw.Enum):
            return np.where(missing, _NONE, cells)
        if series.dtype in (nw.Datetime, nw.Date, nw.Duration):
            known, cells = series.drop_nulls(), np.full(len(cells), np.nan)
            known = known if known.dtype == nw.Duration else known.dt.timestamp("ms")
            cells[~missing] = known.to_numpy().astype(float)
            return cells
    cells = np.where(missing, _NONE, cells.astype(object))
    try:
        return cells.astype(float)
    except (TypeError, ValueError):
        return cells


def declared_levels(X: Any, column: int) -> list[Any] | None:
    """Give None unless the dtype says categories; else those that it lists."""
    if is_pandas(X):
        categories = getattr(X.dtypes.iloc[column], "categories", None)
        return None if categories is None else list(categories)
    if is_frame(X):
        dtype = nw.from_native(X, eager_only=True).schema.dtypes()[column]
        return [] if dtype in (nw.Categorical, nw.Enum) else None
    return None


def is_missing(value: Any) -> bool:
    """Tell whether a cell is None, NaN, NaT or pandas' NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA is neither true nor false
        return True
    except ValueError:  # the cell holds an array
        return False


def missing_mask(cells: np.ndarray) -> np.ndarray:
    """Mark the missing cells of a column."""
    return np.fromiter(map(is_missing, cells), dtype=bool, count=len(cells))
