"""How much the seed alone changes a policy."""

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from benchmarks import _acquisition as common
from benchmarks import acquisition_money as money

TITLE = "Buying features: five seeds on the same rows"


def run(report):
    common.warm_up()
    report.text(
        """
        Each job is fitted with five seeds on the same three quarters of its rows. The
        ranges are over the seeds, on the other quarter. *Shares* is the widest range,
        for any one feature, of the percentage of rows that buy it. Prices and stakes
        are those of the benchmark of spend plus errors.
        """
    )
    rows = []
    for name, estimator, data, settings in _jobs(report):
        seeds = range(2 if report.quick else 5)
        trials = [common.Trial(estimator, *data, seed, settings) for seed in seeds]
        results = [trial.acquire() for trial in trials]
        scores = [trials[0].scores(result.prediction).mean() for result in results]
        shares = [100 * result.mask.mean(axis=0) for result in results]
        costs = [result.cost.mean() for result in results]
        rows.append(
            {
                "Job": name,
                "Accuracy or R2": f"{min(scores):.1f} to {max(scores):.1f}",
                "Mean cost": f"{min(costs):.2f} to {max(costs):.2f}",
                "Shares": f"{np.ptp(shares, axis=0).max():.0f}",
            }
        )
    report.table(rows)


def _jobs(report):
    linear = common.behind_encoders(LogisticRegression(max_iter=500))
    if report.quick:
        X = np.random.default_rng(0).normal(size=(200, 3))
        yield "generated", Ridge(), common.split(X, X[:, 0], 0, stratify=False), {}
        return
    for name, table, estimator in [
        ("light-chain, logistic, stakes", money.light_chain, linear),
        ("credit, boosting, stakes", money.credit, money.ESTIMATOR),
    ]:
        X, y, settings, _ = money.with_stakes(table, report)
        yield name, estimator, common.split(X, y, 0), settings
    X, scales = report.load("questionnaire")
    data = common.split(X, scales.mean(axis=1), 0, stratify=False)
    yield "questionnaire, ridge, `budget=20`", Ridge(), data, {"budget": 20}
    data = common.split(*report.load("churn"), 0)
    yield "churn, logistic, `mean_budget=3`", linear, data, {"mean_budget": 3}
