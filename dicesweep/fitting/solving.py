"""Asking any observer for rewards, whether or not it needs tables."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from dicesweep.fitting.axes import LATTICE
from dicesweep.lanes import WIDTH, padded
from dicesweep.observer import Floats, Observer, Rewards, Trials
from dicesweep.sweep import sharing
from dicesweep.sweep.job import Shared


def has_tables(observer: Observer) -> bool:
    return hasattr(observer, "tables") or hasattr(observer, "table_stages")


def _one_stage(tables: Callable[[Floats], Floats], alphas: Floats, earlier: None) -> Floats:
    return tables(alphas)


def shared_tables(observer: Any, alphas: Floats) -> list[Shared]:
    """The tables of each 16 of `alphas`; none if the observer needs none."""
    wanted = []
    for block in padded(alphas).reshape(-1, WIDTH) if has_tables(observer) else ():
        staged = hasattr(observer, "table_stages")
        stages = observer.table_stages(block) if staged else [[partial(_one_stage, observer.tables, block)]]
        key = (
            f"{type(observer).__qualname__} {observer.tables_key} {block.tolist()}"
            if hasattr(observer, "tables_key")
            else None
        )
        wanted.append(Shared(stages, key))
    return wanted


def ask(observer: Observer, trials: Trials, alphas: Floats, tables: Floats | None) -> Rewards:
    """The observer's rewards, checked for shape."""
    rewards, shape = observer.rewards(trials, alphas, tables), (trials.y.size, alphas.size)
    if not isinstance(rewards, Rewards):
        rewards = Rewards(np.asarray(rewards, float))
    if rewards.x.shape != shape:
        raise ValueError(f"{observer.name} gave x of shape {rewards.x.shape}, not (decisions, α values) = {shape}")
    return rewards


def solve_here(observer: Observer, trials: Trials, alphas: Floats) -> Rewards:
    """Rewards at these very α, with no cluster."""
    if not trials.y.size:
        return Rewards(np.empty((0, alphas.size)))
    if not has_tables(observer):
        return ask(observer, trials, alphas, None)
    tables = sharing.join(*sharing.compute_here(shared_tables(observer, alphas)))
    return ask(observer, trials, padded(alphas), tables).take(slice(None), slice(alphas.size))


def _cell(alphas: Floats | float, points: Floats = LATTICE) -> Any:
    return np.clip(np.searchsorted(points, alphas, "right") - 1, 0, points.size - 2)


def interpolate(rewards: Rewards, points: Floats, alphas: Floats) -> Rewards:
    """Rewards at `alphas`, on straight lines between those at `points`."""
    left = _cell(alphas, points)
    share = (alphas - points[left]) / (points[left + 1] - points[left])
    return Rewards._make(None if r is None else r[:, left] * (1 - share) + r[:, left + 1] * share for r in rewards)


def _blocks_around(alpha: float) -> slice:
    left = _cell(alpha)
    return slice(left // WIDTH * WIDTH, (left + 1) // WIDTH * WIDTH + WIDTH)


def lattice_tables(observer: Observer, alphas: Floats) -> Floats | None:
    """Tables on the lattice, with no cluster. Only those around `alphas` are filled."""
    if not has_tables(observer):
        return None
    needed = np.zeros(LATTICE.size, bool)
    for alpha in np.unique(alphas):
        needed[_blocks_around(alpha)] = True
    filled = np.concatenate(sharing.compute_here(shared_tables(observer, LATTICE[needed])))
    tables = np.zeros((LATTICE.size, *filled.shape[1:]), filled.dtype)
    tables[needed] = filled
    return tables


def advantage(observer: Observer, alpha: float, tables: Floats | None, trials: Trials) -> Floats:
    """x at one α, as the fit would find it. `tables` are those of the lattice."""
    alphas = np.array([alpha])
    if tables is None:
        return ask(observer, trials, alphas, None).x[:, 0]
    around = _blocks_around(alpha)
    return interpolate(ask(observer, trials, LATTICE[around], tables[around]), LATTICE[around], alphas).x[:, 0]
