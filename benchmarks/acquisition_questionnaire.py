"""One adaptive questionnaire for five scales, beside the best fixed short form."""

import numpy as np
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

import skfs
from benchmarks import _acquisition as common
from benchmarks._format import lead

TITLE = "Buying features: a questionnaire with five scales"


def run(report):
    if report.quick:
        X, y = make_regression(200, 5, n_targets=2, random_state=0)
        lengths, n_folds = (2,), 2
    else:
        X, y = map(np.asarray, report.load("questionnaire"))
        lengths, n_folds = (10, 15), 4
    common.warm_up()
    report.text(
        f"""
        Ridge predicts five scale scores from the items asked, out of 25. The score is
        the scales' mean R2, over {n_folds} folds. The short form is what skfs's
        floating forward search selects on the same training rows.
        {common.LEADS}
        """
    )
    found = np.zeros((len(lengths), 3, len(y)))
    for train, test in KFold(n_folds, shuffle=True, random_state=0).split(X):
        trial = common.Trial(Ridge(), X[train], y[train], X[test], y[test], 0)
        for at, length in enumerate(lengths):
            settings = {"n_features_to_select": length, "search": "floating"}
            settings["random_state"] = 0
            form = trial.select(skfs.ProbabilisticWrapperSelector, **settings)
            fixed = trial.subset(form.get_support(indices=True).tolist())[0]
            result = trial.acquire(mean_budget=length)
            found[at][:, test] = fixed, trial.scores(result.prediction), result.cost
    report.table(
        {
            "Items": length,
            "Short form": f"{fixed.mean():.1f}",
            "skfs": f"{ours.mean():.1f}",
            "Lead": lead(ours - fixed, 2),
            "Mean items asked": f"{asked.mean():.1f}",
        }
        for length, (fixed, ours, asked) in zip(lengths, found, strict=True)
    )
