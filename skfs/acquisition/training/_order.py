"""The fixed order that training starts from, and that a learned policy has to beat."""

from dataclasses import replace

import numpy as np

from .._tuning import TUNING
from ..data import TrainingSet, fit_encoder
from ..policy import Policy, Prices, Simulator
from ._scoring import whole_row_beliefs

# Gains are taken to fall by this factor a place, so that no two rates tie.
DECAY = 0.97


def screen(
    data: TrainingSet, groups: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Rank groups roughly, with a forest, which notices those that work in pairs."""
    from sklearn.ensemble import ExtraTreesRegressor

    if len(groups) < 2:
        return groups
    rows = data.draw(data.usable, min(len(data.usable), TUNING.sample_rows), rng)
    seen = np.append(groups, data.opening)
    encoder = fit_encoder(data.cells, data.layout, seen, rows, ranks_only=True)
    # A rough ranking needs few trees, with few candidates a split and large leaves.
    forest = ExtraTreesRegressor(
        n_estimators=int(np.clip(len(rows) // 10, 5, 30)),
        max_features=min(0.4, 100 / encoder.spans[-1]),
        min_samples_leaf=max(2, len(rows) // 400),
        random_state=int(rng.integers(2**31 - 1)),
    )
    forest.fit(encoder.transform(data.cells.values[rows]), data.truth[rows].squeeze())
    importance = np.bincount(
        encoder.owners, forest.feature_importances_, data.layout.n_groups
    )
    prices = Prices.of(data.layout, data.requirements, groups)
    worth = importance[groups] / np.sqrt(np.maximum(prices.scaled(prices.alone), 1e-4))
    return groups[np.argsort(-worth, kind="stable")]


def forward_order(
    simulator: Simulator,
    data: TrainingSet,
    policy: Policy,
    rng: np.random.Generator,
    *,
    refits: bool = False,
) -> Policy:
    """Add the group with the most held-out gain for its cost, step by step.

    Each step tries a few groups from the front of the present order. Unless each one
    means ``refits``, the first step tries all, and the others also those that last did
    best.
    """
    n_steps, width = TUNING.refit_order_search if refits else TUNING.order_search
    rows, stands_for = data.sample(data.held_out, TUNING.sample_rows, rng)
    task, truth = policy.task, data.truth[rows]
    weights = data.weights[rows] * stands_for
    weights, n_rows = weights / weights.sum(), len(rows)
    states = simulator.start(rows)
    loss = task.loss(simulator.believe(states), truth)
    last_rate = np.zeros(data.layout.n_groups)
    chosen: list[int] = []
    idle: list[int] = []
    waiting = policy.order
    while len(waiting) and len(chosen) < n_steps:
        tried = waiting[:width]
        if not refits:
            promising = waiting[np.argsort(-last_rate[waiting], kind="stable")[:width]]
            tried = waiting[np.isin(waiting, [*tried, *promising]) | (not chosen)]
        each = np.tile(np.arange(n_rows), len(tried))
        trials = simulator.after(states, each, np.repeat(tried, n_rows))
        gains = loss - task.loss(trials.belief, truth[each]).reshape(len(tried), -1)
        # Rows that lack a group pay nothing for it.
        paid = policy.prices.scaled(trials.spent.reshape(len(tried), -1) - states.spent)
        rates = last_rate[tried] = gains @ weights / np.maximum(paid @ weights, 1e-4)
        best = int(rates.argmax()) if rates.max() > 0 else 0
        states, loss = trials[best * n_rows : (best + 1) * n_rows], loss - gains[best]
        # A prerequisite that is of little use by itself goes last, and is then bought
        # only for the sake of what needs it.
        came = data.requirements.with_prerequisites([tried[best]])
        came = came[np.isin(came, waiting)]
        useful = last_rate[came] > last_rate[came[-1]] / 2
        useful[-1] = True
        chosen += came[useful].tolist()
        idle += came[~useful].tolist()
        waiting = waiting[~np.isin(waiting, came)]
    order = np.array([*chosen, *waiting, *idle], dtype=np.intp)
    return with_order(policy, order, last_rate[chosen])


def interleave(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Merge two orders of the same groups, taking from each in turn."""
    return np.array(list(dict.fromkeys(np.ravel([first, second], "F"))), dtype=np.intp)


def aim_at_recall(
    simulator: Simulator, data: TrainingSet, policy: Policy, rng: np.random.Generator
) -> Policy:
    """Move the loss's emphasis to where ``min_recall`` will put the decision."""
    if data.task.min_recall is None or policy.task is not data.task:
        return policy
    rows, stands_for = data.sample(data.held_out, TUNING.sample_rows, rng)
    beliefs = whole_row_beliefs(simulator, rows)
    weights = data.frequencies[rows] * stands_for
    return replace(
        policy, task=data.task.aimed_at_recall(beliefs, data.truth[rows], weights)
    )


def with_order(policy: Policy, order: np.ndarray, rates: np.ndarray) -> Policy:
    """Set the fixed order, with gains whose rates fall along it, for new prices.

    ``rates`` are those measured for its first groups.
    """
    prices, places = policy.prices, np.arange(len(order))
    known = np.maximum.accumulate(np.append(rates, 1e-3)[::-1])[::-1]
    falling = known[np.minimum(places, len(rates))] * DECAY**places
    ranks = np.argsort(order)
    gains = falling[ranks] * np.maximum(prices.scaled(prices.alone), 1e-4)
    return replace(policy, ranks=ranks, order_gains=gains)
