"""A format-1 fit, with the methods that serving asks of today's ``Agent``."""

import zlib
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from ...acquisition.data import Cells, Inputs, Requirements
from ...acquisition.policy import DONE, Decision, Limits, Ranking, States, Stop
from ...features import FeatureLayout
from .._pickling import record
from ._policy import Policy, lasting_urge
from ._tariff import Plan, Tariff
from ._tasks import Task
from ._values import Encoder


@record("format 1 agent")
@dataclass
class Agent:
    cells: Cells
    opening: np.ndarray
    keeps_nan: bool
    predictor: Any
    calibration: np.ndarray | None
    policy: Policy
    curve: Tariff | None
    stamp: int

    max_rounds = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "tariff" in state:
            self.cells = replace(self.cells)  # which fills in what is derived
            # The stored stamp covers only X and the seed, which other models can share.
            self.curve = curve = vars(self).pop("tariff")
            layout = self.layout
            parts: list[Any] = [
                layout.costs,
                [shared.amount for shared in layout.shared_costs],
            ]
            if curve is not None:
                parts += [curve.thresholds, curve.merits, curve.outlays]
            self.stamp = zlib.crc32(np.concatenate(parts).tobytes(), self.stamp)

    @property
    def layout(self) -> FeatureLayout:
        return self.policy.prices.layout

    @property
    def task(self) -> Task:
        return self.policy.task

    @property
    def actions(self) -> np.ndarray:
        return self.policy.prices.actions

    @property
    def encoder(self) -> Encoder:
        return self.policy.encoder

    @property
    def requirements(self) -> Requirements:
        return Requirements({}, {})

    def plan(self, limits: Limits) -> Plan:
        if self.curve is None:  # nothing is for sale
            return Plan("fixed", "thrift", np.inf, limits.budget, limits.confidence)
        return self.curve.plan(limits)

    def start(self, plan: Plan, n_rows: int) -> tuple[Inputs, States]:
        encoded = np.zeros((n_rows, len(self.encoder.owners)), dtype=np.float32)
        states = States.empty(
            np.arange(n_rows), self.layout.n_groups, self.task.prior, plan.budget
        )
        return Inputs(self.cells.blank(n_rows), encoded), states

    def believe(self, inputs: Inputs, states: States) -> np.ndarray:
        beliefs = np.tile(self.task.prior, (len(states), 1))
        some = states.held.any(axis=1)
        if some.any() and self.predictor is not None:
            when = states.when[some]
            outputs = self.predictor.output(inputs.cells, states.rows[some], when)
            sizes = np.count_nonzero(when, axis=1)
            beliefs[some] = self.task.belief(outputs, sizes, self.calibration)
        return beliefs

    answer = believe

    @property
    def answerer(self) -> "Agent":
        return self

    def std(self, inputs: Inputs, states: States) -> np.ndarray:
        return np.full(states.belief.shape, np.nan)

    def unread(self, states: States) -> np.ndarray:
        return getattr(self.predictor, "unread", np.zeros_like)(states.held)

    def choose(
        self, plan: Plan, inputs: Inputs, states: States, labels: Any = None
    ) -> Decision:
        policy, score = self.policy, states.score
        stop = self.stops(plan, states)
        if self.curve is None:
            return Decision(np.full((len(states), 1), DONE), stop, score)
        options = policy.options(states, plan.budget, plan.rule != "fixed")
        q = policy.consult(states, inputs.encoded, plan.rule, plan.urge)
        if labels is None:
            urge = policy.urge(plan.urge, q, options, states, inputs.encoded)
            score = lasting_urge(score, urge)
            going = (score > plan.threshold) & (stop == Stop.LOW_GAIN)
        else:
            right = self.task.prediction(states.belief) == labels[states.rows]
            going = ~(right & (states.when > 0).any(axis=1))
            going &= options.allowed.any(axis=1)
        groups = np.where(going, policy.choose(plan.rule, q, options), DONE)
        return Decision(groups[:, None], np.where(going, Stop.GOING, stop), score)

    def stops(self, plan: Plan, states: States) -> np.ndarray:
        """Give the reason that each row would have for stopping now."""
        prices = self.policy.prices
        reasons = {
            Stop.EXHAUSTED: states.asked[:, prices.actions].all(axis=1)
            | (self.curve is None),
            Stop.BUDGET: ~prices.options(states, plan.budget).allowed.any(axis=1),
            Stop.CONFIDENCE: states.belief.max(axis=1) >= plan.confidence,
        }
        return np.select(list(reasons.values()), list(reasons), Stop.LOW_GAIN)

    def decide(self, plan: Plan, beliefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.task.prediction(beliefs), np.zeros(len(beliefs), dtype=bool)

    def options(self, plan: Plan, inputs: Inputs, states: States) -> Ranking:
        policy, prices = self.policy, self.policy.prices
        options = prices.options(states, plan.budget)
        q = policy.consult(states, inputs.encoded, plan.rule, plan.urge)
        gains = np.full(options.allowed.shape, np.nan)
        if policy.values and plan.rule != "oracle":  # whose values are no gains
            one_step: Any = policy.consult(states, inputs.encoded, "step", "step")
            gains = self.task.loss_unit * one_step[:, 0]
        costs, scores = (
            options.costs * prices.unit,
            policy.scores(plan.rule, q, options),
        )
        return Ranking(prices.actions, options.allowed, costs, gains, scores)

    def rival(self, name: str, limits: Limits) -> tuple["Agent", Limits] | None:
        return (self, Limits(0.0, np.inf, None, np.inf)) if name == "nothing" else None

    def expected(self, plan: Plan) -> NoReturn:
        raise _needs_refit("summary or drift")

    def with_prices(self, layout: FeatureLayout) -> NoReturn:
        raise _needs_refit("with_costs")


def _needs_refit(method: str) -> ValueError:
    return ValueError(
        "This model was fitted by an earlier release, which did not store what "
        f"{method} needs. Refit it with fit(X, y)."
    )
