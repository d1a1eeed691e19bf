"""The stages of a fit, from the starting order to the table of limits."""

import zlib
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from ._augmenting import fit_augmented, masked_row_count
from ._beliefs import Filled, Masker, Predictor
from ._contest import hold_contest
from ._encoding import Encoder
from ._fitted_q import Episodes, Learner
from ._folds import N_PARTS
from ._judging import Judge
from ._limits import Tariff
from ._masks import Masks
from ._models import Model, allows_nan, fit_model, has_memory, seeded_clone
from ._order import forward_order, screen
from ._policy import Policy
from ._refitting import Library
from ._run import Agent
from ._scout import Scout
from ._settings import Settings
from ._simulator import Simulator
from ._states import Prices, States
from ._tariff import measure_tariff
from ._tasks import Classification
from ._training_set import TrainingSet
from ._values import NetworkValues, RegressorValues

MAX_ACTIONS = 100


class Training:
    """One fit. ``run`` gives the agent, and leaves ``history`` and ``order``."""

    def __init__(
        self, data: TrainingSet, X: Any, settings: Settings, rng: np.random.Generator
    ) -> None:
        self.data, self.X, self.settings, self.rng = data, X, settings, rng
        self.estimator = seeded_clone(settings.estimator, rng)
        self.oracle = settings.stopping == "oracle"
        self.scouted = settings.masking != "fill"
        self.history: list[tuple[float, ...]] = []
        self.order = self._shortlist()
        self.policy = self._new_policy()
        encoded = self.policy.encoder.transform(data.cells.values)
        self.simulator = Simulator(data, encoded, has_memory(self.estimator))
        self.learner = Learner(
            self.simulator,
            self.policy,
            self.oracle,
            settings.reward,
            settings.discount,
            rng,
        )
        self.masks = Masks(data, self.order)
        self.temperatures = list(settings.temperatures) if len(self.order) else []

    def run(self) -> Agent:
        from tqdm.auto import tqdm

        total = len(self.temperatures) + 3
        with tqdm(total=total, disable=not self.settings.verbose) as self.progress:
            self.progress.set_description("starting order")
            if self.scouted and len(self.order):
                self._scout()
            self.progress.update()
            self.progress.set_description("fitting the estimator")
            predictor = self._fit_estimator()
            self.progress.update()
            while self.temperatures:
                self._round(self.data.held_out)
            self.progress.set_description("calibrating")
            tariff = self._calibrate(predictor)
            self.progress.update()
        for values in self.policy.values:
            values.finish()
        return Agent(
            self.data.cells.blank(0),
            self.data.opening,
            self.settings.keeps_nan,
            predictor,
            self.simulator.calibration,
            self.policy,
            tariff,
            zlib.crc32(self.data.cells.values[:100].tobytes() + self.rng.bytes(8)),
        )

    def _shortlist(self) -> np.ndarray:
        data = self.data
        offered = np.flatnonzero(data.available[data.usable].any(axis=0))
        groups = np.setdiff1d(offered, data.opening)
        if len(groups) > MAX_ACTIONS or (
            len(groups) > 4 and (self.scouted or not self.oracle)
        ):
            return screen(data, groups, self.rng)[:MAX_ACTIONS]
        return groups

    def _new_policy(self) -> Policy:
        data, settings = self.data, self.settings
        actions = np.sort(self.order)
        seen = np.union1d(actions, data.opening).astype(np.intp)
        encodes = self.scouted or settings.observation == "full"
        encoder = Encoder(
            data.cells,
            data.layout,
            seen if encodes else seen[:0],
            self._some(data.usable, 10_000),
        )
        prices = Prices(data.layout, actions, settings.discount > 0 and not self.oracle)
        ranks = np.argsort(self.order)
        return Policy(data.task, prices, encoder, seen, settings.observation, ranks)

    def _some(self, rows: np.ndarray, limit: int) -> np.ndarray:
        return (
            rows if len(rows) <= limit else self.rng.choice(rows, limit, replace=False)
        )

    @property
    def _width(self) -> int:
        return (
            32
            if len(self.data.usable) < 200
            else 64
            if len(self.data.usable) < 2000
            else 128
        )

    def _set_order(self, order: np.ndarray) -> None:
        self.order, self.policy.ranks = order, np.argsort(order)
        self.masks.order, self.masks.settled = order, True

    def _find_order(self, library: Library | None = None) -> None:
        if self.oracle:
            return  # its first round is in random order, and it never falls back
        order = forward_order(
            self.simulator,
            self.policy.prices,
            self.order,
            self._some(self.data.held_out, 3000),
            n_steps=10 if library else 14,
            width=4 if library else 7,
            prepare=library.use if library else None,
        )
        self._set_order(order)

    def _scout(self) -> None:
        """Find an order and a first policy, with networks in the estimator's place."""
        data, rng = self.data, self.rng
        scouts = [
            Scout(self.simulator, self.policy, train, self._width, rng)
            for train, _ in data.folds
        ]
        self.simulator.predictors = scouts
        lesson = int(np.clip(8 * len(data.usable), 1000, 300_000 // len(scouts)))
        for scout in scouts:
            scout.learn(self.masks, 3 * lesson, rng)
        self._find_order()
        n_real = max(1, 3 * len(self.temperatures) // 8)
        while len(self.temperatures) > n_real:
            self.masks.visited = self._round(data.usable).reached
            for scout in scouts:
                scout.learn(self.masks, lesson, rng)

    def _visit(self, n_states: int) -> States | None:
        """Give about this many states that the policy so far reaches."""
        if not self.learner.trained:
            return None
        rows = self.data.draw(self.data.usable, max(n_states // 8, 1), self.rng)
        temperature = self.temperatures[0]
        chunks = np.array_split(rows, -(-len(rows) // 10_000))
        return States.join(
            [self.learner.play(c, temperature, probe=False).reached for c in chunks]
        )

    def _fit_estimator(self) -> Predictor | None:
        """Put the estimator's folds in the simulator; give its fit on all rows."""
        data, settings = self.data, self.settings
        if not len(self.policy.seen):
            return None
        frozen = isinstance(self.estimator, FrozenEstimator)
        fit = {"augment": self._augment, "refit": self._refit, "fill": self._fill}
        predictor = fit[settings.masking]()
        if frozen and (
            hasattr(self.estimator, "predict_proba") or self.simulator.ordered
        ):
            self.learner.trust = 0.0
        else:
            count = min(8 * len(data.held_out), 15_000)
            self.simulator.calibrate(*self.masks.draw(data.held_out, count, self.rng))
        if settings.masking == "fill" and len(self.order):
            self._find_order()
        return predictor

    def _augment(self) -> Predictor:
        data, settings = self.data, self.settings
        count = masked_row_count(
            self.estimator, len(data.usable), data.layout.n_columns
        )
        self.masks.visited = self._visit(
            min(count, 30_000_000 // data.layout.n_groups, 400_000)
        )
        *folds, final = fit_augmented(
            self.estimator,
            self.masks,
            settings.fill,
            settings.keeps_nan,
            settings.n_jobs,
            self.rng,
        )
        self.simulator.predictors = folds
        return final

    def _refit(self) -> Predictor:
        masker = self._masker("nan" if allows_nan(self.estimator) else "typical")
        visited = self.masks.visited = self._visit(
            min(8 * len(self.data.usable), 30_000)
        )
        library = Library(
            self.estimator, self.simulator, masker, self.order, self.settings.n_jobs
        )
        if len(self.order):
            self._find_order(library)
        subsets = library.choose(self.order, visited)
        library.use(subsets)
        self.policy.subsets = subsets[:, self.policy.prices.actions]
        return library.fit_on_all_rows(subsets)

    def _fill(self) -> Predictor:
        data, masker = self.data, self._masker("typical")
        if isinstance(self.estimator, FrozenEstimator):
            model = Model(None, self.estimator)
            task = data.task
            tilt = (
                np.log(task.stakes + 1e-300) if isinstance(task, Classification) else 0
            )
            self.simulator.predictors = [Filled(task, masker, model, 1e-300, tilt)]
            return self.simulator.predictors[0]
        fitted, columns = [], np.arange(data.layout.n_columns)
        for rows in [train for train, _ in data.folds] + [data.usable]:
            table = masker.table(data.cells, rows, None, columns)
            estimator = seeded_clone(self.estimator, self.rng)
            model = fit_model(estimator, table, data.y[rows], data.weights[rows])
            fitted.append(Filled(data.task, masker, model))
        self.simulator.predictors = fitted[:-1]
        return fitted[-1]

    def _masker(self, automatic: str) -> Masker:
        data, settings = self.data, self.settings
        fill = automatic if settings.fill == "auto" else settings.fill
        fills = data.cells.fill_values(fill, data.frequencies)
        return Masker(data.layout.group_of_column(), fills, settings.keeps_nan)

    def _round(self, rows: np.ndarray) -> Episodes:
        """Play episodes on ``rows``, and learn from them."""
        data, settings = self.data, self.settings
        self.progress.set_description("fitted Q")
        if not self.policy.values:
            self._add_q_functions()
        temperature = self.temperatures.pop(0)
        if settings.q_estimator is None:
            count = int(np.clip(len(rows) * (2 if self.oracle else 0.8), 100, 5000))
        else:
            count = int(np.clip(len(rows) * 2, 100, 2500))
        episodes = self.learner.play(data.draw(rows, count, self.rng), temperature)
        self.learner.improve(episodes)
        last = episodes.last
        merit = data.task.merit(last.belief, data.truth[last.rows]).mean()
        length, cost = (last.when > 0).sum(axis=1).mean(), last.spent.mean()
        mean_return = settings.reward * merit - cost
        self.history.append((count, temperature, length, cost, merit, mean_return))
        self.progress.set_postfix(mean_cost=cost, mean_score=merit, refresh=False)
        self.progress.update()
        return episodes

    def _add_q_functions(self) -> None:
        policy, rng = self.policy, self.rng
        shape = (len(policy.prices.allowances), len(policy.prices.actions))
        example = self.simulator.start(self.data.usable[:1])
        n_inputs = policy.observe(example, self.simulator.encoded).shape[1]
        regressor, width = (
            self.settings.q_estimator,
            min(self._width, 64 + 64 * self.oracle),
        )
        # The contest needs values from functions that have not met its rows.
        policy.values = [
            NetworkValues(n_inputs, shape, width, not self.oracle, rng)
            if regressor is None
            else RegressorValues(seeded_clone(regressor, rng), shape)
            for _ in range(1 if self.oracle else N_PARTS)
        ]

    def _calibrate(self, final: Predictor | None) -> Tariff | None:
        data, learner, settings = self.data, self.learner, self.settings
        if final is None or not len(self.order):
            return None
        rows = self._some(data.held_out, 4000)
        if learner.trained and not len(data.opening):
            learner.measure_first_values(rows)
        judge = Judge(data, self.X, rows, settings.scorer, self.rng)
        (rule, urge), rules = hold_contest(learner, judge, settings.stopping)
        rows = self._some(
            data.held_out, int(np.clip(150_000 // len(self.order), 3000, 8000))
        )
        judge = Judge(data, self.X, rows, settings.scorer, self.rng)
        return measure_tariff(learner, judge, final, rule, urge, rules)
