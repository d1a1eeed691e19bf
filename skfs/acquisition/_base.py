"""What the classifier and the regressor share."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import MetaEstimatorMixin, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Bunch, Tags
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from .._checks import check_number, private_generator, reject
from .._persistence import VersionedEstimator
from .._rollback import rollback_on_failure
from ..features import (
    FeatureLayout,
    check_table,
    check_weights,
    column_names,
    refuse_unusable,
    resolve_layout,
    take_rows,
)
from ._cells import Cells
from ._episode import Episode
from ._fetching import Acquisition, serve_by_fetching, serve_from_table, summarise
from ._folds import draw_folds, draw_parts, without_unseen_levels
from ._judging import check_scorer, score_beliefs
from ._limits import Limits, check_limits
from ._run import Run
from ._settings import check_settings
from ._tasks import Task
from ._training import Training
from ._training_set import TrainingSet, available_groups, opening_groups

HISTORY = (
    "n_episodes",
    "temperature",
    "mean_length",
    "mean_cost",
    "mean_score",
    "mean_return",
)
POLICY_NAMES = {"fixed": "fixed_order", "step": "one_step", "guided": "one_step"}


class BaseSequentialEstimator(MetaEstimatorMixin, VersionedEstimator, ABC):
    """Fitting a policy, and the batch, lazy and live ways to use it."""

    def __init__(
        self,
        estimator: Any,
        costs: Any = None,
        *,
        feature_groups: Any = None,
        shared_costs: Any = None,
        fixed_features: Any = None,
        budget: float | None = None,
        mean_budget: float | None = None,
        reward: float | str = "auto",
        stopping: str = "learned",
        masking: str = "auto",
        fill: str = "auto",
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
        self.budget = budget
        self.mean_budget = mean_budget
        self.reward = reward
        self.stopping = stopping
        self.masking = masking
        self.fill = fill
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
    def _make_task(
        self, y: np.ndarray, frequencies: np.ndarray
    ) -> tuple[Task, np.ndarray]:
        """Check y, and give the task and how much each row's answer matters."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Any:
        """Learn what to buy, and when to stop, from rows whose features are known.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
        sample_weight : array-like of shape (n_rows,), default=None
            Weighs each row's answer and its cost.
        groups : array-like of shape (n_rows,), default=None
            Rows of one group are held out together.

        Returns
        -------
        self : object
        """
        with rollback_on_failure(self, "_agent"):
            self._fit(X, y, sample_weight, groups)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict from the cells that the policy buys, and no others.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        beliefs = self._serve(X, self._limits()).beliefs
        return self._agent.policy.task.prediction(beliefs)

    def acquire(
        self,
        X: Any,
        y: Any = None,
        *,
        budget: float | None = None,
        mean_budget: float | None = None,
        reward: float | str | None = None,
    ) -> Acquisition:
        """Buy features for each row, and tell what was bought and predicted.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_features)
        y : array-like of shape (n_rows,), default=None
            Only with ``stopping="oracle"``: each row stops at its first right
            answer, and only ``budget`` limits it.
        budget, mean_budget, reward : float, default=None
            Replace the estimator's own for this call. None inherits a limit, and
            ``inf`` lifts it.

        Returns
        -------
        result : object
            With ``mask`` (the cells bought or fixed), ``requested`` (those, and
            the cells asked for in vain), ``order`` (per row, the groups in the
            order bought), ``cost``, ``prediction`` and ``proba``.
        """
        if y is not None and self.stopping != "oracle":
            raise ValueError(
                f"acquire was given y, but stopping={self.stopping!r} never reads "
                "labels. Leave y out, or fit with stopping='oracle'."
            )
        run = self._serve(X, self._limits(budget, mean_budget, reward), y)
        return summarise(run, run.beliefs)

    def acquire_lazily(
        self,
        fetch: Callable[[Any, np.ndarray], Any],
        n_rows: int,
        *,
        budget: float | None = None,
        mean_budget: float | None = None,
        reward: float | str | None = None,
        resume: Acquisition | None = None,
    ) -> Acquisition:
        """As :meth:`acquire`, computing each feature only for the rows that buy it.

        Parameters
        ----------
        fetch : callable
            ``fetch(feature, rows)`` gets a feature's or a group's name (its
            position if it has none) and an array of row positions. It returns one
            value per row; for a group, a table with the group's columns. It is
            called at most once per feature per step.
        n_rows : int
        budget, mean_budget, reward : float, default=None
            As in :meth:`acquire`.
        resume : object, default=None
            The ``partial`` of a :class:`FetchError`. Its limits carry over.

        Returns
        -------
        result : object
            As from :meth:`acquire`.

        Raises
        ------
        FetchError
            If ``fetch`` raises, or returns values that cannot be used.
        """
        check_is_fitted(self)
        check_number("n_rows", n_rows, low=0, integer=True)
        if not callable(fetch):
            raise reject("fetch", fetch, "a function of a feature and row positions")
        plan = self._agent.plan(self._limits(budget, mean_budget, reward))
        if resume is None:
            run = Run(self._agent, plan, n_rows)
        else:
            run = self._resumed(resume, n_rows)
            if (budget, mean_budget, reward) != (None,) * 3 and plan != run.plan:
                raise ValueError(
                    "The limits differ from those that resume was bought under. "
                    "Leave them out, and they carry over."
                )
        serve_by_fetching(run, fetch)
        return summarise(run, run.beliefs)

    def start(
        self,
        known: Any = None,
        *,
        budget: float | None = None,
        mean_budget: float | None = None,
        reward: float | str | None = None,
    ) -> Episode:
        """Begin a dialogue about one row.

        Parameters
        ----------
        known : mapping, default=None
            Values at hand, by feature or group. They are free. A fixed feature
            that is left out is requested first, at no cost.
        budget, mean_budget, reward : float, default=None
            As in :meth:`acquire`.

        Returns
        -------
        episode : object
            Read its ``request``, and answer with ``tell(value)`` or ``skip()``
            until that is None. ``prediction``, ``proba``, ``cost`` and ``order``
            can be read at any point.
        """
        check_is_fitted(self)
        plan = self._agent.plan(self._limits(budget, mean_budget, reward))
        return Episode(Run(self._agent, plan, 1), known)

    def cost_curve(
        self, X: Any, y: Any, *, mean_budgets: Any = None, sample_weight: Any = None
    ) -> Bunch:
        """Measure the score against the mean cost, as ``mean_budget`` varies.

        ``budget`` still holds; the other limits are set aside.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_features)
            Rows that were not used in ``fit``.
        y : array-like of shape (n_rows,)
        mean_budgets : array-like, default=None
            By default, up to 16 values from 0 to where buying stops helping.
        sample_weight : array-like of shape (n_rows,), default=None

        Returns
        -------
        curve : Bunch
            A dict of equal-length arrays: ``mean_budget``, ``mean_cost`` and
            ``score``. The score is ``scoring``, or else accuracy or R2.
        """
        check_is_fitted(self)
        y = column_or_1d(y)
        check_consistent_length(X, y)
        weights = (
            None if sample_weight is None else check_weights(sample_weight, len(y))
        )
        if mean_budgets is None:
            tariff = self._agent.tariff
            mean_budgets = (
                [0.0] if tariff is None else tariff.mean_budgets(self._limits().budget)
            )
        scorer, task = check_scorer(self.scoring), self._agent.policy.task
        costs, scores = [], []
        for mean_budget in mean_budgets:
            run = self._serve(X, check_limits(self.budget, mean_budget, "auto", None))
            costs.append(np.average(run.costs, weights=weights))
            scores.append(score_beliefs(scorer, task, run.beliefs, X, y, weights))
        return Bunch(
            mean_budget=np.array(mean_budgets, dtype=float),
            mean_cost=np.array(costs),
            score=np.array(scores),
        )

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

    def _serve(self, X: Any, limits: Limits, y: Any = None) -> Run:
        check_is_fitted(self)
        X = check_table(self, X, reset=False)
        labels = None if y is None else column_or_1d(y)
        check_consistent_length(X, labels)
        run = Run(self._agent, self._agent.plan(limits), X.shape[0], labels)
        return serve_from_table(run, X)

    def _resumed(self, resume: Any, n_rows: int) -> Run:
        run = getattr(resume, "_unfinished", None)
        if run is None:
            raise reject("resume", type(resume).__name__, "the partial of a FetchError")
        if len(run.states) != n_rows:
            raise ValueError(
                f"resume is for {len(run.states)} rows, but n_rows is {n_rows}."
            )
        if run.agent.stamp != self._agent.stamp:
            raise ValueError(
                "resume comes from another fit. Use the estimator that began it."
            )
        return run.copy()

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> None:
        y = validate_data(self, y=y)
        X = check_table(self, X, reset=True)
        groups = None if groups is None else column_or_1d(groups)
        check_consistent_length(X, y, groups)
        layout = resolve_layout(
            X.shape[1],
            column_names(X),
            feature_groups=self.feature_groups,
            fixed_features=self.fixed_features,
            costs=self.costs,
            shared_costs=self.shared_costs,
        )
        settings = check_settings(self, layout, self._limits())
        rng = np.random.default_rng(
            private_generator(self.random_state).randint(2**31 - 1)
        )
        data = self._training_set(X, y, sample_weight, groups, layout, rng)
        if data.cells.levels:
            self._try_labels(X, y, data.usable)
        training = Training(data, X, settings, rng)
        self._agent = agent = training.run()
        self.masking_ = settings.masking
        self.order_ = [layout.requests[group] for group in training.order]
        rule = "fixed" if agent.tariff is None else agent.tariff.rule
        self.policy_ = POLICY_NAMES.get(rule, "multi_step")
        self.n_iter_ = len(training.history)
        columns = np.reshape(training.history, (-1, len(HISTORY))).T
        self.history_ = {
            "round": np.arange(self.n_iter_),
            **dict(zip(HISTORY, columns, strict=True)),
        }
        self.history_["n_episodes"] = self.history_["n_episodes"].astype(int)

    def _try_labels(self, X: Any, y: np.ndarray, rows: np.ndarray) -> None:
        """Fail now, not after the scouting, if the estimator needs numbers."""
        few = rows[:: len(rows) // 100 + 1]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they would be about the small sample
            table, no_gaps = take_rows(X, few), np.empty(0, dtype=np.intp)
            refuse_unusable(table, y[few], self.estimator, no_gaps, whole=True)

    def _training_set(
        self,
        X: Any,
        y: np.ndarray,
        sample_weight: Any,
        groups: np.ndarray | None,
        layout: FeatureLayout,
        rng: np.random.Generator,
    ) -> TrainingSet:
        n_rows = len(y)
        if n_rows < 3:
            raise ValueError(
                f"X has n_samples={n_rows}, but holding rows out takes at least 3."
            )
        frequencies = check_weights(
            1.0 if sample_weight is None else sample_weight, n_rows
        )
        cells = Cells.read(X)
        task, weights = self._make_task(y, frequencies)
        usable = weights > 0
        folds = draw_folds(self.cv, X, y, groups, usable, is_classifier(self), rng)
        parts = draw_parts(folds, n_rows, groups, rng)
        if isinstance(self.estimator, FrozenEstimator):  # no fold is kept from it
            folds = [(np.flatnonzero(usable),) * 2]
        else:
            folds = without_unseen_levels(folds, cells)
        return TrainingSet(
            task,
            layout,
            cells,
            y,
            task.truth(y),
            weights,
            frequencies,
            available_groups(cells, layout, self.missing == "value"),
            opening_groups(layout),
            folds,
            parts,
        )
