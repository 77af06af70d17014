"""How far a sweep has come: for the bar, the dashboard and `status`."""

import time
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Progress:
    total: int  # fits
    done: int
    cost_left: float  # estimated seconds of one worker
    cost_done: float = 0
    failed: int = 0
    cells: int = 0
    refinements: int = 0  # rounds after a tile's first, over all tiles
    deepest: int = 0
    workers: int = 0
    started: float = field(default_factory=time.time)

    def snapshot(self) -> dict[str, Any]:
        now = time.time()
        elapsed = max(now - self.started, 1e-3)
        return {
            "done": self.done,
            "total": self.total,
            "failed": self.failed,
            "cells_per_second": self.cells / elapsed,
            "seconds_left": elapsed * max(self.cost_left, 0) / self.cost_done if self.cost_done else None,
            "refinements": self.refinements,
            "deepest": self.deepest,
            "workers": self.workers,
            "updated": now,
        }


def describe(snapshot: dict[str, Any]) -> dict[str, str]:
    """A snapshot as labelled lines."""
    left, failed = snapshot["seconds_left"], snapshot["failed"]
    return {
        "Fits done": f"{snapshot['done']:,} of {snapshot['total']:,}" + (f" ({failed:,} failed)" if failed else ""),
        "Cells per second": f"{snapshot['cells_per_second']:,.0f}",
        "Time left": "not known yet" if left is None else f"{left // 60:.0f} min {left % 60:.0f} s",
        "Refinement rounds": f"{snapshot['refinements']:,} (deepest {snapshot['deepest']})",
        "Workers": str(snapshot["workers"]),
    }
