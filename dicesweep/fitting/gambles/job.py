"""The grid evidence of a gambles model, as a job: its points are whole grids."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dicesweep.errors import InputError
from dicesweep.fitting.gambles.descent import local_peaks, minimise
from dicesweep.fitting.gambles.grid_sum import Gambler, GridSum, grid_sum
from dicesweep.fitting.gambles.priors import Axis, Grid
from dicesweep.models.gambles import PARAMETERS, pair_chances, take_chances
from dicesweep.observer import Floats, Ints
from dicesweep.settings import PRIORS, Settings
from dicesweep.sweep.job import SUMMARY, Shared, Tables, Work
from dicesweep.trials.gambles import Choices

MOST_CELLS = 2e12  # grid cells × people of 33 trials: about half an hour on one core
SIDE_POINTS, NESTED_POINTS = 21, 11
NESTED_WEIGHT = Axis(0.25, 0.75, 0.5)  # the range of w for the nested test, unless --weight gives one
STARTS = {"R": 3, "Q": 12}  # Q has a peak in every period of γ
FITTED = "fitted"


class Record(NamedTuple):
    person: Gambler
    points: range  # the cells still to sum
    sums: dict[str, GridSum]


class _People:
    """Several people's choices, padded to one array."""

    def __init__(self, grid: Grid, people: Sequence[Gambler]) -> None:
        self.grid, longest = grid, max(len(person.counts) for person in people)
        self.gambles, self.counts = (
            np.stack([np.pad(array, ((0, longest - len(array)), (0, 0))) for array in column])
            for column in zip(*people, strict=True)
        )

    def g2(self, who: Ints, theta: Floats) -> Floats:
        """-2 log L of people `who` at (people, probes, parameters)."""
        *shape, m = np.moveaxis(theta, -1, 0)[..., None]
        chances = take_chances(self.grid.model, self.grid.alternative, self.gambles[who, None], *shape)
        return np.asarray(-2 * np.einsum("knpg,ngk->np", np.log(pair_chances(*chances, m)), self.counts[who]))

    def best_on_grid(self, grid: Grid, places: Floats) -> tuple[Floats, Floats]:
        """Each of (people, starts, 4) with its best m of the grid, and G² there."""
        m, flat = grid.axis("m").values(grid.points), places.reshape(-1, 4)
        who = np.arange(len(flat)) // places.shape[1]
        plan, final = take_chances(grid.model, grid.alternative, self.gambles[who], *flat.T[..., None])
        logs = np.log(pair_chances(plan[:, None], final[:, None], m[:, None]))
        g2 = -2 * np.einsum("knpg,ngk->np", logs, self.counts[who])
        return np.c_[flat, m[g2.argmin(axis=1)]].reshape(*places.shape[:2], -1), g2.min(axis=1).reshape(
            places.shape[:2]
        )

    def optimum(self, grid: Grid, starts: Floats) -> tuple[Floats, Floats]:
        """Each person's best point within the ranges, which is no worse than any start."""
        starts, everyone = starts.clip(*grid.bounds), np.arange(len(starts))
        flat = starts.reshape(-1, len(PARAMETERS))
        ends, values = minimise(lambda rows, theta: self.g2(rows // starts.shape[1], theta), flat, grid.bounds)
        points = np.hstack([starts, ends.reshape(starts.shape)])
        values = np.hstack([self.g2(everyone, starts), values.reshape(starts.shape[:2])])
        return points[everyone, values.argmin(axis=1)], values.min(axis=1)


@dataclass(frozen=True)
class EvidenceJob:
    grids: dict[str, Grid]  # FITTED, and those that test it
    scatter = ("a", "gamma")

    @property
    def name(self) -> str:
        return self.grids[FITTED].model

    @property
    def cells(self) -> int:
        return sum(grid.size for grid in self.grids.values())

    def shared(self) -> list[Shared]:
        return []

    def cost(self, unit: Gambler) -> float:
        """Less than the truth on large grids, so that a tile has people enough to share the chances."""
        return min(self.cells * 1e-9 + 5e-3, 0.02) * len(unit.counts) / 17

    def start(self, unit: Gambler) -> Record:
        return Record(unit, range(self.cells), {})

    def evaluate(self, records: Sequence[Record], shared: Floats | None) -> list[dict[str, GridSum]]:
        sums = {grid: grid_sum(grid, [record.person for record in records]) for grid in set(self.grids.values())}
        return [
            {label: GridSum(*(column[i] for column in sums[grid])) for label, grid in self.grids.items()}
            for i in range(len(records))
        ]

    def reduce(self, record: Record, cells: dict[str, GridSum]) -> Record:
        return Record(record.person, range(0), cells)

    def finish(self, records: Sequence[Record], shared: Floats | None) -> Tables:
        people, everyone = _People(self.grids[FITTED], [record.person for record in records]), np.arange(len(records))
        columns: dict[str, Floats] = {}
        found: list[Floats] = []  # optima of smaller models, from which the larger ones also start
        for label, grid in sorted(self.grids.items(), key=lambda item: item[1].free):
            evidence, peaks, places = map(np.stack, zip(*(record.sums[label] for record in records), strict=True))
            if not label.startswith("nested"):
                columns["log_evidence" if label == FITTED else f"log_evidence {label}"] = evidence
            if label == FITTED or label.startswith("nested"):
                starts, g2 = people.best_on_grid(grid, places[everyone[:, None], local_peaks(peaks, STARTS[self.name])])
                point, value = people.optimum(grid, np.hstack([starts, *found]))
                found.append(point[:, None])
                columns["g2" if label == FITTED else f"g2 {label}"] = value
            if label == FITTED:
                on_grid = starts[everyone, g2.argmin(axis=1)]
                columns |= dict(zip(PARAMETERS, point.T, strict=True)) | {"g2_grid": g2.min(axis=1)}
                columns |= {f"{name}_grid": values for name, values in zip(PARAMETERS, on_grid.T, strict=True)}
        return {SUMMARY: pa.table(columns | {"status": ["ok"] * len(records)})}


def grids_of(model: str, settings: Settings, *, tested: bool) -> dict[str, Grid]:
    """The grid to fit and, if `tested`, coarser ones, other priors and the nested models."""
    grid = Grid.of(model, settings)
    grids = {FITTED: grid}
    if not tested:
        return grids
    for points in sorted({3, 5, 11, 21, max((grid.points + 1) // 2, 2)}):
        if points < grid.points:
            grids[f"points {points}"] = replace(grid, points=points)
    for prior in PRIORS:
        named = replace(settings, prior=prior, points=min(grid.points, SIDE_POINTS), range=(), mean=(), sigma=())
        grids[f"prior {prior}"] = Grid.of(model, named)
    small, (w, gamma) = replace(grid, points=NESTED_POINTS), (grid.axis(name) for name in ("w", "gamma"))
    if w.low == w.high == 0.5 or w.low < 0.5 < w.high:
        grids["nested w"] = small.with_axis("w", NESTED_WEIGHT if w.low == w.high else Axis(0.5, 0.5))
    if model == "Q" and gamma.low <= 0 <= gamma.high:
        other = Grid.of(model, replace(settings, markov=False)).axis("gamma") if settings.markov else Axis(0, 0)
        if other != gamma and other.low <= 0 <= other.high:
            grids["nested gamma"] = replace(small, points=SIDE_POINTS).with_axis("gamma", other)
    return grids


def check_size(settings: Settings, people: int, entries: float, gambles: int) -> None:
    """`entries` is a person's mean number of distinct gambles; the chances of each gamble cost four people."""
    cells = sum(Grid.of(model, settings).size for model in STARTS) * (people * entries / 17 + 4 * gambles)
    if cells > MOST_CELLS:
        raise InputError(
            f"{settings.points} points make {cells:.1e} cells for these people, past the limit of {MOST_CELLS:.0e}. "
            "Lower --points, or fix a parameter with --range."
        )


def evidence_work(choices: Choices, settings: Settings, *, tested: bool = True) -> list[Work]:
    keys, row = np.unique(choices.person * len(choices.gambles) + choices.gamble, return_inverse=True)
    person, gamble = np.divmod(keys, len(choices.gambles))
    check_size(settings, len(choices.people), keys.size / len(choices.people), len(choices.gambles))
    counts, cuts = np.bincount(4 * row + choices.pair, minlength=4 * keys.size), np.flatnonzero(np.diff(person)) + 1
    units = dict(
        enumerate(map(Gambler, np.split(choices.gambles[gamble], cuts), np.split(counts.reshape(-1, 4), cuts)))
    )
    return [Work(EvidenceJob(grids_of(model, settings, tested=tested)), units) for model in STARTS]
