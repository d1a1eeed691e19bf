"""What the classifier and the regressor share."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import MetaEstimatorMixin, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import (
    check_consistent_length,
    column_or_1d,
)

from .._checks import private_generator
from .._jit import compiling
from .._rollback import rollback_on_failure
from ..features import (
    check_table,
    check_weights,
    clone,
    column_labels,
    refuse_unusable,
    resolve_layout,
    split_pipeline,
    take_rows,
)
from ..storage import VersionedEstimator
from .data import (
    Cells,
    Task,
    TrainingSet,
    available_groups,
    draw_folds,
    opening_groups,
    read_fit_params,
    refuse_missing_labels,
    resolve_requirements,
    without_unseen_levels,
)
from .policy import Limits, check_limits
from .serving import ServingMixin
from .training import Report, check_settings, fit_agent, resolve_settings

# Rows of the trial fits that tell what the estimator takes.
TRIAL_ROWS = 100


class BaseSequentialEstimator(
    ServingMixin, MetaEstimatorMixin, VersionedEstimator, ABC
):
    """The parameters and ``fit``. The ways to use a fit are in ``ServingMixin``."""

    def __init__(
        self,
        estimator: Any,
        costs: Any = None,
        *,
        feature_groups: Any = None,
        shared_costs: Any = None,
        fixed_features: Any = None,
        requires: Any = None,
        budget: float | None = None,
        mean_budget: float | None = None,
        reward: float | str = "auto",
        max_rounds: int | None = None,
        stopping: str = "learned",
        masking: str = "auto",
        fill: str = "auto",
        blend: bool = False,
        narrow: Any = None,
        observation: str = "full",
        q_estimator: Any = None,
        missing: str = "unavailable",
        max_iter: int = 8,
        temperature: float | tuple[float, float] = (0.3, 0.05),
        discount: float = 1.0,
        cv: Any = None,
        scoring: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.costs = costs
        self.feature_groups = feature_groups
        self.shared_costs = shared_costs
        self.fixed_features = fixed_features
        self.requires = requires
        self.budget = budget
        self.mean_budget = mean_budget
        self.reward = reward
        self.max_rounds = max_rounds
        self.stopping = stopping
        self.masking = masking
        self.fill = fill
        self.blend = blend
        self.narrow = narrow
        self.observation = observation
        self.q_estimator = q_estimator
        self.missing = missing
        self.max_iter = max_iter
        self.temperature = temperature
        self.discount = discount
        self.cv = cv
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @abstractmethod
    def _read_target(self, y: Any) -> np.ndarray:
        """Check y, and give it as an array."""

    @abstractmethod
    def _make_task(
        self, y: np.ndarray, frequencies: np.ndarray
    ) -> tuple[Task, np.ndarray]:
        """Check y, and give the task and how much each row's answer matters."""

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        **fit_params: Any,
    ) -> Any:
        """Learn what to buy, and when to stop, from rows whose features are known.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
            For a regressor with several targets, of shape (n_rows, n_targets).
        sample_weight : array-like of shape (n_rows,), default=None
            Weighs each row's answer and its cost.
        groups : array-like of shape (n_rows,), default=None
            Rows of one group are held out together.
        **fit_params : dict
            For each fit of the estimator, or of a pipeline's last step. Validation
            rows, such as ``eval_set``, have the columns of X; they are masked and
            preprocessed as the training rows are.

        Returns
        -------
        self : object
        """
        with rollback_on_failure(self, "_agent"):
            self._fit(X, y, sample_weight, groups, fit_params)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_agent")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _limits(
        self, budget: Any = None, mean_budget: Any = None, reward: Any = None
    ) -> Limits:
        return check_limits(
            self.budget if budget is None else budget,
            self.mean_budget if mean_budget is None else mean_budget,
            self.reward if reward is None else reward,
            getattr(self, "confidence", None),
        )

    def _fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: Any,
        fit_params: dict[str, Any],
    ) -> None:
        check_settings(self)
        limits = self._limits()
        rng = np.random.default_rng(
            private_generator(self.random_state).randint(2**31 - 1)
        )
        data = self._training_set(X, y, sample_weight, groups, fit_params, rng)
        settings = resolve_settings(self, data.task, limits, rng)
        if data.cells.levels and not isinstance(self.estimator, FrozenEstimator):
            self._try_labels(data)
        with compiling(verbose=self.verbose):
            agent, history = fit_agent(data, settings, rng)
        self._agent = agent
        self.masking_ = settings.masking
        self._describe_policy()
        self.n_iter_ = len(history)
        columns = np.reshape(history, (-1, len(Report._fields))).T
        self.history_ = {
            "round": np.arange(self.n_iter_),
            **dict(zip(Report._fields, columns, strict=True)),
        }
        self.history_["n_episodes"] = self.history_["n_episodes"].astype(int)
        self._remember_settings()

    def _try_labels(self, data: TrainingSet) -> None:
        """Fail now, not after the planning, if the estimator needs numbers."""
        few = _few_rows(data)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they would be about the small sample
            table, no_gaps = take_rows(data.X, few), np.empty(0, dtype=np.intp)
            refuse_unusable(table, data.y[few], self.estimator, no_gaps, whole=True)

    def _training_set(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: Any,
        fit_params: dict[str, Any],
        rng: np.random.Generator,
    ) -> TrainingSet:
        refuse_missing_labels(y)
        y = self._read_target(y)
        X = check_table(self, X, reset=True)
        groups = None if groups is None else column_or_1d(groups)
        check_consistent_length(X, y, groups)
        layout = resolve_layout(
            X.shape[1],
            column_labels(X),
            feature_groups=self.feature_groups,
            fixed_features=self.fixed_features,
            costs=self.costs,
            shared_costs=self.shared_costs,
        )
        requirements = resolve_requirements(layout, self.requires)
        if len(y) < 3:
            raise ValueError(
                f"X has n_samples={len(y)}, but holding rows out takes at least 3."
            )
        frequencies = check_weights(
            1.0 if sample_weight is None else sample_weight, len(y)
        )
        cells = Cells.read(X)
        task, weights = self._make_task(y, frequencies)
        usable = weights > 0
        folds = draw_folds(self.cv, X, y, groups, usable, is_classifier(self), rng)
        if isinstance(self.estimator, FrozenEstimator) and not self.blend:
            folds = [(np.flatnonzero(usable),) * 2]  # no row is kept from it
        else:
            folds = without_unseen_levels(folds, cells)
        # An unmeasured prerequisite could have been measured, so it blocks nothing.
        chains = {} if self.missing == "unmeasured" else requirements.chains
        data = TrainingSet(
            task=task,
            layout=layout,
            requirements=requirements,
            X=X,
            cells=cells,
            y=y,
            truth=task.truth(y),
            weights=weights,
            frequencies=frequencies,
            available=available_groups(cells, layout, chains, self.missing == "value"),
            opening=opening_groups(layout, requirements),
            folds=folds,
            fit_params=read_fit_params(self, fit_params, cells),
        )
        if y.ndim > 1:
            data = replace(data, shares_steps=self._steps_take_targets(data))
        if self.missing == "unmeasured":
            return data
        return replace(data, informative_gaps=data.often_missing())

    def _steps_take_targets(self, data: TrainingSet) -> bool:
        """Try the preprocessing on several targets, which no tag tells of."""
        steps, few = split_pipeline(clone(self.estimator))[0], _few_rows(data)
        values = data.cells.values[few]
        fills = data.cells.fill_values("typical", data.frequencies)
        values = np.where(np.isnan(values), fills, values)
        try:
            with warnings.catch_warnings(action="ignore"):
                if steps is not None:
                    table = data.cells.table(values, np.arange(len(fills)))
                    steps.fit(table, data.y[few])
        except (ValueError, TypeError, IndexError):
            return False
        return True


def _few_rows(data: TrainingSet) -> np.ndarray:
    return data.usable[:: len(data.usable) // TRIAL_ROWS + 1]
