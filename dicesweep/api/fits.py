"""The main job: fit a study, real or simulated."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dicesweep.analysis import simulation, variants
from dicesweep.analysis.results import Failures, Results, estimates_table, profile_results
from dicesweep.analysis.summaries import profile_summaries
from dicesweep.api.inputs import data_sources, load_study
from dicesweep.api.run import Pipeline, Run
from dicesweep.console import say
from dicesweep.errors import InputError
from dicesweep.fitting import plan
from dicesweep.fitting.axes import GRID_ALPHAS, GRID_BETAS
from dicesweep.models.dice.observers import Dice
from dicesweep.settings import Settings
from dicesweep.sweep.store import Store
from dicesweep.trials.study import Study

DEMO_GROUPS = {"control": 207, "patient": 38}


def fit(data: Any, out: Any = None, **options: Any) -> Run:
    """Find α and β for everyone in `data`: a path, URL, folder or DataFrame, or a list of them.

    The options are those of `dicesweep fit --help`, with `_` for `-`, and `client`.
    With no `out`, the tables stay in memory, and there is no report.
    """
    return _fit(data_sources(data), Settings.read("fit", options | {"out": out}))


def demo(out: Any = None, **options: Any) -> Run:
    """Simulate a study like the thesis's, in which patients are noisier than controls, and fit it."""
    settings = Settings.read("demo", options | {"out": out}, out="demo-run")
    say("Simulating 207 controls and 38 patients, who all meet the same faces. No real person is in these data.")
    rng, group = np.random.default_rng(settings.seed), np.repeat(list(DEMO_GROUPS), list(DEMO_GROUPS.values()))
    alphas = np.where(rng.random(group.size) < 1 / 3, 0, rng.lognormal(np.log(0.004), 0.7, group.size)).clip(0, 0.05)
    betas = rng.lognormal(np.log(np.where(group == "control", 80, 40)), 0.5)
    task = simulation.Task(plan.observers(settings)[0], replace(settings, rounds=(2,)), rng)
    trials = simulation.with_truth(task.observe(alphas, betas), group=group, true_alpha=alphas, true_beta=betas)
    return _fit([trials], settings, extra={"simulated_trials": trials})


def _fit(sources: Sequence[Any], settings: Settings, extra: dict[str, Any] | None = None) -> Run:
    pipeline = Pipeline("fit", settings)
    with pipeline.stage("read"):
        models = plan.observers(settings)
        study = plan.within_reach(load_study(sources, settings), models, settings)
    return pipeline.run(
        study.digest(),
        plan.profile_work(study, models, settings),
        study.fits["group"].tolist(),
        lambda store, failures: profile_results(store, study, settings, failures) | (extra or {}),
        **describe(study, models),
    )


def sensitivity(data: Any, out: Any = None, **options: Any) -> Run:
    """Refit dice data under other horizons, p grids and observers, and say how far each fit moves."""
    settings = Settings.read("sensitivity", options | {"out": out})
    pipeline, reference = Pipeline("sensitivity", settings), plan.one_observer(settings)
    if not isinstance(reference, Dice):
        raise InputError("sensitivity varies the built-in dice observers: --model exact or hit-miss.")
    with pipeline.stage("read"):
        models = variants.observer_variants(reference)
        study = plan.within_reach(load_study(data_sources(data), settings), models, settings)

    def conclude(store: Store, failures: Failures) -> Results:
        summaries = profile_summaries(store, study, failures)
        return {
            "sensitivity": variants.movements(summaries, study.keys),
            "estimates": estimates_table(summaries, study),
        }

    work = plan.profile_work(study, models, settings, rivals=False, replays=False)
    return pipeline.run(study.digest(), work, study.fits["group"].tolist(), conclude, **describe(study, models))


def describe(study: Study, models: Sequence[Any]) -> dict[str, Any]:
    """What run.json holds about a profile fit."""
    own = [plan.fingerprint(model, study) for model in models if type(model) not in plan.OUR_OBSERVERS]
    return ({"fingerprints": own} if own else {}) | {
        "keys": study.keys,
        "simulated": bool(study.people["participant"].str.startswith("simulated-").all()),
        "observers": {m.name: {k: getattr(m, k) for k in ("limits", "steps") if hasattr(m, k)} for m in models},
        "grid": {"alpha": GRID_ALPHAS.tolist(), "beta": GRID_BETAS.tolist()},
        "notes": list(study.notes),
        "ratios": [float(ratio) for ratio in np.unique(study.samples.ratio) if not np.isnan(ratio)],
    }
