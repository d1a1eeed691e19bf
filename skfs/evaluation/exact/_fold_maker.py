"""From a split of X and y to the Fold that an exact model takes."""

from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier

from ...features import column_dtypes
from .._problem import Problem, Split
from ._inputs import (
    densify,
    encode_target,
    finite_matrix,
    finite_sparse,
    least_precision,
)
from ._protocol import Declined, Fold
from ._views import RowView
from .pipelines._column_map import ColumnMap
from .pipelines._last_bit import has_threshold, plain_scaler, scaled_alone
from .pipelines._levels import TextLevels
from .pipelines._plan import EstimatorParts
from .pipelines._preprocess import PreprocessedFold
from .pipelines._scaled_views import standardised
from .pipelines._target import TargetMap

_LARGE_CELLS = 2**21  # 16 MB: from here on, a copy of X for each fold is felt
_DOUBLE_EPS = float(np.finfo(np.float64).eps)
_N_NAMED = 5  # columns in a message


class FoldMaker:
    """X and y, checked once, in the forms that the model has opted in to.

    Raises
    ------
    Declined
        If the model cannot take them.
    """

    def __init__(
        self, problem: Problem, plan: EstimatorParts, model_class: Any
    ) -> None:
        self._problem, self._plan = problem, plan
        final = type(plan.final).__name__

        def takes(form: str) -> bool:
            return getattr(model_class, f"takes_{form}", False)

        classify = is_classifier(plan.final)
        if not takes("survival"):
            self._y, self.classes = encode_target(problem.y, classify)
        elif problem.survival is not None and problem.survival.time.min() >= 0:
            self._y, self.classes = problem.y, None
        else:
            raise Declined("y is no survival target. Make it with sksurv.util.Surv.")
        if self._y.ndim > 1 and not takes("targets"):
            raise Declined(
                f"The exact engine for {final} takes one target, and y has "
                f"{self._y.shape[1]}. Select for one target at a time."
            )
        if plan.target_wrapper is not None and not takes("inverse"):
            raise Declined(
                f"The exact engine for {final} takes no transformed target. Transform "
                "y beforehand, if the score may be on that scale."
            )

        X, names = problem.X, problem.layout.column_names
        dtypes = column_dtypes(X)
        large = X.shape[0] * X.shape[1] > _LARGE_CELLS
        self._X: Any
        if sparse.issparse(X) and takes("sparse") and not plan.stages:
            self._X = finite_sparse(X)
        else:
            self._X = densify(X) if sparse.issparse(X) else X
            if plan.stages:
                self._levels = TextLevels(self._X)
            else:
                self._X = finite_matrix(self._X, dtypes, names)
                if not large:
                    self._X = np.ascontiguousarray(self._X, dtype=np.float64)
        self._views = large and X.shape[0] > X.shape[1] and takes("views")
        self._takes_sparse = takes("sparse")
        # A model that takes views allows for other last bits, but a threshold cannot.
        self._may_scale = takes("views") and not has_threshold(plan.final)
        targets = [] if classify else [np.asarray(problem.y).dtype]
        self._eps = least_precision(dtypes + targets)

    @cached_property
    def _finite(self) -> bool:
        return bool(np.isfinite([self._X.min(), self._X.max()]).all())

    def make(self, split: Split, lazily: bool = False) -> tuple[Fold, ColumnMap | None]:
        """Give the fold and, unless its columns are X's own, the map to them.

        ``lazily`` asks for views of X where there can be, whatever the model takes.
        """
        problem, plan, (train, test) = self._problem, self._plan, split
        if not (len(train) and len(test)):
            raise Declined("A split has no training rows, or no test rows. Check cv.")
        y_train, inverse, eps, column_map = self._y[train], None, self._eps, None
        if plan.target_wrapper is not None:
            given = np.asarray(problem.y)[train].reshape(y_train.shape)
            target = TargetMap(plan.target_wrapper, given)
            y_train, inverse, eps = target.y_train, target.inverse, max(eps, target.eps)
        inexact = alone = scaled = None
        scaler = plain_scaler(plan.stages, self._X)
        plain = scaler is not None
        X_train: Any
        X_test: Any
        if plain and self._may_scale and self._finite:
            scaled = standardised(scaler, self._X, split, lazily=self._views)
        if scaled is not None:
            (X_train, X_test), inexact = scaled, np.ones(self._X.shape[1], dtype=bool)
        elif plan.stages:
            made = PreprocessedFold(
                plan.stages,
                plan.final,
                self._X,
                problem.y,
                self._levels,
                split,
                self._takes_sparse,
            )
            if not len(made.sources):
                raise Declined(self.explain(np.flatnonzero(made.unsure)))
            X_train, X_test, eps = made.X_train, made.X_test, max(eps, made.eps)
            inexact = None if plain else made.inexact | (made.eps > _DOUBLE_EPS)
            if plain:
                alone = partial(scaled_alone, scaler, self._X, split, made.sources)
            if not np.array_equal(made.sources, np.arange(len(made.unsure))):
                column_map = ColumnMap(made.sources, made.unsure)
        else:
            X_train = self._rows(train, lazily)
            X_test = X_train if test is train else self._rows(test, lazily)
        fold = Fold(
            X_train,
            X_test,
            y_train,
            self._y[test],
            self.classes,
            None if problem.fit_weight is None else problem.fit_weight[train],
            None if problem.score_weight is None else problem.score_weight[test],
            eps,
            plan.sparse,
            inverse,
            inexact,
            alone,
        )
        return fold, column_map

    def _rows(self, rows: np.ndarray, lazily: bool) -> Any:
        if sparse.issparse(self._X):
            return self._X[rows].tocsc()
        view = RowView(self._X, rows)
        return view if self._views or lazily else view[:]

    def explain(self, unsure: np.ndarray) -> str:
        """Say why the subsets that hold these columns of X are refitted."""
        names, shown = self._problem.layout.column_names, unsure[:_N_NAMED].tolist()
        listed = ", ".join(repr(names[j] if names else j) for j in shown)
        more = " and others" if len(unsure) > len(shown) else ""
        return (
            f"Preprocessing has no sure outcome for the columns {listed}{more}: a "
            "step fails on them, leaves gaps or text, makes hundreds of columns of "
            "one, or magnifies rounding. Clean or drop them, or set handle_unknown "
            "and max_categories in the encoder."
        )
