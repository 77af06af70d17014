"""A model with its grid and prior."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from dicesweep.errors import InputError, nearest
from dicesweep.fitting.evidence import log_evidence
from dicesweep.models.gambles import PARAMETERS
from dicesweep.observer import Floats
from dicesweep.settings import Settings


class Axis(NamedTuple):
    """Even points from `low` to `high`, weighted by exp(-((x - mean) / sigma)²), with no factor 1/2."""

    low: float
    high: float
    mean: float = 0.0
    sigma: float = np.inf

    def values(self, points: int) -> Floats:
        return np.linspace(self.low, self.high, points if self.low < self.high else 1)

    def log_weights(self, points: int) -> Floats:
        unscaled = -(((self.values(points) - self.mean) / self.sigma) ** 2)
        return np.asarray(unscaled - log_evidence(unscaled, 0.0))


REDUCED_NORMAL = {
    "a": Axis(0.4, 1.4, 0.9, 0.25),
    "b": Axis(0.5, 2.5, 1.5, 0.25),
    "m": Axis(0, 1, 0.5, 0.25),
    "gamma_r": Axis(0, 4, 2, 0.75),
    "gamma_q": Axis(-5, 5, 0, 5),
    "w": Axis(0.5, 0.5, 0.5),
}
ALLOWED = {"a": (0.01, 5), "b": (0.01, 10), "m": (0, 1), "gamma_r": (-100, 100), "gamma_q": (-100, 100), "w": (0, 1)}


@dataclass(frozen=True)
class Grid:
    model: str
    alternative: bool
    points: int
    axes: tuple[Axis, ...]  # in the order of PARAMETERS

    @classmethod
    def of(cls, model: str, settings: Settings) -> Self:
        axes = {name: _named(axis, settings.prior) for name, axis in REDUCED_NORMAL.items()}
        for name, _ in (*settings.range, *settings.mean, *settings.sigma):
            if name not in axes:
                raise InputError(f"There is no parameter '{name}'. They are {', '.join(axes)}.{nearest(name, axes)}")
        for name, ends in (*settings.range, *([("w", settings.weight)] if settings.weight else [])):
            low, high = ALLOWED[name]
            if len(ends) > 2 or not low <= ends[0] <= ends[-1] <= high:
                raise InputError(f"The range of {name} must be LOW:HIGH or one value, from {low} to {high}.")
            axes[name] = Axis(ends[0], ends[-1], (ends[0] + ends[-1]) / 2, axes[name].sigma)
        for name, sigma in settings.sigma:
            axes[name] = axes[name]._replace(sigma=sigma)
        for name, mean in settings.mean:
            if axes[name].sigma == np.inf:
                raise InputError(f"The prior of {name} is uniform, so it has no mean to set. Add --sigma {name}=SIGMA.")
            axes[name] = axes[name]._replace(mean=mean)
        axes["gamma"] = Axis(0, 0) if settings.markov and model == "Q" else axes[f"gamma_{model.lower()}"]
        return cls(model, settings.utility == "alternative", settings.points, tuple(axes[name] for name in PARAMETERS))

    def axis(self, name: str) -> Axis:
        return self.axes[PARAMETERS.index(name)]

    def with_axis(self, name: str, axis: Axis) -> Self:
        return replace(self, axes=tuple(axis if key == name else self.axis(key) for key in PARAMETERS))

    @property
    def free(self) -> int:
        return sum(axis.low < axis.high for axis in self.axes)

    @property
    def size(self) -> int:
        return int(self.points**self.free)

    @property
    def bounds(self) -> Floats:
        """(2, parameters)."""
        return np.array([axis[:2] for axis in self.axes], float).T


def _named(axis: Axis, prior: str) -> Axis:
    if prior == "reduced-normal":
        return axis
    cut = (axis.high - axis.low) / 4 if prior == "half-range" else 0
    return Axis(axis.low + cut, axis.high - cut, axis.mean)
