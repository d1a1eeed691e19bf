"""Filling the gaps of ``missing="unmeasured"`` with values that they could have had.

A gap is a test that nobody ordered, and any new row can have it. To foresee what the
policy will spend, training has to be able to buy it too. Each gap gets the value of a
similar row that was measured, by chained imputation with trees:
in turn for each group, a tree predicts it from the target and the other groups,
and a gap copies a random measured row from its leaf.

This assumes that values are missing at random: whether a test was ordered may depend
on what else was recorded, but not on the result that it would have given.
"""

from dataclasses import replace

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from ._encoding import fit_encoder
from ._training_set import TrainingSet, available_groups

# With most cells blank, chained imputation settles slowly.
N_SWEEPS = 8
# Rows that each tree learns from, and the fewest donors in a leaf.
MAX_ROWS, LEAF_SIZE = 3000, 10


def impute_unmeasured(
    data: TrainingSet, groups: np.ndarray, rng: np.random.Generator
) -> TrainingSet:
    """Give ``data`` with the gaps in ``groups`` filled, but for fixed features."""
    layout, values = data.layout, data.cells.values.copy()
    rows, _ = data.sample(data.usable, MAX_ROWS, rng)
    encoder = fit_encoder(data.cells, layout, groups, rows, ranks_only=True)
    owners, encoded = encoder.owners, encoder.transform(values)
    gaps = {
        group: np.isnan(values[:, layout.groups[group]]).all(axis=1)
        for group in groups
        if group not in layout.fixed
    }
    for sweep in range(N_SWEEPS + 1):
        for group, gap in gaps.items():
            donors = data.usable[~gap[data.usable]]
            if not gap.any() or not len(donors):
                continue
            own, blank = owners == group, np.flatnonzero(gap)
            donors, stands_for = data.sample(donors, MAX_ROWS, rng)
            weights = stands_for * data.frequencies[donors]
            # The first sweep goes by the target alone, since the rest is still blank.
            clues = np.hstack([data.truth, encoded[:, ~own & (sweep > 0)]])
            tree = DecisionTreeRegressor(
                min_samples_leaf=LEAF_SIZE,
                random_state=int(rng.integers(2**31 - 1)),
            ).fit(clues[donors], encoded[np.ix_(donors, own)], sample_weight=weights)
            leaves = tree.apply(clues)
            chosen = donors[
                _from_same_leaf(leaves[donors], weights, leaves[blank], rng)
            ]
            columns = layout.groups[group]
            values[np.ix_(blank, columns)] = values[np.ix_(chosen, columns)]
            encoded[np.ix_(blank, own)] = encoded[np.ix_(chosen, own)]
    cells = replace(data.cells, values=values)
    available = available_groups(
        cells, layout, data.requirements.chains, keeps_nan=False
    )
    return replace(data, cells=cells, available=available)


def _from_same_leaf(
    leaves: np.ndarray,
    weights: np.ndarray,
    wanted: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draw, by weight, a position in ``leaves`` that holds each ``wanted`` leaf."""
    order = np.argsort(leaves, kind="stable")
    totals = np.append(0, np.cumsum(weights[order]))
    first, end = (np.searchsorted(leaves[order], wanted, s) for s in ("left", "right"))
    marks = rng.uniform(totals[first], totals[end])
    return order[np.clip(np.searchsorted(totals, marks, "right") - 1, first, end - 1)]
