"""Hard and mean budgets on ten real tables, beside fixed subsets and cascades."""

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge

import skfs
from benchmarks import _acquisition as common
from benchmarks._format import lead

TITLE = "Buying features: hard and mean budgets"

CLASSES = ["spambase", "satimage", "splice", "pendigits", "california4", "churn"]
CLASSES += ["credit", "chess"]
TARGETS = ["deliveries", "doctor-visits"]
SIZES, SELECTED = (1, 2, 3, 5, 8, 13, 24), 8
MEAN_BUDGETS = (2, 3, 5, 8)
TEST_SHARE = 0.5


def run(report):
    report.require("lightgbm")
    if report.quick:
        X, y = load_diabetes(return_X_y=True, as_frame=True)
        sets = [("diabetes", X.iloc[:, :4], y > 140)]
    else:
        sets = report.load_each(CLASSES + TARGETS)
    common.warm_up()
    report.text(
        f"""
        Accuracy or R2 at unit costs, on the half of each table that was held out. The
        estimator is 60 rounds of LightGBM, or a linear model behind one-hot and a
        scaler: ridge, logistic regression, or LDA for more than two classes.

        The rivals refit the same estimator on subsets of {SIZES} and all features.
        There are two ladders of subsets: prefixes of the policy's `order_`, and up to
        {SELECTED} features from skfs's race, or for a linear model its forward
        selection. Under a hard budget the rival is the subset of that size. At a mean
        budget it is the better of the subsets and of a cascade that climbs them until
        it is sure, read at the mean cost that skfs really had. The better ladder and
        the better rival are picked on the test rows, which favours the rivals.
        {common.LEADS}

        No constant was tuned on pendigits, churn or splice. On the others, tuning used
        validation rows, some of which may be test rows here. Two faults that this
        benchmark showed, on pendigits, chess and deliveries, have been mended.
        """
    )
    hard, mean = [], []
    for name, X, y in sets:
        X.columns = [f"x{at}" for at in range(X.shape[1])]  # LightGBM refuses a "["
        data = common.split(X, y, 0, stratify=name not in TARGETS, test_size=TEST_SHARE)
        for kind, estimator in _estimators(name, y).items():
            trial = common.Trial(estimator, *data, 0)
            ladders, label = _ladders(trial, kind), {"Data": name, "Model": kind}
            hard.append((label, *_hard_budgets(trial, ladders)))
            fit = {"Fit, CPU s": f"{trial.seconds:.0f}"}
            mean.append((label | fit, *_mean_budgets(trial, ladders)))
    _tabulate(report, "Hard budgets", hard)
    _tabulate(report, "Mean budgets", mean)


def _estimators(name, y):
    from lightgbm import LGBMClassifier, LGBMRegressor

    settings = {"n_estimators": 60, "num_leaves": 15, "learning_rate": 0.15}
    settings |= {"reg_lambda": 2, "verbose": -1, "n_jobs": 1}
    if name in TARGETS:
        booster, linear = LGBMRegressor(**settings), Ridge()
    else:
        booster, linear = LGBMClassifier(**settings), LogisticRegression(max_iter=500)
        linear = linear if y.nunique() == 2 else LinearDiscriminantAnalysis()
    return {"boosting": booster, "linear": common.behind_encoders(linear)}


def _ladders(trial, kind):
    """Give two lists of subsets, of the same rising sizes."""
    n_groups = trial.layout.n_groups
    order = [*trial.order, *(g for g in range(n_groups) if g not in trial.order)]
    sizes, top = [n for n in SIZES if n < n_groups], min(SELECTED, n_groups - 1)
    settings = {"scoring": "neg_log_loss" if trial.classifies else None}
    if kind == "boosting":
        selector, settings = skfs.HoeffdingRaceSelector, {"random_state": 0}
    else:
        selector = skfs.SequentialFeatureSelector
    fitted = trial.select(selector, n_features_to_select=top, **settings)
    kept = fitted.get_support(indices=True).tolist()
    completed = kept + [group for group in order if group not in kept]
    selected = [
        fitted.with_size(n).get_support(indices=True).tolist()
        if n < top
        else completed[:n]
        for n in sizes
    ]
    return [[order[:n] for n in sizes] + [order], [*selected, order]]


def _hard_budgets(trial, ladders):
    ladder = max(
        ladders, key=lambda one: sum(trial.subset(s)[0].sum() for s in one[1:])
    )
    ours, leads = {}, {}
    for subset in ladder[1:]:
        name = "All" if subset is ladder[-1] else str(len(subset))
        ours[name] = trial.ours(budget=len(subset))[1]
        leads[name] = ours[name] - trial.subset(subset)[0]
    return ours, leads


def _mean_budgets(trial, ladders):
    nothing = trial.ours(budget=0)
    kinds = [trial.fixed_curve, trial.cascade_curve][: 1 + trial.classifies]
    curves = [[nothing, *curve(ladder)] for ladder in ladders for curve in kinds]
    points = {str(limit): trial.ours(mean_budget=limit) for limit in MEAN_BUDGETS}
    leads = [
        {name: ours - common.at_cost(curve, at) for name, (at, ours) in points.items()}
        for curve in curves
    ]
    least = min(leads, key=lambda found: sum(found.values()).sum())
    return {name: ours for name, (_, ours) in points.items()}, least


def _tabulate(report, title, results):
    rows, means, cells = [], [], []
    for label, ours, leads in results:
        overall = np.mean(list(leads.values()), axis=0)
        means.append(overall.mean())
        cells += [differences.mean() for differences in leads.values()]
        summary = {
            "Score": f"{np.mean(list(ours.values())):.1f}",
            "Lead": lead(overall),
        }
        rows.append(label | summary | {n: lead(found) for n, found in leads.items()})
    behind = np.count_nonzero(np.less(cells, -0.5))
    report.text(
        f"## {title}\n\n*Score* and *Lead* are means over the budgets; the further "
        f"columns are the leads at each. The rows' mean lead is {lead(means, 2)}"
        f". Of {len(cells)} cells, {behind} are more than half a point behind, and the "
        f"worst is {min(cells):+.1f}."
    )
    report.table(rows)
