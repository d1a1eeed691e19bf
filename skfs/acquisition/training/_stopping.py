"""Learning when to stop, from what several more purchases went on to gain."""

import numpy as np

from .._tuning import TUNING
from ..data import TrainingSet, gain
from ..network import Batch, Network, Trainer, batches
from ..policy import DONE, BuyRule, ExpectedGain, Policy, Simulator, Situation, trace


def learn_stop(
    simulator: Simulator,
    data: TrainingSet,
    policy: Policy,
    rule: BuyRule,
    trust: float,
    rng: np.random.Generator,
) -> ExpectedGain | None:
    """Follow ``rule`` on held-out rows, and regress each horizon's gain and cost.

    With ``b[t]`` the belief after ``t`` purchases, the target for horizon ``h`` is
    ``stop_loss(b[t]) - stop_loss(b[t + h])``.
    """
    depth = np.clip(len(policy.ranks), 1, TUNING.stop_depth)
    count = int(np.clip(TUNING.trace_states // depth, *TUNING.trace_rows))
    rows = data.draw(data.held_out, min(count, 2 * len(data.held_out)), rng)
    seen: list[Situation] = []
    (path,) = trace(simulator, policy, rule, rows, depth=depth, situations=seen)
    # A request in vain is free and tells nothing, so it is no example of a purchase.
    step, row = np.nonzero(path.groups != DONE)
    if not len(step):
        return None
    decided = np.isfinite(np.vstack([np.zeros(len(rows)), path.scores]))
    bought = np.vstack([path.groups != DONE, np.zeros(len(rows), dtype=bool)])[decided]
    inputs = Batch.join([ExpectedGain.inputs(s, policy) for s in seen]).take(bought)
    scales = np.concatenate([policy.scales(s.states) for s in seen])[bought]

    horizons = np.array(TUNING.horizons, dtype=np.float32)
    before, truth, gains, costs = path.beliefs[step, row], data.truth[rows[row]], [], []
    for horizon in TUNING.horizons:
        end = np.minimum(step + horizon, len(path.groups))
        after = path.beliefs[end, row]
        gains.append(gain(policy.task.stop_loss, before, after, truth, trust))
        costs.append(
            policy.prices.scaled(path.spent[end, row] - path.spent[step + 1, row])
        )
    weights = 1 / data.boost[data.codes[rows[row]], None]
    limit = TUNING.max_gain / weights
    targets = np.hstack(
        [np.clip(np.transpose(gains), -limit, limit), np.transpose(costs)]
    )
    # Costs are large and easy to learn; unscaled, they would crowd out the gains.
    emphasis = np.append(np.ones(len(horizons)), TUNING.stop_cost_weight / horizons)

    n_extra = inputs.extra.shape[1]
    network = Network.random(
        policy.spans, n_extra, TUNING.stop_layers, len(emphasis), rng
    )
    stop = ExpectedGain(network, horizons)
    trainer = Trainer(network, TUNING.stop_learning_rate, TUNING.weight_decay)
    n_passes = max(TUNING.stop_passes, min(20, TUNING.stop_samples // len(step)))
    for batch in batches(len(step), n_passes, TUNING.batch_size, rng):
        values = stop.link(trainer.forward(inputs.take(batch)), scales[batch])
        trainer.step((values - targets[batch]) * weights[batch] * emphasis)
    return stop
