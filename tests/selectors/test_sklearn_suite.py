"""scikit-learn's own installed tests of its selector, run on ours."""

import pytest
from sklearn.feature_selection.tests import test_sequential as theirs

import skfs

# These two assert refusals that skfs lifts.
LIFTED = {
    "test_bad_n_features_to_select",
    "test_fit_rejects_params_with_no_routing_enabled",
}

globals().update(
    (name, test)
    for name, test in vars(theirs).items()
    if name.startswith("test_") and name not in LIFTED
)


@pytest.fixture(autouse=True)
def swap_in_ours(monkeypatch):
    monkeypatch.setattr(
        theirs, "SequentialFeatureSelector", skfs.SequentialFeatureSelector
    )
