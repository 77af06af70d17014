"""All that the engine knows of a computation."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import pyarrow as pa

from dicesweep.observer import Floats, Stages

Tables = dict[str, pa.Table]
SUMMARY = "fits"  # the table with one row per unit; the engine adds the unit's number as `fit`


class Shared(NamedTuple):
    """An array that every unit needs, computed once. With a `key` it is also kept on disk."""

    stages: Stages
    key: str | None


class Record(Protocol):
    """What is known of one unit so far. Tasks may run twice, so it is never changed in place."""

    @property
    def points(self) -> Any:
        """The parameter values to evaluate next; none once the unit is solved."""


class Job(Protocol):
    """Frozen and picklable. `shared` arrives as its arrays joined along the first axis, or None."""

    @property
    def name(self) -> str:
        """The model, which names the partition of the results."""

    @property
    def scatter(self) -> tuple[str, str]:
        """The two columns of the summary that the dashboard plots."""

    def shared(self) -> Sequence[Shared]: ...

    def cost(self, unit: Any) -> float:
        """Rough seconds, to size the tiles."""

    def start(self, unit: Any) -> Record: ...

    def evaluate(self, records: Sequence[Any], shared: Floats | None) -> Sequence[Any]:
        """The cells at each record's points."""

    def reduce(self, record: Any, cells: Any) -> Record:
        """Take in new cells, and choose the next points."""

    def finish(self, records: Sequence[Any], shared: Floats | None) -> Tables: ...


class Work(NamedTuple):
    job: Job
    units: dict[int, Any]  # by fit number
