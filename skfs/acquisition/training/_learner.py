"""A round of fitted Q iteration: play episodes, work out targets, and regress.

Training rows are complete, so an action's outcome is known without having to take it.
Each state therefore gets targets for several actions, its *probes*.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .._tuning import TUNING
from ..data import Encoder, TrainingSet
from ..masking import Visited
from ..policy import Decision, Options, Policy, Rule, Simulator, States, Stop
from ._q_regression import NetworkFitter, RegressorFitter, Samples

# Outcomes worked out at a time.
CHUNK = 16_384
# First purchases whose values are averaged exactly.
FIRST_MOVES = 12
# The temperature of the noise that picks promising actions to probe, and that of the
# episodes whose states the estimator is fitted on.
MILD = 0.15


@dataclass(frozen=True)
class LearnerSettings:
    """``reward`` is None or infinite unless the user gave a finite one."""

    q_estimator: Any
    discount: float
    reward: float | None
    trusts_beliefs: bool


class Episodes(NamedTuple):
    """The states in which choices were made, and the last ones."""

    states: States
    preferences: np.ndarray
    last: States


class Report(NamedTuple):
    """One round's entry in ``history_``."""

    n_episodes: int
    temperature: float
    mean_length: float
    mean_cost: float
    mean_score: float
    mean_return: float


class Learner(ABC):
    """Improves a policy's Q-function. Subclasses define episodes and values."""

    #: Whether the fixed order guides exploration, and is there to fall back on.
    uses_order: ClassVar[bool]
    n_probes: ClassVar[int]
    #: The rule that explores when there is no budget.
    exploring_rule: ClassVar[Rule]

    def __init__(
        self,
        data: TrainingSet,
        encoder: Encoder,
        settings: LearnerSettings,
        rng: np.random.Generator,
    ) -> None:
        self.data, self.encoder, self.settings, self.rng = data, encoder, settings, rng
        everything = data.layout.cost(
            set(range(data.layout.n_groups)) - data.layout.fixed
        )
        self.reward = (
            settings.reward if settings.reward not in (None, np.inf) else everything
        )
        self.trust = TUNING.trust * settings.trusts_beliefs
        self.fitter: NetworkFitter | RegressorFitter | None = None
        self.last_samples: list[Samples] = []
        self.history: list[Report] = []

    @property
    @abstractmethod
    def n_allowances(self) -> int:
        """The most sums that Q-values plan to spend, besides nothing."""

    @abstractmethod
    def rules(self, policy: Policy) -> list[Rule]:
        """Give the rules to choose among, from the simplest."""

    @abstractmethod
    def _n_episodes(self, n_rows: int) -> int: ...

    @abstractmethod
    def _network_fitter(self, policy: Policy, samples: Samples) -> NetworkFitter: ...

    @abstractmethod
    def _start(self, simulator: Simulator, policy: Policy, rows: np.ndarray) -> States:
        """Start an episode for each row."""

    @abstractmethod
    def _is_over(self, policy: Policy, states: States) -> np.ndarray:
        """Tell which episodes end here, given that they have begun."""

    @abstractmethod
    def _preferences(
        self, policy: Policy, rule: Rule, q: np.ndarray, options: Options
    ) -> np.ndarray:
        """Give what the temperature divides; minus infinity where not allowed."""

    @abstractmethod
    def _targets(
        self,
        simulator: Simulator,
        policy: Policy,
        states: States,
        which: np.ndarray,
        actions: np.ndarray,
    ) -> np.ndarray:
        """Give, per allowance, the targets of ``actions`` in ``states[which]``."""

    def round(self, simulator: Simulator, policy: Policy, temperature: float) -> Policy:
        """Give the improved policy, and add to ``history``."""
        data, n_rows = self.data, len(self.data.usable)
        count = self._n_episodes(n_rows)
        if self.settings.q_estimator is not None:  # its clones share no data
            count = int(np.clip(2 * n_rows, 100, TUNING.episodes[1] // 2))
        rows = data.draw(data.held_out, count, self.rng)
        episodes = self.play(simulator, policy, rows, temperature, self.exploring_rule)
        if len(episodes.states):
            policy = self._improve(simulator, policy, episodes)
        last = episodes.last
        merits = policy.task.merit(last.belief, data.truth[last.rows])
        length, cost, merit = np.average(
            [(last.when > 0).sum(axis=1), last.spent, merits],
            axis=1,
            weights=self._weights(last),
        )
        figures = length, cost, merit, self.reward * merit - cost
        self.history.append(Report(count, temperature, *figures))
        return policy

    def visit(self, simulator: Simulator, policy: Policy, rows: np.ndarray) -> Visited:
        """Give the states that the policy's rule leads to, and a few beside them."""
        rule = policy.rule if policy.rule.learned else self.exploring_rule
        early, _, last = self.play(simulator, policy, rows, MILD / 3, rule)
        states = States.join([early, last])
        states = states[states.rounds > 0]
        return Visited(states.rows, simulator.inputs.known(states))

    def play(
        self,
        simulator: Simulator,
        policy: Policy,
        rows: np.ndarray,
        temperature: float,
        rule: Rule,
    ) -> Episodes:
        """Play one episode per row, with Boltzmann exploration."""
        choices, preferences = [], []

        def choose(states: States) -> Decision:
            options = self._options(policy, states)
            over = (states.rounds > 0) & self._is_over(policy, states)
            stop = np.where(
                over | ~options.allowed.any(axis=1), Stop.LOW_GAIN, Stop.GOING
            )
            going = np.flatnonzero(stop == Stop.GOING)
            groups = np.zeros(len(states), int)
            choices.append(chosen := states[going])
            q = self._values(simulator, policy, chosen)
            preferences.append(self._preferences(policy, rule, q, options.take(going)))
            noisy = preferences[-1] / temperature + self.rng.gumbel(size=q[:, 0].shape)
            wanted = policy.prices.actions[noisy.argmax(axis=1)]
            groups[going] = policy.prices.requirements.first_steps(chosen.held, wanted)
            return Decision.of(groups, stop, states.score)

        states = self._start(simulator, policy, rows)
        for _ in simulator.play(states, choose):
            pass
        return Episodes(States.join(choices), np.concatenate(preferences), states)

    def finish(self, simulator: Simulator, policy: Policy) -> Policy:
        """Average the best first moves' targets exactly: all rows share that state."""
        data, prices = self.data, policy.prices
        if policy.q is None or len(data.opening):
            return policy
        rows, stands_for = data.sample(data.held_out, TUNING.sample_rows, self.rng)
        states = simulator.start(rows)
        values = np.array(self._values(simulator, policy, states[:1]))
        scores = policy.rank(self.exploring_rule, values, prices.options(states[:1]))[0]
        tried = np.union1d(
            np.argsort(-scores)[:FIRST_MOVES], np.argsort(policy.ranks)[:3]
        )
        offered = data.answered[np.ix_(rows, prices.actions[tried])]
        tried, offered = tried[offered.any(axis=0)], offered[:, offered.any(axis=0)]
        if not len(tried):
            return policy
        which, at = np.nonzero(offered)
        targets = self._all_targets(simulator, policy, states, which, tried[at])
        weights = (data.weights[rows] * stands_for)[which]
        measured = np.column_stack(
            [
                np.average(targets[at == own], axis=0, weights=weights[at == own])
                for own in range(len(tried))
            ]
        )
        first = np.minimum(values[0], np.median(measured, axis=1, keepdims=True))
        first[:, tried] = measured
        return replace(policy, first_values=first)

    def _improve(
        self, simulator: Simulator, policy: Policy, episodes: Episodes
    ) -> Policy:
        """Regress on this round's targets and the last one's."""
        states = episodes.states
        probes, valid = self._probes(policy, states, episodes.preferences)
        targets = np.zeros((*probes.shape, len(policy.prices.allowances)), np.float32)
        which = np.nonzero(valid)[0]
        targets[valid] = self._all_targets(
            simulator, policy, states, which, probes[valid]
        )
        observations = policy.observe(simulator.inputs, states)
        weights = self._weights(states)
        fresh = Samples(
            observations, policy.scales(states.belief), weights, probes, targets, valid
        )
        if self.fitter is None and self.settings.q_estimator is None:
            self.fitter = self._network_fitter(policy, fresh)
        elif self.fitter is None:
            self.fitter = RegressorFitter(
                self.settings.q_estimator, policy, self.encoder
            )
        q = self.fitter.fit(Samples.join([*self.last_samples, fresh]), self.rng)
        self.last_samples = [fresh]
        return replace(policy, q=q)

    def _all_targets(
        self,
        simulator: Simulator,
        policy: Policy,
        states: States,
        which: np.ndarray,
        actions: np.ndarray,
    ) -> np.ndarray:
        parts = [slice(at, at + CHUNK) for at in range(0, len(which), CHUNK)]
        return np.concatenate(
            [
                self._targets(simulator, policy, states, which[p], actions[p])
                for p in parts
            ]
        )

    def _probes(
        self, policy: Policy, states: States, preferences: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Pick actions to work out targets for: half promising, half at random."""
        allowed = self._options(policy, states, limited=False).allowed
        count = self.n_probes
        noise = self.rng.gumbel(size=allowed.shape)
        keys = noise - np.log(policy.ranks + 2) / 2
        if allowed.shape[1] > count:
            noisy = preferences + MILD * noise[:, ::-1]
            promising = np.argpartition(-noisy, count // 2, axis=1)[:, : count // 2]
            np.put_along_axis(keys, promising, np.inf, axis=1)
        probes = np.argsort(np.where(allowed, -keys, np.inf), axis=1)[:, :count]
        return probes, np.take_along_axis(allowed, probes, axis=1)

    def _options(self, policy: Policy, states: States, limited: bool = True) -> Options:
        """Leave out what a row lacks, where asking would change nothing."""
        options = policy.prices.options(states, limited=limited)
        offered = self.data.answered[states.rows][:, policy.prices.actions]
        return options._replace(allowed=options.allowed & offered)

    def _values(
        self, simulator: Simulator, policy: Policy, states: States
    ) -> np.ndarray:
        return policy.values(
            states, policy.observe(simulator.inputs, states), ahead=True
        )

    def _weights(self, states: States) -> np.ndarray:
        """Weigh back the classes that were drawn more often."""
        return 1 / self.data.boost[self.data.codes[states.rows]]
