"""The default selector around trees, beside RFECV."""

import warnings

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import RFECV
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks._auto import by_table, geometric_mean, lead, select, tasks
from benchmarks._data import HOLTE
from benchmarks._kohavi import c45_stand_in, encode, held_out_accuracy
from benchmarks._timing import timed
from skfs import ProbabilisticWrapperSelector

TITLE = "The default selector for trees"

SHORT = ["sonar", "chemical-yield", "ionosphere", "horse-colic"]
LONG = ["spambase", "chess", "deliveries", "churn"]
N_SPLITS = {"short": 2, "long": 1}


def models(classifies):
    from lightgbm import LGBMClassifier, LGBMRegressor

    booster, forest, tree = (
        (LGBMClassifier, RandomForestClassifier, DecisionTreeClassifier)
        if classifies
        else (LGBMRegressor, RandomForestRegressor, DecisionTreeRegressor)
    )
    return {
        "LightGBM": booster(
            n_estimators=40, importance_type="gain", n_jobs=1, verbose=-1
        ),
        "Forest": forest(20, max_features="sqrt", random_state=0),
        "Tree": tree(min_samples_leaf=2, random_state=0),
    }


def run(report):
    report.require("lightgbm")
    kohavis_table(report)
    report.text("## Against RFECV")
    report.text(
        f"""
        `ProbabilisticWrapperSelector` and `RFECV(step=0.1)`, by gain, each choose their
        own size by the default score. The models are LightGBM with 40 trees, a forest
        of 20, and one tree with two rows a leaf. Tables are prepared as in
        `auto_linear`. Those with under 400 rows are split {N_SPLITS["short"]} times,
        and longer ones once. Scores are points of accuracy or R² on the
        test rows, and ± is a standard error over tables. Ratios of sizes and of CPU
        times are geometric means. A table with a star was not used to tune the search.
        """
    )
    frame = pd.DataFrame(
        {"data": task.name, "model": name, **record}
        for length, names in (("short", SHORT), ("long", LONG))[: 2 - report.quick]
        for task, _ in tasks(report, names, N_SPLITS[length])
        for name, model in list(models(task.classifies).items())[2 * report.quick :]
        for record in measure(task, model)
    )
    report.table(rows(frame))


def kohavis_table(report):
    iris = [("iris", *load_iris(return_X_y=True, as_frame=True))]
    records = []
    for name, frame, labels in iris if report.quick else report.load_each(HOLTE):
        y = pd.factorize(labels)[0]
        for seed in range(1 if report.quick else 5):
            train, test = train_test_split(
                range(len(y)), test_size=1 / 3, random_state=seed
            )
            X, groups = encode(frame, train)
            selector = ProbabilisticWrapperSelector(
                c45_stand_in(), feature_groups=groups, random_state=seed
            )
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", UserWarning)  # rare classes, chance
                kept = selector.fit(X[train], y[train]).support_
            records.append(
                {
                    "Data": name,
                    "All features": held_out_accuracy(X, y, train, test),
                    "Selected": held_out_accuracy(X, y, train, test, kept),
                    "`held_out_score_`": 100 * selector.held_out_score_,
                    "Features": selector.n_groups_selected_,
                }
            )
    means = pd.DataFrame(records).groupby("Data", sort=False).mean()
    means.loc["**All**"] = means.mean()
    report.text(
        "## Kohavi's Table 1\n\nTest accuracy, with the tree and the five splits of "
        "`kohavi_table`. Other splits of these sets were used to tune the search."
    )
    report.table(means.map("{:.1f}".format).reset_index().to_dict("records"))


def measure(task, model):
    ours = select(task, model)
    yield {"method": "auto", **ours, "size": len(ours["columns"])}
    rival, seconds = timed(RFECV(model, step=0.1).fit, task.X, task.y)
    scores = task.scores(model, rival.support_)
    yield {"method": "rfecv", **scores, "size": rival.n_features_, "seconds": seconds}
    yield {"method": "all", **task.scores(model), "size": task.X.shape[1]}


def rows(frame):
    for model, own in frame.groupby("model", sort=False):
        score, size, time, claim = (
            by_table(own, one) for one in ("own", "size", "seconds", "claim")
        )
        for heading in [*score.index, "**All**"]:
            names = [heading] if heading in score.index else score.index
            ours, sizes = score["auto"][names], size.loc[names].mean()
            times = (time["auto"] / time["rfecv"])[names]
            yield {
                "Model": model,
                "Data": heading,
                "Score": f"{np.mean(ours):.1f}",
                "Lead on RFECV": lead(ours - score["rfecv"][names]),
                "Lead on all features": lead(ours - score["all"][names]),
                "Error of `held_out_score_`": lead(claim["auto"][names] - ours),
                "Size": f"{sizes['auto']:.1f} of {sizes['all']:.0f}",
                "RFECV's size": f"{sizes['rfecv']:.1f}",
                "Time, RFECV's being 1": f"{geometric_mean(times):.1f}",
            }
