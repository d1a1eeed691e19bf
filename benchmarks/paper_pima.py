"""The 2011 paper's diabetes experiments: naive Bayes, at equal and unequal costs."""

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB

from benchmarks._format import spread
from benchmarks._paper import (
    EQUAL_COST,
    learning_curves,
    outcome_cells,
    paper_method,
    play_orders,
    play_policy,
    random_orders,
)
from benchmarks._prices import PIMA_MINUTES

TITLE = "The 2011 paper: Pima"

COSTS = {
    "Equal costs": np.full(len(PIMA_MINUTES), EQUAL_COST),
    "Minutes": np.array(list(PIMA_MINUTES.values()), dtype=float),
}
PUBLISHED = {
    ("Equal costs", "learned"): "3.7 features",
    ("Minutes", "random"): "4.99 features, return -218",
    ("Minutes", "learned"): "5.66 features, return -141",
}


def repeat(X, y, costs, seed, rounds):
    """Give one split's outcome for each kind of order, and its history."""
    X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=seed)
    bayes = GaussianNB().fit(X, y)
    policy = paper_method(bayes, fill="mean", seed=seed, costs=costs, max_iter=rounds)
    # Each test row is played in many orders, to take the baselines' luck out.
    X_many, y_many = np.tile(X_test, (20, 1)), np.tile(y_test, 20)
    shuffled = random_orders(len(X_many), len(costs), seed)
    orders = {"random": shuffled}
    if np.ptp(costs) > 0:
        ranks = costs[shuffled].argsort(axis=1, kind="stable")
        orders["cheapest first"] = np.take_along_axis(shuffled, ranks, axis=1)
    columns = np.arange(len(costs))[:, None]
    outcomes = {
        name: play_orders(
            bayes, X_many, y_many, order, groups=columns, costs=costs, fill=X.mean(0)
        )
        for name, order in orders.items()
    }
    outcomes["learned"] = play_policy(policy.fit(X, y), X_test, y_test)
    return outcomes, policy.history_


def run(report):
    if report.quick:
        X, y = load_breast_cancer(return_X_y=True)
        X, n_repeats, rounds = X[:200, :8], 1, 2
        y = y[:200]
    else:
        X, y = report.load("pima")
        X, y, n_repeats, rounds = X.to_numpy(float), y.to_numpy(str), 25, 8
    report.text(f"""
        The method of the 2011 paper, around Gaussian naive Bayes with mean fill,
        and a reward of 1. Each of {n_repeats} repeats draws a new split, trains the
        classifier and {rounds} rounds of the policy on three quarters of the rows, and
        reports on the rest. **Episodes stop at the first right answer, which takes the
        label.** A row that is never right pays for everything.
    """)
    rows, curves = [], {}
    for setting, costs in COSTS.items():
        repeats = [repeat(X, y, costs, seed, rounds) for seed in range(n_repeats)]
        results, curves[setting] = zip(*repeats, strict=True)
        for order in results[0]:
            shares = [100 * r[order].cost / r["random"].cost for r in results]
            rows.append(
                {"Costs": setting, "Order": order}
                | outcome_cells([result[order] for result in results])
                | {
                    "Cost, % of random": "100"
                    if order == "random"
                    else spread(shares, 0),
                    "Quoted from the paper": PUBLISHED.get((setting, order), ""),
                }
            )
    report.table(rows)
    report.text(
        "Our random order already beats the paper's learned figures, so only the "
        "comparison with it shows learning. The curves are of exploring episodes on "
        "training rows: repeats in grey, their mean in black."
    )
    report.figure(learning_curves(curves), "curves", "Learning curves on Pima")
