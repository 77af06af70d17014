"""The Arrow tables that hold many rows per fit."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from dicesweep.observer import Floats, Ints, Rewards, Trials


def labelled(labels: Mapping[str, Sequence[str]], owner: Ints, columns: Mapping[str, Any]) -> pa.Table:
    """`columns`, after the participant and --by labels of each row's `owner`."""
    named = {name: pa.array(texts, pa.string()).take(owner) for name, texts in labels.items() if name not in columns}
    return pa.table(named | dict(columns))


def reward_columns(trial_name: str, labels: Any, trials: Trials, alphas: Floats, rewards: Rewards) -> dict[str, Any]:
    """A row for each decision and α in turn. `labels` name the trials."""

    def each(column: Any) -> Any:
        return np.repeat(column, alphas.size)

    drawn, x = trials.drawn.astype(np.int32), rewards.x.ravel()
    place = {"die": trials.die.astype(np.int32) + 1, "throw": drawn} if trial_name == "round" else {"draws": drawn}
    r_stop = np.full(x.size, np.nan) if rewards.r_stop is None else rewards.r_stop.ravel()
    return {
        trial_name: each(labels[trials.trial]),
        **{name: each(column) for name, column in place.items()},
        "alpha": np.tile(alphas, trials.y.size),
        "y": each(trials.y.astype(np.int32)),
        "r_continue": r_stop + x,
        "r_stop": r_stop,
        "x": x,
    }


def stacked(labels: Mapping[str, Sequence[str]], parts: Sequence[Mapping[str, Any]]) -> pa.Table:
    """One table from the columns of several fits."""
    owner = np.repeat(np.arange(len(parts)), [len(next(iter(part.values()))) for part in parts])
    return labelled(labels, owner, {name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def grid_table(labels: Mapping[str, Sequence[str]], grids: Floats, name: str = "loglik") -> pa.Table:
    """A row per fit, holding its flattened grid."""
    cells = pa.FixedSizeListArray.from_arrays(grids.ravel(), grids[0].size)
    return labelled(labels, np.arange(len(grids)), {name: cells})


def grid_array(table: pa.Table, name: str = "loglik") -> Floats:
    return np.asarray(table[name].combine_chunks().flatten()).reshape(len(table), -1)
