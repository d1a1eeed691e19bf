"""The race against RFE, rankings and forward selection, for refitted estimators."""

import resource
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import packages_distributions
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import get_scorer
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks import _rivals as rivals
from benchmarks._timing import timed
from skfs import HoeffdingRaceSelector

TITLE = "Selection for boosted trees"

TUNED_ON = ["spambase", "madelon", "ames", "hypothyroid"]
CHECKED_ON = [
    *("splice", "communities-crime", "grants", "speech", "sonar"),
    *("churn", "deliveries", "sick-euthyroid"),
]
N_SPLITS, SIZES, WIDE = 5, (5, 10), 50
# Forward selection takes minutes a split: (table, size, splits).
FORWARD = [("sick-euthyroid", 5, 5)]
PRICED = [
    *("spambase", "ames", "splice", "communities-crime"),
    *("churn", "deliveries", "sick-euthyroid"),
]
PRICES, BUDGET = (1, 2, 5, 10), 12
OTHERS_ON, OTHERS_ROWS, OTHERS_SIZE = ["spambase", "ionosphere"], 1500, 5
LARGE_SHAPE, LARGE_SIZE = (200_000, 500), 20


class Split(NamedTuple):
    X: np.ndarray
    X_test: np.ndarray
    y: np.ndarray
    y_test: np.ndarray
    scoring: str

    def points(self, model, columns):
        """Give the held-out score of a model on these columns, times 100."""
        columns = np.sort(columns)
        fitted = clone(model).fit(self.X[:, columns], self.y)
        scorer = get_scorer(self.scoring)
        return 100 * scorer(fitted, self.X_test[:, columns], self.y_test)

    def lightgbm(self, **settings):
        from lightgbm import LGBMClassifier, LGBMRegressor

        kind = LGBMRegressor if self.scoring == "r2" else LGBMClassifier
        return kind(n_jobs=1, random_state=0, verbose=-1, **settings)


def split_table(X, y, seed, most_rows=np.inf):
    X = X.apply(lambda c: c if c.dtype.kind in "iuf" else pd.factorize(c)[0])
    scoring = "r2"
    if y.name != "target":
        y = pd.factorize(y, sort=True)[0]
        scoring = "roc_auc" if y.max() == 1 else "roc_auc_ovr"
    parts = train_test_split(
        X.to_numpy(float),
        np.asarray(y),
        train_size=min(int(0.7 * len(X)), most_rows),
        stratify=None if scoring == "r2" else y,
        random_state=seed,
    )
    return Split(*parts, scoring)


def race(model, split, seed, **options):
    """Give the race's columns and its CPU seconds."""
    selector = HoeffdingRaceSelector(
        model, scoring=split.scoring, random_state=seed, **options
    )
    seconds = timed(selector.fit, split.X, split.y)[1]
    return selector.get_support(indices=True), seconds


def run(report):
    report.require("lightgbm", *packages_distributions().get("xgboost", ["xgboost"]))
    X, y = load_wine(return_X_y=True, as_frame=True)
    wine = X.iloc[:, :7], y.rename("class")
    first = split_table(*wine, 0)
    race(first.lightgbm(n_estimators=5), first, 0, n_features_to_select=2)  # compiles
    if report.quick:
        at_equal_size(report, {"wine": wine}, 1, (2,), [])
        under_a_budget(report, {"wine": wine}, 1)
        return
    names = [*TUNED_ON, *CHECKED_ON, "ionosphere"]
    tables = {name: (X, y) for name, X, y in report.load_each(names)}

    def only(names):
        return {name: tables[name] for name in names if name in tables}

    report.text(
        f"`HoeffdingRaceSelector` runs with its defaults and the table's score. Each "
        f"table is split {N_SPLITS} times, 70% for training, with categories coded as "
        "integers. Scores are points of held-out AUC or R²; ± is the standard error "
        "over splits, which overlap. Times are CPU seconds on one thread, without "
        "compilation. The stand-in's constants were tuned on other splits of the "
        "tables marked \\*."
    )
    at_equal_size(report, only(TUNED_ON + CHECKED_ON), N_SPLITS, SIZES, FORWARD)
    under_a_budget(report, only(PRICED), N_SPLITS)
    other_estimators(report, only(OTHERS_ON))
    large_table(report)


def label(name):
    return name + "\\*" * (name in TUNED_ON)


def lead(differences):
    error = pd.Series(differences).sem()
    return f"{np.mean(differences):+.2f}" + (f" ± {error:.2f}" if error >= 0 else "")


def forward_seconds(split, size):
    """Estimate forward selection's time from one subset of the average size."""
    n_columns = split.X.shape[1]
    columns = np.random.default_rng(0).permutation(n_columns)[: size // 2]
    arguments = split.lightgbm(), split.X[:, columns], split.y, split.scoring
    return timed(rivals.validate, *arguments)[1] * sum(n_columns - np.arange(size))


def at_equal_size(report, tables, n_splits, sizes, forward):
    runs, against_forward = [], []
    for name, table in tables.items():
        for seed in range(n_splits):
            split = split_table(*table, seed)
            model, data = split.lightgbm(), (split.X, split.y)
            by_gain = split.lightgbm(importance_type="gain")
            ranked = timed(rivals.ranking, by_gain, *data)[0]
            for size in sizes:
                ours, seconds = race(model, split, seed, n_features_to_select=size)
                theirs, rfe_seconds = timed(rivals.rfe, model, *data, size)
                points = split.points(model, ours)
                found = {"name": name, "size": size, "points": points}
                found |= {"seconds": seconds, "ratio": seconds / rfe_seconds}
                found["rfe"] = points - split.points(model, theirs)
                theirs = rivals.rfe(by_gain, *data, size)
                found["gain"] = points - split.points(model, theirs)
                found["top"] = points - split.points(model, ranked[:size])
                if seed == 0 and size == max(sizes):
                    found["sooner"] = forward_seconds(split, size) / seconds
                runs.append(found)
                if any((name, size) == one[:2] and seed < one[2] for one in forward):
                    theirs, took = timed(
                        rivals.forward, model, *data, size, split.scoring
                    )
                    ahead = points - split.points(model, theirs)
                    against_forward.append((name, size, ahead, took / seconds))
    runs = pd.DataFrame(runs)
    report.text(
        "**At equal size.** LightGBM has its defaults: 100 trees of 31 leaves. RFE "
        "drops 10% a step, by LightGBM's default importance, the number of splits. "
        'That is a poor guide, so RFE also runs with `importance_type="gain"`. '
        "Top-k ranks by gain in one fit. The time of scikit-learn's "
        "forward selection is an estimate here: one cross-validation of half the "
        "size, on the first split, times its number of candidates."
    )
    rows = [
        {
            "Data": label(name),
            "Shape": "{:,} \u00d7 {:,}".format(*tables[name][0].shape),
            "k": size,
            "Race": f"{own['points'].mean():.1f}",
            "Race, s": f"{own['seconds'].mean():.1f}",
        }
        | comparison(own, lead)
        for (name, size), own in runs.groupby(["name", "size"], sort=False)
    ]
    wide = [name for name, (X, _) in tables.items() if X.shape[1] >= WIDE]
    for title, names in [
        ("All", list(tables)),
        ("Not tuned on", CHECKED_ON),
        (f"{WIDE} columns or more", wide),
    ]:
        if len(own := runs[runs["name"].isin(names)]):
            means = comparison(own, lambda gaps: f"{gaps.mean():+.2f}")
            rows.append({"Data": f"**{title}**"} | means)
    report.table(rows)
    if against_forward:
        report.text("Where scikit-learn's forward selection was run, with five folds:")
        report.table(
            {"Data": label(name), "k": size, "Splits": len(own)}
            | {"Lead": lead(own[2]), "Times sooner": f"{gmean(own[3]):.0f}"}
            for (name, size), own in pd.DataFrame(against_forward).groupby([0, 1])
        )


def comparison(runs, describe):
    sooner = runs["sooner"].dropna()
    return {
        "Lead on RFE": describe(runs["rfe"]),
        "Lead on RFE by gain": describe(runs["gain"]),
        "Lead on top-k": describe(runs["top"]),
        "Time, RFE's being 1": f"{gmean(runs['ratio']):.2f}",
        "Times sooner than forward": f"{gmean(sooner):.0f}" if len(sooner) else "",
    }


def under_a_budget(report, tables, n_splits):
    report.text(
        f"**Under a budget** of {BUDGET}, with prices drawn from {PRICES} for each "
        "split. The rival drops the columns of least importance per price, a fifth at "
        "a time and the last ten singly, until the rest is affordable. Importance is "
        "LightGBM's default, the number of splits, or its gain."
    )
    rows, means = [], []
    for name, table in tables.items():
        found = []
        for seed in range(n_splits):
            split = split_table(*table, seed)
            prices = np.random.default_rng(seed).choice(PRICES, split.X.shape[1])
            model = split.lightgbm()
            ours, seconds = race(model, split, seed, costs=prices, budget=BUDGET)
            figures = [split.points(model, ours), seconds]
            for kind in ("split", "gain"):
                ranker = split.lightgbm(importance_type=kind)
                theirs = timed(
                    rivals.per_price, ranker, split.X, split.y, prices, BUDGET
                )
                figures.append(figures[0] - split.points(model, theirs[0]))
            found.append(figures)
        points, seconds, on_splits, on_gain = np.transpose(found)
        means.append([on_splits.mean(), on_gain.mean()])
        rows.append(
            {
                "Data": label(name),
                "Race": f"{points.mean():.1f}",
                "Race, s": f"{seconds.mean():.1f}",
                "Lead, by splits": lead(on_splits),
                "Lead, by gain": lead(on_gain),
            }
        )
    on_splits, on_gain = (f"{mean:+.2f}" for mean in np.mean(means, axis=0))
    last = {"Data": "**All**", "Lead, by splits": on_splits, "Lead, by gain": on_gain}
    report.table([*rows, last])


def other_estimators(report, tables):
    from xgboost import XGBClassifier

    models = {
        "XGBoost": XGBClassifier(n_jobs=1),
        "Histogram boosting": HistGradientBoostingClassifier(
            max_iter=50, random_state=0
        ),
        "Random forest": RandomForestClassifier(50, random_state=0),
        "RBF SVM": SVC(),
    }
    report.text(
        f"**Other estimators**, at k = {OTHERS_SIZE}, on at most {OTHERS_ROWS:,} "
        "standardised training rows. XGBoost has its defaults; histogram boosting and "
        "the forest have 50 trees. For histogram boosting and the SVM, which have no "
        "importances, RFE runs on LightGBM. Forward selection was run for the SVM on "
        "the smaller table."
    )
    rows = []
    for title, model in models.items():
        for name, table in tables.items():
            found = [one_other(model, table, seed) for seed in range(N_SPLITS)]
            points, ratio, on_rfe, *on_forward = np.transpose(found)
            rows.append(
                {
                    "Estimator": title,
                    "Data": label(name),
                    "Race": f"{points.mean():.1f}",
                    "Lead on RFE": lead(on_rfe),
                    "Time, RFE's being 1": f"{gmean(ratio):.2f}",
                    "Lead on forward": lead(*on_forward) if on_forward else "",
                }
            )
    report.table(rows)


def one_other(model, table, seed):
    split = split_table(*table, seed, OTHERS_ROWS)
    for step in (SimpleImputer(), StandardScaler()):
        step.fit(split.X)
        split = Split(*map(step.transform, split[:2]), *split[2:])
    data = split.X, split.y, OTHERS_SIZE
    ranks = "feature_importances_" in dir(model)
    theirs, rfe_seconds = timed(rivals.rfe, model if ranks else split.lightgbm(), *data)
    subsets = [theirs]
    if isinstance(model, SVC) and len(split.X) < OTHERS_ROWS:
        subsets.append(timed(rivals.forward, model, *data, split.scoring)[0])
    ours, seconds = race(model, split, seed, n_features_to_select=OTHERS_SIZE)
    points = split.points(model, ours)
    leads = [points - split.points(model, theirs) for theirs in subsets]
    return points, seconds / rfe_seconds, *leads


def large_table(report):
    report.text(
        "**A large table**, generated: {:,} \u00d7 {} in float32, to {} features with "
        "LightGBM, once. Thirty columns matter, some only in products. Memory is the "
        "peak of the whole process, X included.".format(*LARGE_SHAPE, LARGE_SIZE)
    )
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        report.table(fresh.submit(large_rows).result())


def large_rows():
    rng, (n_rows, n_columns) = np.random.default_rng(0), LARGE_SHAPE
    X = rng.standard_normal((n_rows + 20_000, n_columns), dtype=np.float32)
    useful = X[:, rng.permutation(n_columns)[:30]]
    odds = useful[:, :24] @ 0.9 ** np.arange(24)
    odds += (useful[:, :6] * useful[:, 24:]) @ 0.7 ** np.arange(6)
    y = (odds + rng.logistic(size=len(X)) > 0).astype(int)
    split = Split(X[:n_rows], X[n_rows:], y[:n_rows], y[n_rows:], "roc_auc")
    model = split.lightgbm()
    ours = race(model, split, 0, n_features_to_select=LARGE_SIZE)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / split.X.nbytes
    theirs = timed(rivals.rfe, model, split.X, split.y, LARGE_SIZE)
    return [
        {
            "Method": title,
            "Score": f"{split.points(model, columns):.2f}",
            "Seconds": f"{seconds:.0f}",
            "Memory, X being 1": memory,
        }
        for title, (columns, seconds), memory in [
            ("Race", ours, f"{peak:.1f}"),
            ("RFE", theirs, "not measured"),
        ]
    ]
