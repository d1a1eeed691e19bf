"""Fitted Q iteration: play episodes, work out targets, regress, and again."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ._policy import SLACK, Policy
from ._simulator import Simulator
from ._states import Options, States
from ._tasks import Classification, squared_distance
from ._values import Samples

MAX_STEPS = 14
CHUNK = 8192


class Episodes(NamedTuple):
    """The states in which choices were made, and where the choices led."""

    states: States
    probes: np.ndarray  # actions worth a target in each state
    valid: np.ndarray
    reached: States
    last: States


@dataclass
class Learner:
    """Improves a policy's Q-functions in a simulator.

    Attributes
    ----------
    oracle : bool
        Whether episodes end at the first right answer, and values are returns.
    reward : float
        What a right answer is worth, in the user's units.
    trust : float
        How far a belief's own movement stands in for the label in a gain. It is
        far less noisy, but only right for beliefs that are calibrated.
    blind : bool
        Whether a row's values come from the Q-function that has not met it, or, as
        for new rows, from all of them.
    """

    simulator: Simulator
    policy: Policy
    oracle: bool
    reward: float
    discount: float
    rng: np.random.Generator
    trust: float = 0.5
    trained: bool = False
    blind: bool = True
    memory: list[Samples] = field(default_factory=list)

    def __post_init__(self) -> None:
        # The best of many noisy values promises too much, and planning on it
        # would favour actions that put off the reckoning. So each round measures
        # what share of its promise the best action delivers, for each allowance.
        self.credit = np.ones(len(self.policy.prices.allowances))

    def evaluate(self, states: States) -> np.ndarray:
        policy = self.policy
        encoded, parts = self.simulator.encoded, self.simulator.data.parts
        shape = (len(policy.prices.allowances), len(policy.prices.actions))
        q = np.zeros((len(states), *shape), dtype=np.float32)
        for at in range(0, len(states) if self.trained else 0, CHUNK):
            chunk = states[at : at + CHUNK]
            q[at : at + CHUNK] = (
                policy.evaluate(chunk, encoded, parts[chunk.rows], self.oracle)
                if self.blind
                else policy.consult(chunk, encoded, "ahead", "ahead", np.float32)
            )
        return q

    def play(
        self, rows: np.ndarray, temperature: float, probe: bool = True
    ) -> Episodes:
        """Play one episode per row, with Boltzmann exploration."""
        simulator, policy = self.simulator, self.policy
        states, budgets, lengths, doubts = self._openings(rows)
        steps: list[tuple[States, np.ndarray, np.ndarray]] = []
        reached, last = [], []
        episodes = np.arange(len(rows))
        while len(states):
            options = self._options(states, budgets[episodes])
            going = np.asarray(options.allowed.any(axis=1))
            if steps:
                going &= (len(steps) < lengths[episodes]) & ~self._is_over(
                    states, doubts[episodes]
                )
            last.append(states[~going])
            states, episodes = states[going], episodes[going]
            logits = self._preferences(states, options.take(going))
            probes, valid = self._probes(states, logits) if probe else np.zeros((2, 0))
            steps.append((states, probes, valid))
            noisy = logits / temperature + self.rng.gumbel(size=logits.shape)
            states = states[np.arange(len(states))]
            simulator.request(states, policy.prices.actions[noisy.argmax(axis=1)])
            reached.append(simulator.update(states))
        visited, all_probes, all_valid = zip(*steps, strict=True)
        return Episodes(
            States.join(visited),
            np.concatenate(all_probes),
            np.concatenate(all_valid),
            States.join(reached),
            States.join(last),
        )

    def improve(self, episodes: Episodes) -> None:
        """Regress on this round's targets and the last one's."""
        states, policy = episodes.states, self.policy
        targets = np.zeros(
            (*episodes.probes.shape, len(policy.prices.allowances)), dtype=np.float32
        )
        state, probe = np.nonzero(episodes.valid)
        gains, hopes = self._outcomes(states, state, episodes.probes[state, probe])
        targets[state, probe] = gains[:, None]
        if hopes is not None:
            promised, rests, actions = self._best_plans(states)
            tried = (episodes.probes[:, None] == actions[:, :, None]) & episodes.valid[
                :, None
            ]
            for level in range(1, targets.shape[2]):
                own, best = np.nonzero(tried[:, level] & (promised[:, level, None] > 0))
                delivered = targets[own, best, rests[own, level]].sum()
                self.credit[level] = np.clip(
                    delivered / (promised[own, level].sum() + 1e-9), 0, 1.25
                )
                onward = self.discount * self.credit[level] * hopes[:, level]
                targets[state, probe, level] += onward
        fresh = Samples(
            policy.observe(states, self.simulator.encoded),
            policy.scales(states, self.oracle).astype(np.float32),
            episodes.probes,
            targets,
            episodes.valid,
            self.simulator.data.parts[states.rows],
        )
        self.memory = [*self.memory[-1:], fresh]
        samples = Samples(*map(np.concatenate, zip(*self.memory, strict=True)))
        for part, values in enumerate(policy.values):
            rows = np.flatnonzero((samples.parts != part) | (len(policy.values) == 1))
            if len(rows):
                values.fit(samples, rows, self.rng)
        self.trained = True

    def measure_first_values(self, rows: np.ndarray, n_actions: int = 12) -> None:
        """Average the best first moves' targets exactly: all rows share that state."""
        data, policy = self.simulator.data, self.policy
        states = self.simulator.start(rows)
        rule = "oracle" if self.oracle else "ahead"
        guesses = policy.consult(states[:1], self.simulator.encoded, rule, "doubt")
        assert guesses is not None
        values = guesses[0]
        options = policy.options(states[:1], np.inf, learned=True)
        ranked = np.argsort(-policy.scores(rule, values[None], options)[0])
        best = np.union1d(ranked[:n_actions], np.argsort(policy.ranks)[:3])
        offered = data.available[np.ix_(rows, policy.prices.actions[best])]
        best, offered = best[offered.any(axis=0)], offered[:, offered.any(axis=0)]
        if not len(best):
            return
        state, action = np.nonzero(offered)
        gains, hopes = self._outcomes(states, state, best[action])
        hopes = np.zeros((1, len(self.credit))) if hopes is None else hopes
        targets = gains[:, None] + self.discount * self.credit * hopes
        weights = data.weights[rows[state]]
        measured = np.column_stack(
            [
                np.average(targets[action == at], axis=0, weights=weights[action == at])
                for at in range(len(best))
            ]
        )
        values = np.minimum(values, np.median(measured, axis=1, keepdims=True))
        values[:, best] = measured
        policy.first_values = values

    def _openings(
        self, rows: np.ndarray
    ) -> tuple[States, np.ndarray, np.ndarray, np.ndarray]:
        """Start episodes, each with a budget, a length and a doubt to stop at.

        They vary, so that the states met under any later limit are covered.
        """
        simulator, prices, rng = self.simulator, self.policy.prices, self.rng
        states, count = simulator.start(rows), len(rows)
        unlimited = np.full(count, np.inf)
        if self.oracle:
            return simulator.update(states), unlimited, unlimited, unlimited
        budgets = prices.unit * (prices.first.min() + 6 * rng.random(count))
        budgets[rng.random(count) < 0.6] = np.inf
        lengths = np.ceil(2 * (MAX_STEPS / 2) ** rng.random(count))
        if len(prices.actions) > MAX_STEPS:
            late = np.flatnonzero(np.isinf(budgets) & (rng.random(count) < 0.12))
            depths = (len(prices.actions) - 1) * rng.random(len(late)) ** 2
            ahead = self.policy.ranks < depths[:, None]
            block = np.ix_(late, prices.actions)
            states.asked[block] = ahead
            offered = simulator.data.available[np.ix_(rows[late], prices.actions)]
            states.when[block] = (ahead & offered) * (self.policy.ranks + 1)
            states.spent = simulator.data.layout.cost_of_masks(states.when > 0)
        doubts = 0.1 * 0.003 ** rng.random(count)
        return simulator.update(states), budgets, lengths, doubts

    def _is_right(self, states: States) -> np.ndarray:
        data = self.simulator.data
        return data.task.merit(states.belief, data.truth[states.rows]) > 0

    def _is_over(self, states: States, doubts: np.ndarray) -> np.ndarray:
        if self.oracle:
            return self._is_right(states)
        if isinstance(self.policy.task, Classification):
            return 1 - states.belief.max(axis=1) < doubts
        return np.zeros(len(states), dtype=bool)

    def _options(self, states: States, budget: object) -> Options:
        """Leave out what a row lacks: asking would change nothing."""
        available = self.simulator.data.available[states.rows]
        offered = available[:, self.policy.prices.actions]
        return self.policy.options(states, budget, learned=True, offered=offered)

    def _preferences(self, states: States, options: Options) -> np.ndarray:
        """Give the values that the temperature divides; the best is 0."""
        policy, q = self.policy, self.evaluate(states)
        if self.oracle:
            scores = policy.scores("oracle", q, options)
            return scores if self.trained else np.where(options.allowed, 0.0, -np.inf)
        if not self.trained:
            return np.where(options.allowed, -0.3 * np.log(policy.ranks + 2), -np.inf)
        scores, limited = np.empty(options.allowed.shape), np.isfinite(options.left)
        for rule, own in ("plan", limited), ("ahead", ~limited):
            scores[own] = policy.scores(rule, q[own], options.take(own))
        scores -= scores.max(axis=1, keepdims=True)
        # Gains shrink by orders of magnitude along an episode; their spread is
        # the only scale that suits every step.
        spread = -np.mean(scores, axis=1, where=options.allowed, keepdims=True)
        return scores / (spread + 1e-12)

    def _probes(
        self, states: States, logits: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Pick actions to work out targets for: half promising, half at random."""
        allowed = self._options(states, np.inf).allowed
        count = 16 if self.oracle else 8
        keys = self.rng.gumbel(size=allowed.shape) - 0.5 * np.log(self.policy.ranks + 2)
        if allowed.shape[1] > count:
            noisy = logits + 0.15 * self.rng.gumbel(size=allowed.shape)
            promising = np.argpartition(-noisy, count // 2, axis=1)[:, : count // 2]
            np.put_along_axis(keys, promising, np.inf, axis=1)
        probes = np.argsort(np.where(allowed, -keys, np.inf), axis=1)[:, :count]
        return probes, np.take_along_axis(allowed, probes, axis=1)

    def _outcomes(
        self, states: States, which: np.ndarray, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Give what ``actions`` gain in ``states[which]``, and what they promise next.

        Training rows are complete, so an action's outcome is known without
        having to take it.
        """
        prices, size = self.policy.prices, 4 * CHUNK
        plans = self.trained and len(prices.allowances) > 1
        gains, hopes = np.empty(len(which)), np.zeros((len(which), len(self.credit)))
        for at in range(0, len(which), size):
            chunk = slice(at, at + size)
            after = states[which[chunk]]
            before = after.belief
            self.simulator.request(after, prices.actions[actions[chunk]])
            self.simulator.update(after)
            gains[chunk] = (
                self._returns(after) if self.oracle else self._gains(before, after)
            )
            if plans:
                hopes[chunk] = self._best_plans(after)[0]
        return gains, hopes if plans else None

    def _gains(self, before: np.ndarray, after: States) -> np.ndarray:
        truth = self.simulator.data.truth[after.rows]
        truth = truth + self.trust * (after.belief - truth)
        gain = squared_distance(before, truth) - squared_distance(after.belief, truth)
        return np.clip(gain, -10, 10)

    def _best_plans(self, states: States) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give, per allowance, the best value, the allowance left and the action."""
        allowances = self.policy.prices.allowances
        q, options = self.evaluate(states), self._options(states, np.inf)
        values = np.zeros((len(states), len(allowances)))
        rests, actions = np.zeros((2, *values.shape), dtype=np.intp)
        rows, columns = np.arange(len(states)), np.arange(q.shape[2])
        for level, allowance in enumerate(allowances[1:], 1):
            rest = np.searchsorted(allowances, allowance - options.costs + SLACK) - 1
            if len(rest) == 1:
                onward = q[:, rest[0], columns]
            else:
                onward = q[rows[:, None], rest, columns]
            onward *= options.allowed & (rest >= 0)
            actions[:, level] = best = onward.argmax(axis=1)
            values[:, level] = np.maximum(onward[rows, best], 0)
            rests[:, level] = rest[rows % len(rest), best]
        return values, rests, actions

    def _returns(self, after: States) -> np.ndarray:
        """Give the paper's return, less the reward and the action's own cost.

        Nearly every episode earns the reward in the end. Leaving it out keeps the
        targets small, and starts the iteration from a sensible value.
        """
        reward = float(self.policy.prices.scaled(self.reward))
        returns = np.zeros(len(after))
        wrong = ~self._is_right(after)
        after = after[wrong]
        options = self._options(after, np.inf)
        onward = self.policy.scores("oracle", self.evaluate(after), options).max(axis=1)
        onward = np.where(np.isfinite(onward), np.minimum(onward, 0) + reward, 0)
        returns[wrong] = self.discount * onward - reward
        return returns
