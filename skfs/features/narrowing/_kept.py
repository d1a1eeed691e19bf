"""What is left of the columns that one step of an estimator was written for."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._table import is_pandas


class NarrowingError(ValueError):
    """The estimator cannot be fitted to some subsets. No search passes over this."""


def cannot_narrow(problem: str) -> NarrowingError:
    """Build the error for a setting, with the ways out that all settings have."""
    return NarrowingError(
        f"{problem} To adapt the estimator to each subset yourself, pass narrow=; to "
        "keep a column in every subset, list it in fixed_features."
    )


def column_positions(key: Any, n_columns: int, names: Any) -> np.ndarray:
    """Resolve a ColumnTransformer's names, positions, slice or mask, in its order."""
    if not is_by_name(key):
        return np.atleast_1d(np.arange(n_columns)[_as_index(key)])
    if names is None:
        raise ValueError(f"The columns {key!r} are given by name, but X has no names.")
    position = {name: i for i, name in enumerate(names)}
    if isinstance(key, slice):  # a slice of names includes its end
        start = 0 if key.start is None else position[key.start]
        stop = n_columns if key.stop is None else position[key.stop] + 1
        return np.arange(start, stop, key.step)
    return np.array([position[name] for name in np.atleast_1d(key)], dtype=np.intp)


def is_by_name(key: Any) -> bool:
    """Tell whether ``key`` picks columns by name."""
    if isinstance(key, slice):
        return isinstance(key.start, str) or isinstance(key.stop, str)
    return isinstance(key, str) or (
        np.iterable(key) and len(list(key)) > 0 and all(isinstance(k, str) for k in key)
    )


def _as_index(key: Any) -> Any:
    if not np.iterable(key):
        return key
    entries = list(key)
    return np.array(entries, dtype=None if entries else np.intp)


@dataclass(frozen=True, eq=False)
class Kept:
    """Which of the columns that a step would get from all of X it gets from a subset.

    Attributes
    ----------
    mask : ndarray of bool or None
        By position. None after a step whose width depends on the data.
    names : tuple of str or None
        By position, where both are known.
    lost : frozenset of str
        Names known to be absent, which outlast knowledge of positions.
    empty : bool
        Whether it is known that nothing is left.
    leading : ndarray of bool or None
        Where there is no mask, its beginning, as far as that is known.
    schema : pandas.DataFrame or None
        All the columns without their rows, while they still have X's dtypes.
    flags : tuple of tuple of int
        For each column appended after those kept, the positions that it describes.
    origins : ndarray of int or None
        By position, the column of X that each comes from, if that was asked for.
    kinds : dict or None
        By name, whether each column holds "numbers", "categories" or "dates" by now,
        where feature-engine's steps have changed the dtypes of ``schema``.
    """

    mask: np.ndarray | None
    names: tuple[str, ...] | None = None
    lost: frozenset[str] = frozenset()
    empty: bool = False
    leading: np.ndarray | None = None
    schema: Any = None
    flags: tuple[tuple[int, ...], ...] = ()
    origins: np.ndarray | None = None
    kinds: dict[str, str] | None = None

    @classmethod
    def of(
        cls, mask: np.ndarray, names: tuple[str, ...] | None, schema: Any = None
    ) -> "Kept":
        lost = frozenset(names[i] for i in np.flatnonzero(~mask)) if names else ()
        return cls(mask, names, frozenset(lost), not mask.any(), schema=schema)

    @classmethod
    def subset(
        cls, columns: Any, n_columns: int, names: tuple[str, ...] | None, X: Any = None
    ) -> "Kept":
        """Describe these positions among the columns of X."""
        mask = np.zeros(n_columns, dtype=bool)
        mask[columns] = True
        return cls.of(mask, names, X.iloc[:0] if names and is_pandas(X) else None)

    def unplaced(self) -> "Kept":
        """Forget the positions."""
        return Kept(None, None, self.lost, self.empty)

    def untyped(self) -> "Kept":
        """Forget the dtypes."""
        return replace(self, schema=None, kinds=None)

    def required_mask(self, setting: str) -> np.ndarray:
        """Give the mask, which ``setting`` cannot be narrowed without."""
        if self.mask is None:
            raise cannot_narrow(
                f"{setting} goes by position, but follows a step, a wrapper or a "
                "column selector whose output columns cannot be told in advance, so it "
                "cannot be fitted to a subset of X. List the columns by name, with "
                "set_output(transform='pandas') on earlier steps. A "
                "FunctionTransformer that keeps its columns can say so with "
                "feature_names_out='one-to-one'."
            )
        return self.mask

    def positions(self, key: Any, setting: str) -> np.ndarray:
        """Resolve ``key`` among all the columns, kept or not."""
        n_columns = len(self.required_mask(setting))
        try:
            return column_positions(key, n_columns, self.names)
        except (IndexError, KeyError) as error:
            raise cannot_narrow(
                f"{setting} is {key!r}, which does not fit the {n_columns} columns it "
                f"is to pick from: {error!r}. Write the estimator for all columns of X."
            ) from error

    def take(self, positions: np.ndarray) -> "Kept":
        """Give what is left of the columns at ``positions``."""
        assert self.mask is not None
        names = self.names and tuple(self.names[i] for i in positions)
        schema = None if self.schema is None else self.schema.iloc[:, positions]
        origins = None if self.origins is None else self.origins[positions]
        return replace(Kept.of(self.mask[positions], names, schema), origins=origins)

    def narrow_key(self, key: Any, setting: str) -> Any:
        """Rewrite ``key`` to pick those of its columns that are left, in its order."""
        if isinstance(key, slice):
            ends = {key.start, key.stop}
            whole = key == slice(None)
            if whole or (
                self.mask is None and is_by_name(key) and not ends & self.lost
            ):
                return key
        elif isinstance(key, str):
            return [] if key in self.lost else key
        elif is_by_name(key) or (np.iterable(key) and not list(key)):
            return [name for name in key if name not in self.lost]
        elif self.leading is not None and _all_below(key, len(self.leading)):
            return Kept.of(self.leading, None).narrow_key(key, setting)
        mask = self.required_mask(setting)
        positions = self.positions(key, setting)
        left = (np.cumsum(mask) - 1)[positions[mask[positions]]].tolist()
        return left[0] if np.isscalar(key) and left else left

    def moved(self, column: Any, setting: str) -> Any:
        """Give one name or position as it is in the subset; None if it is absent."""
        return next(iter(self.narrow_key([column], setting)), None)


def _all_below(key: Any, limit: int) -> bool:
    positions = np.asarray(_as_index(key))
    return (
        positions.dtype.kind in "iu" and 0 <= positions.min() <= positions.max() < limit
    )
