"""The stages that find an order and a Q-function: with networks, or the estimator."""

from dataclasses import replace

from .._tuning import TUNING
from ..masking import (
    Masking,
    Masks,
    PlanningNetworks,
    Predictors,
    Prior,
    Visited,
    blend,
)
from ..policy import (
    Policy,
    Predictor,
    Simulator,
)
from ._learner import Report
from ._order import forward_order
from ._scoring import whole_row_beliefs
from ._training import Training


def split_rounds(training: Training, policy: Policy) -> tuple[list[float], list[float]]:
    """Give the temperatures of the networks' rounds, and of the estimator's."""
    temperatures = training.settings.temperatures if len(policy.ranks) else []
    if training.settings.networks_plan:
        return temperatures, []
    if not training.masking.learns_from_masks:
        return [], temperatures
    n_late = max(1, int(TUNING.estimator_rounds * len(temperatures)))
    return temperatures[:-n_late], temperatures[-n_late:]


def plan_with_networks(
    training: Training, policy: Policy, temperatures: list[float]
) -> tuple[Policy, Masks, Predictors | None, list[Report]]:
    """Find an order and a policy, with networks that follow the policy's masks."""
    data, settings, rng = training.data, training.settings, training.rng
    masks = Masks(data, policy.order)
    history: list[Report] = []
    guides = training.masking.learns_from_masks and len(policy.ranks)
    if not (guides or settings.blend) or not training.encoder.spans[-1]:
        return policy, masks, None, history
    networks = PlanningNetworks(data, training.inputs, training.encoder.spans, rng)
    fitted = networks.learn(masks, TUNING.first_passes, rng)
    policy = find_order(training, fitted.held_out, policy)
    masks = Masks(data, policy.order, training.learner.uses_order)
    n_passes = TUNING.later_passes / max(len(settings.temperatures), 1)
    for at, temperature in enumerate(temperatures):
        simulator = training.simulator(fitted.held_out)
        policy, visited, report = play_round(training, simulator, policy, temperature)
        history.append(report)
        fitted = networks.learn(replace(masks, visited=visited), n_passes, rng)
        if at == len(temperatures) // 2 and settings.networks_plan:
            policy = find_order(training, fitted.held_out, policy)
            masks = replace(masks, order=policy.order)
    if not temperatures and (settings.networks_plan or settings.blend):
        fitted = networks.learn(masks, TUNING.later_passes, rng)
        policy = find_order(training, fitted.held_out, policy)
    return policy, replace(masks, order=policy.order), fitted, history


def plan_with_estimator(
    training: Training,
    policy: Policy,
    masks: Masks,
    networks: Predictors | None,
    temperatures: list[float],
) -> tuple[Policy, Predictors]:
    """Fit the estimator per fold, on the masks that the policy so far explores."""
    data, masking, rng = training.data, training.masking, training.rng
    training.progress.set_description("fitting the estimator")
    if not len(policy.ranks) + len(data.opening):
        prior = Prior(data.task)
        return policy, Predictors(prior, prior, prior, familiarity=0.0)
    if networks is not None and policy.q is not None:
        rows = data.draw(data.usable, max(masking.n_masks() // TUNING.copies, 1), rng)
        simulator = training.simulator(networks.held_out)
        episodes = training.learner.play(simulator, policy, rows, temperatures[0])
        masks = replace(masks, visited=episodes.visited)
    if training.learner.uses_order and (preview := masking.preview(masks, rng)):
        policy = find_order(training, preview, policy, masking.order_search)
        masks = replace(masks, order=policy.order, settled=True)
    fitted = masking.fit(masks, rng, folds=True)
    if training.settings.blend and networks is not None:
        fitted = blend(fitted, networks)
    return replace(policy, subsets=fitted.subsets), fitted


def find_order(
    training: Training,
    predictor: Predictor,
    policy: Policy,
    search: tuple[int, int, bool] = Masking.order_search,
) -> Policy:
    """Find the fixed order with these beliefs, having first aimed at ``min_recall``."""
    data, simulator = training.data, training.simulator(predictor)
    if data.task.min_recall is not None and policy.task is data.task:
        rows, stands_for = data.sample(data.held_out, TUNING.order_rows, training.rng)
        beliefs, weights = whole_row_beliefs(simulator, rows), data.frequencies[rows]
        task = data.task.aimed_at_recall(
            beliefs, data.truth[rows], weights * stands_for
        )
        policy = replace(policy, task=task)
    if not training.learner.uses_order or not len(policy.ranks):
        return policy
    n_steps, width, thorough = search
    return forward_order(
        simulator, data, policy, training.rng, n_steps, width, thorough=thorough
    )


def play_round(
    training: Training, simulator: Simulator, policy: Policy, temperature: float
) -> tuple[Policy, Visited, Report]:
    training.progress.set_description("fitted Q")
    result = training.learner.round(simulator, policy, temperature)
    training.progress.update()
    return result
