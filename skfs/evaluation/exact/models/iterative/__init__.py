"""Linear models that a solver fits step by step."""

from ..._protocol import Entry

MODELS = {
    "LogisticRegression": Entry(
        "_logistic",
        "LogisticModel",
        "C class_weight dual fit_intercept intercept_scaling l1_ratio max_iter "
        "multi_class n_jobs penalty random_state solver tol verbose warm_start",
    ),
}
