"""The methods of a fitted estimator that buys features."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import Bunch
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
)

from ..._checks import check_number, reject
from ..._warn import warn
from ...features import check_table, check_weights, clone
from ..policy import Agent, Limits, check_limits
from ..training import check_scorer, score_beliefs
from ._episode import Episode
from ._fetching import Fetch, fetch_in_turn, fetch_together
from ._notices import (
    settings_of,
    warn_if_overspent,
    warn_if_uncalibrated,
    warn_of_changes,
)
from ._prices import repriced
from ._results import Acquisition, join_results, result_of
from ._run import Run
from ._state import read_state
from ._summary import purchase_rates
from ._table import finished_runs


class ServingMixin:
    """The batch, lazy and live ways to use the policy in ``_agent``."""

    if TYPE_CHECKING:  # the estimator has these
        _agent: Agent
        _limits: Callable[..., Limits]
        budget: float | None
        scoring: Any
        stopping: str

    def predict(self, X: Any) -> np.ndarray:
        """Predict from the cells that the policy buys, and no others.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_targets)
        """

        def predictions(run: Run) -> np.ndarray:
            return run.agent.decide(run.plan, run.beliefs())[0]

        return np.concatenate(self._serve(X, self._limits_in_force(), predictions))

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
        result : Acquisition
        """
        if y is not None and self.stopping != "oracle":
            raise ValueError(
                f"acquire was given y, but stopping={self.stopping!r} never reads "
                "labels. Leave y out, or fit with stopping='oracle'."
            )
        limits = self._limits_in_force(budget, mean_budget, reward)
        parts = self._serve(X, limits, result_of, y)
        return join_results(parts)

    def acquire_lazily(
        self,
        fetch: Fetch,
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
        resume : Acquisition, default=None
            The ``partial`` of an earlier call's error. Its limits carry over.

        Returns
        -------
        result : Acquisition

        Raises
        ------
        FetchError
            If ``fetch`` raises, or returns values that cannot be used. Whatever else
            ends the call, such as ``KeyboardInterrupt``, is given a ``partial`` too.
        """
        run = self._lazy_run(fetch, n_rows, (budget, mean_budget, reward), resume)
        return fetch_in_turn(run, fetch)

    async def acquire_async(
        self,
        fetch: Fetch,
        n_rows: int,
        *,
        budget: float | None = None,
        mean_budget: float | None = None,
        reward: float | str | None = None,
        resume: Acquisition | None = None,
    ) -> Acquisition:
        """As :meth:`acquire_lazily`, with one step's fetches running together.

        Parameters
        ----------
        fetch : coroutine function
            ``await fetch(feature, rows)`` gives the values.
        n_rows : int
        budget, mean_budget, reward : float, default=None
        resume : Acquisition, default=None

        Returns
        -------
        result : Acquisition

        Raises
        ------
        FetchError
            If a fetch fails, once the step's other fetches have ended. Its
            ``partial`` has their values.
        asyncio.CancelledError
            If the call is cancelled. The fetches under way are cancelled too, and the
            error has a ``partial`` with all that had arrived. After a timeout, it is
            the ``__cause__`` of the ``TimeoutError``.
        """
        run = self._lazy_run(fetch, n_rows, (budget, mean_budget, reward), resume)
        return await fetch_together(run, fetch)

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
        episode : Episode
        """
        limits = self._limits_in_force(budget, mean_budget, reward)
        return Episode(Run.start(self._agent, limits, 1), known)

    def resume(self, state: dict[str, Any]) -> Episode:
        """Go on with an episode exactly where it was, under the limits that it had.

        Parameters
        ----------
        state : dict
            From :meth:`Episode.state`, of this estimator or a stored copy of it.
            Nothing in it is executed.

        Returns
        -------
        episode : Episode

        Raises
        ------
        ValueError
            If the state is damaged, or comes from another model or a later release.
        """
        check_is_fitted(self)
        return Episode(read_state(state, self._agent))

    def with_costs(self, costs: Any, X: Any = None, *, shared_costs: Any = None) -> Any:
        """Give a fitted copy that buys at new prices. Nothing is refitted.

        Parameters
        ----------
        costs : array-like, mapping or None
            All the prices, as for the constructor. None keeps the fitted ones.
        X : array-like or DataFrame of shape (n_rows, n_features), default=None
            Rows like those to come, with no labels. They recalibrate
            ``mean_budget``, which warns without them, and :meth:`summary`.
        shared_costs : dict, default=None
            None keeps the fitted ones, and ``{}`` drops them.

        Returns
        -------
        estimator : object
            Another model: it does not resume this one's episodes.
        """
        check_is_fitted(self)
        X = None if X is None else check_table(self, X, reset=False)
        model = clone(self)
        for name, value in vars(self).items():
            vars(model).setdefault(name, value)
        model._agent = repriced(self._agent, costs, shared_costs, X)
        given = {"costs": costs, "shared_costs": shared_costs}
        given = {name: value for name, value in given.items() if value is not None}
        model.set_params(**copy.deepcopy(given))
        now = settings_of(model)
        model._fitted_with = self._fitted_with | {name: now[name] for name in given}
        model._describe_policy()
        warn_if_uncalibrated(model._agent, model._limits())
        return model

    def summary(self) -> dict[str, np.ndarray]:
        """Give the purchases to expect under the estimator's limits.

        They were measured on held-out training rows. Live traffic that buys at other
        rates has drifted from those rows.

        Returns
        -------
        summary : dict of ndarray
            One entry for each feature or group: ``feature``; ``price``, without
            shared costs; ``share``, of the rows that get it; and ``mean_step``, its
            mean place in their order, from 1. That is 0 for a fixed feature, and NaN
            for one that is never bought.
        """
        limits, agent = self._limits_in_force(), self._agent
        if agent.curve is not None and not agent.curve.measured:
            warn(
                "These rates were measured at the old prices. Give with_costs some "
                "rows as X to measure them again."
            )
        return purchase_rates(agent, agent.plan(limits))

    def drift(self, result: Acquisition) -> dict[str, np.ndarray]:
        """Compare a batch with what ``fit`` expected under the estimator's limits.

        It needs no labels. At most one unchanged batch in twenty raises any alarm, if
        its rows are independent.

        Parameters
        ----------
        result : Acquisition
            From this estimator, under its own limits.

        Returns
        -------
        drift : dict of ndarray
            ``quantity``, ``expected``, ``observed`` and ``alarm``. The quantities are
            the mean cost; for each feature, the share of rows that buy it and the
            share of requests made in vain; and the share of each decision, or for
            regression the mean prediction and the share of extreme ones.
        """
        from ..reports import drift  # which builds on the estimators

        return drift(self, result)

    def cost_curve(
        self, X: Any, y: Any, *, mean_budgets: Any = None, sample_weight: Any = None
    ) -> Bunch:
        """Measure the score and the loss against the mean cost.

        ``mean_budget`` varies. ``budget`` still holds; the other limits are set aside.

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
            A dict of equal-length arrays: ``mean_budget``, ``mean_cost``, ``score``
            and ``mean_loss``. The score is ``scoring``, or else accuracy or R2. The
            loss leaves out what was spent. With ``error_costs`` it is the cost of
            errors and of rows handed over; else the error rate, weighted by
            ``class_weight``, or the squared error.
        """
        check_is_fitted(self)
        warn_of_changes(self._fitted_with, settings_of(self))
        agent = self._agent
        y = column_or_1d(y) if is_classifier(self) else np.asarray(y, dtype=float)
        check_consistent_length(X, y)
        table = check_table(self, X, reset=False)
        weights = (
            None if sample_weight is None else check_weights(sample_weight, len(y))
        )
        if mean_budgets is None:
            curve, budget = agent.curve, self._limits().budget
            mean_budgets = [0.0] if curve is None else curve.mean_budgets(budget)
        scorer, task = check_scorer(self.scoring), agent.task
        points = []
        for mean_budget in mean_budgets:
            limits = check_limits(self.budget, mean_budget, "auto", None)
            runs = finished_runs(agent, limits, table)
            parts = [(run.costs, run.beliefs()) for run in runs]
            costs, beliefs = map(np.concatenate, zip(*parts, strict=True))
            prediction, abstained = agent.decide(agent.plan(limits), beliefs)
            losses = task.losses(y, prediction, abstained)
            points.append(
                (
                    mean_budget,
                    np.average(costs, weights=weights),
                    score_beliefs(scorer, task, beliefs, prediction, X, y, weights),
                    np.average(losses, weights=weights),
                )
            )
        columns = np.array(points, dtype=float).reshape(-1, 4).T
        names = ("mean_budget", "mean_cost", "score", "mean_loss")
        return Bunch(**dict(zip(names, columns, strict=True)))

    def _describe_policy(self) -> None:
        """Set ``order_`` and ``policy_``, which new prices can change."""
        agent = self._agent
        policy = agent.strategies[agent.plan(self._limits()).strategy].policy
        order = agent.requirements.with_prerequisites(policy.order)
        names = agent.layout.requests
        self.order_ = [names[group] for group in order if group not in agent.opening]
        self.policy_ = policy.rule.name

    def _remember_settings(self) -> None:
        """Note, at the end of ``fit``, the settings that it has built in."""
        self._fitted_with = settings_of(self)

    def _beliefs(self, X: Any) -> np.ndarray:
        return np.concatenate(self._serve(X, self._limits_in_force(), Run.beliefs))

    def _limits_in_force(self, *overrides: Any) -> Limits:
        check_is_fitted(self)
        limits = self._limits(*overrides)
        warn_of_changes(self._fitted_with, settings_of(self))
        warn_if_uncalibrated(self._agent, limits)
        return limits

    def _serve(
        self, X: Any, limits: Limits, keep: Callable[[Run], Any], y: Any = None
    ) -> list[Any]:
        """Buy for X, and give what ``keep`` takes from each batch of its rows."""
        X = check_table(self, X, reset=False)
        labels = None if y is None else column_or_1d(y)
        check_consistent_length(X, labels)
        kept, costs = [], []
        for run in finished_runs(self._agent, limits, X, labels):
            kept.append(keep(run))
            costs.append(run.costs)
        if labels is None:
            warn_if_overspent(np.concatenate(costs), limits)
        return kept

    def _lazy_run(
        self, fetch: Any, n_rows: int, overrides: tuple[Any, ...], resume: Any
    ) -> Run:
        limits = self._limits_in_force(*overrides)
        check_number("n_rows", n_rows, low=0, integer=True)
        if not callable(fetch):
            raise reject("fetch", fetch, "a function of a feature and row positions")
        if resume is None:
            return Run.start(self._agent, limits, n_rows)
        run = getattr(resume, "_unfinished", None)
        if run is None:
            raise reject("resume", type(resume).__name__, "the partial of a FetchError")
        if len(run.states) != n_rows:
            raise ValueError(
                f"resume is for {len(run.states)} rows, but n_rows is {n_rows}."
            )
        if run.agent.stamp != self._agent.stamp:
            raise ValueError(
                "resume comes from another fit, or from other prices. Use the "
                "estimator that began it."
            )
        if overrides != (None,) * 3 and self._agent.plan(limits) != run.plan:
            raise ValueError(
                "The limits differ from those that resume was bought under. "
                "Leave them out, and they carry over."
            )
        return replace(run.copy(), agent=self._agent)
