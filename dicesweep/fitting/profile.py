"""The profile fit of an observer, as a job: its points are α, and each cell gets its best β."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from dicesweep.fitting import datasets, solving
from dicesweep.fitting.axes import BETA_MAX, GRID_ALPHAS, GRID_BETAS, LATTICE, SCAN
from dicesweep.fitting.decisions import decisions, endings
from dicesweep.fitting.evidence import log_evidence, loglik_grid
from dicesweep.fitting.intervals import interval
from dicesweep.fitting.irls import fit_betas
from dicesweep.fitting.replay import Replay
from dicesweep.fitting.rivals import fit_rivals
from dicesweep.fitting.search import SEARCHES, Search
from dicesweep.fitting.terms import fit_terms, terms_evidence
from dicesweep.observer import Floats, Ints, Rewards, Trials
from dicesweep.sweep.job import SUMMARY, Shared, Tables
from dicesweep.trials.samples import Rules, Samples, run_sums

SECONDS_PER_FIT, SECONDS_PER_DECISION = 1e-3, 4e-5  # the second also bounds a tile's memory
BETA, LOGLIK, TERMS = 0, 1, 2  # rows of Profile.fitted; those of `fit_terms` follow


class Unit(NamedTuple):
    """One person, or one person under one --by value."""

    labels: tuple[str, ...]
    samples: Samples
    trial_labels: Any
    replay: Replay | None


class Profile(NamedTuple):
    unit: Unit
    trials: Trials
    points: Floats
    scan: Rewards | None = None
    solved: tuple[Rewards, ...] = ()  # the cells' rewards, round by round
    alphas: Floats = np.empty(0)  # of the cells, sorted
    order: Ints = np.empty(0, np.int64)  # each cell's column in `solved`
    fitted: Floats = np.empty((0, 0))  # a column per cell

    def rewards(self, cells: Ints) -> Rewards:
        if cells.size > 1:
            whole = (None if parts[0] is None else np.hstack(parts) for parts in zip(*self.solved, strict=True))
            return Rewards._make(whole).take(slice(None), self.order[cells])
        column = self.order[cells[0]]
        for rewards in self.solved:
            if column < rewards.x.shape[1]:
                break
            column -= rewards.x.shape[1]
        return rewards.take(slice(None), [column])


@dataclass(frozen=True, kw_only=True)
class ProfileJob:
    observer: Any
    rules: Rules
    keys: tuple[str, ...]  # the names of Unit.labels
    trial_name: str
    preset: str | None = None
    terms: tuple[str, ...] = ()
    keep_all: bool = False
    rivals: bool = False
    scatter = ("alpha", "beta")

    @property
    def name(self) -> str:
        return str(self.observer.name)

    @property
    def search(self) -> Search:
        return SEARCHES[self.preset]

    @property
    def scan(self) -> Floats:
        return LATTICE if solving.has_tables(self.observer) else SCAN

    def shared(self) -> list[Shared]:
        return solving.shared_tables(self.observer, LATTICE)

    def cost(self, unit: Unit) -> float:
        solve = self.observer.seconds(unit.samples.lengths) if hasattr(self.observer, "seconds") else 0
        return float(SECONDS_PER_FIT + SECONDS_PER_DECISION * unit.samples.symbols.size + solve)

    def start(self, unit: Unit) -> Profile:
        return Profile(unit, decisions(unit.samples, self.rules), self.scan)

    def evaluate(self, records: Sequence[Profile], shared: Floats | None) -> list[Rewards]:
        """People who want the same α are solved together, so that they share their histories."""
        cells, together = {}, defaultdict(list)
        for i, record in enumerate(records):
            if record.scan is not None and shared is not None:
                cells[i] = solving.interpolate(record.scan, LATTICE, record.points)
            else:
                together[record.points.tobytes()].append(i)
        for members in together.values():
            trials = Trials.join([records[i].trials for i in members])
            rewards, start = solving.ask(self.observer, trials, records[members[0]].points, shared), 0
            for i in members:
                rows = slice(start, start + records[i].trials.y.size)
                cells[i], start = rewards.take(rows), rows.stop
        return [cells[i] for i in range(len(records))]

    def reduce(self, record: Profile, cells: Rewards) -> Profile:
        if not np.isfinite(cells.x.sum()):
            bad = ~np.isfinite(cells.x)
            raise ValueError(
                f"x is not finite at {bad.any(axis=1).sum()} decisions, from α = {record.points[bad.any(axis=0)][0]:g}"
            )
        if record.scan is None:
            record = record._replace(scan=cells)
            if not self.search.scans:
                return record._replace(points=self.search.refine(record.alphas, record.alphas))
        fitted = fit_betas(cells.x, record.trials.y, signed=self.search.signed)
        if self.terms:
            fitted = np.vstack([fitted, fit_terms(self.terms, cells.x, record.trials)])
        alphas = np.concatenate([record.alphas, record.points])
        sort = alphas.argsort()
        order = np.concatenate([record.order, np.arange(record.order.size, alphas.size)])[sort]
        alphas, fitted = alphas[sort], (np.hstack([record.fitted, fitted]) if record.solved else fitted).take(sort, 1)
        points = self.search.refine(alphas, fitted[LOGLIK])
        if self.terms and self.search.scans:
            points = np.union1d(points, self.search.refine(alphas, fitted[TERMS]))
        return record._replace(points=points, solved=(*record.solved, cells), alphas=alphas, order=order, fitted=fitted)

    def finish(self, records: Sequence[Profile], shared: Floats | None) -> Tables:
        """Kernels take the whole tile at once: after each short call, threads would queue for the GIL."""
        trials = Trials.join([record.trials for record in records])
        bounds = np.cumsum([0, *(record.trials.y.size for record in records)])
        on_grid = np.searchsorted(self.scan, GRID_ALPHAS)
        x = np.concatenate([record.scan.x[:, on_grid] for record in records if record.scan is not None])
        assert len(x) == bounds[-1]  # every record has its scan; the kernels check no bounds
        grids = loglik_grid(x, trials.y, GRID_BETAS, bounds).reshape(len(records), -1)
        columns = {"log_evidence": log_evidence(grids, axis=1)} | self._rivals(records, trials, bounds)
        summaries, profiles, rewards = [], [], []
        for record, own_x in zip(records, np.split(x, bounds[1:-1]), strict=True):
            best = self.search.best(record.alphas, record.fitted[LOGLIK])
            replayed = {"simulated_samples": self._replay(record, best, shared)}
            summaries.append(self._estimate(record, best) | self._terms(record, own_x) | replayed)
            profiles.append({"alpha": record.alphas, "beta": record.fitted[BETA], "loglik": record.fitted[LOGLIK]})
            kept = np.arange(record.alphas.size) if self.keep_all else np.array([best])
            where = self.trial_name, record.unit.trial_labels, record.trials
            rewards.append(datasets.reward_columns(*where, record.alphas[kept], record.rewards(kept)))
        labels = {key: [record.unit.labels[k] for record in records] for k, key in enumerate(self.keys)}
        return {
            SUMMARY: pa.table({name: [row[name] for row in summaries] for name in summaries[0]} | columns),
            "profiles": datasets.stacked(labels, profiles),
            "rewards": datasets.stacked(labels, rewards),
            "grids": datasets.grid_table(labels, grids),
        }

    def _estimate(self, record: Profile, best: int) -> dict[str, Any]:
        alpha, (betas, logliks), y = record.alphas[best], record.fitted[:TERMS], record.trials.y
        statuses = {
            "no_signal": betas[best] == 0,
            "beta_at_max": abs(betas[best]) == BETA_MAX,
            "alpha_at_max": alpha == self.search.alpha_max,
            "alpha_at_zero": alpha == 0,
            "ok": True,
        }
        low = high = np.nan
        if self.search.scans:
            low, high = interval(record.alphas, logliks, int(y.size - y.sum()))
        return {
            "alpha": float(alpha or self.search.floor) if betas[best] else np.nan,
            "beta": betas[best],
            "loglik": logliks[best],
            "status": next(status for status, applies in statuses.items() if applies),
            "alpha_low": low,
            "alpha_high": high,
        }

    def _terms(self, record: Profile, x: Floats) -> dict[str, float]:
        if not self.terms:
            return {}
        best = record.fitted[TERMS].argmax()
        names = ("alpha", "loglik", "beta", *self.terms, "log_evidence")
        values = (record.alphas[best], *record.fitted[TERMS:, best], terms_evidence(self.terms, x, record.trials))
        return {f"terms_{name}": float(value) for name, value in zip(names, values, strict=True)}

    def _rivals(self, records: Sequence[Profile], trials: Trials, bounds: Ints) -> dict[str, Floats]:
        """The rivals, and the mean chance of being right at a stop."""
        if not self.rivals:
            return {}
        if not hasattr(self.observer, "certainty"):
            return fit_rivals(trials.y, trials.drawn, None, bounds)
        own = [record.unit.samples for record in records]
        samples = Samples._make(map(np.concatenate, zip(*own, strict=True)))
        both = self.observer.certainty(Trials.join([trials, endings(samples, self.rules)]))
        certainty, at_end = np.split(both, [trials.y.size])
        stops = np.array([np.count_nonzero(part.finished) for part in own])
        at_stop = run_sums(at_end[samples.finished], stops) / np.where(stops, stops, np.nan)
        return {"certainty": at_stop} | fit_rivals(trials.y, trials.drawn, certainty, bounds)

    def _replay(self, record: Profile, best: int, shared: Floats | None) -> float:
        unit, x = record.unit, partial(solving.advantage, self.observer, record.alphas[best], shared)
        if unit.replay is None or not hasattr(self.observer, "draw"):
            return np.nan
        beta = record.fitted[BETA, best]
        return unit.replay.mean_samples(
            self.observer, lambda trials: beta * x(trials), self.rules, unit.samples.ratio, unit.trial_labels
        )
