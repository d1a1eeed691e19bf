"""One fit of a buying estimator, and the simple rivals to set beside it."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import skfs
from benchmarks._timing import timed
from skfs.features import column_names, narrow_estimator, take_columns

LEADS = "A lead is in points, with its paired standard error in brackets."


def as_categories(X):
    if not hasattr(X, "iloc"):
        return X
    return X.astype({c: "category" for c in X if X[c].dtype.kind not in "biuf"})


def split(X, y, seed, *, stratify=True, test_size=0.25):
    """Give X, y, X_test and y_test, with strings as categories."""
    y = np.asarray(y)
    X, X_test, y, y_test = train_test_split(
        as_categories(X),
        y,
        test_size=test_size,
        random_state=seed,
        stratify=y if stratify else None,
    )
    return X, y, X_test, y_test


def behind_encoders(model):
    """Put one-hot for categories, and the mean and a scaler for numbers, in front."""
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    steps = make_column_transformer(
        (one_hot, make_column_selector(dtype_include="category")),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    )
    return make_pipeline(steps, model)


@dataclass
class Trial:
    """A fit with default policy settings. Scores are in points, and row by row."""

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
            skfs.SequentialFeatureClassifier
            if self.classifies
            else skfs.SequentialFeatureRegressor
        )
        model = kind(self.estimator, random_state=self.seed, **self.settings)
        self.model, self.seconds = timed(model.fit, self.X, self.y)
        self.layout = model._agent.layout
        self._refits = {}

    @cached_property
    def order(self):
        return [self.layout.requests.index(name) for name in self.model.order_]

    def scores(self, prediction):
        """Give each test row's part in the accuracy, or in the targets' mean R2."""
        if self.classifies:
            return 100.0 * (prediction == self.y_test)
        errors = (prediction - self.y_test) ** 2 / self.y_test.var(axis=0)
        return 100 * (1 - errors.reshape(len(errors), -1).mean(axis=1))

    def acquire(self, **limits):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # of unseen levels
            return self.model.acquire(self.X_test, **limits)

    def ours(self, **limits):
        """Give the mean cost, and the rows' scores."""
        result = self.acquire(**limits)
        return result.cost.mean(), self.scores(result.prediction)

    def select(self, selector, **settings):
        """Fit one of skfs's selectors around the same estimator."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            return selector(clone(self.estimator), **settings).fit(self.X, self.y)

    def refit(self, columns, X, y):
        """Fit the estimator on some columns, with this trial's seed."""
        n_columns, names = self.layout.n_columns, column_names(X)
        model = narrow_estimator(self.estimator, columns, n_columns, names)
        seeds = [name for name in model.get_params() if name.endswith("random_state")]
        model.set_params(**dict.fromkeys(seeds, self.seed))
        return model.fit(take_columns(X, columns), y)

    def charge(self, X, groups):
        """Give what these groups cost each row; as in skfs, a missing one is free."""
        held = np.zeros((len(X), self.layout.n_groups), dtype=bool)
        missing = np.asarray(X.isna() if hasattr(X, "isna") else np.isnan(X))
        for group in groups:
            held[:, group] = ~missing[:, self.layout.groups[group]].all(axis=1)
        return self.layout.cost_of_masks(held)

    def subset(self, groups):
        """Give the rows' scores and confidences for a model on these groups alone."""
        key = frozenset(groups)
        if key not in self._refits:
            columns = self.layout.columns(sorted(key))
            model = self.refit(columns, self.X, self.y)
            table = take_columns(self.X_test, columns)
            sure = model.predict_proba(table).max(axis=1) if self.classifies else None
            self._refits[key] = self.scores(model.predict(table)), sure
        return self._refits[key]

    def fixed_curve(self, subsets):
        """Give the mean cost and the rows' scores of each subset."""
        return [
            (self.charge(self.X_test, s).mean(), self.subset(s)[0]) for s in subsets
        ]

    def cascade_curve(self, subsets):
        """Give the same for rows that climb the subsets until the model is sure."""
        scores, sure = map(np.array, zip(*map(self.subset, subsets), strict=True))
        bought = [set().union(*subsets[: at + 1]) for at in range(len(subsets))]
        costs = np.array([self.charge(self.X_test, groups) for groups in bought])
        sure[-1], rows, points = 2, np.arange(len(self.y_test)), []
        for level in [0, *(1 - np.geomspace(0.9, 1e-5, 90)), 2]:
            stops = (sure >= level).argmax(axis=0)
            points.append((costs[stops, rows].mean(), scores[stops, rows]))
        return points


def at_cost(curve, cost):
    """Give the rows' scores at a mean cost, by mixing the two nearest points."""
    costs, scores = zip(*sorted(curve, key=lambda point: point[0]), strict=True)
    place = np.interp(cost, costs, np.arange(len(costs)))
    low, share = int(place), place % 1
    return (1 - share) * scores[low] + share * scores[min(low + 1, len(costs) - 1)]


def warm_up():
    """Compile the kernels, so that no timed fit pays for it."""
    from sklearn.naive_bayes import GaussianNB

    X = np.random.default_rng(0).normal(size=(30, 2))
    skfs.SequentialFeatureClassifier(GaussianNB(), max_iter=1).fit(X, X[:, 0] > 0)
