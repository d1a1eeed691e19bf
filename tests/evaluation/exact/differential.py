"""Awkward data, and the check that an exact model's intervals hold a real refit."""

import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.metrics import get_scorer
from sklearn.utils.validation import has_fit_parameter

from skfs.evaluation.exact._protocol import Changes, Fold

KINDS = [
    "plain",
    "duplicate",
    "constant",
    "discrete",
    "binary",
    "collinear",
    "scales",
    "offsets",
    "float32",
    "wide",
    "rare",
    "separable",
]
CLASSIFICATION_SCORINGS = [
    "accuracy",
    "balanced_accuracy",
    "f1",
    "f1_macro",
    "f1_micro",
    "f1_weighted",
    "precision",
    "precision_macro",
    "recall",
    "recall_weighted",
    "roc_auc",
    "roc_auc_ovr",
    "roc_auc_ovr_weighted",
    "average_precision",
    "neg_log_loss",
]
TWO_CLASS_SCORINGS = ["f1", "precision", "recall", "roc_auc"]
REGRESSION_SCORINGS = [
    "r2",
    "neg_mean_squared_error",
    "neg_root_mean_squared_error",
    "neg_mean_absolute_error",
]


def awkward(kind, seed=0, n_classes=2, n_rows=90, n_columns=7):
    """Make X and y of one of the KINDS. ``n_classes=0`` makes a regression."""
    rng = np.random.default_rng(seed)
    if kind == "wide":
        n_rows, n_columns = 24, 30
    X = rng.normal(size=(n_rows, n_columns))
    signal = X[:, :3] @ [1.0, -0.8, 0.6] + 0.7 * rng.normal(size=n_rows)
    y = signal
    if n_classes:
        y = np.argsort(np.argsort(signal)) * n_classes // n_rows
    if kind == "duplicate":
        X[:, 3], X[:, 4] = X[:, 0], -X[:, 1]
        X[-10:] = X[:10]
    elif kind == "constant":
        X[:, 1], X[:, 3], X[:, 4] = 0.1, 0, np.arange(n_rows) == 5
    elif kind == "discrete":
        X = np.clip(np.round(X + 1.5), 0, 3)
    elif kind == "binary":
        X = (rng.normal(size=n_columns) / 2 < X).astype(float)
    elif kind == "collinear":
        X[:, 3] = X[:, 0] + X[:, 1]
        X[:, 4] = X[:, 2] + 1e-7 * rng.normal(size=n_rows)
    elif kind == "scales":
        X *= 10.0 ** rng.integers(-6, 7, n_columns)
    elif kind == "offsets":
        X += 10.0 ** rng.integers(0, 9, n_columns)
    elif kind == "float32":
        X = (X + 10.0 ** rng.integers(-1, 3, n_columns)).astype(np.float32)
    elif kind == "rare" and n_classes:
        y = np.minimum(y, n_classes - 2)
        y[rng.choice(n_rows, rng.integers(1, 5), replace=False)] = n_classes - 1
    elif kind == "separable":
        X[:, 0] += 8 * y
        X[:, 3] = y > np.median(y)
        y[-2:] = y[:2]
    return X, y


def random_weights(n_rows, seed=0):
    """Make fractional weights or, for odd seeds, whole ones with some zeros."""
    rng = np.random.default_rng(seed)
    if seed % 2:
        return rng.integers(0, 4, n_rows).astype(float)
    return rng.uniform(0.1, 3, n_rows)


def pack(moves):
    """Make Changes from (adds, columns) pairs."""
    return Changes(
        np.array([j for _, columns in moves for j in columns], dtype=np.intp),
        np.cumsum([0] + [len(columns) for _, columns in moves], dtype=np.intp),
        np.array([adds for adds, _ in moves], dtype=bool),
    )


def subsets(base, changes):
    """List the columns of each changed subset."""
    parts = np.split(changes.columns, changes.offsets[1:-1])
    return [
        np.union1d(base, part) if adds else np.setdiff1d(base, part)
        for adds, part in zip(changes.adds, parts, strict=True)
    ]


def random_batch(n_columns, size, seed=0, n_single=2):
    """Draw a base of ``size`` columns, and changes to it of every kind."""
    order = np.random.default_rng(seed).permutation(n_columns)
    inside, outside = order[:size], order[size:]
    moves = [(True, [j]) for j in outside[:n_single]]
    if len(outside) > 1:
        moves.append((True, sorted(outside[-2:])))
    if size > 0:
        moves.append((True, []))
    if size > 1:
        moves += [(False, [j]) for j in inside[:n_single]]
    if size > 2:
        moves.append((False, sorted(inside[-2:])))
    return np.sort(inside).astype(np.intp), pack(moves)


@dataclass
class Case:
    """An estimator on one split, both as a Fold and as real refits.

    Every third row is a test row, unless ``leave_one_out``.
    """

    estimator: object
    scoring: str
    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray | None = None
    leave_one_out: bool = False

    def __post_init__(self):
        rows = np.arange(len(self.y))
        self.train, self.test = rows[rows % 3 > 0], rows[::3]
        if self.leave_one_out:
            self.train = self.test = rows

    def fold(self):
        if is_classifier(self.estimator):
            classes, y = np.unique(self.y, return_inverse=True)
        else:
            classes, y = None, self.y.astype(float)
        X, weighted = self.X.astype(float), self.weight is not None
        single = np.float32 in (self.X.dtype, self.y.dtype)
        return Fold(
            X[self.train],
            X[self.test],
            y[self.train],
            y[self.test],
            classes,
            self.weight[self.train] if weighted and self._weighs else None,
            self.weight[self.test] if weighted else None,
            float(np.finfo(np.float32 if single else np.float64).eps),
        )

    @property
    def _weighs(self):
        return has_fit_parameter(self.estimator, "sample_weight")

    def _fit(self, train, columns):
        weighs = self.weight is not None and self._weighs
        params = {"sample_weight": self.weight[train]} if weighs else {}
        X = self.X[:, columns][train]
        return clone(self.estimator).fit(X, self.y[train], **params)

    def _losses(self, fitted, rows, columns):
        X, y = self.X[:, columns][rows], self.y[rows]
        if self.scoring == "accuracy":
            return fitted.predict(X) != y
        if self.scoring == "neg_log_loss":
            proba = fitted.predict_proba(X)
            given = (proba * (y[:, None] == fitted.classes_)).sum(axis=1)
            eps = np.finfo(proba.dtype).eps
            return -np.log(np.clip(given, eps, 1 - eps))
        power = 1 if self.scoring == "neg_mean_absolute_error" else 2
        return np.abs(fitted.predict(X) - y) ** power

    def real_score(self, columns):
        weighted = self.weight is not None
        params = {"sample_weight": self.weight[self.test]} if weighted else {}
        fitted = self._fit(self.train, columns)
        X = self.X[:, columns][self.test]
        return get_scorer(self.scoring)(fitted, X, self.y[self.test], **params)

    def real_row_losses(self, columns):
        return self._losses(self._fit(self.train, columns), self.test, columns)

    def real_left_out_losses(self, columns, rows):
        return [
            self._losses(self._fit(np.delete(self.train, i), columns), [i], columns)[0]
            for i in rows
        ]

    def check_scores(self, model, base, changes, hard=False):
        """Assert that the intervals hold the real scores, and give their widths.

        Unless the case is ``hard``, at least half of them have to be narrow too.
        """
        answer = model.scores(base, changes)
        return _check(answer, self.real_score, base, changes, hard)

    def check_row_losses(self, model, base, changes, hard=False):
        answer = model.row_losses(base, changes)
        return _check(answer, self.real_row_losses, base, changes, hard)

    def check_left_out_losses(self, model, base, changes, rows, hard=False):
        answer = model.left_out_losses(base, changes, rows)
        refit = partial(self.real_left_out_losses, rows=rows)
        return _check(answer, refit, base, changes, hard)


def _check(answer, refit, base, changes, hard):
    assert answer.shape[:2] == (3, len(changes.adds))
    for i, columns in enumerate(subsets(base, changes)):
        estimate, low, high = answer[:, i].reshape(3, -1)
        unsure = np.isnan(estimate) & (low == -np.inf) & (high == np.inf)
        if unsure.all():
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            real = np.array(refit(columns), dtype=float, ndmin=1)
        for value in (real, estimate):
            held = unsure | ((low <= value) & (value <= high))
            assert held.all(), (columns, value[~held], low[~held], high[~held])
    widths = answer[2] - answer[1]
    narrow = widths < (1 + np.abs(answer[0])) / 2
    assert hard or narrow.mean() >= 0.5, f"Only {narrow.mean():.0%} are bounded."
    return widths
