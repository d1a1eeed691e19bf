"""Learning to order several features at once; see ``policy/_panels.py``.

With ``b(S)`` the held-out belief from the groups ``S``, the target of ``G(s, P, a)`` is
``loss(b(s + P)) - loss(b(s + P + a))``. The network sees the cells of ``s`` but only
the names of ``P``, so it learns the mean over the values that ``P`` may have.
"""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from .._tuning import TUNING
from ..data import TrainingSet, gain
from ..policy import Draft, Panels, Policy, Simulator, States, Stop, Stopping, walk
from ._q_regression import Samples, gain_fitter
from ._training import Training

# Times that panels are drawn up and their gains regressed, and the most rounds in those
# episodes. Later rounds are like the third.
N_ITERATIONS = N_ROUNDS = 3
# Gumbel noise on the logarithm of a feature's score, so that others are tried.
NOISE = 0.5


def learn_panels(
    training: Training, simulator: Simulator, policy: Policy, max_rounds: int
) -> Panels:
    """Regress ``G`` on panels that the ``G`` so far draws up, a few times over."""
    data, rng, panels = training.data, training.rng, Panels(None, max_rounds)
    count, fitter = min(TUNING.sample_rows // 2, 2 * len(data.held_out)), None
    samples: list[Samples] = []
    for _ in range(0 if policy.q is None else N_ITERATIONS):
        states = simulator.start(data.draw(data.held_out, count, rng))
        samples = samples[-1:] + _play(
            simulator, data, policy, panels, states, training.learner.trust, rng
        )
        if not samples:
            break
        one_level = replace(
            policy, prices=replace(policy.prices, allowances=np.zeros(1))
        )
        fitter = fitter or gain_fitter(data, one_level, samples[0], rng)
        panels = replace(panels, gains=fitter.fit(Samples.join(samples), rng))
    return panels


def widths(
    simulator: Simulator, policy: Policy, panels: Panels, rows: np.ndarray
) -> list[Panels]:
    """Give ``panels`` with the bars at which the first round has certain mean sizes."""
    if panels.max_rounds == 1:
        return [panels]
    states = simulator.start(rows)
    states.belief = simulator.believe(states)
    draft = Draft(
        policy, simulator.inputs, states, np.full(len(rows), panels.max_rounds)
    )
    growing, rates = np.ones(len(rows), dtype=bool), [np.empty(0)]
    first = next(panels.additions(draft, growing))
    draft.add(first.which, first.groups)  # whatever its rate
    additions = panels.additions(draft, growing)
    for which, groups, own in islice(additions, 2 * max(TUNING.first_panel_sizes)):
        draft.add(which, groups)
        rates.append(own)
    falling = np.sort(np.concatenate(rates))[::-1]
    marks = (np.array(TUNING.first_panel_sizes) - 1) * len(rows) - 1
    bars = np.unique(falling[marks[marks < len(falling)]] - 1e-4)[::-1]
    return [panels, *(replace(panels, bar=float(bar)) for bar in bars)]


def offset(simulator: Simulator, policy: Policy, rows: np.ndarray) -> float:
    """Give how far continue scores lie above log rates, among rows that would go on."""
    walked = walk(simulator, policy, rows, max(TUNING.first_panel_sizes))
    if not (
        seen := [situation for *_, situation in walked.answered(simulator, rows).seen]
    ):
        return 0.0
    scores, rates = (
        np.quantile(np.concatenate([stop.score(s, policy) for s in seen]), 0.75)
        for stop in (policy.stop, Stopping("rate"))
    )
    return float(scores - rates)


def _play(
    simulator: Simulator,
    data: TrainingSet,
    policy: Policy,
    panels: Panels,
    states: States,
    trust: float,
    rng: np.random.Generator,
) -> list[Samples]:
    """Draw up panels of random sizes, with noise, and give samples along the way."""

    def noise(scores: np.ndarray) -> np.ndarray:
        shifts = NOISE * rng.gumbel(size=scores.shape)
        return scores * np.exp(shifts if policy.rule.learned else -shifts)

    samples = []
    for rounds_left in range(min(panels.max_rounds, N_ROUNDS), 0, -1):
        states.belief = simulator.believe(states)
        largest = max(
            TUNING.first_panel_sizes if rounds_left > 1 else TUNING.episode_lengths
        )
        sizes = (largest + 1.0) ** rng.random(len(states))
        draft = Draft(
            policy, simulator.inputs, states, np.full(len(states), rounds_left)
        )
        if rounds_left > 1:  # as in use, it starts with the policy's own purchase
            _, stop, proposed = policy.propose(
                simulator.inputs, draft.within_reach(), None
            )
            which = np.flatnonzero(stop == Stop.GOING)
            draft.add(which, policy.prices.actions[proposed.action[which]])
            sizes -= 1
        growing = sizes >= 1
        for which, groups, _ in panels.additions(draft, growing, noise):
            samples.append(_samples(simulator, data, draft, which, groups, trust, rng))
            draft.add(which, groups)
            sizes -= 1
            growing &= sizes >= 1
        states = _answered(simulator, draft.planned)
    joined = Samples.join(samples)
    return [joined] if len(joined.scales) else []


def _answered(simulator: Simulator, planned: States) -> States:
    """Take out of planned states what turns out not to be had."""
    return replace(planned, when=planned.when * simulator.available[planned.rows])


def _samples(
    simulator: Simulator,
    data: TrainingSet,
    draft: Draft,
    which: np.ndarray,
    groups: np.ndarray,
    trust: float,
    rng: np.random.Generator,
) -> Samples:
    """Work out the gains of the chosen ``groups``, and of a few other actions."""
    policy, actions = draft.policy, draft.policy.prices.actions
    before = _answered(simulator, draft.planned[which])
    allowed = policy.prices.costs(before)[1] & data.available[before.rows][:, actions]
    some = allowed.any(axis=1)
    which, groups = which[some], groups[some]
    before, allowed = before[some], allowed[some]
    keys = rng.gumbel(size=allowed.shape) - np.log(policy.ranks + 2)
    keys[groups[:, None] == actions] = np.inf
    probes = np.argsort(np.where(allowed, -keys, np.inf), axis=1)[:, : TUNING.probes]
    valid = np.take_along_axis(allowed, probes, axis=1)

    state, weights = np.nonzero(valid)[0], 1 / data.boost[data.codes[before.rows]]
    after = simulator.after(before, state, actions[probes[valid]])
    beliefs, truth = simulator.believe(before)[state], data.truth[after.rows]
    gains = gain(policy.task.loss, beliefs, after.belief, truth, trust)
    targets: Any = np.zeros((*probes.shape, 1), dtype=np.float32)
    limits = TUNING.max_gain / weights[state]
    targets[valid, 0] = np.clip(gains, -limits, limits)
    return Samples(
        draft.observe(which), draft.scales[which], weights, probes, targets, valid
    )
