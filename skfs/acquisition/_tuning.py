"""The tuned constants of the learner, each with its reason.

Prediction reads none of them: what it needs is stored with the fitted model.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # --- Effort
    #: Rows behind a mean that steers a choice, such as a feature's gain. More would
    #: barely move it.
    sample_rows: int = 3000
    #: Folds are fitted until they hold out so many rows outside the largest class: for
    #: planning, and for an estimator that is slow to fit.
    planning_rows: int = 2500
    contest_rows: int = 400
    #: Units in a network's first layer at ``sample_rows``. They grow with the cube
    #: root of the rows, by up to a factor of two either way.
    width: int = 88

    # --- The fixed order
    #: Steps and candidates a step of the forward search, with the networks and with
    #: the estimator. Later gains are smaller than their noise.
    order_search: tuple[int, int] = (14, 7)
    refit_order_search: tuple[int, int] = (10, 4)

    # --- Planning networks
    batch_size: int = 256
    learning_rate: float = 0.006
    #: Strong, since each row comes back under many masks.
    weight_decay: float = 0.6
    #: Passes over 4,000 rows. Steps grow with the square root of further rows.
    passes: int = 60
    #: Residuals beyond this many standard deviations pull no harder.
    huber: float = 0.5

    # --- Fitted Q
    q_learning_rate: float = 0.004
    #: For Q and the stop, weight decay is this over the number of rows outside the
    #: largest class. They would otherwise memorise a rare class.
    q_decay_rows: float = 400.0
    #: Episodes per round for each training row, and their bounds.
    episodes_per_row: float = 0.3
    episodes: tuple[int, int] = (300, 5000)
    #: Lengths are log-uniform in this range, to cover any later limit.
    episode_lengths: tuple[int, int] = (2, 16)
    #: The share of episodes with a hard budget, of up to the largest allowance or so.
    budgeted_share: float = 0.3
    #: The share that must do without a leading feature, as after a rise in price.
    deprived_share: float = 0.15
    #: Episodes end below an uncertainty drawn from this range: little is left there.
    settled: tuple[float, float] = (1e-4, 0.05)
    #: Actions that get a target in each state.
    probes: int = 8
    #: The largest weighted gain, where 1 is the mean loss when nothing is known.
    max_gain: float = 10.0
    #: The part of a target's truth that is the later belief and not the label. It
    #: is far less noisy, but right only where beliefs are calibrated.
    trust: float = 0.7
    #: Sums that look-ahead plans to spend. Each adds a set of outputs.
    max_allowances: int = 5
    #: The share of rounds that an estimator plays itself, where it takes over.
    estimator_rounds: float = 3 / 8

    # --- The stop
    #: Numbers of further purchases whose gain is learned.
    horizons: tuple[int, ...] = (1, 2, 4, 8, 16)
    #: ``trust`` with error costs, where one label can swing a gain by a whole miss.
    money_trust: float = 0.9
    #: Samples to train on.
    stop_samples: int = 120_000

    # --- Panels
    #: Mean sizes of the first round that compete, besides 1.
    first_panel_sizes: tuple[int, ...] = (2, 3, 5, 8)

    # --- The contest
    #: A learned rule must lead by this over the number of held-out rows, in standard
    #: errors, up to two. Q has met those rows, so with few its score is optimistic.
    margin_rows: float = 600.0
    #: Thresholds on a cost curve, and those at which it is scored.
    curve_points: int = 200
    scored_points: int = 40
    #: The bandwidth that smooths a curve, in the logarithm of the purchases made.
    bandwidth: float = 0.2
    #: With no limit, a standard error of the best score is forgone, within these shares
    #: of its lead on buying nothing.
    good_enough: tuple[float, float] = (0.005, 0.05)


TUNING = Tuning()
