"""Cost curves on seven real sets, beside a fixed order and the plain estimator."""

from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_diabetes
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks import _acquisition as common
from benchmarks._format import spread

TITLE = "Buying features: cost curves on real data"

SMALL = {"max_iter": 35, "learning_rate": 0.25, "l2_regularization": 5}
CLASSIFIER = HistGradientBoostingClassifier(**SMALL), "35 rounds of boosting"
REGRESSOR = HistGradientBoostingRegressor(**SMALL), "35 rounds of boosting, R2"
DISCRIMINANT = make_pipeline(
    make_column_transformer(
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            make_column_selector(dtype_include="category"),
        ),
        remainder=StandardScaler(),
    ),
    LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.01),
)
SETS = {
    "spambase": (
        HistGradientBoostingClassifier(max_iter=120),
        "120 rounds of boosting",
    ),
    "satimage": CLASSIFIER,
    "splice": CLASSIFIER,
    "ames": REGRESSOR,
    "deliveries": REGRESSOR,
    "doctor-visits": REGRESSOR,
    "leaves": (DISCRIMINANT, "linear discriminant analysis"),
}
COSTS = [2, 3, 5, 8]


def run(report):
    if report.quick:
        sets, seeds = [("diabetes", *load_diabetes(return_X_y=True))], [0]
    else:
        sets, seeds = report.load_each(list(SETS)), range(5)
    common.warm_up()
    report.text(
        f"Test accuracy or R2 in percent, at unit costs. Each of {len(seeds)} seeds "
        f"holds out another quarter of the rows. {common.BASELINES} Its prefixes have "
        f"up to {common.PREFIXES[-1]} features; for regression it has no confidence to "
        f"stop on. {common.CURVES}\n\n"
        "Constants were tuned on spambase, satimage, splice and ames, on validation "
        "rows from the first seed's training rows, which the other seeds test on. "
        "Nothing was tuned on deliveries, doctor-visits or leaves."
    )
    for name, X, y in sets:
        estimator, about = SETS.get(name, REGRESSOR)
        trials = [
            common.Trial(
                estimator, *common.split(X, y, seed, stratify="R2" not in about), seed
            )
            for seed in seeds
        ]
        ours, plain = zip(*map(_with_everything, trials), strict=True)
        report.text(
            f"**{name}** ({about}). {common.describe(trials)} With everything bought, "
            f"skfs scores {spread(ours)} and the plain estimator {spread(plain)}."
        )
        report.table(common.curve_table(trials, COSTS))
        if name == "spambase":
            report.text(f"Under hard budgets. {common.ONE_STEP_TEXT}")
            report.table(common.budget_table(trials, [1, 2, 3, 5, 8, 10]))
            report.text("What setting `mean_budget` gives on the test rows:")
            report.table(common.mean_budget_table(trials, COSTS))


def _with_everything(trial):
    result, plain = trial.with_everything()
    return trial.score(result.prediction), trial.score(plain.predict(trial.X_test))
