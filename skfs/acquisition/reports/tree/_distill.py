"""From a fitted policy to a small tree."""

import copy
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.frozen import FrozenEstimator

from ...._checks import check_number, reject
from ....features import (
    check_table,
    take_rows,
)
from ..._base import BaseSequentialEstimator
from .._inputs import check_same_targets, checked_targets
from ._growing import Grower
from ._limits import best_within_limits
from ._objective import objective_of
from ._pruning import Pruner
from ._rows import as_if_measured, read_rows
from ._storing import as_json
from ._tree import PolicyTree

# More rows would barely move a threshold. A wide table gets fewer, to bound the time.
MAX_CELLS, ROWS = 2_000_000, (3000, 20_000)
# A label is the truth, and the policy's belief is far less noisy. They count equally up
# to this many rows outside the largest class; with more, the labels count for more.
EVEN_ROWS = 500
# A leaf must save what chance could, but no less and no more than these parts of the
# policy's spend plus errors.
LEAF_GAIN = (0.002, 0.05)
# Where errors have no price, a last purchase is taken to earn this part of what the
# policy's purchases earn on average.
MARGINAL_GAIN = 0.2


def distill(policy: Any, X: Any, y: Any = None, *, max_leaves: int = 16) -> PolicyTree:
    """Fit a small decision tree that can take a policy's place.

    The tree buys a feature at the first node that tests it. It keeps the policy's
    ``budget``, ``requires`` and shared costs, and makes at most ``max_rounds``
    purchases. Where errors have a price, it minimises spend plus errors. On the rows
    of X it meets ``mean_budget`` and aims for ``min_recall``; with no limit at all it
    spends no more than the policy. Use :func:`assess` on new rows to see what is lost.

    Parameters
    ----------
    policy : fitted SequentialFeatureClassifier or SequentialFeatureRegressor
    X : array-like or DataFrame of shape (n_rows, n_features)
        Rows like those to come, such as the training rows. A sample of at most 20,000
        is used, or fewer where X has over 100 columns.
    y : array-like of shape (n_rows,) or (n_rows, n_targets), default=None
        Without it, the tree learns from the policy's answers alone.
    max_leaves : int, default=16
        There are fewer where a further leaf would gain next to nothing.

    Returns
    -------
    tree : PolicyTree

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skfs import SequentialFeatureClassifier, distill
    >>> X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (25, 1))
    >>> y = X.all(axis=1)
    >>> clf = SequentialFeatureClassifier(
    ...     DecisionTreeClassifier(), costs=[1, 2], reward=50, random_state=0
    ... )
    >>> distill(clf.fit(X, y), X, y).acquire(X[:4]).cost
    array([1., 1., 3., 3.])
    """
    policy = policy.estimator if isinstance(policy, FrozenEstimator) else policy
    if not isinstance(policy, BaseSequentialEstimator):
        expected = "a fitted SequentialFeatureClassifier or SequentialFeatureRegressor"
        raise reject("policy", policy, expected)
    check_number("max_leaves", max_leaves, low=1, integer=True)
    limits = policy._limits_in_force()
    X = check_table(policy, X, reset=False)
    y = None if y is None else checked_targets(policy, X, y)
    if X.shape[0] > (most_rows := np.clip(MAX_CELLS // X.shape[1], *ROWS)):
        rows = np.sort(np.random.default_rng(0).permutation(X.shape[0])[:most_rows])
        X, y = take_rows(X, rows), take_rows(y, rows)
    if policy.missing == "unmeasured":
        X = as_if_measured(policy, X, y)
    result = policy.acquire(X)
    objective, worth = objective_of(policy)
    amounts = believed = objective.believed(result)
    if y is not None:
        check_same_targets(y, result.prediction)
        truth = objective.amounts(y)
        n_rare = len(y) - (truth.sum(axis=0).max() if is_classifier(policy) else 0)
        amounts = truth + (believed - truth) / (1 + max(n_rare / EVEN_ROWS, 1))
    data, columns, cells = read_rows(policy, X, result.mask, amounts)

    n_rows, sums, spend = len(amounts), amounts.sum(axis=0), result.cost.sum()
    unaided = max(sums @ objective.rates(sums), 1e-12)
    # The policy's own errors, kept from the extremes that would leave no scale.
    errors = np.clip(objective.floors(believed).sum(), 0.1 * unaided, 0.99 * unaided)
    price = MARGINAL_GAIN * (unaided - errors) / (spend or n_rows)
    lowest = price / 100  # enough to break ties
    if worth is not None:
        price = lowest = 1 / max(worth, 1e-12)
    total = errors + price * spend
    leaf_cost = np.clip(objective.luck(errors, n_rows), *np.multiply(LEAF_GAIN, total))
    most = limits.mean_budget * n_rows
    if limits.reward is None and min(limits.budget, limits.mean_budget) == np.inf:
        most = spend

    grower = Grower(data, objective, price, leaf_cost)
    grown = grower.grow(grower.root, data.all, max_leaves)
    pruner = Pruner(data, objective, lowest, leaf_cost, max_leaves)
    wanted = policy._agent.task.min_recall
    root, objective = best_within_limits(pruner, grown, most, wanted)
    tree = PolicyTree(as_json(root, objective, columns, cells, policy))
    tree._policy = copy.copy(policy)
    tree._integer_names = getattr(policy, "_integer_names", None)
    if is_classifier(policy):
        tree.classes_ = policy.classes_
    return tree
