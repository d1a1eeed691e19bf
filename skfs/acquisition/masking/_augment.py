"""Training one estimator on masked copies of the rows."""

import copy
import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils.parallel import Parallel, delayed

from ...features import (
    clone,
    column_names,
    holds_tables,
    is_a,
    is_frame,
    nested_estimators,
    takes_nan,
    widen_estimator,
)
from ...storage import record
from ..data import (
    Cells,
    Inputs,
    Task,
    TrainingSet,
    available_groups,
    with_tables,
)
from ..policy import States
from ._base import Masking
from ._copies import CrossFitted, fit_on_copies, takes_copies, widen_leaves
from ._masks import Masks
from ._models import (
    FLOOR,
    Masker,
    Model,
    Setup,
    as_array,
    constant_model,
    fit_weighted,
    for_targets,
    lost_its_classes,
    split_model,
)
from ._plain import with_plain_models
from ._predictors import Predictors, calibrate, gather
from ._refit import Refit, extended
from ._streaming import is_streamed, stream, streamed_row_count

# Sparse tables up to this wide are made dense: faster, and trees then take NaN.
DENSE_COLUMNS = 1000
# Masked copies of each row, and bounds on the table that they make.
COPIES, MAX_ROWS, MAX_CELLS = 12, 80_000, 30_000_000
# The most copies of a row of a rare class, which is drawn more often.
RARE_COPIES = 30
# Rows that preprocessing is fitted on, and tried on, to learn which columns it reads.
PROBE_FIT_ROWS, PROBE_ROWS = 4000, 16


@record("acquisition.Augmented")
@dataclass(frozen=True, eq=False)
class Augmented:
    """One model, trained on masked rows, and told the mask unless NaN shows it.

    Attributes
    ----------
    flagged : ndarray of int
        The groups that get a column saying whether they are held.
    informative_gaps : ndarray of int
        Those for which it is -1 if they were asked for in vain.
    offset : float or ndarray
        Weighs back the classes that were drawn more often.
    """

    task: Task
    masker: Masker
    model: Model
    columns: np.ndarray
    flagged: np.ndarray
    informative_gaps: np.ndarray
    offset: Any = 0.0
    floor: float = FLOOR
    dense_columns: int = DENSE_COLUMNS

    def table(
        self,
        cells: Cells,
        rows: np.ndarray,
        held: np.ndarray,
        steps: CrossFitted | None = None,
    ) -> Any:
        """Give the final model's input. Training rows go through ``steps``."""
        table = self.masker.table(cells, rows, held, self.columns)
        table = steps.transform(table, rows) if steps else self.model.prepare(table)
        if sparse.issparse(table) and table.shape[1] <= self.dense_columns:
            table = table.toarray()
        if not len(self.flagged):
            return table
        flags = held[:, self.flagged].astype(np.float32)
        for at in np.flatnonzero(np.isin(self.flagged, self.informative_gaps)):
            own = cells.values[np.ix_(rows, self.masker.owners == self.flagged[at])]
            flags[held[:, self.flagged[at]] & np.isnan(own).all(axis=1), at] = -1
        if sparse.issparse(table):
            return sparse.hstack([table, sparse.csr_matrix(flags)], format="csr")
        if not is_frame(table):
            return np.hstack([table, flags])
        frame = nw.from_native(table, eager_only=True)
        if column_names(table) is None:
            names: list[Any] = list(
                range(table.shape[1], table.shape[1] + len(flags.T))
            )
            frame = frame.rename({old: at for at, old in enumerate(frame.columns)})
        else:
            names = [f"skfs_held_{group}" for group in self.flagged]
        columns = dict(zip(names, np.ascontiguousarray(flags.T), strict=True))
        extra = nw.from_dict(columns, backend=frame.implementation)
        return nw.concat([frame, extra], how="horizontal").to_native()

    def output(self, inputs: Inputs, states: States) -> np.ndarray:
        table = self.table(inputs.cells, states.rows, inputs.known(states))
        return self.model.output(self.task, table, self.floor) + self.offset

    def unread(self, held: np.ndarray) -> np.ndarray:
        read = self.masker.owners[self.columns]
        return held & ~np.isin(np.arange(held.shape[1]), read)


class Augment(Masking):
    """Fits one model on masked copies of the rows, and plain ones for fixed subsets."""

    @classmethod
    def groups_read(cls, setup: Setup, data: TrainingSet, groups: np.ndarray) -> Any:
        """Keep the groups whose extreme values change the preprocessing's output."""
        preprocessing, _ = split_model(clone(setup.estimator), data)
        if preprocessing is None or not len(groups):
            return groups
        cells, layout, masker = data.cells, data.layout, setup.masker(data, "typical")
        rows, _ = data.sample(data.usable, PROBE_FIT_ROWS, np.random.default_rng(0))
        every = np.arange(layout.n_columns)
        fitted = preprocessing.fit(masker.table(cells, rows, None, every), data.y[rows])
        known = np.where(np.isnan(cells.values[rows]), masker.fills, cells.values[rows])
        base = known[:PROBE_ROWS]
        trials = np.tile(base, (len(groups) + 1, 2, 1, 1))
        for trial, group in zip(trials[1:], groups, strict=True):
            own = list(layout.groups[group])
            trial[0][:, own] = known[:, own].min(axis=0)
            trial[1][:, own] = known[:, own].max(axis=0)
        table = cells.table(trials.reshape(-1, layout.n_columns), every)
        outputs = as_array(fitted.transform(table)).reshape(len(trials), -1)
        if outputs.dtype.kind == "O":
            outputs = outputs.astype(str)
        differs = (outputs[1:] != outputs[0]) & (outputs[0] == outputs[0])
        return groups[differs.any(axis=1)] if differs.any() else groups

    def n_masks(self) -> int:
        count = _row_count(self.setup.estimator, self.data, self.data.usable)
        return min(count, MAX_CELLS // self.data.layout.n_groups, 400_000)

    def fit(self, masks: Masks, rng: np.random.Generator) -> Predictors:
        data, blank = self.data, self._blank(masks)
        samples = [*(train for train, _ in data.folds), data.usable]
        seeds = rng.integers(2**31 - 1, size=len(samples))
        jobs = list(zip(samples, seeds, strict=True))
        streamed = is_streamed(self.setup.estimator)
        resumes = streamed and len(jobs) == 2
        fitted = Parallel(n_jobs=self.setup.n_jobs)(
            delayed(_fit)(blank, masks, *job) for job in jobs[: len(jobs) - resumes]
        )
        if resumes:  # go on from the fold's network
            fitted.append(_fit(fitted[0], masks, *jobs[-1], resumes=True))
        if not streamed:  # further networks would multiply the time
            refit = Refit(self.setup, data, self.inputs, blank.masker)
            fitted = with_plain_models(refit, fitted, masks, rng)
        *by_fold, final = fitted
        calibration = calibrate(by_fold, self.inputs, masks, rng)
        return gather(data, extended(final, self, masks, rng), by_fold, calibration)

    def _blank(self, masks: Masks) -> Augmented:
        """Settle how absent cells are shown, around a model that is not yet fitted."""
        data, setup, layout = self.data, self.setup, self.data.layout
        seen = np.sort(masks.groups)
        columns = layout.columns(np.flatnonzero(masks.listed))
        preprocessing, final = split_model(setup.narrowed(columns, data), data)
        typical = setup.masker(data, "typical")
        accepts_nan, shows_nan = takes_nan(final), True
        if preprocessing is not None and setup.fill in ("auto", "nan"):
            rows = data.usable
            table = typical.table(data.cells, rows, None, columns)
            fitted = clone(preprocessing).fit(table, data.y[rows])
            nothing = np.zeros((2, layout.n_groups), dtype=bool)
            table = setup.masker(data, "nan").table(
                data.cells, rows[:2], nothing, columns
            )
            passed = _passes_on(fitted, table)
            shows_nan = passed == "nan"
            accepts_nan = passed == "numbers" or (shows_nan and accepts_nan)
        automatic = "nan" if accepts_nan else "typical"
        masker = setup.masker(data, automatic if setup.fill == "auto" else setup.fill)
        never = ~np.isin(masker.owners, seen)  # a constant suits any model
        masker.fills[never] = typical.fills[never]
        hidden = ~np.isnan(masker.fills) | (not shows_nan) | setup.keeps_nan
        informative_gaps = np.flatnonzero(data.informative_gaps)
        flagged = np.intersect1d(
            seen, np.append(masker.owners[hidden], informative_gaps)
        )
        return Augmented(
            data.task,
            masker,
            Model(preprocessing, final),
            columns,
            flagged,
            informative_gaps,
        )


def _passes_on(preprocessing: Any, table: Any) -> str:
    """Say what preprocessing makes of NaN. A pipeline's tags do not tell."""
    # These would fill a training row's hidden cells in from that very row.
    steps = nested_estimators(preprocessing)
    if any(is_a(step, "KNNImputer", "IterativeImputer") for step in steps):
        return "error"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", UserWarning)
            result = as_array(preprocessing.transform(table))
    except (ValueError, TypeError, UserWarning):
        return "error"
    return "numbers" if result.dtype.kind != "O" and (result == result).all() else "nan"


def _row_count(estimator: Any, data: TrainingSet, rows: np.ndarray) -> int:
    """Give the number of masked rows to train on. A fold gets its share of them."""
    if is_streamed(estimator):
        return streamed_row_count(estimator, len(rows))
    n_rows, n_columns = len(data.usable), min(data.layout.n_columns, 1000)
    most = min(MAX_ROWS, MAX_CELLS // n_columns)
    return max(min(COPIES * n_rows, most), n_rows) * len(rows) // n_rows


def _fit(
    start: Augmented, masks: Masks, rows: np.ndarray, seed: int, resumes: bool = False
) -> Augmented:
    """Fit on masked copies of ``rows``. A network that ``resumes`` gets half."""
    data, rng = masks.data, np.random.default_rng(seed)
    preprocessing, final = start.model.preprocessing, start.model.final
    if lost_its_classes(final, data.y[rows]):
        return replace(start, model=constant_model(data, rows))
    final, steps = copy.deepcopy(final) if resumes else clone(final), None
    if preprocessing is not None:
        # Scalers and encoders should learn from real rows, not from stand-ins.
        table = start.masker.table(data.cells, rows, None, start.columns)
        steps = CrossFitted(preprocessing, table, data.y[rows], rows)
    fitted = replace(start, model=Model(steps and steps.steps, final))
    count = _row_count(final, data, rows)
    if is_streamed(final):
        model = for_targets(fitted.model.preprocessing, final, data)
        show = partial(fitted.table, data.cells, steps=steps)
        stream(model, show, masks, rows, count // (1 + resumes), rng)
        return replace(fitted, model=model, offset=-np.log(data.boost))
    boost = np.clip(RARE_COPIES * len(rows) / count, 1, data.boost)
    copies = takes_copies(final, len(rows), data.fit_params, data.y.ndim > 1)
    # Validation rows have the classes' true shares.
    if not copies or any(map(holds_tables, data.fit_params)):
        boost = np.ones(len(boost))
    drawn, held = masks.draw(rows, count, rng, boost)
    if not copies:
        drawn, first = np.unique(drawn, return_index=True)
        held = held[first]
    table = fitted.table(data.cells, drawn, held, steps)
    final = _widened(fitted, table)
    widen_leaves(final, len(drawn) / len(rows) * boost.max())
    model = for_targets(fitted.model.preprocessing, final, data)

    def masked(cells: Cells, own: np.ndarray) -> Any:
        """Show validation rows under masks like those of the training rows."""
        answered = available_groups(cells, data.layout, {}, start.masker.keeps_nan)
        shown = held[rng.integers(len(held), size=len(own))] & (
            answered | data.informative_gaps
        )
        return fitted.table(cells, own, shown)

    params, y = with_tables(data.fit_params, masked), data.y[drawn]
    if copies:
        fit_on_copies(model.final, table, model.targets(y), drawn, params)
    else:
        fit_weighted(model, table, y, data.weights[drawn], params)
    offset = -np.log(boost) if boost.max() > 1 else 0.0
    return replace(fitted, model=model, offset=offset)


def _widened(fitted: Augmented, table: Any) -> Any:
    """Give the final model with its per-column settings extended to the flags."""
    if not len(fitted.flagged):
        return fitted.model.final
    width, names = table.shape[1] - len(fitted.flagged), column_names(table)
    owners = fitted.masker.owners[fitted.columns]
    traceable = fitted.model.preprocessing is None
    flags = [np.flatnonzero(traceable & (owners == g)).tolist() for g in fitted.flagged]
    return widen_estimator(fitted.model.final, width, names and names[:width], flags)
