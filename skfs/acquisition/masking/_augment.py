"""Training one estimator on masked copies of the rows."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.utils.parallel import Parallel, delayed

from ..._checks import is_integer
from ..._persistence import record
from ...features import (
    clone,
    column_names,
    holds_tables,
    is_frame,
    split_pipeline,
    takes_nan,
    widen_estimator,
)
from .._tuning import TUNING
from ..data import (
    Cells,
    Classification,
    Inputs,
    Task,
    TrainingSet,
    available_groups,
    with_tables,
)
from ..policy import States
from ._base import Masking
from ._fill import fit_on_whole_rows
from ._masks import Masks
from ._models import FLOOR, Masker, Model, Setup, as_array, lost_its_classes
from ._predictors import Predictors, calibrate, gather, whole_or_partial
from ._streaming import continue_streaming, is_streamed, stream, streamed_row_count

# Sparse tables up to this wide are made dense: faster, and trees then take NaN.
DENSE_COLUMNS = 1000
LEAF_SIZES = ("min_samples_leaf", "min_child_samples", "min_data_in_leaf")
PROBE_ROWS = 16


@record("acquisition.Augmented")
@dataclass(frozen=True, eq=False)
class Augmented:
    """One model, trained on masked rows, and told the mask unless NaN shows it.

    Attributes
    ----------
    flagged : ndarray of int
        The groups that get a column saying whether they are held.
    telling : ndarray of int
        Those for which it is -1 if they were asked for in vain.
    offset : float or ndarray
        Weighs back the classes that were drawn more often.
    """

    task: Task
    masker: Masker
    model: Model
    columns: np.ndarray
    flagged: np.ndarray
    telling: np.ndarray
    offset: Any = 0.0
    floor: float = FLOOR
    dense_columns: int = DENSE_COLUMNS

    def table(self, cells: Cells, rows: np.ndarray, held: np.ndarray) -> Any:
        table = self.model.prepare(self.masker.table(cells, rows, held, self.columns))
        if sparse.issparse(table) and table.shape[1] <= self.dense_columns:
            table = table.toarray()
        if not len(self.flagged):
            return table
        flags = held[:, self.flagged].astype(np.float32)
        for at in np.flatnonzero(np.isin(self.flagged, self.telling)):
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
        return self.task.output(self.model.final, table, self.floor) + self.offset


class Augment(Masking):
    """Fits on all rows, and on one fold to calibrate probabilities.

    A model that spends itself on many masks is a little worse on whole rows than the
    plain estimator. So that is fitted too, and answers for rows that buy everything.
    """

    follows_networks = True

    @classmethod
    def groups_read(cls, setup: Setup, data: TrainingSet, groups: np.ndarray) -> Any:
        """Keep the groups whose extreme values change the preprocessing's output."""
        preprocessing, _ = split_pipeline(clone(setup.estimator))
        if preprocessing is None or not len(groups):
            return groups
        cells, layout, masker = data.cells, data.layout, setup.masker(data, "typical")
        rows, _ = data.sample(
            data.usable, TUNING.screening_rows, np.random.default_rng(0)
        )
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
        return min(count, TUNING.max_masked_cells // self.data.layout.n_groups, 400_000)

    def fit(self, masks: Masks, rng: np.random.Generator, *, folds: bool) -> Predictors:
        data, blank = self.data, self._blank(masks)
        n_folds = len(data.folds) if folds else isinstance(data.task, Classification)
        samples = [*(train for train, _ in data.folds[:n_folds]), data.usable]
        jobs = list(
            zip(samples, rng.integers(2**31 - 1, size=len(samples)), strict=True)
        )
        streamed = is_streamed(self.setup.estimator)
        resumes = streamed and len(jobs) == 2
        fitted = Parallel(n_jobs=self.setup.n_jobs)(
            delayed(_fit)(blank, masks, *job) for job in jobs[: len(jobs) - resumes]
        )
        if resumes:  # go on from the fold's network
            fitted.append(continue_streaming(fitted[0], masks, *jobs[-1]))
        *by_fold, final = fitted
        calibration = calibrate(by_fold, self.inputs, masks, rng)
        partial = gather(data, final, by_fold, calibration)
        if streamed:  # a second network would double the time
            return partial
        return self._with_plain_model(partial, blank, masks, samples, rng)

    def _with_plain_model(
        self,
        partial: Predictors,
        blank: Augmented,
        masks: Masks,
        samples: list[np.ndarray],
        rng: np.random.Generator,
    ) -> Predictors:
        """Add the plain estimator, unless held-out rows show it to be the worse."""
        data, setup = self.data, self.setup
        estimator = setup.narrowed(blank.columns, data)
        shared = estimator, data, blank.masker, blank.columns
        by_fold = [fit_on_whole_rows(*shared, rows) for rows in samples[:-1]]
        calibration = calibrate(by_fold, self.inputs, masks, rng, whole=True)
        if by_fold:
            rows, stands_for = data.sample(
                data.folds[0][1], TUNING.calibration_rows, rng
            )
            states = masks.states(rows, data.answered[rows])
            plain = gather(data, by_fold[0], by_fold, calibration)
            ours, its = (
                data.task.loss(
                    p.held_out.predict(self.inputs, states), data.truth[rows]
                )
                for p in (partial, plain)
            )
            leads = (its - ours) * stands_for * data.weights[rows]
            if leads.mean() > leads.std() / np.sqrt(len(rows)):
                return partial
        final = fit_on_whole_rows(*shared, samples[-1])
        return whole_or_partial(
            masks, partial, gather(data, final, by_fold, calibration)
        )

    def _blank(self, masks: Masks) -> Augmented:
        """Settle how absent cells are shown, around a model that is not yet fitted."""
        data, setup, layout = self.data, self.setup, self.data.layout
        seen = np.sort(np.append(masks.order, data.opening))
        shortlisted = layout.n_groups - len(data.opening) > TUNING.max_actions
        columns = layout.columns(seen if shortlisted else range(layout.n_groups))
        preprocessing, final = split_pipeline(setup.narrowed(columns, data))
        typical, accepts_nan, shows_nan = (
            setup.masker(data, "typical"),
            takes_nan(final),
            True,
        )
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
        telling = np.flatnonzero(data.telling)
        flagged = np.intersect1d(seen, np.append(masker.owners[hidden], telling))
        return Augmented(
            data.task, masker, Model(preprocessing, final), columns, flagged, telling
        )


def _passes_on(preprocessing: Any, table: Any) -> str:
    """Say what preprocessing makes of NaN. A pipeline's tags do not tell."""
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
    most = min(TUNING.max_masked_rows, TUNING.max_masked_cells // n_columns)
    return max(min(TUNING.copies * n_rows, most), n_rows) * len(rows) // n_rows


def _fit(blank: Augmented, masks: Masks, rows: np.ndarray, seed: int) -> Augmented:
    data, rng = masks.data, np.random.default_rng(seed)
    preprocessing, final = blank.model.preprocessing, clone(blank.model.final)
    if lost_its_classes(final, data.y[rows]):
        return replace(
            blank, model=Model(None, DummyClassifier().fit(rows, data.y[rows]))
        )
    if preprocessing is not None:
        # Scalers and encoders should learn from real rows, not from stand-ins.
        table = blank.masker.table(data.cells, rows, None, blank.columns)
        preprocessing = clone(preprocessing).fit(table, data.y[rows])
    fitted = replace(blank, model=Model(preprocessing, final))
    count = _row_count(final, data, rows)
    if is_streamed(final):
        return stream(fitted, masks, rows, count, rng)
    boost = np.clip(TUNING.rare_copies * len(rows) / count, 1, data.boost)
    if any(map(holds_tables, data.fit_params)):  # their classes have the true shares
        boost = np.ones(len(boost))
    drawn, held = masks.draw(rows, count, rng, boost)
    table = fitted.table(data.cells, drawn, held)
    final = _widened(fitted, table)
    _widen_leaves(final, count / len(rows) * boost.max())

    def masked(cells: Cells, own: np.ndarray) -> Any:
        """Show validation rows under masks like those of the training rows."""
        answered = available_groups(cells, data.layout, {}, blank.masker.keeps_nan)
        shown = held[rng.integers(len(held), size=len(own))] & (answered | data.telling)
        return fitted.table(cells, own, shown)

    final.fit(table, data.y[drawn], **with_tables(data.fit_params, masked))
    offset = -np.log(boost) if boost.max() > 1 else 0.0
    return replace(fitted, model=Model(preprocessing, final), offset=offset)


def _widened(fitted: Augmented, table: Any) -> Any:
    """Give the final model with its per-column settings extended to the flags."""
    if not len(fitted.flagged):
        return fitted.model.final
    width, names = table.shape[1] - len(fitted.flagged), column_names(table)
    owners = fitted.masker.owners[fitted.columns]
    traceable = fitted.model.preprocessing is None
    flags = [np.flatnonzero(traceable & (owners == g)).tolist() for g in fitted.flagged]
    return widen_estimator(fitted.model.final, width, names and names[:width], flags)


def _widen_leaves(model: Any, copies: float) -> None:
    """Keep a least leaf size meaning rows, or one row's copies could fill a leaf.

    About half of a row's copies hold any one of the leading features.
    """
    for name, value in model.get_params().items():
        if name.split("__")[-1] in LEAF_SIZES and is_integer(value):
            model.set_params(**{name: max(value, round(value * copies / 2))})
