"""What a policy's errors cost, in the units of its prices."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier

from ..serving import Acquisition
from ._inputs import check_same_targets


def stakes_of(policy: Any) -> dict[str, Any]:
    """Give the stakes of a fitted estimator or a tree, as plain data."""
    if hasattr(policy, "to_dict"):
        return policy.to_dict()["stakes"]
    task, reward = policy._agent.task, policy._limits().reward
    stakes = dict.fromkeys(["error_costs", "abstain_cost", "reward"])
    if is_classifier(policy):
        stakes["class_weights"] = task.class_weights.tolist()
    else:  # targets count equally after scaling
        variances = np.ravel(task.scale) ** 2
        stakes["target_weights"] = (
            variances.mean() / variances / len(variances)
        ).tolist()
    if getattr(task, "error_costs", None) is not None:
        stakes.update(
            error_costs=task.error_costs.tolist(), abstain_cost=task.abstain_cost
        )
    elif reward != np.inf:
        stakes["reward"] = reward
    return stakes


def has_stakes(stakes: dict[str, Any]) -> bool:
    """Tell whether errors have a price."""
    return stakes["error_costs"] is not None or stakes["reward"] is not None


def class_codes(y: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Give each label's position in ``classes``."""
    position = {label: at for at, label in enumerate(classes.tolist())}
    if unknown := set(y.tolist()) - set(position):
        raise ValueError(
            f"y has the classes {sorted(unknown, key=str)}, for which the policy has "
            f"no entry. The fitted classes are {classes.tolist()}."
        )
    return np.array([position[label] for label in y.tolist()], dtype=np.intp)


def squared_errors(y: np.ndarray, result: Acquisition) -> np.ndarray:
    """Give an array of shape (n_rows, n_targets)."""
    check_same_targets(y, result.prediction)
    return np.square(y - result.prediction).reshape(len(y), -1)


def error_costs(policy: Any, y: np.ndarray, result: Acquisition) -> np.ndarray:
    """Give what each row's answer cost; NaN if errors have no price."""
    stakes = stakes_of(policy)
    if stakes["error_costs"] is not None:
        true = class_codes(y, policy.classes_)
        said = class_codes(result.prediction, policy.classes_)
        errors = np.array(stakes["error_costs"])[true, said]
        return np.where(result.abstained, stakes["abstain_cost"] or 0.0, errors)
    reward = np.nan if stakes["reward"] is None else stakes["reward"]
    if not is_classifier(policy):
        return reward * squared_errors(y, result) @ stakes["target_weights"]
    true = y[:, None] == policy.classes_
    weights = np.where(true.any(axis=1), true @ stakes["class_weights"], 1.0)
    return reward * weights * (result.prediction != y)
