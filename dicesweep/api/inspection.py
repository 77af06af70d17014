"""The commands that only look: at data, or at a run."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from dicesweep.api.inputs import data_sources
from dicesweep.settings import Settings
from dicesweep.sweep.progress import describe
from dicesweep.sweep.store import PROGRESS, Store
from dicesweep.trials.gambles import read_choices
from dicesweep.trials.reader import read_study
from dicesweep.trials.sheet import some
from dicesweep.trials.study import Study

SILENT_SECONDS = 30
LONG_TRIAL = 200


def check(data: Any, **options: Any) -> str:
    """What `fit` would read from `data`, and what looks odd. Every error is raised at once."""
    settings = Settings.read("check", options)
    if settings.task == "gambles":
        choices = read_choices(data_sources(data), settings)
        counts = {"People": len(choices.people), "Gambles": len(choices.gambles), "Trials": choices.person.size}
        return "\n".join([_aligned({name: f"{n:,}" for name, n in counts.items()}), *choices.notes, "No errors."])
    study = read_study(data_sources(data), settings)
    totals, name = study.samples.totals, study.trial_name
    groups = study.people["group"].replace("", "no group").value_counts(sort=False)
    lines = {
        "People": f"{len(study.people):,}",
        "Groups": ", ".join(f"{group} {count:,}" for group, count in groups.items()),
        **{f"Values of {key}": some(study.fits[key].unique()) for key in study.keys[1:]},
        "Fits": f"{len(study.fits):,}",
        f"{name.capitalize()}s": f"{totals.size:,}",
        "Samples": f"{totals.sum():,}"
        + (f" ({totals.min()} to {totals.max()} a {name}, mean {totals.mean():.2f})" if totals.size else ""),
        "Decisions": f"{study.decisions.sum():,}",
    }
    odd = [f"- {line}" for line in (*study.notes, *_oddities(study))]
    return "\n".join([_aligned(lines), *(["Worth a look:", *odd] if odd else []), "No errors."])


def _oddities(study: Study) -> Iterator[str]:
    samples, name, person = study.samples, study.trial_name, study.fits["participant"]
    trials, least = study.trial_counts, study.rules.forced * samples.lengths.shape[1]
    usual, totals = np.bincount(trials).argmax(), samples.totals
    people = {
        "No decisions": study.decisions == 0,
        f"An unfinished {name}, which counts as far as it went": study.sums(~samples.finished) > 0,
        "Never sampled more than they had to": (study.sums(totals > least) == 0) & (trials > 0),
        "Always sampled to the cap": study.sums(totals == study.rules.cap) == np.maximum(trials, 1),
        f"A {name} of over {LONG_TRIAL} samples": study.sums(totals > LONG_TRIAL) > 0,
        f"Not the usual {usual} {name}s": trials != usual,
    }
    for text, fits in people.items():
        if fits.any():
            yield f"{text}: {some(person[fits].unique(), 5)}."
    alike = study.people["participant"].str.casefold().str.lstrip("0").duplicated(keep=False)
    if alike.any():
        yield f"Read as different people, though alike: {some(study.people['participant'][alike])}."
    for reason, count in study.dropped["reason"].value_counts().items():
        yield f"{count} {name}s left out: {reason}."


def status(run: Any) -> str:
    """How far the run in this folder has come."""
    store = Store(str(run))
    store.require_run()
    record, snapshot = store.record, store.read_json(PROGRESS)
    if record["state"] != "running":
        lines = {"State": "finished" if record["state"] == "finished" else "finished, but some fits failed"}
        if "estimates.parquet" in record["outputs"]:
            statuses = store.table("estimates.parquet").to_pandas()["status"]
            lines["Fits done"] = f"{len(statuses) - record['failed']:,} of {len(statuses):,}"
            lines |= {f"  {label}": f"{count:,}" for label, count in statuses.value_counts().items()}
        return _aligned(lines | {"Time": f"{sum(record['seconds'].values()):.1f} s"})
    if not snapshot:
        return _aligned({"State": "starting"})
    silent = time.time() - snapshot["updated"]
    state = "running" if snapshot["done"] < snapshot["total"] else "writing the results"
    if snapshot.get("stopped") or (silent > SILENT_SECONDS and state == "running"):
        state = f"stopped {silent:.0f} s ago; the same command goes on from here"
    return _aligned({"State": state} | describe(snapshot) | snapshot["medians"])


def _aligned(lines: dict[str, str]) -> str:
    width = max(map(len, lines))
    return "\n".join(f"{label:{width}}  {text}" for label, text in lines.items())
