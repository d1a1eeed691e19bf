"""From a fitted policy to a small tree."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.frozen import FrozenEstimator

from ...._checks import check_number, reject
from ....features import (
    check_table,
    missing_mask,
    read_column,
    take_rows,
    within_budget,
)
from ..._base import BaseSequentialEstimator
from ...data import Cells, available_groups, impute_unmeasured
from .._inputs import check_same_targets, checked_targets
from ._growing import Grower
from ._objective import Decisions, Means, Objective
from ._pruning import Pruner
from ._rows import Node, Rows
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
# Steps of the search for the price of spending that meets a mean cost.
PRICE_STEPS = 10
# Until a tree meets min_recall, a class's misses are made dearer by this factor.
RECALL_FACTOR, RECALL_STEPS = 1.4, 12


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
    >>> from skfs.acquisition import SequentialFeatureClassifier, distill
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
        raise reject(
            "policy",
            policy,
            "a fitted SequentialFeatureClassifier or SequentialFeatureRegressor",
        )
    check_number("max_leaves", max_leaves, low=1, integer=True)
    limits = policy._limits_in_force()
    X = check_table(policy, X, reset=False)
    y = None if y is None else checked_targets(policy, X, y)
    if X.shape[0] > (most_rows := np.clip(MAX_CELLS // X.shape[1], *ROWS)):
        rows = np.sort(np.random.default_rng(0).permutation(X.shape[0])[:most_rows])
        X, y = take_rows(X, rows), take_rows(y, rows)
    if policy.missing == "unmeasured":
        X = _as_if_measured(policy, X, y)
    result, (objective, worth) = policy.acquire(X), _objective(policy)
    amounts = believed = objective.believed(result)
    if y is not None:
        check_same_targets(y, result.prediction)
        truth = objective.amounts(y)
        n_rare = len(y) - (truth.sum(axis=0).max() if is_classifier(policy) else 0)
        amounts = truth + (believed - truth) / (1 + max(n_rare / EVEN_ROWS, 1))
    data, columns, cells = _rows(policy, X, result.mask, amounts)

    n_rows, sums, spend = len(amounts), amounts.sum(axis=0), result.cost.sum()
    unaided = max(sums @ objective.rates(sums), 1e-12)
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
    root, objective = _with_recall(pruner, grown, most, policy._agent.task.min_recall)
    tree = PolicyTree(as_json(root, objective, columns, cells, policy))
    tree._policy = copy.copy(policy)
    tree._integer_names = getattr(policy, "_integer_names", None)
    if is_classifier(policy):
        tree.classes_ = policy.classes_
    return tree


def _as_if_measured(policy: Any, X: Any, y: np.ndarray | None) -> Any:
    """Fill the gaps as ``fit`` did, or the tree would take the tests to be free."""
    layout, rng = policy._agent.layout, np.random.default_rng(0)
    priced = layout.columns(set(range(layout.n_groups)) - layout.fixed)
    if not any(missing_mask(read_column(X, column)).any() for column in priced):
        return X
    if y is None:
        raise ValueError(
            "X has gaps, and with missing='unmeasured' they are filled by way of the "
            "target. Give y too, or give rows without gaps."
        )
    data = copy.copy(policy)._training_set(X, y, None, None, {}, rng)
    cells = impute_unmeasured(data, np.arange(layout.n_groups), rng).cells
    return cells.table(cells.values, np.arange(layout.n_columns))


def _objective(policy: Any) -> tuple[Objective, float | None]:
    """Give the tree's loss, and what a unit of it is worth, if errors have a price."""
    task, limits = policy._agent.task, policy._limits()
    worth = None if limits.reward == np.inf else limits.reward
    if not is_classifier(policy):
        return Means(task.center, task.scale), worth and worth * np.mean(
            np.square(task.scale)
        )
    size, weights = len(task.classes), task.class_weights
    if task.error_costs is not None:
        losses = task.error_costs
        if task.abstain_cost is not None:
            losses = np.column_stack([losses, np.full(size, task.abstain_cost)])
        return Decisions(task.classes, weights, losses, task.emphasis, False), worth
    misses = weights * np.array(policy._agent.plan(limits).class_bias or 1.0)
    ranks = (
        policy.scoring not in (None, "accuracy")
        and worth is None
        and task.min_recall is None
    )
    emphasis = np.maximum(misses * (task.emphasis if ranks else 1), 1e-6)
    return Decisions(
        task.classes, weights, misses[:, None] * (1 - np.eye(size)), emphasis, ranks
    ), worth


def _rows(
    policy: Any, X: Any, bought: np.ndarray, amounts: np.ndarray
) -> tuple[Rows, np.ndarray, Cells]:
    """Read the columns that the policy may buy, and give their positions in X too."""
    agent = policy._agent
    layout, chains = agent.layout, agent.requirements.chains
    offered = {layout.requests.index(name) for name in policy.order_}
    groups = agent.requirements.with_prerequisites(offered.union(agent.opening))
    columns, cells = layout.columns(groups), agent.cells.blank(X.shape[0])
    for column in columns:
        cells.values[:, column] = cells.convert(column, read_column(X, column))
    available = available_groups(cells, layout, chains, agent.keeps_nan)
    needs, owners = (
        np.eye(layout.n_groups, dtype=bool),
        layout.group_of_column()[columns],
    )
    for group, chain in chains.items():
        needs[group, chain] = True
    data = Rows(
        values=np.where(available[:, owners], cells.values[:, columns], np.nan).astype(
            float
        ),
        labelled=np.isin(columns, list(cells.levels)),
        needs=needs[owners],
        available=available,
        policy_bought=bought[:, [group[0] for group in layout.groups]],
        amounts=amounts,
        layout=layout,
        budget=policy._limits().budget,
        max_purchases=policy.max_rounds or np.inf,
    )
    return data, columns, cells


def _with_recall(
    pruner: Pruner, grown: Node, most: float, wanted: np.ndarray | None
) -> tuple[Node, Objective]:
    """Make misses dearer, if need be, until each class has its ``wanted`` recall."""
    objective: Any = pruner.objective
    tree = _within(pruner, grown, most)
    for _ in range(0 if wanted is None else RECALL_STEPS):
        found = np.zeros(len(tree.sums))
        for leaf in tree.leaves():
            said = (leaf.sums @ objective.losses).argmin()
            found[said] += leaf.sums[said]
        if not (short := found < wanted * tree.sums).any():
            break
        losses = objective.losses * np.where(short, RECALL_FACTOR, 1)[:, None]
        objective = replace(objective, losses=losses)
        tree = _within(replace(pruner, objective=objective), grown, most)
    return tree, objective


def _within(pruner: Pruner, grown: Node, most: float) -> Node:
    """Raise the price of spending, if need be, until the rows spend ``most``."""

    def fits(tree: Node) -> bool:
        return within_budget(sum(leaf.spend for leaf in tree.leaves()), most)

    def errors(tree: Node) -> float:
        return sum(
            leaf.sums @ pruner.objective.rates(leaf.sums) for leaf in tree.leaves()
        )

    if fits(tree := pruner.best_tree(grown)):
        return tree
    found, low, high = [grown.with_splits()], pruner.price, 1e6 * pruner.price
    for _ in range(PRICE_STEPS):
        price = np.sqrt(low * high)
        if fits(tree := replace(pruner, price=price).best_tree(grown)):
            found, high = [*found, tree], price
        else:
            low = price
    return min(found, key=errors)
