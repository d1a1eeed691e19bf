"""Sphinx settings: ``sphinx-build -W docs docs/_build``."""

import skfs

project = "skfs"
author = copyright = "the skfs developers"
release = skfs.__version__

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]
exclude_patterns = ["_build"]
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_default_options = {"members": True, "inherited-members": "BaseEstimator"}
numpydoc_show_class_members = False
html_theme_options = {"page_width": "1200px"}


def _skip_inherited_from_sklearn(app, what, name, member, skip, options):
    # Their docstrings link into scikit-learn's own site, which documents them.
    return skip or str(getattr(member, "__module__", "")).startswith("sklearn.")


def setup(app):
    app.connect("autodoc-skip-member", _skip_inherited_from_sklearn)
