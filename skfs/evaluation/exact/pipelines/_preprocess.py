"""Column-wise preprocessing, fitted once for a fold on all of X's columns.

The real transformers do the work. A column on which one fails, or for which a
subset's own fit could give something else, is set aside as *unsure*, and only the
candidates that hold it are refitted.
"""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from ....features import (
    as_floats,
    column_dtypes,
    is_frame,
    is_pandas,
    narrow_estimator,
    sklearn_name,
    take_columns,
    take_rows,
)
from ..._problem import Split
from .._chunks import checkpoint
from .._inputs import least_precision
from . import _last_bit
from ._block import Block, as_numbers, mostly_zeros, side_by_side, too_wide
from ._levels import TextLevels, level_wise_steps
from ._plan import ColumnStep, Fork, Stage
from ._transformers import Trait, makes_sparse, output_sources

_BLOCK_CELLS = 2**21  # 16 MB, and a fraction of a second for most steps


class PreprocessedFold:
    """What the final estimator gets in one fold.

    Attributes
    ----------
    X_train, X_test : ndarray or CSC array
        Finite and float64. Sparse only if an encoder made many columns of zeros, and
        ``keep_sparse`` is given; else C-ordered.
    sources : ndarray
        The column of X behind each of their columns.
    inexact : ndarray of bool
        Those of their columns whose last bit may vary with the subset.
    unsure : ndarray of bool
        The columns of X that were set aside.
    eps : float
        Of the least precise dtype met on the way.
    """

    def __init__(
        self,
        stages: list[Stage],
        estimator: Any,
        X: Any,
        y: Any,
        levels: TextLevels,
        split: Split,
        keep_sparse: bool = False,
    ) -> None:
        self._levels, self._split = levels, split
        dtypes = column_dtypes(X)
        self.eps = least_precision(dtypes)
        self.unsure = np.zeros(len(dtypes), dtype=bool)
        # Such columns are set aside where they are used, and harmless where dropped.
        self._foreign = np.array([dtype.kind == "V" for dtype in dtypes])
        self._itemsizes = np.array([dtype.itemsize for dtype in dtypes])
        self._y = take_rows(y, split.train)

        flags = np.flatnonzero([dtype.kind == "b" for dtype in dtypes])
        if len(flags) and is_frame(X) and not is_pandas(X):
            # A boolean null is None on its own, and NaN beside numbers.
            nulls = np.isnan(as_floats(take_columns(X, flags)))
            self._foreign[flags] = nulls.any(axis=0)

        n_blocks = min(X.shape[0] * X.shape[1] // _BLOCK_CELLS, X.shape[1] // 4)
        if n_blocks > 1 and isinstance(X, np.ndarray) and all(map(_one_to_one, stages)):
            block = self._run_in_blocks(stages, estimator, X, n_blocks)
        else:
            train, test = take_rows(X, split.train), take_rows(X, split.test)
            block = self._run_all(
                stages, estimator, train, test, np.arange(len(dtypes))
            )
        if not (keep_sparse and mostly_zeros(block.train)):
            block = self._dense(block)
        self.X_train, self.X_test = (
            side.sorted_indices()
            if sparse.issparse(side)
            else np.ascontiguousarray(side)
            for side in (block.train, block.test)
        )
        self.sources, self.inexact = block.sources, block.inexact

    def _run_all(
        self,
        stages: list[Stage],
        estimator: Any,
        train: Any,
        test: Any,
        sources: np.ndarray,
    ) -> Block:
        block = Block(train, test, sources, np.zeros(len(sources), dtype=bool))
        return self._finish(self._run(stages, block), estimator)

    def _run_in_blocks(
        self, stages: list[Stage], estimator: Any, X: np.ndarray, n_blocks: int
    ) -> Block:
        """Take a few columns at a time, since each step copies what it gets."""
        n_columns = X.shape[1]
        train, test = (np.empty((len(rows), n_columns)) for rows in self._split)
        kept, inexact = np.zeros((2, n_columns), dtype=bool)
        for columns in np.array_split(np.arange(n_columns), n_blocks):
            cells = np.ascontiguousarray(X[:, columns[0] : columns[-1] + 1])
            sides = (cells.take(rows, axis=0) for rows in self._split)
            part = self._run_all(stages, estimator, next(sides), next(sides), columns)
            train[:, part.sources], test[:, part.sources] = part.train, part.test
            kept[part.sources], inexact[part.sources] = True, part.inexact
        return Block(train, test, np.arange(n_columns), inexact).keep(kept)

    def _set_aside(self, block: Block, which: Any) -> Block:
        """Mark the sources of some columns, and give the block without any marked."""
        self.unsure[block.sources[which]] = True
        return block.keep(~self.unsure[block.sources])

    def _dense(self, block: Block) -> Block:
        """Give a sparse block as arrays, without the columns that are too wide so."""
        if not sparse.issparse(block.train):
            return block
        wide = too_wide(block.sources, block.train.shape[0], dense=True)
        block = self._set_aside(block, wide)
        if not len(block.sources):
            return block
        train, test = (side.toarray(order="C") for side in (block.train, block.test))
        return block._replace(train=train, test=test)

    def _run(self, stages: list[Stage], block: Block) -> Block:
        if steps := level_wise_steps(stages):
            output = self._run_on_levels(steps, self._set_aside(block, []))
            if output is not None:
                stages, block = stages[len(steps) :], output
        return self._run_in_turn(stages, block)

    def _run_on_levels(self, steps: list[ColumnStep], block: Block) -> Block | None:
        if not len(block.sources):
            return None
        train, test = (
            self._levels.level_rows(block.sources, rows, steps[0].transformer)
            for rows in self._split
        )
        if train is None or test is None:
            return None
        small = block._replace(train=train.cells, test=test.cells)
        output = self._run_in_turn(steps, small)
        inputs = _positions(output.sources, block.sources)
        return output._replace(
            train=train.spread(output.train, inputs),
            test=test.spread(output.test, inputs),
        )

    def _run_in_turn(self, stages: Sequence[Stage], block: Block) -> Block:
        for stage in stages:
            block = self._dense(self._set_aside(block, []))
            if not len(block.sources):
                break
            if isinstance(stage, Fork):
                block = self._run_fork(stage, block)
            else:
                block = self._run_step(stage, block)
        return block

    def _run_fork(self, fork: Fork, block: Block) -> Block:
        if fork.needs_frame and not is_frame(block.train):
            return self._set_aside(block, slice(None))
        parts = [block.keep(np.zeros(len(block.sources), dtype=bool))]
        for columns, stages in fork.branches:
            if columns is None:
                parts.append(self._as_arrays(self._run(stages, block)))
            elif len(present := _positions(columns, block.sources)):
                parts.append(self._as_arrays(self._run(stages, block.take(present))))
        parts = [part for part in parts if len(part.sources)] or parts[:1]
        if any(part.train.dtype == object for part in parts):
            parts = [self._dense(part) for part in parts]
        return Block(*map(side_by_side, zip(*parts, strict=True)))

    def _as_arrays(self, block: Block) -> Block:
        block = self._set_aside(block, self._foreign[block.sources])
        if sparse.issparse(block.train):
            return block
        if is_pandas(block.train):
            # ColumnTransformer refuses pandas.NA, depending on its output setting.
            masked = [
                hasattr(dtype, "na_value") and not isinstance(dtype.na_value, float)
                for dtype in block.train.dtypes
            ]
            if any(masked):
                gaps = block.train.isna().any() | block.test.isna().any()
                block = self._set_aside(block, gaps.to_numpy() & masked)
        numeric = all(dtype.kind != "O" for dtype in column_dtypes(block.train))
        convert = as_floats if numeric else lambda X: np.asarray(X).astype(object)
        return block._replace(train=convert(block.train), test=convert(block.test))

    def _run_step(self, step: ColumnStep, block: Block) -> Block:
        block = self._set_aside(block, self._foreign[block.sources])
        dtypes = column_dtypes(block.train)
        narrow = self._itemsizes[block.sources] <= 4
        single = least_precision([np.dtype(np.float32)]) == self.eps
        if Trait.COMPUTES in step.traits and single and set(dtypes) != {np.dtype("f4")}:
            # Here they meet wider columns; on their own they stay in float32.
            block = block._replace(inexact=block.inexact | narrow)
        if Trait.JUMPS in step.traits:
            block = self._set_aside(block, block.inexact)
        if sklearn_name(step.transformer) == "FunctionTransformer":
            # Small integers on their own give half-precision logarithms.
            block = self._set_aside(block, self._itemsizes[block.sources] < 4)
        elif Trait.KEEPS_DTYPE in step.traits:
            block = self._check_each_dtype(step, block)

        output = self._try(step, block)
        if output is None:
            failing = [
                self._try(step, block.take(np.array([i]))) is None
                for i in range(len(block.sources))
            ]
            block = self._set_aside(block, np.array(failing, dtype=bool))
            output = self._try(step, block) if any(failing) else None
        if output is None:  # it is some mix of columns that fails
            return self._set_aside(block, slice(None))
        # A later step that gets no column at all fails.
        self.unsure[np.setdiff1d(block.sources, output.sources)] = True
        return output

    def _check_each_dtype(self, step: ColumnStep, block: Block) -> Block:
        """Set aside the columns that an imputer treats differently on their own."""
        if not is_frame(block.train):
            return block
        kinds = _dtype_labels(block.train)
        if len(set(kinds)) == 1:
            return block
        imputer = step.transformer
        fills_by_dtype = imputer.strategy == "constant" and imputer.fill_value is None
        doubtful, text = np.zeros((2, len(kinds)), dtype=bool)
        for kind in set(kinds):
            alike = kinds == kind
            alone = self._try(step, block.take(np.flatnonzero(alike)[:1]))
            doubtful[alike] = alone is None
            text[alike] = alone is None or column_dtypes(alone.train)[0].kind == "O"
        if fills_by_dtype and text.any():  # 0 alone, but "missing_value" beside text
            doubtful |= ~text
        return self._set_aside(block, doubtful)

    def _try(self, step: ColumnStep, block: Block) -> Block | None:
        checkpoint()
        try:
            return self._transform(step, block) if len(block.sources) else None
        except Exception:  # the refit meets it again, and reports it
            return None

    def _transform(self, step: ColumnStep, block: Block) -> Block:
        n_inputs = len(block.sources)
        written_for = block.sources if step.columns is None else step.columns
        present = np.flatnonzero(np.isin(written_for, block.sources))
        transformer = narrow_estimator(
            step.transformer, present, len(written_for), None
        )
        name = sklearn_name(transformer)
        if name == "OneHotEncoder" and step.last and not transformer.sparse_output:
            # The same numbers, in less room.
            transformer.set_params(sparse_output=True).set_output(transform="default")
        if getattr(transformer, "copy", True) is False:
            transformer.set_params(copy=True)

        if name == "TargetEncoder":  # its fit_transform is not fit, then transform
            train = transformer.fit_transform(block.train, self._y)
            inputs = output_sources(transformer, n_inputs)
        else:
            inputs = output_sources(transformer.fit(block.train), n_inputs)
            dense = not makes_sparse(transformer)
            if too_wide(inputs, block.train.shape[0], dense=dense).any():
                raise MemoryError("The encoding is too wide to keep.")
            train = transformer.transform(block.train)
        test = transformer.transform(block.test)
        dtypes = set(column_dtypes(train))
        if train.shape[1] != len(inputs) or any(dtype.kind == "V" for dtype in dtypes):
            raise ValueError(f"{name} gave other columns than expected.")
        self.eps = max(self.eps, least_precision(dtypes))
        if sparse.issparse(train):
            train, test = (sparse.csc_array(X, dtype=np.float64) for X in (train, test))

        inexact = block.inexact[inputs] | (Trait.ROUNDS in step.traits)
        if name == "SimpleImputer":
            if transformer.strategy == "mean":
                means = transformer.statistics_[inputs]
                inexact |= _last_bit.imputes_rounded_mean(
                    means, as_floats(train), as_floats(test), self.eps
                )
        elif Trait.COMPUTES in step.traits and inexact.any():
            values = as_floats(block.train)
            shaky = block.inexact & _last_bit.nearly_constant(values, self.eps)
            if Trait.ROUNDS in step.traits:
                shaky |= _last_bit.centres_on_noise(values)
            self.unsure[block.sources[shaky]] = True
        return Block(train, test, block.sources[inputs], inexact)

    def _finish(self, block: Block, estimator: Any) -> Block:
        """Turn the last block into finite floats."""
        block = self._as_arrays(block)
        if sparse.issparse(block.train):
            for side in (0, 1):
                cells = sparse.coo_array(block[side])
                block = self._set_aside(block, cells.col[~np.isfinite(cells.data)])
                if not len(block.sources):
                    return block
            if not (block.inexact.any() and _last_bit.has_threshold(estimator)):
                return block
            block = self._dense(block)
        block = block._replace(
            train=as_numbers(block.train), test=as_numbers(block.test)
        )
        for side in (0, 1):
            block = self._set_aside(block, ~np.isfinite(block[side]).all(axis=0))
            if block.inexact.any():
                near = _last_bit.on_a_threshold(estimator, block[side], self.eps)
                block = self._set_aside(block, block.inexact & near)
        return block


def _one_to_one(stage: Stage) -> bool:
    return isinstance(stage, ColumnStep) and Trait.WIDENS not in stage.traits


def _positions(wanted: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Give the positions of those of ``wanted`` that are there, in its order."""
    position = {column: i for i, column in enumerate(among.tolist())}
    return np.array([position[j] for j in wanted.tolist() if j in position], np.intp)


def _dtype_labels(frame: Any) -> np.ndarray:
    if not is_pandas(frame):
        return np.array(
            [type(d).__name__ for d in nw.from_native(frame).schema.dtypes()]
        )
    # Categories reach a transformer in the dtype of their values.
    return np.array(
        [f"{d} {getattr(d, 'categories', np.empty(0)).dtype}" for d in frame.dtypes]
    )
