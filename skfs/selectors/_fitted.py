"""What a fitted selector can do: transform, show itself and, refitted, predict."""

from collections import Counter
from collections.abc import Callable, Collection
from copy import deepcopy
from functools import cached_property, partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array, get_tags
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ..features import (
    FeatureLayout,
    check_table,
    final_estimator,
    is_frame,
    number_columns,
    refuse_non_finite,
    take_columns,
    takes_nan,
)
from ..storage import VersionedEstimator
from .results._results import expand_results
from .results._summary import summarize, summary_html
from .selection._exposure import as_rates
from .selection._metadata import routing_enabled


class _OutputProbe:
    """Given to ``transform``, it comes back as the container that was asked for.

    scikit-learn offers no public way to read what ``set_output`` was told.
    """


def _final_model_has(method: str) -> Callable[[Any], bool]:
    def check(selector: Any) -> bool:
        if not selector.refit:
            raise AttributeError(f"{method} needs the final model: set refit=True.")
        getattr(getattr(selector, "estimator_", selector.estimator), method)
        return True

    return check


class FittedSelector(SelectorMixin, VersionedEstimator):
    """The half of every selector that comes after ``fit``."""

    estimator: Any
    refit: bool
    support_: np.ndarray
    path_: list[dict[str, Any]]
    estimator_: Any
    _start_score: float
    _layout: FeatureLayout
    _results: dict[str, np.ndarray]
    _non_finite: str  # what transform lets through: "none", "nan" or "all"
    _frequencies: np.ndarray | None = None  # by group, with search="auto"

    @cached_property
    def cv_results_(self) -> dict[str, np.ndarray]:
        """One entry for each subset scored."""
        check_is_fitted(self)
        return self._expand_results()

    def _expand_results(self) -> dict[str, np.ndarray]:
        return expand_results(self._results, self._layout)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("cv_results_", None)
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def _keep(self, groups: Collection[int], score: float) -> None:
        """Make these groups the selected ones."""
        for name in (
            "estimator_",
            "held_out_score_",
            "baseline_score_",
            "_frequencies",
        ):
            self.__dict__.pop(name, None)  # they were those of another subset
        self.support_ = np.zeros(self._layout.n_columns, dtype=bool)
        self.support_[self._layout.columns(groups)] = True
        self.n_features_to_select_ = int(self.support_.sum())
        self.n_groups_selected_ = len(groups)
        self.best_score_ = score

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def _select(self, X: Any) -> Any:
        """Check X, and take the selected columns: by name, where X has names."""
        columns = self.get_support(indices=True)
        by_name = self._find_by_name(X)
        if by_name is None:
            X = check_table(self, X, reset=False, accept_sparse="csr")
        else:
            X, columns = take_columns(X, by_name), None
        if self._non_finite != "all":
            refuse_non_finite(X, allow_nan=self._non_finite == "nan")
        return X if columns is None else take_columns(X, columns)

    def _find_by_name(self, X: Any) -> np.ndarray | None:
        """Give the selected columns' places in X; None leaves X to the usual check."""
        fitted = self._layout.column_names
        if fitted is None or not is_frame(X) or not X.shape[0]:
            return None
        names = list(getattr(X, "column_names", None) or X.columns)
        if Counter(names) == Counter(fitted) and names != list(fitted):
            return None  # all of them, reordered: more likely a slip than a choice
        wanted = [fitted[column] for column in np.flatnonzero(self.support_)]
        counts = Counter(names)
        if any(counts[name] != 1 for name in wanted):
            return None
        place = {name: at for at, name in enumerate(names)}
        return np.array([place[name] for name in wanted], dtype=np.intp)

    def summary(self) -> dict[str, np.ndarray]:
        """Give a table of the selection, ready for ``DataFrame``.

        Returns
        -------
        table : dict of ndarray
            One entry for each feature or group, in X's order: ``feature``;
            ``selected``; ``step``, the move of ``path_`` at which it came or went,
            from 1; the ``score`` after that move and its ``gain``; and ``cost``,
            without shared costs. NaN stands for a feature that never moved, or a
            score that the search did not need. With ``search="auto"``, ``frequency``
            is the share of the held-out runs that kept the feature.
        """
        check_is_fitted(self)
        return summarize(
            self._layout,
            self.support_,
            self.path_,
            self._start_score,
            self._frequencies,
        )

    @property
    def _repr_html_(self) -> Callable[[], str]:
        diagram = super()._repr_html_  # it raises where the user has asked for text
        return partial(summary_html, self) if self.__sklearn_is_fitted__() else diagram

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        html = {"text/html": self._repr_html_()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": repr(self), **html}

    def transform(self, X: Any) -> Any:
        """Reduce X to the selected columns.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns seen in ``fit``. A frame needs only the selected
            ones, by name, and its other columns are not looked at.

        Returns
        -------
        X_selected : array, sparse matrix or data frame
            A frame, with its dtypes intact, when ``set_output`` asks for one.
        """
        if isinstance(X, _OutputProbe):
            return np.empty((0, self.get_support().sum()))
        selected = self._select(X)
        if not is_frame(selected):
            return selected
        container = FittedSelector.transform(self, _OutputProbe())  # not a subclass's
        frame = nw.from_native(selected, eager_only=True)
        if is_frame(container):
            return (
                frame.to_pandas() if hasattr(container, "iloc") else frame.to_polars()
            )
        if len(number_columns(selected)) == selected.shape[1]:
            return check_array(selected, ensure_all_finite=False)
        if hasattr(selected, "iloc"):
            return selected.to_numpy(dtype=object, na_value=np.nan)
        return np.array(frame.rows(), dtype=object)

    def _final_model(self) -> Any:
        check_is_fitted(self)
        if not hasattr(self, "estimator_"):
            raise AttributeError(
                "There is no final model: the last fit was interrupted, or ran with "
                "refit=False. Fit again with refit=True."
            )
        return self.estimator_

    @property
    def classes_(self) -> np.ndarray:
        """The class labels of the final model."""
        return self._final_model().classes_

    @available_if(_final_model_has("predict"))
    def predict(self, X: Any) -> np.ndarray:
        """Predict from the selected columns of X. Needs ``refit=True``."""
        return self._final_model().predict(self._select(X))

    @available_if(_final_model_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Give class probabilities from the selected columns. Needs ``refit=True``."""
        return self._final_model().predict_proba(self._select(X))

    @available_if(_final_model_has("predict_log_proba"))
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Give log probabilities from the selected columns. Needs ``refit=True``."""
        return self._final_model().predict_log_proba(self._select(X))

    @available_if(_final_model_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """Give decision values from the selected columns. Needs ``refit=True``."""
        return self._final_model().decision_function(self._select(X))

    @available_if(_final_model_has("predict_survival_function"))
    def predict_survival_function(self, X: Any, **options: Any) -> np.ndarray:
        """Give each row's survival function. Needs ``refit=True``."""
        return self._final_model().predict_survival_function(self._select(X), **options)

    @available_if(_final_model_has("predict_cumulative_hazard_function"))
    def predict_cumulative_hazard_function(self, X: Any, **options: Any) -> np.ndarray:
        """Give each row's cumulative hazard function. Needs ``refit=True``."""
        model = self._final_model()
        return model.predict_cumulative_hazard_function(self._select(X), **options)

    @property
    def unique_times_(self) -> np.ndarray:
        """The times at which a final survival model's functions are given."""
        return final_estimator(self._final_model()).unique_times_

    @available_if(_final_model_has("score"))
    def score(self, X: Any, y: Any = None, **params: Any) -> float:
        """Give the final model's own score on X and y. Needs ``refit=True``."""
        y, params, exposure = as_rates(self.estimator, y, params)
        if routing_enabled() and exposure is None:
            params = process_routing(self, "score", **params).estimator.score
        return self._final_model().score(self._select(X), y, **params)

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags.allow_nan = takes_nan(self.estimator)
        tags.input_tags.sparse = inner.input_tags.sparse
        if self.refit:
            tags.estimator_type = inner.estimator_type
            tags.target_tags = deepcopy(inner.target_tags)
            for name in ("classifier_tags", "regressor_tags"):
                if (copied := deepcopy(getattr(inner, name))) is not None:
                    copied.poor_score = True  # the checks' data needs all its columns
                    setattr(tags, name, copied)
        return tags
