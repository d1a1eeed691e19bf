"""Linear models that a solver fits step by step."""

from ..._protocol import Entry

_SOLVED = "fit_intercept max_iter tol"
_CLASSIFIER = f"{_SOLVED} C class_weight dual intercept_scaling multi_class penalty"
_GLM = Entry(
    "_glm", "GLMModel", f"{_SOLVED} alpha l1_ratio link power solver verbose warm_start"
)
_LASSO = Entry(
    "_lasso",
    "LassoModel",
    f"{_SOLVED} alpha copy_X l1_ratio positive precompute random_state selection "
    "warm_start",
)

MODELS = {
    "LogisticRegression": Entry(
        "_logistic",
        "LogisticModel",
        f"{_CLASSIFIER} alpha l1_ratio n_jobs random_state solver verbose warm_start",
    ),
    "LinearSVC": Entry(
        "_liblinear", "LinearSVCModel", f"{_CLASSIFIER} loss random_state verbose"
    ),
    "PoissonRegressor": _GLM,
    "GammaRegressor": _GLM,
    "TweedieRegressor": _GLM,
    "Lasso": _LASSO,
    "ElasticNet": _LASSO,
}
