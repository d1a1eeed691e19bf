"""Values at which the target jumps, such as a test's reference limit.

A small network draws such a step only roughly, and is then sure of rows just beside
it. Given the step as an input, it is as sharp there as a tree.
"""

from collections import defaultdict

import numpy as np

from ._training_set import TrainingSet

# The tree's rows and splits, and the share of the target's variance that each split
# must explain. Weaker ones are noise that held-out rows share.
ROWS, MAX_CUTS, LEAST_GAIN = 4000, 12, 0.004


def find_cuts(
    data: TrainingSet, groups: np.ndarray, rng: np.random.Generator
) -> dict[int, list[float]]:
    """Give, by column, the thresholds of one small tree's strongest splits."""
    from sklearn.tree import DecisionTreeRegressor

    columns = [c for c in data.layout.columns(groups) if c not in data.cells.levels]
    if not columns:
        return {}
    rows, _ = data.sample(data.usable, ROWS, rng)
    truth, weights = data.truth[rows], data.weights[rows] * data.boost[data.codes[rows]]
    variance = np.diag(np.atleast_2d(np.cov(truth.T, aweights=weights, ddof=0))).mean()
    tree = DecisionTreeRegressor(
        max_leaf_nodes=MAX_CUTS + 1,
        min_impurity_decrease=LEAST_GAIN * variance,
        min_samples_leaf=5,
        random_state=0,
    )
    largest = np.finfo(np.float32).max  # trees work in single precision
    table = data.cells.values[np.ix_(rows, columns)].clip(-largest, largest)
    nodes = tree.fit(table, truth, sample_weight=weights).tree_
    cuts = defaultdict(list)
    for at, threshold in zip(nodes.feature, nodes.threshold, strict=True):
        if at >= 0 and np.isfinite(threshold):
            cuts[int(columns[at])].append(float(threshold))
    return cuts
