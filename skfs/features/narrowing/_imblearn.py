"""imbalanced-learn's SMOTENC, which needs both categories and numbers."""

from typing import Any, ClassVar

from .._clone import clone
from .._estimators import is_a
from ._kept import Kept
from ._rules import Library
from ._sklearn import ScikitLearn


def _spelled_out(value: Any, kept: Kept) -> Any:
    """Name the columns that "auto" picks, if the dtypes are known."""
    if isinstance(value, str) and kept.schema is not None:
        return list(kept.schema.select_dtypes("category"))
    return value


def _categorical(value: Any, kept: Kept, setting: str) -> Any:
    return kept.narrow_key(_spelled_out(value, kept), setting)


class Smotenc(Library):
    rules: ClassVar = {"categorical_features": _categorical}

    def owns(self, step: Any) -> bool:
        return is_a(step, "SMOTENC")

    def narrow(self, step: Any, kept: Kept) -> Any:
        from imblearn.over_sampling import SMOTE, SMOTEN

        changes = self.changes(step, kept)
        left = changes["categorical_features"]
        shared = ("sampling_strategy", "random_state", "k_neighbors")
        options = {name: getattr(step, name) for name in shared}
        if not left:
            return SMOTE(**options)
        if isinstance(left, list) and kept.mask is not None:
            if len(set(left)) == kept.mask.sum():
                return SMOTEN(**options)
            changes["categorical_encoder"] = _narrow_encoder(step, kept)
        return clone(step).set_params(**changes)

    def output(self, step: Any, kept: Kept) -> Kept:
        return kept


def _narrow_encoder(step: Any, kept: Kept) -> Any:
    encoder, library = step.categorical_encoder, ScikitLearn()
    if not library.settings(encoder):
        return encoder
    key = _spelled_out(step.categorical_features, kept)
    positions = kept.positions(key, "categorical_features of SMOTENC")
    return library.narrow(encoder, kept.take(positions))
