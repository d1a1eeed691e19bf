"""What the experiments of Rückstieß, Osendorfer and van der Smagt (2011) share."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from sklearn.frozen import FrozenEstimator

from benchmarks._format import spread
from skfs import LWPRRegressor, SequentialFeatureClassifier
from skfs.datasets import image_patches

REWARD = 1.0
EQUAL_COST = 0.1


class Outcome(NamedTuple):
    """Means over the test rows of one repeat."""

    length: float
    cost: float
    never_right: float


class Images(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    patches: list

    @property
    def pricing(self):
        """Give the arguments that sell each patch at the paper's cost."""
        groups = {f"patch {at}": columns for at, columns in enumerate(self.patches)}
        return {"feature_groups": groups, "costs": dict.fromkeys(groups, EQUAL_COST)}


def load_images(report):
    """Give MNIST in sixteen patches or, in quick mode, the bundled digits in four."""
    if report.quick:
        X, y = load_digits(return_X_y=True)
        X = (X / 16).astype(np.float32)
        return Images(X[:300], y[:300], X[-200:], y[-200:], image_patches((8, 8), 4))
    sets = (*report.load("mnist-train"), *report.load("mnist-test"))
    return Images(*sets, image_patches((28, 28), 7))


def paper_method(classifier, *, fill, seed, **settings):
    """Wrap a fitted classifier as in the recipe of docs/paper-2011.md."""
    return SequentialFeatureClassifier(
        FrozenEstimator(classifier),
        masking="fill",
        fill=fill,
        observation="belief",
        reward=REWARD,
        stopping="oracle",
        q_estimator=LWPRRegressor(max_iter=2),
        random_state=seed,
        **settings,
    )


def play_policy(policy, X, y):
    result = policy.acquire(X, y)
    lengths = [len(order) for order in result.order]
    wrong = result.prediction != y
    return Outcome(np.mean(lengths), np.mean(result.cost), np.mean(wrong))


def play_orders(classifier, X, y, orders, *, groups, costs, fill):
    """Uncover each row in its given order until it is right. This uses no skfs code."""
    groups, shown = np.asarray(groups), np.full_like(X, fill)
    lengths, paid, rows = np.zeros(len(X)), np.zeros(len(X)), np.arange(len(X))
    for step, bought in enumerate(orders.T):
        cells = rows[:, None], groups[bought[rows]]
        shown[cells] = X[cells]
        lengths[rows] += 1
        paid[rows] += costs[bought[rows]]
        if hasattr(classifier, "predict_proba_sequence"):
            so_far = orders[rows, : step + 1]
            proba = classifier.predict_proba_sequence(shown[rows], so_far)
        else:
            proba = classifier.predict_proba(shown[rows])
        rows = rows[classifier.classes_[proba.argmax(axis=1)] != y[rows]]
        if not len(rows):
            break
    return Outcome(lengths.mean(), paid.mean(), len(rows) / len(X))


def random_orders(n_rows, n_groups, seed):
    return np.random.default_rng(seed).random((n_rows, n_groups)).argsort(axis=1)


def compare_on_images(classifier, images, *, fill, seeds, **settings):
    """Give each repeat's outcome in random order, its learned one and its history."""
    X, y, X_test, y_test, patches = images
    costs = np.full(len(patches), EQUAL_COST)
    stand_in = X.mean(axis=0) if fill == "mean" else 0
    at_random, learned, histories = [], [], []
    for seed in seeds:
        orders = random_orders(len(X_test), len(patches), seed)
        at_random.append(
            play_orders(
                classifier,
                X_test,
                y_test,
                orders,
                groups=patches,
                costs=costs,
                fill=stand_in,
            )
        )
        policy = paper_method(
            classifier, fill=fill, seed=seed, **images.pricing, **settings
        )
        learned.append(play_policy(policy.fit(X, y), X_test, y_test))
        histories.append(policy.history_)
    return at_random, learned, histories


def outcome_cells(outcomes):
    length, cost, never_right = np.transpose(outcomes)
    returns = REWARD * (1 - never_right) - cost
    return {
        "Features": spread(length, 2),
        "Return": spread(returns, 2 if cost.mean() < 10 else 0),
        "Never right, %": spread(100 * never_right, 2),
    }


def learning_curves(experiments):
    """Draw length and return for {title: histories}: repeats in grey, mean in black."""
    figure = Figure(figsize=(3.4 * len(experiments) + 0.6, 4.8), layout="constrained")
    grid = figure.subplots(2, len(experiments), sharex="col", squeeze=False)
    for column, (title, histories) in zip(grid.T, experiments.items(), strict=True):
        per_round = histories[0]["n_episodes"]
        played = np.cumsum(per_round) - per_round
        for axes, key in zip(column, ("mean_length", "mean_return"), strict=True):
            curves = np.array([history[key] for history in histories])
            axes.plot(played, curves.T, color="0.75", linewidth=0.8)
            axes.plot(played, curves.mean(axis=0), color="black", marker=".")
        column[0].set_title(title, fontsize="medium")
        column[1].set_xlabel("Episodes learned from")
    grid[0, 0].set_ylabel("Mean episode length")
    grid[1, 0].set_ylabel("Mean return")
    return figure
