"""What the tests of the iteratively fitted models share."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from skfs.evaluation.exact.metrics import find_metric
from tests.evaluation.exact.differential import Case, awkward, random_batch
from tests.evaluation.exact.models.linear_checks import model_of

_DEFAULTS = LogisticRegression().get_params()
L1 = {"penalty": "l1"} if _DEFAULTS.get("penalty") == "l2" else {"l1_ratio": 1}
HAS_NEWTON_CD = _DEFAULTS["solver"] == "auto"
# On these, a solver may take steps that cannot be foreseen.
BADLY_SCALED = ("scales", "offsets", "float32")
WILD = (*BADLY_SCALED, "rare", "separable", "wide")


class OwnScoreCase(Case):
    """A case that is scored by the estimator's own ``score``."""

    def __init__(self, estimator, X, y, weight=None):
        super().__init__(estimator, find_metric(None, estimator), X, y, weight)

    def real_score(self, columns):
        weight = None if self.weight is None else self.weight[self.test]
        fitted = self._fit(self.train, columns)
        return fitted.score(self.X[self.test][:, columns], self.y[self.test], weight)


class DecisionCase(Case):
    """A case whose row losses are the decision values of the rows' own classes."""

    def __init__(self, estimator, X, y, weight=None):
        super().__init__(estimator, "decision", X, y, weight)

    def real_row_losses(self, columns):
        fitted = self._fit(self.train, columns)
        values = fitted.decision_function(self.X[self.test][:, columns])
        if values.ndim == 1:
            return values
        return values[self.y[self.test, None] == fitted.classes_]


def row_widths(case, size=4, hard=False):
    """Assert that the intervals hold each real row loss, and give their widths."""
    batch = random_batch(case.X.shape[1], size, size, 1)
    return case.check_row_losses(model_of(case), *batch, hard)


def positive(kind, seed=0, **shape):
    """Make awkward data with a skewed, positive target."""
    X, signal = awkward(kind, seed, 0, **shape)
    return X, np.random.default_rng(seed).gamma(2, np.exp(signal / 2))
