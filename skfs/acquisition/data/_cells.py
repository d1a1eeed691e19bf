"""X as one float matrix that can be masked, and the way back to the user's table."""

import copy
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from ...features import (
    column_labels,
    column_names,
    declared_levels,
    is_frame,
    is_missing,
    is_pandas,
    missing_mask,
    read_column,
)
from ...storage import record
from ._labels import check_new_labels, is_number, warn_of_numbers_as_text

# Whole numbers with at most this many values may well be codes for categories.
FEW_VALUES = 12


def _holds_labels(X: Any, raw: np.ndarray) -> bool:
    if raw.dtype.kind != "O":
        return raw.dtype.kind not in "biuf"
    present = raw[~missing_mask(raw)]
    if is_frame(X):
        return not all(map(is_number, present))
    # scikit-learn expects other objects in an array to be refused as no numbers.
    return any(isinstance(value, str) for value in present)


@record("cells")
@dataclass
class Cells:
    """Numbers as they are, other values as positions in ``levels``, NaN if missing.

    ``template`` is the user's X with no rows: it keeps the container and dtypes.
    """

    values: np.ndarray
    levels: dict[int, list[Any]]
    template: Any
    names: tuple[str, ...] | None

    def __post_init__(self) -> None:
        # Asking pandas for these takes longer than a live step's whole decision.
        self._dtypes: Any = (
            self.template.dtypes.to_numpy() if is_pandas(self.template) else None
        )

    @classmethod
    def read(cls, X: Any) -> "Cells":
        """Read every cell of a training table."""
        if isinstance(X, np.ndarray):
            template, single = X[:0].copy(), X.dtype == np.float32
        else:
            frame = nw.from_native(X, eager_only=True)
            template = frame.head(0).clone().to_native()
            single = all(dtype == nw.Float32 for dtype in frame.schema.values())
        values = np.empty(X.shape, dtype=np.float32 if single else np.float64)
        cells = cls(values, {}, template, column_names(X))
        texts = {}
        for column in range(X.shape[1]):
            raw, declared = read_column(X, column), declared_levels(X, column)
            if declared is None and not _holds_labels(X, raw):
                values[:, column] = cells.convert(column, raw)
                continue
            # In order of appearance, so that the dtype makes no difference to the fit.
            cells.levels[column] = []
            values[:, column] = cells.codes(column, raw)
            cells.codes(column, np.fromiter(declared or [], dtype=object))
            if declared is None:
                texts[cells.name(column)] = cells.levels[column]
        warn_of_numbers_as_text(texts)
        return cells

    def name(self, column: int) -> str | int:
        labels = self.names or column_labels(self.template)
        return labels[column] if labels else int(column)

    def blank(self, n_rows: int) -> "Cells":
        """Give rows of the same kind in which nothing is known yet."""
        blank, shape = copy.copy(self), (n_rows, self.values.shape[1])
        blank.values = np.full(shape, np.nan, dtype=self.values.dtype)
        blank.levels = {column: list(known) for column, known in self.levels.items()}
        return blank

    def like(self, X: Any) -> "Cells":
        """Read every cell of a table with the same columns."""
        cells = self.blank(X.shape[0])
        for column in range(X.shape[1]):
            cells.values[:, column] = cells.convert(column, read_column(X, column))
        return cells

    def convert(self, column: int, raw: np.ndarray) -> np.ndarray:
        """Check one column's values and give them as floats; new labels are kept."""
        name = self.name(column)
        if column in self.levels:
            levels = self.levels[column]
            n_known = len(levels)
            codes = self.codes(column, raw)
            if len(levels) > n_known:
                new, levels[n_known:] = levels[n_known:], []
                check_new_labels(name, levels, new)  # a refused label is not kept
                levels += new
            return codes
        if raw.dtype.kind in "mM":  # numpy would count their ticks
            raise ValueError(
                f"Feature {name!r} must hold numbers, as in fit. Got {raw.dtype}."
            )
        try:
            if raw.dtype.kind == "O":
                raw = np.where(missing_mask(raw), np.nan, raw)
            numbers = raw.astype(self.values.dtype)
        except (TypeError, ValueError) as error:
            message = f"Feature {name!r} must hold numbers: {error}"
            raise type(error)(message) from error
        if np.isinf(numbers).any():
            raise ValueError(
                f"Feature {name!r} contains infinity. Use a finite value, or NaN for "
                "one that is missing."
            )
        return numbers

    def codes(self, column: int, raw: np.ndarray) -> np.ndarray:
        """Give labels' positions in ``levels``, adding those that are new."""
        levels = self.levels[column]
        position = {label: at for at, label in enumerate(levels)}
        codes = [
            np.nan if is_missing(label) else position.setdefault(label, len(position))
            for label in raw
        ]
        levels[:] = position
        return np.array(codes, dtype=float)

    def is_discrete(self, column: int) -> bool:
        """Tell whether an estimator might treat the column as categories."""
        if column in self.levels:
            return True
        values = self.values[:, column]
        values = values[~np.isnan(values)]
        return _is_whole(values) and len(np.unique(values)) <= FEW_VALUES

    def fill_values(self, fill: str, weights: np.ndarray) -> np.ndarray:
        """Give each column's stand-in: "nan", "zero", "mean" or "typical".

        "typical" is the mean, or for whole numbers, which may be codes, the value
        nearest to it. Labels have no mean or zero, and get the commonest one.
        """
        result = np.full(self.values.shape[1], np.nan, dtype=self.values.dtype)
        if fill == "nan":
            return result
        for column, values in enumerate(self.values.T):
            present = ~np.isnan(values) & (weights > 0)
            values, shares = values[present], weights[present]
            if not present.any():
                result[column] = np.nan if column in self.levels else 0
            elif column in self.levels:
                result[column] = np.bincount(values.astype(int), shares).argmax()
            elif fill == "zero":
                result[column] = 0
            else:
                mean = np.average(values, weights=shares)
                if fill == "typical" and _is_whole(values):
                    mean = values[np.abs(values - mean).argmin()]
                result[column] = mean
        return result

    def table(self, values: np.ndarray, columns: np.ndarray) -> Any:
        """Turn ``values``, which hold ``columns``, into the user's kind of table."""
        if is_pandas(self.template):
            return self._pandas_frame(values, columns)
        if not isinstance(self.template, np.ndarray):
            return self._other_frame(values, columns)
        if not self.levels:
            return values
        table = values.astype(object)
        for at, column in enumerate(columns):
            if column in self.levels:
                table[:, at] = self._labels(column, values[:, at], np.nan)
        return table

    def _labels(self, column: int, codes: np.ndarray, missing: Any) -> np.ndarray:
        labels = np.fromiter([*self.levels[column], missing], dtype=object)
        return labels[_positions(codes)]

    def _pandas_frame(self, values: np.ndarray, columns: np.ndarray) -> Any:
        pd = nw.dependencies.get_pandas()
        dtypes = self._dtypes[columns]
        names = self.template.columns.take(columns)
        if all(dtype == values.dtype for dtype in dtypes):
            return pd.DataFrame(values, columns=names, copy=False)
        data = {}
        for name, column, dtype, cells in zip(
            names, columns, dtypes, values.T, strict=True
        ):
            if isinstance(dtype, pd.CategoricalDtype):
                known = dtype.categories
                if new := self.levels[column][len(known) :]:
                    dtype = pd.CategoricalDtype([*known, *new], dtype.ordered)
                codes = np.append(dtype.categories.get_indexer(self.levels[column]), -1)
                codes = codes[_positions(cells)]
                data[name] = pd.Categorical.from_codes(codes, dtype=dtype)
            elif column in self.levels and pd.api.types.is_object_dtype(dtype):
                labels = self._labels(column, cells, np.nan)
                data[name] = pd.Series(labels, dtype=object)
            elif column in self.levels:
                labels = pd.array(self.levels[column], dtype=dtype)
                data[name] = labels.take(_positions(cells), allow_fill=True)
            elif dtype.kind not in "biuf" or not _fits(cells, dtype.kind):
                data[name] = cells  # number objects too: a Decimal cannot hold a mean
            elif isinstance(dtype, np.dtype):
                data[name] = _cast(cells, dtype)
            else:
                data[name] = pd.array(cells, dtype="Float64").astype(dtype)
        return pd.DataFrame(data, copy=False)

    def _other_frame(self, values: np.ndarray, columns: np.ndarray) -> Any:
        template = nw.from_native(self.template, eager_only=True)
        backend, schema = template.implementation, list(template.schema.items())
        data = {}
        for column, cells in zip(columns, values.T, strict=True):
            name, dtype = schema[column]
            if column in self.levels:
                labels = [*self.levels[column], None]
                series = nw.new_series(name, labels, dtype, backend=backend)
                data[name] = series[_positions(cells) % len(labels)]
                continue
            series = nw.new_series(name, np.ascontiguousarray(cells), backend=backend)
            kind = "b" if dtype == nw.Boolean else "i" if dtype.is_integer() else "f"
            if np.isnan(cells).any():
                series = series.fill_nan(None)
            fits = dtype not in (series.dtype, nw.Decimal, nw.Object) and _fits(
                cells, kind
            )
            data[name] = series.cast(dtype) if fits else series
        return nw.from_dict(data, backend=backend).to_native()


def _is_whole(values: np.ndarray) -> bool:
    return bool((values == np.floor(values)).all())


def _positions(codes: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(codes), -1, codes).astype(np.intp)


def _fits(cells: np.ndarray, kind: str) -> bool:
    """Tell whether the numbers present can be held by this kind of dtype."""
    if kind == "b":
        return not (np.abs(cells * (cells - 1)) > 0).any()
    return kind not in "iu" or not (cells % 1 > 0).any()


def _cast(cells: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Cast to a numpy dtype, unless a NaN or a large value would be lost."""
    with np.errstate(invalid="ignore"):
        cast = cells.astype(dtype)
    return cast if dtype.kind == "f" or (cast == cells).all() else cells
