"""Linear models that have a closed form."""

from ..._protocol import Entry

_CHOOSING = "alphas cv fit_intercept scoring store_cv_results"

MODELS = {
    "LinearRegression": Entry(
        "_least_squares",
        "LeastSquaresModel",
        "copy_X fit_intercept n_jobs positive tol",
    ),
    "Ridge": Entry(
        "_least_squares",
        "LeastSquaresModel",
        "alpha copy_X fit_intercept max_iter positive random_state solver tol",
    ),
    "RidgeClassifier": Entry(
        "_least_squares",
        "LeastSquaresModel",
        "alpha copy_X fit_intercept max_iter positive random_state solver tol "
        "class_weight",
    ),
    "RidgeCV": Entry(
        "_ridge_cv", "RidgeCVModel", f"{_CHOOSING} alpha_per_target gcv_mode"
    ),
    "RidgeClassifierCV": Entry(
        "_ridge_cv", "RidgeCVModel", f"{_CHOOSING} class_weight"
    ),
    "LinearDiscriminantAnalysis": Entry(
        "_discriminant",
        "DiscriminantModel",
        "covariance_estimator n_components priors shrinkage solver "
        "store_covariance tol",
    ),
}
