"""Learning when to stop, from what several more purchases went on to gain."""

import numpy as np

from .._tuning import TUNING
from ..network import Batch, Network, Trainer, batches
from ..policy import DONE, Policy, Situation, Stopping, Walk
from ._effort import gain_decay
from ._scoring import HeldOutScorer

LAYERS = (32, 32)
# Beyond so many purchases states are many and alike, and are thinned.
THINNED_FROM = 10
# Costs are large and easy to learn. Their errors would crowd out those in the gains.
COST_WEIGHT = 0.05


def learn_stop(
    policy: Policy,
    walked: Walk,
    scorer: HeldOutScorer,
    trust: float,
    rng: np.random.Generator,
) -> Stopping:
    """Regress each horizon's gain and cost along a walk of the scorer's rows.

    With ``b[t]`` the estimator's answer after ``t`` requests, the target for horizon
    ``h`` is ``stop_loss(b[t]) - stop_loss(b[t + h])``. The network sees beliefs and
    Q-values but no cells, so it cannot learn the rows by heart, and it carries over to
    states that the policy would not have reached.
    """
    horizons = np.array(TUNING.horizons, dtype=np.float32)
    stop = Stopping("gain", None, horizons, reads_answer=True)
    if trust and policy.task.in_money:
        trust = TUNING.money_trust
    inputs, scales, targets, weights = _samples(
        stop, policy, walked, scorer, trust, rng
    )
    network = Network.random(
        policy.spans[:1], inputs.extra.shape[1], LAYERS, 2 * len(horizons), rng
    )
    trainer = Trainer(network, TUNING.learning_rate, gain_decay(scorer.data))
    emphasis = np.append(np.ones(len(horizons)), COST_WEIGHT / horizons)
    n_passes = min(TUNING.stop_samples // (len(scales) + 1) + 1, 16)
    for batch in batches(len(scales), n_passes, TUNING.batch_size, rng):
        values = stop.link(trainer.forward(inputs.take(batch)), scales[batch])
        trainer.step((values - targets[batch]) * weights[batch] * emphasis)
    return Stopping("gain", network, horizons, reads_answer=True)


def _samples(
    stop: Stopping,
    policy: Policy,
    walked: Walk,
    scorer: HeldOutScorer,
    trust: float,
    rng: np.random.Generator,
) -> tuple[Batch, np.ndarray, np.ndarray, np.ndarray]:
    """Give inputs, scales, targets and weights."""
    data, path, loss = scorer.data, walked.path, policy.task.stop_loss
    steps, walkers, situations = zip(*walked.seen, strict=True)
    step = np.repeat(steps, [len(own) for own in walkers])
    row = np.concatenate(walkers)
    planned = path.beliefs.copy()
    planned[step, row] = np.concatenate([s.states.belief for s in situations])
    request = path.requests[step, row]
    # A request that tells nothing is no example.
    kept = rng.random(len(step)) < THINNED_FROM / (step + 1)
    kept &= (request != DONE) & data.answered[scorer.rows[row], request]
    inputs = Batch.join([stop.inputs(s, policy) for s in situations]).take(kept)
    # An action's price includes its prerequisites, so its gain must include them too.
    start = step + np.concatenate([_n_unmet(s, policy) for s in situations])
    step, start, row, request = step[kept], start[kept], row[kept], request[kept]

    before, first = path.beliefs[step, row], np.minimum(start + 1, len(path.groups))
    limit = TUNING.max_gain * data.boost[scorer.codes[row]]
    gains, costs = [], []
    for horizon in TUNING.horizons:
        end = np.minimum(start + horizon, len(path.groups))
        after = path.beliefs[end, row]
        # By the estimator's own later belief alone, its every jitter would be a gain.
        truth = (1 - trust) * scorer.truth[row] + trust * (
            after + planned[end, row]
        ) / 2
        gains.append(np.clip(loss(before, truth) - loss(after, truth), -limit, limit))
        costs.append(path.spent[end, row] - path.spent[first, row])
    targets = np.vstack([gains, policy.prices.scaled(costs)]).T
    targets /= data.paid_share[request, None]
    weights = scorer.shares[row, None] * len(scorer.rows)
    return inputs, policy.scales(before), targets, weights


def _n_unmet(situation: Situation, policy: Policy) -> np.ndarray:
    """Count the prerequisites that each row's chosen action still lacks."""
    counts = np.zeros(len(situation.action), dtype=np.intp)
    requirements = policy.prices.requirements
    for group in requirements.direct:
        own = policy.prices.actions[situation.action] == group
        counts[own] = requirements.unmet(situation.states.held[own], group).sum(axis=1)
    return counts
