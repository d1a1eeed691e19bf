"""Linear models that have a closed form."""

from ..._protocol import Entry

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
    "LinearDiscriminantAnalysis": Entry(
        "_discriminant",
        "DiscriminantModel",
        "covariance_estimator n_components priors shrinkage solver "
        "store_covariance tol",
    ),
}
