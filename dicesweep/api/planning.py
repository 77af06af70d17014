"""The commands that ask what a design can tell, by simulating it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from dicesweep.analysis import gambles, groups, recovery, results, simulation
from dicesweep.analysis.comparison import comparison_table
from dicesweep.analysis.sample_size import rejection_rates
from dicesweep.analysis.summaries import profile_summaries
from dicesweep.api.fits import describe
from dicesweep.api.run import Pipeline, Run
from dicesweep.console import say
from dicesweep.errors import InputError
from dicesweep.fitting import plan
from dicesweep.fitting.axes import ALPHA_MAX, BETA_MAX
from dicesweep.fitting.gambles.job import evidence_work
from dicesweep.observer import Floats
from dicesweep.settings import GAMBLES, MODEL, TASK, TASKS_OF, Settings
from dicesweep.sweep.driver import Failures
from dicesweep.sweep.store import Store
from dicesweep.trials.gambles import read_choices
from dicesweep.trials.reader import read_study
from dicesweep.trials.study import Study
from dicesweep.values import Span

USUAL = {"alpha": Span(0.001, 0.02), "beta": Span(20, 300)}
POWER_SIZES = (20, 40, 80, 160)
SMALLEST_POOL, LARGEST_POOL = 1000, 5000  # people of each group


@dataclass(frozen=True)
class Population:
    """Whom to simulate, and on what task."""

    settings: Settings
    fitted: pd.DataFrame | None = None  # the pooled estimates of the run to resemble
    ratios: tuple[float, ...] = ()

    @classmethod
    def of(cls, command: str, like: Any, options: Mapping[str, Any], **defaults: Any) -> Self:
        if like is None:
            return cls(Settings.read(command, options, **USUAL, **defaults))
        run = like if isinstance(like, Run) else Run(like)
        source, stored = run.record["identity"]["command"], run.record["identity"]["settings"]
        if source != "fit" and (source, command) != ("gambles_fit", "recover"):
            raise InputError(f"{run.store.name} was made by '{source}'. Give a run of 'fit'.")
        task = stored.get("task", "gambles")
        kept = {
            name: stored[name]
            for name in (*TASK, *MODEL, *GAMBLES)
            if stored.get(name) and task in TASKS_OF.get(name, [task])
        }
        kept |= {name: stored[name] for name in ("reserve", "steps") if task == "dice"}
        kept |= {name: dict(kept[name]) for name in ("range", "mean", "sigma") if name in kept}
        given = {name: value for name, value in options.items() if value is not None}
        if task == "gambles":
            return cls(Settings.read(command, kept | {"task": task} | given, n=(len(run.table("people")),)))
        first = run.estimates[run.estimates["model"] == run.record["models"][0]].dropna(subset="alpha_pooled")
        if first.empty:
            raise InputError(f"{run.store.name} has nobody who could be fitted.")
        trials = run.table("behaviour")["trials"]
        defaults = {"n": (len(first),), "rounds": (int(trials[trials > 0].median()),)} | defaults
        return cls(Settings.read(command, kept | given, **defaults), first, tuple(run.record["ratios"]))

    def draw(self, n: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """α and β of `n` people. Options win over the run."""
        rows = None if self.fitted is None else self.fitted.iloc[np.resize(rng.permutation(len(self.fitted)), n)]
        alphas, betas = (
            simulation.parameter(self.settings, name, n, rng)
            if rows is None or getattr(self.settings, name)
            else rows[f"{name}_pooled"].to_numpy()
            for name in ("alpha", "beta")
        )
        return alphas, betas


def _study(trials: pd.DataFrame, models: list[Any], settings: Settings) -> Study:
    return plan.within_reach(read_study([trials], replace(settings, sequences=())), models, settings)


def recover(like: Any = None, out: Any = None, **options: Any) -> Run:
    """Simulate people from each model, refit them, and compare. `like` is a finished run to resemble."""
    population = Population.of("recover", like, options | {"out": out})
    settings = population.settings
    pipeline, rng, n = Pipeline("recover", settings), np.random.default_rng(settings.seed), settings.single("n", 200)
    if settings.task == "gambles":
        return _recover_gambles(pipeline, n, rng)
    with pipeline.stage("simulate"):
        models, parts = plan.observers(settings), dict[str, pd.DataFrame]()
        task = simulation.Task(models[0], settings, rng, population.ratios)
        alphas, betas = population.draw(n, rng)
        for observer in reversed(models):
            task.observer = observer
            trials = simulation.with_truth(task.observe(alphas, betas), true_alpha=alphas, true_beta=betas)
            parts = {observer.name: trials} | parts
        parts |= recovery.rival_people(task, read_study([trials], replace(settings, sequences=())))
        trials = recovery.as_one_study(parts, "true_model")
        study, truth = _study(trials, models, settings), recovery.truths(trials)

    def conclude(store: Store, failures: Failures) -> results.Results:
        summaries = profile_summaries(store, study, failures)
        own = {model: (truth["true_model"] == model).to_numpy() for model in summaries}
        summaries = results.with_pooling(store, study, summaries, own)
        tables = recovery.profile_recovery(truth, summaries, comparison_table(summaries, study.keys, ()))
        return tables | {"estimates": results.estimates_table(summaries, study), "simulated_trials": trials}

    work = plan.profile_work(study, models, settings, replays=False)
    details = describe(study, models) | {"rounds": task.rounds}
    return pipeline.run(study.digest(), work, truth["true_model"].tolist(), conclude, **details)


def _recover_gambles(pipeline: Pipeline, n: int, rng: np.random.Generator) -> Run:
    settings = pipeline.settings
    trials = gambles.simulate_people(settings, [str(m).upper() for m in settings.model] or gambles.MODELS, n, rng)
    choices, truth = read_choices([trials], settings), recovery.truths(trials)

    def conclude(store: Store, failures: Failures) -> results.Results:
        summaries = gambles.summaries_of(store, choices, failures)
        tables = {"estimates": gambles.estimates_table(summaries), "simulated_trials": trials}
        return recovery.gambles_recovery(truth, summaries) | tables

    work = evidence_work(choices, settings, tested=False)
    return pipeline.run(choices.digest(), work, truth["true_model"].tolist(), conclude, simulated=True)


def power(like: Any = None, out: Any = None, **options: Any) -> Run:
    """How often studies of each size find `alpha_ratio` or `beta_ratio` between two groups."""
    population = Population.of("power", like, options | {"out": out}, n=POWER_SIZES)
    settings = population.settings
    sizes = [size if isinstance(size, tuple) else (size, size) for size in settings.n]
    if settings.alpha_ratio == settings.beta_ratio == 1 and not {"alpha_ratio", "beta_ratio"} & options.keys():
        raise InputError("State the difference to find: --alpha-ratio or --beta-ratio, such as 2.")
    if min(map(min, sizes)) < 3 or max(map(max, sizes)) > LARGEST_POOL:
        raise InputError(f"--n takes groups of 3 to {LARGEST_POOL:,} people here.")
    pipeline, rng, observer = (
        Pipeline("power", settings),
        np.random.default_rng(settings.seed),
        plan.one_observer(settings),
    )
    people, rounds = min(max(4 * max(map(max, sizes)), SMALLEST_POOL), LARGEST_POOL), settings.rounds or (1,)
    simulation.check_size(2 * people * sum(rounds))
    say(f"Simulating a pool of {people:,} people for each group and number of rounds.")
    with pipeline.stage("simulate"):
        alphas, betas = population.draw(people, rng)
        second = np.minimum(alphas * settings.alpha_ratio, ALPHA_MAX), np.minimum(betas * settings.beta_ratio, BETA_MAX)
        parts: dict[str, pd.DataFrame] = {}
        for count in rounds:
            task = simulation.Task(observer, replace(settings, rounds=(count,)), rng, population.ratios)
            parts |= {f"first-{count}": task.observe(alphas, betas), f"second-{count}": task.observe(*second)}
        study = _study(recovery.as_one_study(parts, "group"), [observer], settings)

    def conclude(store: Store, failures: Failures) -> results.Results:
        likelihoods = groups.stored_likelihoods(partial(results.stored_grids, store, observer.name), len(study.fits))
        fitted, samples, rows = likelihoods.any(axis=(1, 2)), study.per_fit(study.samples.totals), []
        for count in rounds:
            pools = [
                np.flatnonzero(fitted & (study.fits["group"].to_numpy() == f"{arm}-{count}"))
                for arm in ("first", "second")
            ]
            if not all(pool.size for pool in pools):
                raise InputError("No simulated person of one group could be fitted. Raise --reserve, or α.")
            for size in sizes:
                rates = rejection_rates(likelihoods, samples, pools, size, settings.studies, rng)
                rows += [(count, *size, test, rate) for test, rate in rates.items()]
        table = pd.DataFrame(rows, columns=["rounds", "n_first", "n_second", "test", "power"])
        error = np.sqrt(table["power"] * (1 - table["power"]) / settings.studies)
        estimates = results.estimates_table(profile_summaries(store, study, failures), study)
        return {"power": table.assign(standard_error=error), "estimates": estimates}

    work = plan.profile_work(study, [observer], settings, rivals=False, replays=False)
    details = describe(study, [observer]) | {"pool": people}
    return pipeline.run(study.digest(), work, study.fits["group"].tolist(), conclude, **details)
