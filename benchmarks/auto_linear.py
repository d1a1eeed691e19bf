"""The default selector around linear models, beside the lasso and abess."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.datasets import make_regression
from sklearn.linear_model import LassoCV, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.svm import l1_min_c

from benchmarks._auto import by_table, geometric_mean, lead, select, tasks
from benchmarks._engine_cases import l1_logistic
from benchmarks._timing import timed
from benchmarks.lasso_and_abess import by_abess, by_lasso
from skfs import ProbabilisticWrapperSelector, SequentialFeatureSelector

TITLE = "The default selector for linear models"

SHORT = [
    *("sonar", "colon", "speech", "tissue", "surgery-proteins", "liver-injury"),
    *("gasoline", "chemical-yield", "heart", "hepatitis", "arcene"),
    *("tox", "stroke", "meats", "ionosphere", "horse-colic"),
]
LONG = [
    *("spambase", "ames", "communities-crime", "deliveries", "credit", "splice"),
    *("churn", "doctor-visits", "sick-euthyroid", "satimage"),
]
SPECTRA = ["gasoline", "meats*"]
N_SPLITS = {"short": 3, "long": 1}
SIZES = (5, 10)


def run(report):
    report.require("abess")
    report.text(
        f"""
        `ProbabilisticWrapperSelector` runs with its defaults, around `Ridge()` or
        `LogisticRegression()`, on 70% of a table's rows (1,400 at most). That model is
        then fitted on each method's columns, and scored on the other rows in points of
        AUC or R². An R² below 0 counts as 0. Tables with under 400 rows are split
        {N_SPLITS["short"]} times, and longer ones once. Text becomes
        dummy columns, gaps become medians, columns are standardised, and several
        classes become the largest against the rest. A table with a star was not used
        to tune the search; the others were, on other splits. ± is a standard error
        over tables.

        - *Lasso path* and *abess* are as in `lasso_and_abess`.
        - *Best-first* is `search="best_first"` at five features, on the long tables and
          the spectra.
        - *Tuned lasso* is `LassoCV`, or L1 logistic regression tuned by log loss, with
          three folds. It predicts by itself.
        - *Stability* is the mean overlap (Jaccard) of the subsets of two splits.
        """
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of convergence, and of liblinear's retirement
        records = [
            {"data": task.name, "length": length, **record}
            for length, names in (("short", SHORT), ("long", LONG))[: 2 - report.quick]
            for task, varied in tasks(report, names, N_SPLITS[length])
            for record in measure(task, varied, length)
        ]
        frame = pd.DataFrame(records)
        at_equal_size(report, frame)
        at_its_own_size(report, frame)
        honesty(report, frame)
        speed(report)


def measure(task, varied, length):
    model = LogisticRegression() if task.classifies else Ridge()
    for size in SIZES:
        ours = select(task, model, n_features_to_select=size)
        yield {"method": f"auto {size}", **ours}
        for name, pick in (("lasso", by_lasso), ("abess", by_abess)):
            columns = pick(model, task.X, task.y, size)
            yield {"method": f"{name} {size}", **task.scores(model, columns)}
        if size == 5 and (length == "long" or task.name in SPECTRA):
            named = select(task, model, n_features_to_select=size, search="best_first")
            yield {"method": f"best-first {size}", **named}
    ours = select(task, model)
    yield {"method": "auto", **ours, "columns": varied[ours["columns"]]}
    lasso = tuned_lasso(task)
    scores = task.scores_of(lasso, task.X_test)
    yield {"method": "lasso", **scores, "columns": varied[lasso.coef_.ravel() != 0]}
    if not task.seed:
        rng = np.random.default_rng(task.seed)
        noise = task._replace(
            y=rng.permutation(task.y), y_test=rng.permutation(task.y_test)
        )
        yield {"method": "shuffled", **select(noise, model, n_features_to_select=5)}
        for method, one in (("drop-in", task), ("drop-in, shuffled", noise)):
            yield {"method": method, "warned": drop_in_warns(one, model)}


def tuned_lasso(task):
    if not task.classifies:
        return LassoCV(cv=3, tol=1e-3).fit(task.X, task.y)
    grid = {"C": l1_min_c(task.X, task.y, loss="log") * np.logspace(0.15, 2.4, 7)}
    model = l1_logistic(solver="liblinear", tol=1e-3)
    search = GridSearchCV(model, grid, scoring="neg_log_loss", cv=3)
    return search.fit(task.X, task.y).best_estimator_


def drop_in_warns(task, model):
    selector = SequentialFeatureSelector(model, n_features_to_select=3, screen=20)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        selector.fit(task.X, task.y)
    return any("chance" in str(one.message) for one in caught)


def groups_of_tables(frame):
    """Yield a heading and the names of its tables."""
    lengths = frame.groupby("data", sort=False)["length"].first()
    yield from ((name, [name]) for name in lengths.index)
    for length in lengths.unique():
        yield f"**All {length} tables**", list(lengths.index[lengths == length])
    yield "**All with a star**", [name for name in lengths.index if "*" in name]
    yield "**All**", list(lengths.index)


def at_equal_size(report, frame):
    report.text("## At 5 and 10 features\n\nThe selector's score, and its lead.")
    scores, rows = by_table(frame, "score"), []
    for heading, names in groups_of_tables(frame):
        own, row = scores.loc[names], {"Data": heading}
        for size in SIZES:
            row[f"Score at {size}"] = f"{own[f'auto {size}'].mean():.1f}"
            for rival in ("lasso", "abess", "best-first"):
                leads = own[f"auto {size}"] - own.get(f"{rival} {size}", np.nan)
                row[f"On {rival}, {size}"] = lead(leads) if leads.notna().any() else ""
        rows.append(
            {key: cell for key, cell in row.items() if key != "On best-first, 10"}
        )
    report.table(rows)


def at_its_own_size(report, frame):
    report.text(
        "## At its own size\n\nSizes are means, and their ratio for several tables is "
        "a geometric mean."
    )
    both = frame[frame["method"].isin(["auto", "lasso"])]
    both = both.assign(size=both["columns"].map(len))
    scores, own, sizes = (by_table(both, one) for one in ("score", "own", "size"))
    stability = both.groupby(["data", "method"])["columns"].agg(overlap).unstack()
    ratios = sizes["auto"] / sizes["lasso"].clip(lower=1)
    report.table(
        {
            "Data": heading,
            "Lead on the tuned lasso": lead((scores["auto"] - scores["lasso"])[names]),
            "The same by accuracy or R²": lead((own["auto"] - own["lasso"])[names]),
            "Size": f"{sizes['auto'][names].mean():.1f}",
            "Lasso's size": f"{sizes['lasso'][names].mean():.1f}",
            "Ratio": f"{geometric_mean(ratios[names]):.2f}",
            "Stability": share(stability["auto"][names].mean()),
            "Lasso's stability": share(stability["lasso"][names].mean()),
        }
        for heading, names in groups_of_tables(frame)
        if names
    )


def share(value):
    return "" if np.isnan(value) else f"{value:.2f}"  # one split has no overlap


def overlap(subsets):
    pairs = combinations(map(set, subsets), 2)
    shares = [len(one & other) / max(len(one | other), 1) for one, other in pairs]
    return np.mean(shares) if shares else np.nan


def honesty(report, frame):
    report.text(
        """
        ## The held-out score and the warning

        Claims are by accuracy or R², less the same on the test rows. Labels are
        shuffled on one split of each table, and five features selected. The drop-in
        selector takes three, with `screen=20`. A table has a signal if the tuned lasso
        has an AUC above 70 or an R² above 10 on it.
        """
    )
    lasso = by_table(frame, "score")["lasso"]
    regression = frame["score"].eq(frame["own"]).groupby(frame["data"]).mean() > 0.5
    signal = frame["data"].map(lasso > np.where(regression[lasso.index], 10, 70))
    cases = {
        "Real labels": frame["method"].str.startswith("auto"),
        "Real labels, with a signal": frame["method"].str.startswith("auto") & signal,
        "Shuffled labels": frame["method"] == "shuffled",
        "Drop-in, with a signal": (frame["method"] == "drop-in") & signal,
        "Drop-in, shuffled": frame["method"] == "drop-in, shuffled",
    }
    rows = []
    for case, chosen in cases.items():
        own = frame[chosen]
        row = {"Case": case, "Runs": len(own)}
        row["Warned"] = f"{own['warned'].astype(float).mean():.0%}"
        for name, claim in (
            ("held_out_score_", "claim"),
            ("best_score_", "optimistic"),
        ):
            errors = (own[claim] - own["own"]).groupby(own["data"]).mean().dropna()
            row[f"Error of `{name}`"] = lead(errors) if len(errors) else ""
            row[f"Its mean size, `{name}`"] = (
                f"{errors.abs().mean():.1f}" if len(errors) else ""
            )
        rows.append(row)
    report.table(rows)


def speed(report):
    shape = (60, 100) if report.quick else (200, 5000)
    X, y = make_regression(*shape, n_informative=10, noise=50, random_state=0)
    selector = ProbabilisticWrapperSelector(Ridge(), random_state=0)
    ours, theirs = (timed(one.fit, X, y)[1] for one in (selector, LassoCV()))
    report.text(
        f"## Time\n\nOn {shape[0]} generated rows of {shape[1]:,} columns, of which "
        f"ten matter, the selector around `Ridge()` takes {ours:.1f} CPU seconds and "
        f"`LassoCV()` {theirs:.1f}."
    )
