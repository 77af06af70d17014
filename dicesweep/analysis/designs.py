"""From a study's groups, conditions and scores to design matrices and their contrasts.

Each contrast is a difference between the design's rows, averaged evenly over the other factors.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from dicesweep.observer import Flags, Floats
from dicesweep.trials.column import to_number

ALL_PAIRS, MOST_LEVELS = 5, 12  # with more levels than ALL_PAIRS, each is set against the first
Cell = Mapping[str, object]  # a level for some factors, and a value for the score


class Contrast(NamedTuple):
    name: str
    compares: str  # in words
    weights: Floats
    people: int


class Factor(NamedTuple):
    name: str
    cells: "pd.Series[str]"  # of each fit; empty where unknown
    levels: list[str]

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """(reference, other)."""
        pairs = combinations(self.levels, 2)
        return [pair for pair in pairs if len(self.levels) <= ALL_PAIRS or pair[0] == self.levels[0]]

    def against(self, reference: str, other: str) -> str:
        if self.name == "group":
            return f"the {other} group against the {reference} group"
        return f"{self.name} {other} against {reference}"


def factor(name: str, cells: "pd.Series[str]", people: "pd.Series[str]", notes: list[str]) -> Factor | None:
    """The levels that can be compared, in numerical or alphabetical order; None if under two."""
    sizes = people[cells != ""].groupby(cells).nunique()
    for level in sizes.index[sizes < 2] if 1 < len(sizes) <= MOST_LEVELS else ():
        notes.append(f"Contrasts with {name} '{level}' are left out: it has only one fitted person.")
    if len(sizes) > MOST_LEVELS:
        notes.append(f"Contrasts of {name} are left out: it has {len(sizes)} levels, and the limit is {MOST_LEVELS}.")
        return None
    levels = sorted(sizes.index[sizes > 1], key=lambda text: (np.nan_to_num(to_number(text), nan=np.inf), text.lower()))
    return Factor(name, cells, levels) if len(levels) > 1 else None


class Design:
    """Main effects, the group's interactions, a score if given, and covariates."""

    def __init__(
        self,
        people: "pd.Series[str]",
        group: Factor | None,
        conditions: list[Factor],
        covariates: pd.DataFrame,
        score: "pd.Series[float] | None" = None,
    ) -> None:
        self.group, self.conditions, self.score = group, conditions, score
        self.factors = [group, *conditions] if group else conditions
        known = (covariates.notna() & (covariates != "")).all(axis=1).to_numpy()
        for entry in self.factors:
            known = known & entry.cells.isin(entry.levels).to_numpy()
        self.rows: Flags = known if score is None else known & score.notna().to_numpy()
        self.people = people[self.rows]
        cells: dict[str, object] = {entry.name: entry.cells[self.rows].to_numpy() for entry in self.factors}
        if score is not None:
            cells["score"] = _standardised(score[self.rows], self.people)
        dummies = pd.get_dummies(covariates[self.rows], drop_first=True, dtype=float) if covariates.size else covariates
        adjustments = [_standardised(column, self.people) for _, column in dummies.items()]
        self.X = np.column_stack([*self._columns(cells), *adjustments])

    def _columns(self, cell: Cell) -> Iterator[Floats]:
        def dummies(entry: Factor) -> list[Floats]:
            if entry.name not in cell:
                return [np.zeros(1)] * (len(entry.levels) - 1)
            return [np.atleast_1d(cell[entry.name] == level) - 1 / len(entry.levels) for level in entry.levels[1:]]

        groups = dummies(self.group) if self.group else []
        terms = [column for entry in self.conditions for column in dummies(entry)]
        if self.score is not None:
            terms.append(np.atleast_1d(np.asarray(cell.get("score", 0.0), float)))
        yield from (*groups, *terms, *(g * term for g in groups for term in terms))

    def _contrast(self, name: str, words: str, *signed: tuple[int, Cell]) -> Contrast:
        weights, involved = np.zeros(self.X.shape[1]), np.zeros(len(self.people), bool)
        for sign, cell in signed:
            row = np.concatenate(list(self._columns(cell)))
            weights[: row.size] += sign * row
            matches = [entry.cells[self.rows] == cell[entry.name] for entry in self.factors if entry.name in cell]
            involved |= np.all(matches, axis=0)
        return Contrast(name, words, weights, self.people[involved].nunique())

    def contrasts(self) -> Iterator[Contrast]:
        group = self.group
        if self.score is not None:
            for level in group.levels if group else [None]:
                where = {group.name: level} if group else {}
                name = f"{self.score.name}: per SD" + (f" in {level}" if group else "")
                words = f"each standard deviation more of {self.score.name}" + (
                    f" in the {level} group" if group else ""
                )
                yield self._contrast(name, words, (1, where | {"score": 1.0}), (-1, where))
            return
        for entry in self.factors:
            for a, b in entry.pairs:
                yield self._contrast(
                    f"{entry.name}: {b} - {a}", entry.against(a, b), (1, {entry.name: b}), (-1, {entry.name: a})
                )
        if group is None:
            return
        for entry in self.conditions:
            for (g, h), (a, b) in product(group.pairs, entry.pairs):
                corners = ((1, h, b), (-1, h, a), (-1, g, b), (1, g, a))
                cells = [(sign, {"group": level, entry.name: condition}) for sign, level, condition in corners]
                words = f"the effect of {entry.against(a, b)}, in {group.against(g, h)}"
                yield self._contrast(f"group × {entry.name}: ({h} - {g}) × ({b} - {a})", words, *cells)


def _standardised(values: "pd.Series[float]", people: "pd.Series[str]") -> Floats:
    """In standard deviations between people; all 0 if they do not differ."""
    once = values[~people.duplicated()]
    return np.asarray((values - once.mean()) / once.std() if once.nunique() > 1 else values * 0, float)
