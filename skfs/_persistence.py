"""The version stamp on pickled estimators."""

from typing import Any

from sklearn.base import BaseEstimator

# Raise this, and migrate in __setstate__, when fitted state changes its meaning.
FORMAT_VERSION = 1


class VersionedEstimator(BaseEstimator):
    """An estimator whose pickles say which layout of fitted state they hold."""

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_skfs_format": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop("_skfs_format")
        if version > FORMAT_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was stored in format {version}, and "
                f"this skfs reads formats up to {FORMAT_VERSION}. Upgrade skfs."
            )
        super().__setstate__(state)
