"""Baselines and tables that the acquisition benchmarks share."""

import copy
import warnings
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score, log_loss, r2_score
from sklearn.model_selection import train_test_split

from benchmarks._format import spread
from benchmarks._timing import timed
from skfs import SequentialFeatureClassifier, SequentialFeatureRegressor
from skfs.acquisition.policy import OneStep
from skfs.features import column_names, narrow_estimator, take_columns

OURS, ONE_STEP, FIXED = "skfs", "skfs, one step", "Fixed order"
PREFIXES = (1, 2, 3, 4, 5, 6, 7, 8, 10, 13, 17, 24, 36)

BASELINES = """\
*Fixed order* refits the same estimator on prefixes of the forward order (`order_`); at
a mean cost, it stops a row once it is confident."""
ONE_STEP_TEXT = "*One step* is the same skfs fit, held to its one-step rule."
CURVES = """\
Each method's test curve is read at the same mean costs by linear interpolation, and
stays level past its last point."""


def split(X, y, seed, *, stratify=True):
    """Give X, y, X_test and y_test, with strings as categories."""
    if hasattr(X, "iloc"):
        X = X.astype({c: "category" for c in X if X[c].dtype.kind not in "biuf"})
    y = np.asarray(y)
    X, X_test, y, y_test = train_test_split(
        X, y, test_size=0.25, random_state=seed, stratify=y if stratify else None
    )
    return X, y, X_test, y_test


@dataclass
class Trial:
    """One fit with default policy settings, and the methods to set beside it."""

    estimator: object
    X: object
    y: np.ndarray
    X_test: object
    y_test: np.ndarray
    seed: int
    settings: dict = field(default_factory=dict)

    def __post_init__(self):
        self.classifies = is_classifier(self.estimator)
        kind = (
            SequentialFeatureClassifier
            if self.classifies
            else SequentialFeatureRegressor
        )
        model = kind(self.estimator, random_state=self.seed, **self.settings)
        self.model, self.seconds = timed(model.fit, self.X, self.y)
        self.layout = model._agent.layout
        self.order = [self.layout.requests.index(name) for name in model.order_]
        self._prefixes = {}

    def score(self, prediction):
        metric = accuracy_score if self.classifies else r2_score
        return 100 * metric(self.y_test, prediction)

    def at_budget(self, budget):
        """Give each method's score when no row may cost more than ``budget``."""
        sizes = range(1, len(self.order) + 1)
        size = sum(self.layout.cost(self.order[:n]) <= budget + 1e-9 for n in sizes)
        agent, one_step = self.model._agent, copy.copy(self.model)
        curve = replace(agent.curve, rule=OneStep(), budget_rules={})
        one_step._agent = replace(agent, curve=curve)
        scores = {
            method: self.score(model.acquire(self.X_test, budget=budget).prediction)
            for method, model in [(OURS, self.model), (ONE_STEP, one_step)]
        }
        return scores | {FIXED: self.score(self._prefix(size)[0])}

    def at_mean_budget(self, mean_budget):
        """Give what a user who sets ``mean_budget`` gets on the test rows."""
        result = self.model.acquire(self.X_test, mean_budget=mean_budget)
        figures = {
            "Mean cost": result.cost.mean(),
            "Score": self.score(result.prediction),
        }
        if self.classifies:
            labels = self.model.classes_
            figures["Log loss"] = log_loss(self.y_test, result.proba, labels=labels)
        return figures

    def at_mean_costs(self, costs, prefixes=PREFIXES):
        """Give each method's scores at these mean costs."""
        wanted = [0, 0.85 * costs[0], *costs, 1.15 * costs[-1]]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Feature .* fit never saw")
            curve = self.model.cost_curve(self.X_test, self.y_test, mean_budgets=wanted)
        sizes = sorted({min(size, len(self.order)) for size in prefixes})
        curves = {
            OURS: list(zip(curve.mean_cost, 100 * curve.score, strict=True)),
            FIXED: self._fixed_curve(sizes),
        }
        return {
            method: np.interp(costs, *np.transpose(sorted([curves[OURS][0], *points])))
            for method, points in curves.items()
        }

    def with_everything(self):
        """Give skfs's result when it buys all, and the plain estimator's fit."""
        model, layout = self.model, self.layout
        if self.settings.get("error_costs"):  # which would stop it sooner
            model = copy.copy(model)
            model.error_costs = None
        plenty = 2 * layout.cost(range(layout.n_groups))
        with warnings.catch_warnings():
            warnings.simplefilter(
                "ignore", UserWarning
            )  # of unseen levels and that change
            result = model.acquire(self.X_test, mean_budget=plenty)
        return result, self.refit(np.arange(layout.n_columns), self.X, self.y)

    def refit(self, columns, X, y):
        """Fit the estimator on some columns, with this trial's seed."""
        n_columns, names = self.layout.n_columns, column_names(X)
        model = narrow_estimator(self.estimator, columns, n_columns, names)
        seeds = [name for name in model.get_params() if name.endswith("random_state")]
        model.set_params(**dict.fromkeys(seeds, self.seed))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # epochs are set
            return model.fit(take_columns(X, columns), y)

    def charge(self, X, groups):
        """Give what these groups cost each row; as in skfs, a missing one is free."""
        held = np.zeros((len(X), self.layout.n_groups), dtype=bool)
        missing = np.asarray(X.isna() if hasattr(X, "isna") else np.isnan(X))
        for group in groups:
            held[:, group] = ~missing[:, self.layout.groups[group]].all(axis=1)
        return self.layout.cost_of_masks(held)

    def _prefix(self, size):
        """Give the predictions, confidences and costs of a model on a prefix."""
        if size not in self._prefixes:
            groups = self.order[:size]
            columns = self.layout.columns(groups)
            model = self.refit(columns, self.X, self.y)
            table = take_columns(self.X_test, columns)
            sure = model.predict_proba(table).max(axis=1) if self.classifies else None
            cost = self.charge(self.X_test, groups)
            self._prefixes[size] = model.predict(table), sure, cost
        return self._prefixes[size]

    def _fixed_curve(self, sizes):
        if not self.classifies:  # it has no confidence to stop on
            prefixes = [self._prefix(size) for size in sizes if size <= 13]
            return [(cost.mean(), self.score(answers)) for answers, _, cost in prefixes]
        prefixes = [self._prefix(size) for size in sizes]
        answers, sure, costs = map(np.array, zip(*prefixes, strict=True))
        sure[-1], rows, points = 2, np.arange(len(self.y_test)), []
        for level in [0, *(1 - np.geomspace(0.9, 1e-5, 90)), 2]:
            stops = (sure >= level).argmax(axis=0)
            points.append((costs[stops, rows].mean(), self.score(answers[stops, rows])))
        return points


def budget_table(trials, budgets):
    """Give one row per method, of scores under each hard budget."""
    scores = defaultdict(list)
    for trial in trials:
        found = [trial.at_budget(budget) for budget in budgets]
        for method in found[0]:
            scores[method].append([each[method] for each in found])
    return _rows(scores, [f"Budget {budget:g}" for budget in budgets])


def curve_table(trials, costs, **options):
    """Give one row per method, of scores at each mean cost, and their difference."""
    scores = defaultdict(list)
    for trial in trials:
        found = trial.at_mean_costs(costs, **options)
        for method, values in (found | {"Lead": found[OURS] - found[FIXED]}).items():
            scores[method].append(values)
    return _rows(scores, [f"Mean cost {cost:g}" for cost in costs])


def mean_budget_table(trials, mean_budgets):
    """Give one row per setting of ``mean_budget``, of what it really gave."""
    rows = []
    for mean_budget in mean_budgets:
        found = [trial.at_mean_budget(mean_budget) for trial in trials]
        digits = {"Mean cost": 2, "Score": 2, "Log loss": 3}
        cells = {key: spread([f[key] for f in found], digits[key]) for key in found[0]}
        rows.append({"`mean_budget`": f"{mean_budget:g}", **cells})
    return rows


def describe(trials):
    """Say how long the fits took, and which policies they kept."""
    seconds = spread([trial.seconds for trial in trials], digits=1)
    policies = ", ".join(f"`{trial.model.policy_}`" for trial in trials)
    return f"A fit took {seconds} CPU seconds. `policy_` by seed: {policies}."


def warm_up():
    """Compile the kernels, so that no timed fit pays for it."""
    from sklearn.naive_bayes import GaussianNB

    X = np.random.default_rng(0).normal(size=(30, 2))
    SequentialFeatureClassifier(GaussianNB(), max_iter=1).fit(X, X[:, 0] > 0)


def _rows(scores, headings):
    return [
        {
            "Method": method,
            **dict(zip(headings, map(spread, np.transpose(values)), strict=True)),
            "Mean": spread(np.mean(values, axis=1)),
        }
        for method, values in scores.items()
    ]
