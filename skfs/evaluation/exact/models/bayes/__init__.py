"""Naive Bayes, whose log-likelihoods add over columns."""

from ..._protocol import Entry

MODELS = {
    "GaussianNB": Entry("_naive_bayes", "GaussianBayesModel", "priors var_smoothing"),
    "BernoulliNB": Entry(
        "_naive_bayes",
        "BernoulliBayesModel",
        "alpha binarize class_prior fit_prior force_alpha",
    ),
    "CategoricalNB": Entry(
        "_naive_bayes",
        "CategoricalBayesModel",
        "alpha class_prior fit_prior force_alpha min_categories",
    ),
}
