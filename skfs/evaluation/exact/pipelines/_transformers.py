"""What is known of each transformer that treats every column on its own."""

from enum import Flag, auto
from numbers import Integral
from typing import Any

import numpy as np

from ....features import nested_estimators, sklearn_name
from .._protocol import Declined
from .._registry import decline_unknown


class Trait(Flag):
    """How a transformer's output for a column can depend on the other columns."""

    NONE = 0
    COMPUTES = auto()  # in the precision that the columns have together
    ROUNDS = auto()  # its last bit depends on the order of a sum, so on the layout
    JUMPS = auto()  # the last bit of its input can change its output by much
    KEEPS_DTYPE = auto()  # it works in, or refuses, the dtype they have together
    WIDENS = auto()  # a column may become several


_TRAITS = {
    "StandardScaler": Trait.COMPUTES | Trait.ROUNDS,
    "MinMaxScaler": Trait.COMPUTES,
    "MaxAbsScaler": Trait.COMPUTES,
    "RobustScaler": Trait.COMPUTES,
    "PowerTransformer": Trait.COMPUTES | Trait.ROUNDS | Trait.JUMPS,
    "QuantileTransformer": Trait.COMPUTES | Trait.JUMPS,
    "Binarizer": Trait.COMPUTES | Trait.JUMPS,
    "KBinsDiscretizer": Trait.COMPUTES | Trait.JUMPS | Trait.WIDENS,
    "SplineTransformer": Trait.COMPUTES | Trait.JUMPS | Trait.WIDENS,
    "FunctionTransformer": Trait.COMPUTES | Trait.ROUNDS | Trait.KEEPS_DTYPE,
    "SimpleImputer": Trait.NONE,
    "OneHotEncoder": Trait.JUMPS | Trait.WIDENS,
    "OrdinalEncoder": Trait.JUMPS,
    "TargetEncoder": Trait.JUMPS | Trait.WIDENS,
}
_ENCODING = "categories dtype handle_unknown max_categories min_frequency"
# Any other parameter that is set away from its default might mix columns.
_KNOWN = {
    "StandardScaler": "copy with_mean with_std",
    "MinMaxScaler": "clip copy feature_range",
    "MaxAbsScaler": "clip copy",
    "RobustScaler": "copy quantile_range unit_variance with_centering with_scaling",
    "PowerTransformer": "copy method standardize",
    "QuantileTransformer": (
        "copy ignore_implicit_zeros n_quantiles output_distribution random_state "
        "subsample"
    ),
    "Binarizer": "copy threshold",
    "KBinsDiscretizer": (
        "dtype encode n_bins quantile_method random_state strategy subsample"
    ),
    "SplineTransformer": (
        "degree extrapolation handle_missing include_bias knots n_knots order "
        "sparse_output"
    ),
    "FunctionTransformer": (
        "accept_sparse check_inverse feature_names_out func inv_kw_args inverse_func "
        "kw_args validate"
    ),
    "SimpleImputer": (
        "add_indicator copy fill_value keep_empty_features missing_values strategy"
    ),
    "OneHotEncoder": f"{_ENCODING} drop feature_name_combiner sparse_output",
    "OrdinalEncoder": f"{_ENCODING} encoded_missing_value unknown_value",
    "TargetEncoder": "categories cv random_state shuffle smooth target_type",
}
# Smooth functions of one cell. Any other function might mix columns.
_FUNCTIONS = (np.log, np.log1p, np.log2, np.log10, np.sqrt, np.cbrt, np.arcsinh)


def check_known(step: Any) -> None:
    """Decline a column-wise step for a parameter that came with a later release."""
    decline_unknown(step, _KNOWN[type(step).__name__])


def find_traits(step: Any, n_rows: int) -> Trait:
    """Give the traits of a column-wise step, and decline any other step."""
    name = sklearn_name(step)
    if name not in _TRAITS:
        raise Declined(
            f"The step {type(step).__name__} is not known to treat each column on its "
            f"own. Those that are: {', '.join(_TRAITS)}."
        )
    check_known(step)
    if _draws_afresh(step, n_rows):
        raise Declined(
            f"{name} draws rows at random in each fit. Seed it, or its cv, with an int."
        )
    if name == "FunctionTransformer" and (step.func not in _FUNCTIONS or step.kw_args):
        raise Declined(
            "The function of a FunctionTransformer might mix columns. Known not to "
            f"are numpy's {', '.join(function.__name__ for function in _FUNCTIONS)}."
        )
    if name == "KBinsDiscretizer" and step.strategy == "kmeans":
        raise Declined(
            "The k-means bins of KBinsDiscretizer vary with threading. Use another "
            "strategy."
        )
    if name == "KBinsDiscretizer" and step.encode == "ordinal":
        return _TRAITS[name] & ~Trait.WIDENS
    if name == "SimpleImputer":
        if callable(step.strategy):
            raise Declined(
                "SimpleImputer has a function as its strategy. Name one, such as "
                "'median'."
            )
        traits = Trait.WIDENS if step.add_indicator else Trait.NONE
        averages = step.strategy in ("mean", "median")
        return traits | (Trait.COMPUTES if averages else Trait.KEEPS_DTYPE)
    return _TRAITS[name]


def is_column_wise(steps: Any, n_rows: int) -> bool:
    """Tell whether preprocessing, however nested, treats each column on its own."""
    try:
        for step in nested_estimators(steps):
            if sklearn_name(step) not in ("Pipeline", "ColumnTransformer"):
                find_traits(step, n_rows)
    except Declined:
        return False
    return True


def _draws_afresh(step: Any, n_rows: int) -> bool:
    if sklearn_name(step) == "TargetEncoder":
        if sklearn_name(step.cv) in ("KFold", "StratifiedKFold"):
            step = step.cv
        elif not isinstance(step.cv, Integral):
            return True
        draws = bool(getattr(step, "shuffle", True))
    else:
        subsample = getattr(step, "subsample", None)
        draws = isinstance(subsample, Integral) and n_rows > int(subsample)
    return draws and not isinstance(getattr(step, "random_state", None), Integral)


def makes_sparse(step: Any) -> bool:
    """Tell whether the step makes a sparse matrix of dense input."""
    return bool(getattr(step, "sparse_output", False)) or (
        getattr(step, "encode", None) == "onehot"
    )


def takes_sparse(step: Any) -> bool:
    """Tell whether the step gives the same numbers for sparse and dense input."""
    name = sklearn_name(step)
    return name == "MaxAbsScaler" or (name == "StandardScaler" and not step.with_mean)


def output_sources(fitted: Any, n_inputs: int) -> np.ndarray:
    """Give the input column behind each output column of a fitted step."""
    name, inputs = sklearn_name(fitted), np.arange(n_inputs)
    if name == "SimpleImputer":
        # A column with no value to learn from gets NaN as its statistic, and goes.
        kept = inputs[fitted.statistics_ == fitted.statistics_]
        flagged = fitted.indicator_.features_ if fitted.add_indicator else inputs[:0]
        return np.concatenate([kept, flagged])
    if name == "OneHotEncoder":
        return np.repeat(inputs, _one_hot_widths(fitted))
    if name == "KBinsDiscretizer" and fitted.encode != "ordinal":
        return np.repeat(inputs, fitted.n_bins_)
    if name == "SplineTransformer":
        return np.repeat(inputs, fitted.n_features_out_ // n_inputs)
    if name == "TargetEncoder":
        return np.repeat(inputs, len(fitted.encodings_) // n_inputs)
    return inputs


def _one_hot_widths(encoder: Any) -> np.ndarray:
    widths = np.array([len(levels) for levels in encoder.categories_])
    for column, rare in enumerate(getattr(encoder, "infrequent_categories_", ())):
        if rare is not None:
            widths[column] -= len(rare) - 1
    if encoder.drop_idx_ is not None:
        widths -= np.array([index is not None for index in encoder.drop_idx_])
    return widths
