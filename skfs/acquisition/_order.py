"""The fixed order that training starts from, and that it has to beat."""

from collections.abc import Callable

import numpy as np

from ._encoding import Encoder
from ._simulator import Simulator
from ._states import Prices
from ._tasks import squared_distance
from ._training_set import TrainingSet

SCREENING_ROWS = 4000


def screen(
    data: TrainingSet, groups: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Rank groups roughly, with a forest, which notices those that work in pairs."""
    from sklearn.ensemble import ExtraTreesRegressor

    rows = data.draw(data.usable, min(len(data.usable), SCREENING_ROWS), rng)
    encoder = Encoder(data.cells, data.layout, np.append(groups, data.opening), rows)
    forest = ExtraTreesRegressor(
        n_estimators=int(np.clip(len(rows) // 10, 5, 40)),
        max_features=min(0.4, 100 / len(encoder.owners)),
        min_samples_leaf=max(2, len(rows) // 400),
        random_state=int(rng.integers(2**31 - 1)),
    )
    forest.fit(encoder.transform(data.cells.values[rows]), data.truth[rows].squeeze())
    importance = np.bincount(
        encoder.owners, forest.feature_importances_, data.layout.n_groups
    )
    worth = importance[groups] / np.sqrt(Prices(data.layout, groups, False).first)
    return groups[np.argsort(-worth, kind="stable")]


def forward_order(
    simulator: Simulator,
    prices: Prices,
    guess: np.ndarray,
    rows: np.ndarray,
    *,
    n_steps: int,
    width: int,
    prepare: Callable[[np.ndarray], None] | None = None,
) -> np.ndarray:
    """Add the group with the most held-out gain for its cost, step by step.

    Each step tries ``width`` groups from the front of ``guess``, and, unless the
    subsets need models from ``prepare``, as many that did well when last tried.
    """
    data = simulator.data
    weights, truth = data.weights[rows], data.truth[rows]
    weights = weights / weights.sum()
    last_rate = np.zeros(data.layout.n_groups)
    states = simulator.start(rows)
    if prepare and len(data.opening):
        prepare(states.asked[:1])
    loss = squared_distance(simulator.update(states).belief, truth)
    chosen: list[int] = []
    waiting = guess
    while len(waiting) > 1 and len(chosen) < n_steps:
        tried = waiting[:width]
        if prepare is None:
            promising = waiting[np.argsort(-last_rate[waiting], kind="stable")[:width]]
            tried = waiting[np.isin(waiting, [*tried, *promising]) | (not chosen)]
        trials = states[np.tile(np.arange(len(rows)), len(tried))]
        simulator.request(trials, np.repeat(tried, len(rows)))
        if prepare:
            prepare(trials.asked[:: len(rows)])
        simulator.update(trials)
        losses = squared_distance(trials.belief, np.tile(truth, (len(tried), 1)))
        gains = loss - losses.reshape(len(tried), -1)
        # Rows that lack a group pay nothing for it.
        paid = prices.scaled(trials.spent.reshape(len(tried), -1) - states.spent)
        paid = np.maximum(paid @ weights, 1e-4)
        mean = gains @ weights
        error = np.sqrt((gains - mean[:, None]) ** 2 @ weights**2)
        last_rate[tried] = mean / paid
        # A gain within its own noise is no reason to overrule the guess.
        rates = (mean - 0.5 * error) / paid
        best = int(rates.argmax()) if rates.max() > 0 else 0
        states = trials[best * len(rows) : (best + 1) * len(rows)]
        loss = loss - gains[best]
        chosen.append(tried[best])
        waiting = waiting[waiting != tried[best]]
    return np.array([*chosen, *waiting], dtype=np.intp)
