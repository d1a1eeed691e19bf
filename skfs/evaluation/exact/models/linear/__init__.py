"""Linear models that have a closed form."""

MODELS = {
    "LinearRegression": ("_least_squares", "LeastSquaresModel"),
    "Ridge": ("_least_squares", "LeastSquaresModel"),
    "RidgeClassifier": ("_least_squares", "LeastSquaresModel"),
    "LinearDiscriminantAnalysis": ("_discriminant", "DiscriminantModel"),
}
