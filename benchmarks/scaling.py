"""More workers, more people, and what one scheduler can feed."""

import json
import os
import time
from functools import partial

import numpy as np
from distributed import Client

import dicesweep
from benchmarks import studies
from benchmarks.measure import SCRATCH, command, duration, header, in_turns, row
from dicesweep.fitting.solving import shared_tables
from dicesweep.models.dice.observers import dice_observer
from dicesweep.settings import Settings
from dicesweep.sweep import sharing, tiles
from dicesweep.sweep.cluster import connect

LOOPBACK = {"dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
WORKERS = [n for n in (1, 2, 4, 8, 16) if n <= len(os.sched_getaffinity(0))]


def own_faces(people):
    path = SCRATCH / f"{people}.csv"
    dicesweep.simulate(
        path, n=people, alpha=[0.002, 0.005, 0.01, 0.02], beta=[30, 60, 150], model="hit-miss", fresh_dice=True
    )
    return path


def tables():
    header("Exact tables, 32 α: workers", "Time", "Faster by")
    wanted = shared_tables(dice_observer("exact"), np.geomspace(1e-5, 0.05, 32))

    def build(client):
        client.gather([client.get(*sharing.graph(part), sync=False) for part in wanted])

    with connect(Settings(workers=1), "") as one, connect(Settings(workers=2), "") as two:
        times = in_turns(partial(build, one.client), partial(build, two.client), repeats=11)
    for workers, taken in enumerate(times, 1):
        row(workers, duration(taken), f"{times[0] / taken:.2f}×")


def people_and_workers():
    header("People", "Workers", "Whole process", "Sweep", "Efficiency of the sweep", "Peak MB", "Files")
    small, large = own_faces(10_000), own_faces(100_000)
    command("fit", own_faces(10), "--model", "hit-miss")
    for path, counts in ((small, WORKERS), (large, WORKERS[-1:])):
        work = []
        for workers in counts:
            cost = command("fit", path, "--model", "hit-miss", "--workers", workers)
            sweep = json.loads((SCRATCH / "run" / "run.json").read_text())["seconds"]["sweep"]
            work.append(sweep * workers)
            files = sum(file.is_file() for file in (SCRATCH / "run").rglob("*"))
            efficiency = f"{work[0] / work[-1]:.0%}" if len(counts) > 1 else ""
            row(
                f"{int(path.stem):,}",
                workers,
                duration(cost.seconds),
                duration(sweep),
                efficiency,
                f"{cost.megabytes:.0f}",
                files,
            )


def task_rate():
    """Our driver on tiles of one quick fit, where tasks are all that costs."""
    trials, tiles.LONGEST = dicesweep.simulate(n=500, task="box", **studies.SPANS), 1e-9
    with Client(n_workers=1, host="127.0.0.1", **LOOPBACK) as client:
        dicesweep.fit(trials[:5], task="box", client=client)
        before, start = client.cluster.scheduler.n_tasks, time.process_time()
        dicesweep.fit(trials, task="box", client=client)
        tasks, busy = client.cluster.scheduler.n_tasks - before, time.process_time() - start
    header("Tasks a second of one core that runs scheduler and client", "Tasks a tile")
    row(f"{tasks / busy:.0f}", f"{tasks / 500:.1f}")


if __name__ == "__main__":
    tables()
    task_rate()
    people_and_workers()
