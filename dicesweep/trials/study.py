"""A study as the fit sees it: fits, their trials, and what was left out."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from dicesweep.observer import Flags, Floats, Ints
from dicesweep.trials.column import Texts
from dicesweep.trials.samples import Rules, Samples, run_sums


@dataclass(frozen=True, kw_only=True)
class Study:
    rules: Rules
    trial_name: str  # "round" or "trial"
    fits: pd.DataFrame  # participant, the --by columns, group
    people: pd.DataFrame
    fit: Ints  # of each trial, in rising order
    label: Texts | Ints
    correct: Floats
    samples: Samples
    dropped: pd.DataFrame  # fit, label, reason: a row per excluded trial
    notes: tuple[str, ...] = ()

    @property
    def keys(self) -> list[str]:
        """The columns that name a fit."""
        return list(self.fits.columns[:-1])

    @cached_property
    def bounds(self) -> Ints:
        """Each fit has the trials between two neighbours."""
        return np.searchsorted(self.fit, np.arange(len(self.fits) + 1))

    @property
    def trial_counts(self) -> Ints:
        return np.diff(self.bounds)

    def per_fit(self, values: Floats | Ints | Flags) -> Floats:
        """The mean over each fit's trials, skipping NaN."""
        known = ~np.isnan(values)
        count = self.sums(known)
        return np.asarray(self.sums(np.where(known, values, 0)) / np.where(count, count, np.nan))

    def sums(self, values: Floats | Ints | Flags) -> Any:
        """The total over each fit's trials."""
        return run_sums(values, self.trial_counts)

    def mean_samples(self, values: Floats | Ints | Flags | None = None) -> Floats:
        """The mean of `values`, by default the number of samples, over finished trials."""
        return self.per_fit(np.where(self.samples.finished, self.samples.totals if values is None else values, np.nan))

    @cached_property
    def decisions(self) -> Ints:
        return np.asarray(self.sums(self.samples.decisions(self.rules)))

    def without(self, trials: Flags, reason: str | Texts) -> Self:
        if not trials.any():
            return self
        reasons = reason if isinstance(reason, str) else reason[trials]
        dropped = pd.DataFrame({"fit": self.fit[trials], "label": self.label[trials], "reason": reasons})
        keep = np.flatnonzero(~trials)
        return replace(
            self,
            fit=self.fit[keep],
            label=self.label[keep],
            correct=self.correct[keep],
            samples=self.samples.take(keep),
            dropped=pd.concat([self.dropped, dropped]) if len(self.dropped) else dropped,
        )

    def reasons(self) -> Texts:
        """For each fit, which trials were left out and why, and whether any decision remains."""
        parts: dict[int, dict[str, list[str]]] = {}
        for fit, label, reason in self.dropped.itertuples(index=False):
            parts.setdefault(fit, {}).setdefault(reason, []).append(str(label))
        texts = np.full(len(self.fits), "", object)
        for fit, causes in parts.items():
            texts[fit] = "; ".join(f"{self.trial_name} {', '.join(labels)}: {why}" for why, labels in causes.items())
        for fit in np.flatnonzero(self.decisions == 0):
            texts[fit] = texts[fit] or "no decisions"
        return texts

    def digest(self) -> str:
        """Equal for the same data, however the file was saved."""
        digest = hashlib.sha256()
        for array in (self.fit, self.correct, *self.samples):
            digest.update(array.tobytes())
        for frame in (self.fits, self.people, self.dropped):
            digest.update(frame.to_csv(index=False, lineterminator="\n").encode())
        digest.update("\n".join(map(str, self.label.tolist())).encode())
        return digest.hexdigest()
