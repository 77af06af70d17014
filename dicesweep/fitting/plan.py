"""From settings and a study to observers and work for the engine."""

import hashlib
import inspect
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from dicesweep.errors import InputError
from dicesweep.fitting import solving
from dicesweep.fitting.decisions import decisions
from dicesweep.fitting.profile import ProfileJob, Unit
from dicesweep.fitting.replay import Replay, common_sequences
from dicesweep.fitting.rivals import PARAMETERS
from dicesweep.models.colours import Beads, Box
from dicesweep.models.dice.observers import EnumeratedDice, TabulatedDice, dice_observer
from dicesweep.settings import Settings
from dicesweep.sweep.job import Work
from dicesweep.trials.dice import DICE
from dicesweep.trials.samples import own_colours
from dicesweep.trials.study import Study

REPLAYED_FITS = 120
THESIS_LONGEST = 20
OUR_OBSERVERS = (Beads, Box, EnumeratedDice, TabulatedDice)
PROBE_TRIALS, PROBE_ALPHAS = 50, np.array([1e-4, 0.003, 0.1])


def observers(settings: Settings) -> list[Any]:
    def build(name: str) -> Any:
        if settings.task == "dice":
            return dice_observer(name, settings.horizon, settings.reserve, settings.steps)
        return Box(name=name, cap=settings.boxes) if settings.task == "box" else Beads(name=name, cap=settings.cap)

    built = [build(model) if isinstance(model, str) else model for model in settings.model or ("exact",)]
    if own_colours(settings) and settings.uses_our_model:
        raise InputError("An observer with its own `colours` reads the data its own way. Fit it in a run of its own.")
    names = [observer.name for observer in built]
    if len({*names, *PARAMETERS}) < len(names) + len(PARAMETERS):
        raise InputError(f"Each model needs a name of its own, other than {', '.join(PARAMETERS)}: {names}.")
    return built


def one_observer(settings: Settings) -> Any:
    observer, *more = observers(settings)
    if more:
        raise InputError("This command takes one --model.")
    return observer


def fingerprint(observer: Any, study: Study) -> str:
    """Changes with a user's observer, by its code and by its answers, so that stale fits are never kept."""
    digest = hashlib.sha256()
    for code in (*vars(type(observer)).values(), getattr(observer, "function", observer)):
        with suppress(OSError, TypeError):  # not a function, or one with no source
            digest.update(inspect.getsource(code).encode())
    trials = decisions(study.samples.take(np.arange(min(study.fit.size, PROBE_TRIALS))), study.rules)
    with suppress(Exception):  # the sweep reports it, person by person
        digest.update(solving.solve_here(observer, trials, PROBE_ALPHAS).x.astype(np.float32).tobytes())
    return digest.hexdigest()[:16]


def within_reach(study: Study, models: Sequence[Any], settings: Settings) -> Study:
    """`study` without the rounds that the preset leaves out, or that some observer cannot follow."""
    if settings.preset:
        numbered = study.label.dtype != object
        first = study.label == 1 if numbered else np.diff(study.fit, prepend=-1) > 0
        study = study.without(~first, "the thesis uses round 1 only")
        once = (study.samples.lengths == 1).sum(axis=1) == DICE
        study = study.without(once, "each die was thrown just once")
        long = study.samples.lengths.max(axis=1) >= THESIS_LONGEST
        study = study.without(long, f"a die was thrown {THESIS_LONGEST} times or more")
    for observer in models:
        if caps := getattr(observer, "caps", None):
            reached = (study.samples.lengths - caps).max(axis=1) >= 0
            study = study.without(reached, f"a die reaches the limit of {observer.name}, and --reserve is 0")
    return study


def profile_work(
    study: Study, models: Sequence[Any], settings: Settings, *, rivals: bool = True, replays: bool = True
) -> list[Work]:
    """A job for each model. The first may also fit the rivals, and replay the task for some people."""
    samples, labels = study.samples.split(study.bounds), np.split(study.label, study.bounds[1:-1])
    names = list(study.fits[study.keys].itertuples(index=False, name=None))
    fits = np.flatnonzero(study.decisions).tolist()
    units = {fit: Unit(names[fit], samples[fit], labels[fit], None) for fit in fits}
    replayed = np.random.default_rng(settings.seed).permutation(fits)[:REPLAYED_FITS].tolist()
    common = common_sequences(study) if replays else None
    with_replays = units | {fit: units[fit]._replace(replay=Replay((settings.seed, fit), common)) for fit in replayed}
    return [
        Work(
            ProfileJob(
                observer=observer,
                rules=study.rules,
                keys=tuple(study.keys),
                trial_name=study.trial_name,
                preset=settings.preset,
                terms=settings.terms,
                keep_all=settings.keep_rewards == "all",
                rivals=rivals and i == 0,
            ),
            with_replays if replays and i == 0 else units,
        )
        for i, observer in enumerate(models)
    ]
