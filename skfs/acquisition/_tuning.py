"""The tuned constants of training, each with its reason.

Prediction reads none of them: what it needs is stored with the fitted model.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # --- What can be bought
    #: Every state gets a value for every action, so time grows with their number.
    max_actions: int = 100
    #: Rows for the forest that ranks the features roughly.
    screening_rows: int = 4000
    #: Held-out rows, steps and candidates per step of the forward order. Later
    #: gains are smaller than their noise.
    order_rows: int = 2500
    order_steps: int = 14
    order_width: int = 7
    #: The same where each candidate costs a fit per fold.
    refit_order_steps: int = 10
    refit_order_width: int = 4
    #: Gains are taken to fall by this factor a place, so that no two rates tie.
    order_decay: float = 0.97
    #: Rows that ranks and levels are learned from.
    encoding_rows: int = 10_000
    #: Splits of the tree whose thresholds become inputs, and the share of the target's
    #: variance that each must explain. Weaker ones are noise that held-out rows share.
    max_cuts: int = 12
    least_cut_gain: float = 0.004

    # --- Rare classes
    #: A class is drawn more often until it has this part of an equal share, but at
    #: most ``max_boost`` times as often, or its few rows would be memorised.
    rare_share: float = 1 / 3
    max_boost: float = 20.0

    # --- Gaps under missing="unavailable"
    #: With this many in a group, what a gap means can be learned.
    telling_gaps: int = 20
    #: Asking in vain is free, so gains are divided by the share that is paid for.
    #: This bounds how far that can magnify their noise.
    least_paid_share: float = 0.25

    # --- Gaps under missing="unmeasured"
    #: Sweeps of chained imputation; with most cells blank it settles slowly.
    imputation_sweeps: int = 8
    #: Rows that each tree learns from, and the fewest donors in a leaf.
    imputation_rows: int = 3000
    imputation_leaf: int = 10

    # --- Networks
    batch_size: int = 256
    learning_rate: float = 0.006
    #: Strong, since each row comes back under sixty masks.
    weight_decay: float = 0.6
    belief_layers: tuple[int, int] = (96, 64)
    #: Passes before the first order is found, and then in all during the rounds.
    first_passes: int = 18
    later_passes: int = 42
    #: A pass is the fold's rows, within these bounds, so time levels off.
    pass_rows: tuple[int, int] = (600, 4000)
    #: Residuals beyond this many standard deviations pull no harder.
    huber: float = 0.5

    # --- Masks
    #: The share from the policy's own states. With those alone a model learns to
    #: read the class off the mask, and fails once the policy or a price changes.
    policy_mask_share: float = 2 / 3
    #: How often such a mask gains a group, as the policy weighs those it passes over.
    stray_share: float = 0.3
    #: The estimator's masks are where rows stop at mean lengths in this range.
    stop_lengths: tuple[float, float] = (1.5, 18)

    # --- The estimator
    #: Masked copies of each row, and bounds on the table that they make.
    copies: int = 12
    max_masked_rows: int = 80_000
    max_masked_cells: int = 30_000_000
    #: The most copies of a row of a rare class, which is drawn more often.
    rare_copies: int = 30
    #: A network is cheap per row and overfits a fixed table, so it gets more.
    streamed_copies: int = 24
    max_streamed_rows: int = 2_000_000
    #: Rows for a fold's refitted models, of which there can be hundreds.
    max_fold_rows: int = 20_000
    #: The most outputs of steps that all subsets share, since those are kept dense.
    shared_width: int = 500
    #: Subsets beyond the order's prefixes that get a model, for quick and slow ones.
    quick_subsets: int = 200
    slow_subsets: int = 30
    #: Held-out masked rows that probabilities are calibrated on.
    calibration_rows: int = 12_000
    #: The same for the networks, which are calibrated after every round.
    network_calibration_rows: int = 4000

    # --- Fitted Q
    q_layers: tuple[int, int] = (96, 64)
    q_learning_rate: float = 0.004
    q_batch_size: int = 128
    #: For Q and the stop, weight decay is this over the number of rows outside the
    #: largest class, within bounds. They would otherwise memorise a rare class.
    q_decay_rows: float = 400.0
    q_decay: tuple[float, float] = (0.1, 2.0)
    #: Episodes per round for each training row, and their bounds.
    episodes_per_row: float = 0.3
    episodes: tuple[int, int] = (400, 2500)
    #: Lengths are log-uniform in this range, to cover any later limit.
    episode_lengths: tuple[int, int] = (2, 16)
    #: The share of episodes with a hard budget, of up to so many mean prices.
    budgeted_share: float = 0.3
    budget_span: float = 6.0
    #: The share that must do without a leading feature, as after a rise in price.
    deprived_share: float = 0.15
    #: Episodes end below an uncertainty drawn from this range: little is left there.
    settled: tuple[float, float] = (1e-4, 0.05)
    #: Actions that get a target in each state.
    probes: int = 8
    #: Noise on the preferences that pick the promising half of those.
    probe_temperature: float = 0.15
    #: The first round prefers actions by this times the log of their place.
    first_round_pull: float = 0.3
    #: The largest weighted gain, where 1 is the mean loss when nothing is known.
    max_gain: float = 10.0
    #: Passes over the last two rounds' targets.
    q_passes: int = 2
    #: The part of a target's truth that is the later belief and not the label. It
    #: is far less noisy, but right only where beliefs are calibrated.
    trust: float = 0.7
    #: Sums that look-ahead plans to spend. Each adds a set of outputs.
    max_allowances: int = 5
    #: First purchases whose values are averaged exactly.
    first_moves: int = 12
    #: The share of rounds that a refitted or filled estimator plays itself.
    estimator_rounds: float = 3 / 8

    # --- The paper's fitted Q, with a network
    paper_layers: tuple[int, int] = (128, 128)
    paper_learning_rate: float = 0.003
    #: Its episodes are short, and its targets noisier, so it gets more of both.
    paper_episodes: tuple[int, int] = (100, 5000)
    paper_probes: int = 16

    # --- Stopping
    stop_layers: tuple[int, int] = (32, 32)
    #: Numbers of further purchases whose gain is learned.
    horizons: tuple[int, ...] = (1, 2, 4, 8, 16)
    #: Beyond this many purchases, states are thinned in proportion to their depth.
    stop_depth: int = 10
    #: ``trust`` with error costs, where one label can swing a gain by a whole miss.
    money_stop_trust: float = 0.95
    #: The share of rows that also walk from features that the policy did not choose,
    #: and how many steps of those walks the stop learns from.
    off_policy_share: float = 0.5
    off_policy_steps: int = 5
    stop_learning_rate: float = 0.008
    #: Samples to train on, but no more than so many passes over few states.
    stop_samples: int = 120_000
    stop_passes: int = 8
    #: The weight of errors in a horizon's cost, beside those in its gain.
    stop_cost_weight: float = 0.05

    # --- Panels
    #: Times that panels are drawn up and their gains regressed, with so many episodes
    #: of at most so many rounds. Later rounds are like the third.
    panel_iterations: int = 3
    panel_episodes: int = 1500
    panel_rounds: int = 3
    #: Gumbel noise on the logarithm of a feature's score, so that others are tried.
    panel_noise: float = 0.5
    #: Mean sizes of the first round that held-out rows choose among, besides 1.
    first_panel_sizes: tuple[int, ...] = (2, 3, 4, 6, 8)
    #: Held-out rows for that choice. Each size is traced to full depth, thrice.
    panel_rows: int = 1500
    #: Mean budgets at which rounds are played, to give the estimator its masks.
    panel_limits: int = 9

    # --- Choosing and calibrating
    #: Held-out rows and purchases of the contest between rules.
    contest_rows: int = 2000
    contest_depth: int = 10
    #: Hard budgets, in mean prices, that get a contest of their own.
    contest_budgets: tuple[int, ...] = (1, 2, 3, 5, 8)
    #: Curves are compared up to this multiple of the cost at which the best comes
    #: within this share of its whole rise.
    contest_reach: float = 1.2
    contest_slack: float = 0.02
    #: In money, this part of a held-out row's truth is its belief with everything.
    money_trust: float = 0.5
    #: Requests over which costs are corrected for what the models remember.
    correction_depth: int = 14
    #: Bounds on how much more new rows may be expected to cost than known ones.
    cost_correction: tuple[float, float] = (0.5, 10.0)
    #: Standard errors by which a more complex rule must lead. The Q-function has met
    #: the rows, which flatters it most when they are fewer than ``few_rows``.
    margin: float = 0.5
    few_rows_margin: float = 2.0
    few_rows: int = 600
    #: Rows times purchases in a trace, and bounds on its rows.
    trace_states: int = 100_000
    trace_rows: tuple[int, int] = (2000, 6000)
    #: The same for the record that the fitted model keeps.
    record_states: int = 30_000
    record_rows: tuple[int, int] = (500, 3000)
    #: Thresholds on the cost curve, and those at which a scorer is called.
    curve_points: int = 200
    scored_points: int = 50
    #: Buying has stopped helping within this share of the score's whole rise.
    helpful_slack: float = 0.001


TUNING = Tuning()
