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
