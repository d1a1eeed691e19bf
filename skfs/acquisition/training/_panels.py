"""Learning to order several features at once; see ``policy/_panels.py``.

With ``b(S)`` the held-out belief from the groups ``S``, the target of ``G(s, P, a)`` is
``loss(b(s + P)) - loss(b(s + P + a))``. The network sees the cells of ``s`` but only
the names of ``P``, so it learns the mean over the values that ``P`` may have.
"""

from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from .._tuning import TUNING
from ..data import TrainingSet, gain
from ..masking import Predictors, Visited
from ..policy import (
    Agent,
    BestRate,
    BuyRule,
    Draft,
    Limits,
    PanelAgent,
    Panels,
    Policy,
    Simulator,
    States,
    Trace,
    trace_panels,
    walk,
)
from ._calibrating import keep_paths, measure_cost_curve
from ._q_regression import NetworkFitter, Samples
from ._scoring import HeldOutScorer

if TYPE_CHECKING:
    from ._training import Training


def add_rounds(training: "Training", planner: Predictors, agent: Agent) -> PanelAgent:
    """Give an agent that buys in panels, made from one that buys one at a time."""
    data, settings, rng = training.data, training.settings, training.rng
    assert agent.curve is not None and agent.max_rounds is not None
    simulator = training.simulator(planner.held_out)
    policy, rule, trust = agent.policy, agent.curve.rule, training.learner.trust
    learned = learn_panels(simulator, data, policy, rule, agent.max_rounds, trust, rng)
    scorer = HeldOutScorer(
        simulator, data, policy.task, settings.scorer, TUNING.panel_rows, rng
    )
    widths = widths_to_try(simulator, policy, learned, rule, scorer.rows)
    traces = [trace_panels(simulator, policy, w, rule, scorer.rows) for w in widths]

    def calibrated(panels: Panels, path: Trace) -> PanelAgent:
        def follow(
            source: Simulator, rows: np.ndarray, budget: float = np.inf
        ) -> Trace:
            return trace_panels(source, policy, panels, rule, rows, budget)

        curve = measure_cost_curve(
            simulator, planner, policy, rule, {}, follow, path, scorer, rng
        )
        budget = settings.limits.budget
        capped = partial(follow, simulator, budget=budget) if budget < np.inf else None
        paths, recall_paths = keep_paths(path, scorer, capped, rng)
        fields: dict[str, Any] = {
            "curve": curve,
            "paths": paths,
            "recall_paths": recall_paths,
        }
        return PanelAgent(**vars(agent) | fields, panels=panels, wider=[])

    (_, narrowest), *wider = (
        (float(policy.prices.scaled(cost)), calibrated(widths[at], traces[at]))
        for at, cost in choose_widths(traces, scorer).items()
    )
    return replace(narrowest, wider=wider)


def final_panels(
    training: "Training", simulator: Simulator, agent: Agent, count: int
) -> Visited:
    """Give about ``count`` states in which rows end their rounds, under many limits."""
    data, unit = training.data, agent.policy.prices.unit
    amounts = unit * np.geomspace(*TUNING.stop_lengths, TUNING.panel_limits)
    means = [Limits(np.inf, amount, None, np.inf) for amount in amounts]
    caps = [Limits(amount, np.inf, None, np.inf) for amount in amounts[::3]]
    all_limits, ends = [*means, *caps, *[training.settings.limits] * len(caps)], []
    for limits in all_limits:
        plan = agent.plan(limits)
        rows = data.draw(data.usable, max(count // len(all_limits), 1), training.rng)
        ends.append(states := simulator.start(rows, plan.budget))
        for _ in simulator.play(
            states, partial(agent.next_round, plan, simulator.inputs)
        ):
            pass
    states = States.join(ends)
    return Visited(states.rows, simulator.inputs.known(states))


def learn_panels(
    simulator: Simulator,
    data: TrainingSet,
    policy: Policy,
    rule: BuyRule,
    max_rounds: int,
    trust: float,
    rng: np.random.Generator,
) -> Panels:
    """Regress ``G`` on panels that the ``G`` so far draws up, a few times over."""
    panels = Panels(None, max_rounds, _offset(simulator, data, policy, rule, rng))
    count = min(TUNING.panel_episodes, 2 * len(data.held_out))
    fitter = None
    samples: list[Samples] = []
    for _ in range(0 if policy.q is None else TUNING.panel_iterations):
        states = simulator.start(data.draw(data.held_out, count, rng))
        samples = samples[-1:] + _play(
            simulator, data, policy, panels, rule, states, trust, rng
        )
        if not samples:
            break
        fitter = fitter or NetworkFitter(
            replace(policy, prices=replace(policy.prices, allowances=np.zeros(1))),
            samples[0],
            rng,
            hidden=TUNING.q_layers,
            rate=TUNING.q_learning_rate,
            decay=data.q_decay,
            batch_size=TUNING.q_batch_size,
            logarithmic=True,
        )
        panels = replace(panels, gains=fitter.fit(Samples.join(samples), rng))
    return panels


def widths_to_try(
    simulator: Simulator,
    policy: Policy,
    panels: Panels,
    rule: BuyRule,
    rows: np.ndarray,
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
    first = next(panels.additions(draft, rule, growing))
    draft.add(first.which, first.groups)  # whatever its rate
    additions = panels.additions(draft, rule, growing)
    for which, groups, own in islice(additions, 2 * max(TUNING.first_panel_sizes)):
        draft.add(which, groups)
        rates.append(own)
    falling = np.sort(np.concatenate(rates))[::-1]
    marks = (np.array(TUNING.first_panel_sizes) - 1) * len(rows) - 1
    bars = np.unique(falling[marks[marks < len(falling)]] - 1e-4)[::-1]
    return [panels, *(replace(panels, bar=float(bar)) for bar in bars)]


def choose_widths(paths: list[Trace], scorer: HeldOutScorer) -> dict[int, float]:
    """Give the mean cost from which each path takes over from the narrower ones."""
    curves = []
    for path in paths:
        points = [
            path.at(path.steps(at)) for at in path.thresholds(TUNING.scored_points)
        ]
        costs = np.array([scorer.mean_cost(spent) for _, spent in points])
        scores = [scorer.scores(b, smooth=True, halves=False)[0] for b, _ in points]
        curves.append((costs, scores))
    grid, held = curves[0][0], np.array(curves[0][1])
    starts = {0: 0.0}
    for at, (costs, scores) in enumerate(curves[1:], 1):
        own = np.interp(grid, costs, scores)
        own[grid < costs[costs > 0].min(initial=np.inf)] = -np.inf
        leads = np.cumsum((own - held)[::-1])[::-1]
        if leads.max() > 0:
            first = leads.argmax()
            starts = {
                key: cost
                for key, cost in starts.items()
                if not key or cost < grid[first]
            }
            starts[at], held[first:] = grid[first], own[first:]
    return starts


def _offset(
    simulator: Simulator,
    data: TrainingSet,
    policy: Policy,
    rule: BuyRule,
    rng: np.random.Generator,
) -> float:
    """Give how far continue scores lie above log rates, among rows that would go on."""
    rows = data.draw(data.held_out, min(TUNING.panel_episodes, len(data.held_out)), rng)
    depth = max(TUNING.first_panel_sizes)
    seen = [s for *_, s in walk(simulator, policy, rule, rows, depth=depth).seen]
    scores, rates = (
        np.quantile(np.concatenate([stop.score(s, policy) for s in seen]), 0.75)
        for stop in (policy.stop, BestRate())
    )
    return float(scores - rates)


def _play(
    simulator: Simulator,
    data: TrainingSet,
    policy: Policy,
    panels: Panels,
    rule: BuyRule,
    states: States,
    trust: float,
    rng: np.random.Generator,
) -> list[Samples]:
    """Draw up panels of random sizes, with noise, and give samples along the way."""

    def noise(scores: np.ndarray) -> np.ndarray:
        shifts = TUNING.panel_noise * rng.gumbel(size=scores.shape)
        return scores * np.exp(shifts if rule.learned else -shifts)

    n_rounds, samples = min(panels.max_rounds, TUNING.panel_rounds), []
    for rounds_left in range(n_rounds, 0, -1):
        states.belief = simulator.believe(states)
        largest = max(
            TUNING.first_panel_sizes if rounds_left > 1 else TUNING.episode_lengths
        )
        sizes = (largest + 1.0) ** rng.random(len(states))
        draft = Draft(
            policy, simulator.inputs, states, np.full(len(states), rounds_left)
        )
        growing = np.ones(len(states), dtype=bool)
        additions = panels.additions(draft, rule, growing, noise)
        for size, (which, groups, _) in enumerate(additions, 1):
            samples.append(_samples(simulator, data, draft, which, groups, trust, rng))
            draft.add(which, groups)
            growing &= size + 1 <= sizes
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
    which, groups, before, allowed = (
        which[some],
        groups[some],
        before[some],
        allowed[some],
    )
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
