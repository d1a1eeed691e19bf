"""Naive Bayes, whose log-likelihoods add over columns."""

from ..._protocol import Entry

_SMOOTHED = "alpha class_prior fit_prior force_alpha"

MODELS = {
    "GaussianNB": Entry("_gaussian", "GaussianBayesModel", "priors var_smoothing"),
    "MultinomialNB": Entry("_counts", "MultinomialBayesModel", _SMOOTHED),
    "ComplementNB": Entry("_counts", "ComplementBayesModel", f"{_SMOOTHED} norm"),
    "BernoulliNB": Entry("_counts", "BernoulliBayesModel", f"{_SMOOTHED} binarize"),
    "CategoricalNB": Entry(
        "_categorical", "CategoricalBayesModel", f"{_SMOOTHED} min_categories"
    ),
}
