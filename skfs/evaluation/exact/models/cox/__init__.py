"""scikit-survival's Cox model. It is plain numpy, so nothing has to be compiled."""

from ..._protocol import Entry

MODELS = {
    "CoxPHSurvivalAnalysis": Entry(
        "_model", "CoxModel", "alpha n_iter ties tol verbose"
    )
}
