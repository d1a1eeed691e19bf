"""Linear models that a solver fits step by step."""

MODELS = {
    "LogisticRegression": ("_logistic", "LogisticModel"),
}
