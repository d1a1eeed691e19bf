"""Baselines and tables that the acquisition benchmarks share."""

import warnings
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score, log_loss, r2_score
from sklearn.model_selection import train_test_split

from benchmarks._format import spread
from benchmarks._timing import timed
from skfs.acquisition import SequentialFeatureClassifier, SequentialFeatureRegressor
from skfs.acquisition._fetching import serve_from_table
from skfs.acquisition._limits import Plan
from skfs.acquisition._run import Run
from skfs.features import column_names, narrow_estimator, take_columns

OURS, ONE_STEP, FIXED, CEGB = "skfs", "skfs, one step", "Fixed order", "CEGB"

BASELINES = """\
*Fixed order* refits the same estimator on each prefix of the forward order
(`order_`); at a mean cost, it stops a row once it is confident. *One step* is the same
skfs fit, held to its one-step rule."""

CURVES = """\
Each method's test curve is read at the same mean costs by linear interpolation, and
stays level past its last point. *CEGB* is LightGBM's cost-efficient boosting, with one
fit per trade-off; a row pays for the features on its paths through the trees."""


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
    pricing: dict = field(default_factory=dict)

    def __post_init__(self):
        self.classifies = is_classifier(self.estimator)
        kind = (
            SequentialFeatureClassifier
            if self.classifies
            else SequentialFeatureRegressor
        )
        model = kind(self.estimator, random_state=self.seed, **self.pricing)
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
        return {
            OURS: self.score(self.model.acquire(self.X_test, budget=budget).prediction),
            ONE_STEP: self._one_step(-np.inf, budget)[1],
            FIXED: self.score(self._prefix(size)[0]),
        }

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

    def at_mean_costs(self, costs, *, n_prefixes, tradeoffs=()):
        """Give each method's scores at these mean costs."""
        wanted = [0, 0.85 * costs[0], *costs, 1.15 * costs[-1]]
        curve = self.model.cost_curve(self.X_test, self.y_test, mean_budgets=wanted)
        curves = {
            OURS: list(zip(curve.mean_cost, 100 * curve.score, strict=True)),
            ONE_STEP: self._one_step_curve(costs[-1]),
            FIXED: self._fixed_curve(min(n_prefixes, len(self.order))),
        }
        if len(tradeoffs):
            curves[CEGB] = [self._cegb(tradeoff) for tradeoff in tradeoffs]
        return {
            method: np.interp(costs, *np.transpose(sorted([curves[OURS][0], *points])))
            for method, points in curves.items()
        }

    def _one_step(self, threshold, budget=np.inf):
        agent, plan = self.model._agent, Plan("step", "step", threshold, budget, np.inf)
        run = serve_from_table(Run(agent, plan, len(self.y_test)), self.X_test)
        return run.costs.mean(), self.score(agent.policy.task.prediction(run.beliefs))

    def _one_step_curve(self, top):
        points = []
        for threshold in np.arange(0, -14, -0.6):
            points.append(self._one_step(threshold))
            if points[-1][0] > top:
                break
        return points

    def _prefix(self, size):
        """Give the predictions, confidences and costs of a model on a prefix."""
        if size not in self._prefixes:
            layout, columns = self.layout, self.layout.columns(self.order[:size])
            model = narrow_estimator(
                self.estimator, columns, layout.n_columns, column_names(self.X)
            )
            seeds = [
                name for name in model.get_params() if name.endswith("random_state")
            ]
            model.set_params(**dict.fromkeys(seeds, self.seed))
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # epochs are set
                model.fit(take_columns(self.X, columns), self.y)
            table = take_columns(self.X_test, columns)
            sure = model.predict_proba(table).max(axis=1) if self.classifies else None
            held = np.zeros((len(self.y_test), layout.n_columns), dtype=bool)
            held[:, columns] = True
            self._prefixes[size] = model.predict(table), sure, self._cost(held)
        return self._prefixes[size]

    def _cost(self, cells):
        """Charge rows for these cells; as in skfs, a missing one is free."""
        if hasattr(self.X_test, "isna"):
            cells = cells & ~self.X_test.isna().to_numpy()
        groups = [cells[:, columns].any(axis=1) for columns in self.layout.groups]
        return self.layout.cost_of_masks(np.column_stack(groups))

    def _fixed_curve(self, n_prefixes):
        prefixes = [self._prefix(size) for size in range(1, n_prefixes + 1)]
        if not self.classifies:
            return [(cost.mean(), self.score(answers)) for answers, _, cost in prefixes]
        answers, sure, costs = map(np.array, zip(*prefixes, strict=True))
        sure[-1], rows, points = 2, np.arange(len(self.y_test)), []
        for level in [0, *(1 - np.geomspace(0.6, 1e-5, 80)), 2]:
            stops = (sure >= level).argmax(axis=0)
            points.append((costs[stops, rows].mean(), self.score(answers[stops, rows])))
        return points

    def _cegb(self, tradeoff):
        import lightgbm

        layout = self.layout
        alone = layout.cost_of_masks(np.eye(layout.n_groups, dtype=bool))
        kind = lightgbm.LGBMClassifier if self.classifies else lightgbm.LGBMRegressor
        model = kind(
            n_estimators=60,
            learning_rate=0.15,
            num_leaves=15,
            cegb_tradeoff=tradeoff * (1 if self.classifies else self.y.var()),
            cegb_penalty_feature_lazy=list(
                (alone / alone.mean())[layout.group_of_column()]
            ),
            n_jobs=1,
            random_state=self.seed,
            verbose=-1,
        )
        X, X_test = map(_plain_names, (self.X, self.X_test))
        leaves = model.fit(X, self.y).predict(X_test, pred_leaf=True)
        used = np.zeros(X_test.shape, dtype=bool)
        trees = model.booster_.dump_model()["tree_info"]
        for tree, reached in zip(trees, leaves.reshape(len(used), -1).T, strict=True):
            for leaf, path in _paths(tree["tree_structure"], ()):
                used[np.ix_(reached == leaf, np.array(path, dtype=int))] = True
        return self._cost(used).mean(), self.score(model.predict(X_test))


def _plain_names(X):
    """LightGBM refuses punctuation in column names."""
    names = [f"x{at}" for at in range(X.shape[1])]
    return X.set_axis(names, axis=1) if hasattr(X, "iloc") else X


def _paths(node, path):
    if "split_feature" not in node:
        yield node.get("leaf_index", 0), path
        return
    for side in "left_child", "right_child":
        yield from _paths(node[side], (*path, node["split_feature"]))


def budget_table(trials, budgets):
    """Give one row per method, of scores under each hard budget."""
    scores = defaultdict(list)
    for trial in trials:
        found = [trial.at_budget(budget) for budget in budgets]
        for method in found[0]:
            scores[method].append([each[method] for each in found])
    return _rows(scores, [f"Budget {budget:g}" for budget in budgets])


def curve_table(trials, costs, **options):
    """Give one row per method, of scores at each mean cost."""
    scores = defaultdict(list)
    for trial in trials:
        for method, values in trial.at_mean_costs(costs, **options).items():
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
    seconds = spread([trial.seconds for trial in trials], digits=0)
    policies = ", ".join(f"`{trial.model.policy_}`" for trial in trials)
    return f"A fit took {seconds} CPU seconds. `policy_` by seed: {policies}."


def _rows(scores, headings):
    return [
        {
            "Method": method,
            **dict(zip(headings, map(spread, np.transpose(values)), strict=True)),
            "Mean": spread(np.mean(values, axis=1)),
        }
        for method, values in scores.items()
    ]
