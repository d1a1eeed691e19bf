"""Naive Bayes, whose log-likelihoods add over columns."""

MODELS = {
    "GaussianNB": ("_naive_bayes", "GaussianBayesModel"),
    "BernoulliNB": ("_naive_bayes", "BernoulliBayesModel"),
    "CategoricalNB": ("_naive_bayes", "CategoricalBayesModel"),
}
