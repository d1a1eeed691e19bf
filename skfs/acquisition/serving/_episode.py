"""One row, live."""

from typing import Any

import numpy as np
from sklearn.isotonic import isotonic_regression

from ...features import Label, resolve_groups, within_budget
from ...storage import Versioned
from ..policy import Stop
from ._run import Run
from ._state import write_state
from ._values import known_by_group, row_as_columns

_ROW = np.zeros(1, dtype=np.intp)


class Episode(Versioned):
    """A dialogue about one row, from the estimator's ``start`` or ``resume``.

    Read ``request``, and answer with :meth:`tell` or :meth:`skip`, until it is None.
    A call that raises changes nothing, so it can be tried again. To keep a waiting
    episode, store its :meth:`state`. A pickle works too, but holds the whole model.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skfs import SequentialFeatureClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> clf = SequentialFeatureClassifier(GaussianNB(), budget=1, random_state=0)
    >>> episode = clf.fit(X, y).start()
    >>> episode.tell(X[0, episode.request])
    >>> int(episode.prediction), episode.cost, episode.stop_reason
    (0, 1.0, 'budget')
    """

    _belief: np.ndarray | None = None

    def __init__(self, run: Run, known: Any = None) -> None:
        layout = run.agent.layout
        for group, value in known_by_group(known, layout).items():
            run.answer(group, _ROW, row_as_columns(value, layout, group))
        self._move_to(run)

    @property
    def requests(self) -> list[Label]:
        """The features or groups that this round still waits for.

        There is one at most, unless the estimator has ``max_rounds``.
        """
        return [self._run.agent.layout.requests[group] for group in self._due()]

    @property
    def request(self) -> Label | None:
        """The first of ``requests``; None once the policy has stopped."""
        return next(iter(self.requests), None)

    @property
    def stop_reason(self) -> str | None:
        """Why the policy stopped; None while it goes on.

        "low_gain": nothing is worth its price, under the limits in force. "budget":
        nothing more fits. "exhausted": nothing is left. Or "confidence" or
        "max_rounds", if that limit was reached.
        """
        return self._run.stop_reasons()[0]

    @property
    def prediction(self) -> Any:
        """The prediction from what is known so far."""
        return self._run.agent.decide(self._run.plan, self._beliefs())[0][0]

    @property
    def std(self) -> Any:
        """The error to expect of ``prediction`` so far; None for classification."""
        std = self._run.std()
        return None if std is None else std[0]

    @property
    def abstained(self) -> bool:
        """Whether, on what is known so far, a person should decide."""
        return bool(self._run.agent.decide(self._run.plan, self._beliefs())[1][0])

    @property
    def proba(self) -> np.ndarray | None:
        """The class probabilities so far; None for regression."""
        proba = self._run.agent.task.proba(self._beliefs())
        return None if proba is None else proba[0].copy()

    @property
    def cost(self) -> float:
        """The sum spent so far."""
        return float(self._run.costs[0])

    @property
    def order(self) -> list[Label]:
        """The features or groups bought so far, in the order requested."""
        return self._run.orders()[0]

    @property
    def options(self) -> dict[str, np.ndarray]:
        """What could be told next: the requests, and then the runners-up, best first.

        A dict of equal-length arrays: ``feature``; ``cost``, which is what telling it
        would add; and ``expected_gain``, the fall in loss that the policy expects of
        it. That is money under ``error_costs``, squared error for regression, and
        otherwise a Brier score. It is NaN where the policy has no estimate.

        Gain for cost falls down the table. Where the policy ranks a feature above one
        that seems to gain more, because it looks ahead or trusts its fixed order, the
        two share their mean rate.

        A row may stop although a gain exceeds its cost. A gain also counts better
        probabilities that would not change the decision, and the level at which to
        stop is the one that met the limits on held-out rows.
        """
        run, due = self._run, self._due()
        agent, states = run.agent, run.states[_ROW]
        gains = np.full(agent.layout.n_groups, np.nan)
        ranked: list[int] = []
        if agent.curve is not None:
            states.belief = agent.believe(run.inputs, states)
            ranking = agent.options(run.plan, run.inputs, states)
            gains[ranking.groups] = ranking.gains[0]
            ranked = ranking.groups[np.argsort(-ranking.scores[0], kind="stable")]
        groups = due + [
            group
            for group in ranked
            if not (group in due or states.asked[0, group] or self._objection(group))
        ]
        names = (agent.layout.requests[group] for group in groups)
        costs = np.array([self._cost_with(g) for g in groups]) - states.spent[0]
        gains = gains[groups]
        if (paid := (costs > 0) & np.isfinite(gains)).any():
            rates = gains[paid] / costs[paid]
            rates = isotonic_regression(
                rates, sample_weight=costs[paid], increasing=False
            )
            gains[paid] = rates * costs[paid]
        return {
            "feature": np.fromiter(names, dtype=object, count=len(groups)),
            "cost": costs,
            "expected_gain": gains,
        }

    def tell(self, value: Any, feature: Label | None = None) -> None:
        """Give a feature's value, and pay for it.

        Parameters
        ----------
        value : scalar, sequence or mapping
            For a group, one value per column: in the group's order, or by name.
        feature : str or int, default=None
            By default ``request``. It may be one that was not asked for, even after
            the policy has stopped, and the policy then decides afresh. The rest of a
            panel stays open, as far as ``budget`` allows.

        Raises
        ------
        ValueError
            If the feature is held already, or would break ``budget`` or ``requires``.
        """
        run, group = self._run.copy(), self._group("tell", feature)
        overruled = not run.due[0, group]
        if overruled:
            if objection := self._objection(group):
                raise ValueError(objection)
            run.request(_ROW, group)
        run.answer(group, _ROW, row_as_columns(value, run.agent.layout, group))
        if overruled:
            _reconsider(run, afresh=bool(run.states.held[0, group]))
        self._move_to(run)

    def skip(self, feature: Label | None = None) -> None:
        """Say that a feature is not to be had. That costs nothing.

        Parameters
        ----------
        feature : str or int, default=None
            By default ``request``. It may be one that was not asked for yet.
        """
        run, group = self._run.copy(), self._group("skip", feature)
        if not run.due[0, group]:
            _reconsider(run, afresh=False)
        run.answer(group, _ROW, None)
        self._move_to(run)

    def state(self) -> dict[str, Any]:
        """Give what the estimator's ``resume`` needs to go on from here.

        Returns
        -------
        state : dict
            Small, and fit for ``json.dumps``. It holds the values told so far, and
            no model.
        """
        return write_state(self._run)

    def __repr__(self) -> str:
        return (
            f"Episode(request={self.request!r}, order={self.order}, cost={self.cost})"
        )

    def _move_to(self, run: Run) -> None:
        run.advance()
        # The estimator may refuse a new label. It must do so now, while the caller
        # can still tell another value.
        fitted, levels = run.agent.cells.levels, run.inputs.cells.levels
        has_new_label = any(len(levels[at]) > len(fitted[at]) for at in fitted)
        self._belief = run.beliefs() if has_new_label else None
        self._run = run

    def _beliefs(self) -> np.ndarray:
        if self._belief is None:
            self._belief = self._run.beliefs()
        return self._belief

    def _due(self) -> list[int]:
        due = self._run.due[0]
        return sorted(np.flatnonzero(due).tolist(), key=due.__getitem__)

    def _group(self, action: str, feature: Label | None) -> int:
        layout = self._run.agent.layout
        if feature is None:
            if due := self._due():
                return due[0]
            raise ValueError(
                f"{action} was called after the episode ended: its request is None. "
                "Read episode.prediction, or call start() for the next row."
            )
        if (
            np.ndim(feature) <= isinstance(feature, tuple)
            and feature in layout.requests
        ):
            group = layout.requests.index(feature)
        else:
            group, *others = resolve_groups(layout, [feature], "feature")
            if others:
                raise ValueError(f"feature is {feature!r}. Give one at a time.")
        if self._run.states.held[0, group]:
            raise ValueError(
                f"{layout.requests[group]!r} is already held, so {action} cannot take "
                "it. To correct a value, start a new episode."
            )
        return group

    def _cost_with(self, group: int) -> float:
        alone = np.arange(self._run.agent.layout.n_groups) == group
        return float(self._run.cost_with(alone)[0])

    def _objection(self, group: int) -> str | None:
        """Say why ``group`` may not be bought now, if there is a reason."""
        run, layout = self._run, self._run.agent.layout
        name, total = layout.requests[group], self._cost_with(group)
        unmet = run.agent.requirements.unmet(run.states.held, group)[0]
        if unmet.any() and group not in layout.fixed:
            lacking = [layout.requests[other] for other in np.flatnonzero(unmet)]
            return f"{name!r} requires {lacking}. Tell those first."
        if not within_budget(total, run.budget):
            return (
                f"{name!r} would bring the cost to {total:g}, over the budget of "
                f"{run.budget:g}. Choose from episode.options, or start an "
                "episode with a larger budget."
            )
        return None


def _reconsider(run: Run, afresh: bool) -> None:
    """Withdraw the requests that a person's own choice has overtaken."""
    due = run.due[0]
    if run.agent.max_rounds is None:
        due[:] = 0
    while due.any() and not within_budget(run.cost_with(due > 0)[0], run.budget):
        due[due.argmax()] = 0
    if afresh:
        run.states.stop[0], run.states.score[0] = Stop.GOING, np.inf
