"""Learning when to stop, from what several more purchases went on to gain."""

import numpy as np

from .._tuning import TUNING
from ..data import gain
from ..network import Batch, Network, Trainer, batches
from ..policy import DONE, ExpectedGain, Policy, Walk
from ._scoring import HeldOutScorer


def learn_stop(
    walk: Walk,
    scorer: HeldOutScorer,
    policy: Policy,
    trust: float,
    rng: np.random.Generator,
) -> ExpectedGain:
    """Regress each horizon's gain and cost along a walk of the scorer's rows.

    With ``b[t]`` the belief after ``t`` requests, the target for horizon ``h`` is
    ``stop_loss(b[t]) - stop_loss(b[t + h])``.
    """
    data, path = scorer.data, walk.path
    steps, positions, situations = zip(*walk.seen, strict=True)
    step = np.repeat(steps, [len(own) for own in positions])
    row = np.concatenate(positions)
    request = walk.requests[step, row]
    # Deep states are many and alike, and a request that tells nothing is no example.
    kept = rng.random(len(step)) < TUNING.stop_depth / (step + 1)
    kept &= (request != DONE) & data.answered[scorer.rows[row], request]
    inputs = Batch.join([ExpectedGain.inputs(s, policy) for s in situations]).take(kept)
    scales = np.concatenate([s.scales for s in situations])[kept]
    step, row, request = step[kept], row[kept], request[kept]

    before, truth = path.beliefs[step, row], data.truth[scorer.rows[row]]
    limit = TUNING.max_gain * data.boost[scorer.codes[row]]
    if trust and policy.task.in_money:
        trust = TUNING.money_stop_trust
    gains, costs = [], []
    for horizon in TUNING.horizons:
        end = np.minimum(step + horizon, len(path.groups))
        found = gain(
            policy.task.stop_loss, before, path.beliefs[end, row], truth, trust
        )
        gains.append(np.clip(found, -limit, limit))
        costs.append(path.spent[end, row] - path.spent[step + 1, row])
    targets = np.vstack([gains, policy.prices.scaled(costs)]).T
    targets /= data.paid_share[request, None]
    weights = (scorer.weights / scorer.weights.mean())[row, None]
    horizons = np.array(TUNING.horizons, dtype=np.float32)
    # Costs are large and easy to learn; unscaled, they would crowd out the gains.
    emphasis = np.append(np.ones(len(horizons)), TUNING.stop_cost_weight / horizons)

    sizes = inputs.extra.shape[1], TUNING.stop_layers, len(emphasis)
    stop = ExpectedGain(Network.random(policy.spans, *sizes, rng), horizons)
    trainer = Trainer(stop.network, TUNING.stop_learning_rate, data.q_decay)
    n_passes = min(TUNING.stop_passes, TUNING.stop_samples // (len(step) + 1) + 1)
    for batch in batches(len(step), n_passes, TUNING.batch_size, rng):
        values = stop.link(trainer.forward(inputs.take(batch)), scales[batch])
        trainer.step((values - targets[batch]) * weights[batch] * emphasis)
    return stop
