"""Learning when to stop, from what several more purchases went on to gain."""

import numpy as np

from .._tuning import TUNING
from ..data import gain
from ..network import Batch, Network, Trainer, batches
from ..policy import (
    DONE,
    BuyRule,
    ExpectedGain,
    Policy,
    Simulator,
    Situation,
    Walk,
    walk,
)
from ._scoring import HeldOutScorer


def learn_stop(
    simulator: Simulator,
    policy: Policy,
    rule: BuyRule,
    deep: Walk,
    scorer: HeldOutScorer,
    trust: float,
    rng: np.random.Generator,
) -> ExpectedGain:
    """Regress each horizon's gain and cost along ``deep``, a walk of the scorer's rows.

    With ``b[t]`` the belief after ``t`` requests, the target for horizon ``h`` is
    ``stop_loss(b[t]) - stop_loss(b[t + h])``.
    """
    if trust and policy.task.in_money:
        trust = TUNING.money_stop_trust
    every = np.arange(len(scorer.rows))
    some = rng.permutation(every)[: int(TUNING.off_policy_share * len(every)) + 1]
    other = _off_policy_walk(simulator, policy, rule, scorer.rows[some], rng)
    # Only its early steps are new, and have the longer horizons in view.
    other = other._replace(
        seen=[s for s in other.seen if s[0] < TUNING.off_policy_steps]
    )
    parts = [
        _samples(own, positions, scorer, policy, trust, rng)
        for own, positions in [(deep, every), (other, some)]
        if own.seen
    ]
    observed, *fields = zip(*parts, strict=True)
    inputs = Batch.join(list(observed))
    scales, targets, weights = map(np.concatenate, fields)

    horizons = np.array(TUNING.horizons, dtype=np.float32)
    # Costs are large and easy to learn; unscaled, they would crowd out the gains.
    emphasis = np.append(np.ones(len(horizons)), TUNING.stop_cost_weight / horizons)
    sizes = inputs.extra.shape[1], TUNING.stop_layers, len(emphasis)
    stop = ExpectedGain(Network.random(policy.spans, *sizes, rng), horizons)
    trainer = Trainer(stop.network, TUNING.stop_learning_rate, scorer.data.q_decay)
    n_passes = min(TUNING.stop_passes, TUNING.stop_samples // (len(scales) + 1) + 1)
    for batch in batches(len(scales), n_passes, TUNING.batch_size, rng):
        values = stop.link(trainer.forward(inputs.take(batch)), scales[batch])
        trainer.step((values - targets[batch]) * weights[batch] * emphasis)
    return stop


def _off_policy_walk(
    simulator: Simulator,
    policy: Policy,
    rule: BuyRule,
    rows: np.ndarray,
    rng: np.random.Generator,
) -> Walk:
    """Walk rows that start with a feature or two that the policy did not choose.

    Values can be at hand, and people, budgets and prices change the order. From the
    policy's own walk, the stop would learn that holding a weak feature means the end.
    """
    states = simulator.start(rows)
    for share in (1.0, 0.5):
        places = (len(policy.ranks) * rng.random(len(rows)) ** 1.5).astype(int)
        groups = policy.order[places]
        new = ~states.asked[np.arange(len(rows)), groups]
        which = np.flatnonzero(new & (rng.random(len(rows)) < share))
        simulator.request(states, groups[which], which)
    depth = max(TUNING.horizons)
    return walk(simulator, policy, rule, rows, depth=depth, states=states)


def _samples(
    walked: Walk,
    positions: np.ndarray,
    scorer: HeldOutScorer,
    policy: Policy,
    trust: float,
    rng: np.random.Generator,
) -> tuple[Batch, np.ndarray, np.ndarray, np.ndarray]:
    """Give inputs, scales, targets and weights, for these of the scorer's rows."""
    data, path = scorer.data, walked.path
    steps, walkers, situations = zip(*walked.seen, strict=True)
    step = np.repeat(steps, [len(own) for own in walkers])
    row = np.concatenate(walkers)
    request = walked.requests[step, row]
    # Deep states are many and alike, and a request that tells nothing is no example.
    kept = rng.random(len(step)) < TUNING.stop_depth / (step + 1)
    kept &= (request != DONE) & data.answered[scorer.rows[positions[row]], request]
    inputs = Batch.join([ExpectedGain.inputs(s, policy) for s in situations]).take(kept)
    scales = np.concatenate([s.scales for s in situations])[kept]
    # An action's price includes its prerequisites, so its gain must include them too.
    start = step + np.concatenate([_n_unmet(s, policy) for s in situations])
    step, start, row, request = step[kept], start[kept], row[kept], request[kept]
    own, first = positions[row], np.minimum(start + 1, len(path.groups))

    before, truth = path.beliefs[step, row], data.truth[scorer.rows[own]]
    limit = TUNING.max_gain * data.boost[scorer.codes[own]]
    gains, costs = [], []
    for horizon in TUNING.horizons:
        end = np.minimum(start + horizon, len(path.groups))
        after = path.beliefs[end, row]
        found = gain(policy.task.stop_loss, before, after, truth, trust)
        gains.append(np.clip(found, -limit, limit))
        costs.append(path.spent[end, row] - path.spent[first, row])
    targets = np.vstack([gains, policy.prices.scaled(costs)]).T
    targets /= data.paid_share[request, None]
    return inputs, scales, targets, (scorer.weights / scorer.weights.mean())[own, None]


def _n_unmet(situation: Situation, policy: Policy) -> np.ndarray:
    """Count the prerequisites that each row's chosen action still lacks."""
    counts = np.zeros(len(situation.group), dtype=np.intp)
    requirements = policy.prices.requirements
    for group in requirements.direct:
        own = situation.group == group
        counts[own] = requirements.unmet(situation.states.held[own], group).sum(axis=1)
    return counts
