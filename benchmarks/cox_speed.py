"""The exact Cox engine, against refitting scikit-survival's model."""

import pandas as pd
from sklearn.base import clone

from benchmarks._timing import timed
from skfs import SequentialFeatureSelector

TITLE = "The exact Cox engine"

# The set, the size, the scoring and the model's settings.
CASES = [
    ("light-chain", 4, None, {}),
    ("light-chain", 4, "neg_bic", {"ties": "efron"}),
    ("lymphoma-survival", 2, None, {"alpha": 1.0}),
    ("lymphoma-survival", 3, "neg_aic", {"ties": "efron"}),
]
QUICK = ("veterans", 2, "neg_bic", {})


def run(report):
    report.require("scikit-survival")
    from sksurv.datasets import load_veterans_lung_cancer
    from sksurv.linear_model import CoxPHSurvivalAnalysis

    report.text(
        """
        Forward selection around `CoxPHSurvivalAnalysis`, with the exact engine and with
        `engine="refit"`, once each, in CPU seconds. Concordance is on the five default
        folds. Text becomes dummies, gaps get the median, and rows are shuffled. The
        engine compiles nothing, and its time includes the real fits that confirm it.
        The sizes are small because refitting takes so long.
        """
    )
    rows = []
    for name, size, scoring, settings in [QUICK] if report.quick else CASES:
        X, y = load_veterans_lung_cancer() if report.quick else report.load(name)
        X = pd.get_dummies(X, drop_first=True, dtype=float)
        X = X.fillna(X.median()).sample(frac=1, random_state=0)
        y, model = y[X.index], CoxPHSurvivalAnalysis(**settings)
        selector = SequentialFeatureSelector(
            model, n_features_to_select=size, scoring=scoring
        )
        exact, quick = timed(clone(selector).fit, X, y)
        refit, slow = timed(selector.set_params(engine="refit").fit, X, y)
        rows.append(
            {
                "Data": f"{name}, {X.shape[0]:,} x {X.shape[1]}",
                "Model": f"`{model}`",
                "Score": scoring or "concordance",
                "Size": size,
                "Exact, s": f"{quick:.2f}",
                "Refit, s": f"{slow:.0f}",
                "Times sooner": f"{slow / quick:.0f}",
                "Fits": f"{exact.n_fits_} of {refit.n_fits_:,}",
                "Same subset": "yes"
                if (exact.support_ == refit.support_).all()
                else "no",
            }
        )
    report.table(rows)
