"""Which group each row buys next, and whether it goes on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ...features import FeatureLayout
from ...storage import record
from ..data import Inputs, Task
from ..network import Batch
from ._prices import Options, Prices
from ._q_functions import QFunction
from ._rollout import Decision, Stop
from ._rule import FIXED_ORDER, Rule
from ._simulator import Predictor
from ._states import States
from ._stopping import Situation, Stopping

if TYPE_CHECKING:
    from ._panels import Panels

# A continue score above any that a rule gives.
CERTAIN = 50.0


@record("acquisition.Policy")
@dataclass(frozen=True, eq=False)
class Policy:
    """A fixed order and a Q-function, the rule that combines them, and a stop.

    Attributes
    ----------
    observation : {"full", "belief", "one_of_k"}
    spans : ndarray
        Where the observed groups' encoded inputs are; ``[0]`` if none are observed.
    ranks, order_gains : ndarray of shape (n_actions,)
        Each action's place in the fixed order, and its mean gain there.
    first_values : ndarray or None
        The measured Q of the state in which nothing is known.
    subsets : ndarray of bool or None
        The sets of groups with a model of their own, which learned rules keep to.
    panels : Panels or None
        How a round's requests grow beyond one, under ``max_rounds``.
    step_penalty, jitter, breaks_ties
        See ``running_score`` and ``tie_breaker``.
    """

    task: Task
    prices: Prices
    observation: str
    spans: np.ndarray
    ranks: np.ndarray
    order_gains: np.ndarray
    q: QFunction | None = None
    first_values: np.ndarray | None = None
    subsets: np.ndarray | None = None
    rule: Rule = FIXED_ORDER
    stop: Stopping = Stopping("spend")  # noqa: RUF009
    panels: "Panels | None" = None
    step_penalty: float = 0.02
    jitter: float = 0.004
    breaks_ties: bool = True

    @property
    def order(self) -> np.ndarray:
        """The groups in the fixed order."""
        return self.prices.actions[np.argsort(self.ranks)]

    def observe(self, inputs: Inputs, states: States) -> Batch:
        held, belief = inputs.known(states), states.belief
        if self.observation == "full":
            belief = self.task.summary(belief)
        elif self.observation == "one_of_k":
            belief = np.eye(belief.shape[1])[belief.argmax(axis=1)]
            belief[~held.any(axis=1)] = 0
        return Batch(inputs.encoded, states.rows, held, belief.astype(np.float32))

    def scales(self, belief: np.ndarray) -> np.ndarray:
        """Give a typical gain, so that a network's output of zero is a fair guess."""
        return 0.1 * self.task.uncertainty(belief) + 1e-3

    def values(self, states: States, observation: Batch, ahead: bool) -> np.ndarray:
        """Give Q, of shape (n, n_levels, n_actions); one level unless ``ahead``."""
        n_levels = len(self.prices.allowances) if ahead else 1
        shape = len(states), n_levels, len(self.ranks)
        if self.q is None:
            return np.broadcast_to(self.order_gains, shape)
        q = self.q.predict(observation, self.scales(states.belief), n_levels)
        if self.first_values is not None:
            q[~observation.held.any(axis=1)] = self.first_values[:n_levels]
        if q.shape != shape:  # groups that were free in training come last
            guesses = np.broadcast_to(self.order_gains, shape)[:, :, q.shape[2] :]
            q = np.concatenate([q, guesses], axis=2)
        return q

    @cached_property
    def _subset_tables(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The actions in each subset, those outside it, and its size."""
        assert self.subsets is not None
        subsets = self.subsets[:, self.prices.actions].astype(np.float32)
        return subsets, 1 - subsets.T, subsets.sum(axis=1)

    @cached_property
    def _first_inputs(self) -> tuple[np.ndarray, np.ndarray]:
        """The observed groups, and each one's first input after its flag."""
        groups = np.flatnonzero(np.diff(self.spans) > 1)
        return groups, self.spans[groups] + 1

    def modelled(self, states: States, options: Options) -> Options:
        """Head for the smallest modelled subsets that hold all that was asked for."""
        if self.subsets is None or not self.rule.learned:
            return options
        asked = states.asked[:, self.prices.actions].astype(np.float32)
        subsets, outside, sizes = self._subset_tables
        lacking = sizes - asked.sum(axis=1, keepdims=True)
        lacking[(asked @ outside > 0) | (lacking <= 0)] = np.inf
        nearest = lacking == lacking.min(axis=1, keepdims=True)
        onward = options.allowed & (nearest.astype(np.float32) @ subsets > 0)
        stuck = ~onward.any(axis=1, keepdims=True)
        return options._replace(allowed=np.where(stuck, options.allowed, onward))

    def rank(self, rule: Rule, q: np.ndarray, options: Options) -> np.ndarray:
        """Score the actions: minus infinity if not allowed, and infinity if free."""
        scores = rule.scores(q, options, self.prices.allowances, self.ranks)
        scores = np.where(options.costs == 0, np.inf, scores)
        return np.where(options.allowed, scores, -np.inf)

    def propose(
        self, inputs: Inputs, states: States, answerer: Predictor | None = None
    ) -> tuple[np.ndarray, np.ndarray, Situation]:
        """Give each row's next group, why it has none if so, and its situation."""
        options, observation = self.prices.options(states), self.observe(inputs, states)
        q = self.values(states, observation, self.rule.ahead or self.stop.reads_answer)
        scores = self.rank(self.rule, q, self.modelled(states, options))
        rows, actions = np.arange(len(states)), scores.argmax(axis=1)
        cost = options.divisors[rows % len(options.costs), actions].astype(float)
        gain, outlook = q[rows, 0, actions], q[rows, -1, actions]
        rate = (
            np.minimum(scores[rows, actions], CERTAIN)
            if self.rule.ahead
            else gain / cost
        )
        stop = np.zeros(len(states), dtype=np.int8)
        if (stuck := ~options.allowed.any(axis=1)).any():
            for_sale = self.prices.costs(states[stuck])[1].any(axis=1)
            stop[stuck] = np.where(for_sale, Stop.BUDGET, Stop.EXHAUSTED)
        answer = states.belief
        if self.stop.reads_answer and answerer is not None and not stuck.all():
            answer = answerer.predict(inputs, states)
        situation = Situation(
            states,
            observation,
            answer,
            actions,
            cost,
            gain,
            outlook,
            rate,
            options.left,
        )
        wanted = self.prices.actions[actions]
        return (
            self.prices.requirements.first_steps(states.held, wanted),
            stop,
            situation,
        )

    def decide(
        self,
        threshold: float,
        inputs: Inputs,
        states: States,
        answerer: Predictor | None,
    ) -> Decision:
        """Give each row's next round of requests."""
        if self.panels is not None:
            return self.panels.decide(self, threshold, inputs, states, answerer)[0]
        groups, stop, situation = self.propose(inputs, states, answerer)
        score = self.running_score(situation, states.score)
        stop[(stop == Stop.GOING) & (score <= threshold)] = Stop.LOW_GAIN
        return Decision.of(groups, stop, score)

    def running_score(self, situation: Situation, so_far: np.ndarray) -> np.ndarray:
        """Give what is held against the threshold: a little under the least score yet.

        With the least itself, rows that tie at one step would take that purchase and
        all the keener ones after it together, and the mean cost would leap.
        """
        score = self.stop.score(situation, self)
        penalty = self.step_penalty / (1 + np.maximum(score - so_far, 0))
        # Whether to start at all is the same question for every row, so it is left to
        # the cost curve. What costs nothing is always taken.
        certain = ~situation.observation.held.any(axis=1) | (situation.cost <= 1e-4)
        lowered = np.minimum(so_far, score) - penalty
        return np.where(certain, np.minimum(so_far, CERTAIN), lowered)

    def tie_breaker(self, situation: Situation) -> Any:
        """Tell rows with the same belief apart by their cells, a very little.

        Otherwise they would all stop or all go on, and miss the mean budget.
        """
        if not self.breaks_ties:
            return 0.0
        encoded, rows, held, _ = situation.observation
        groups, places = self._first_inputs
        cells = encoded[rows].take(places, axis=1) * held[:, groups]
        return self.jitter * np.sin(7 * cells.sum(axis=1, dtype=float))

    def with_prices(self, layout: FeatureLayout, newly_priced: np.ndarray) -> "Policy":
        """Give the policy at new prices. Groups that were free go to the front."""
        old = self.prices
        ratios = replace(old, layout=layout).alone / np.maximum(old.alone, 1e-300)
        ratios = ratios[(ratios > 0) & (old.alone > 0)]
        # The unit follows the typical price, so a change of currency changes nothing.
        unit = old.unit * (
            float(np.exp(np.median(np.log(ratios)))) if len(ratios) else 1
        )
        actions = np.append(old.actions, newly_priced)
        prices = replace(old, layout=layout, actions=actions, unit=unit)
        gains = np.append(self.order_gains, np.ones(len(newly_priced)))
        rates = gains / np.maximum(prices.scaled(prices.alone), 1e-4)
        ranks = np.argsort(np.argsort(-rates, kind="stable"))
        return replace(self, prices=prices, ranks=ranks, order_gains=gains)
