"""Timing, peak memory and Markdown tables. These scripts need Linux, to pin cores."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from threadpoolctl import threadpool_limits

SCRATCH = Path(tempfile.mkdtemp(prefix="dicesweep-benchmarks-"))
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)
os.environ["DICESWEEP_CACHE"] = str(SCRATCH / "cache")
# Reports the peak of the largest process, without the memory that this one would pass on by forking.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def real_data():
    if "DICESWEEP_REAL_DATA" not in os.environ:
        sys.exit("Set DICESWEEP_REAL_DATA to the folder of real data; docs/contributing.md describes it.")
    return Path(os.environ["DICESWEEP_REAL_DATA"]).resolve()


def seconds(function, repeats=5, *, warm=True):
    """The median time, after one call that compiles."""
    times = []
    for _ in range(repeats + warm):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return median(times[warm:])


def in_turns(*functions, repeats=5):
    """The median time of each, taken in turns so that other load on the machine falls on all alike."""
    turns = [[seconds(function, 1, warm=False) for function in functions] for _ in range(repeats + 1)]
    return [median(times) for times in zip(*turns[1:], strict=True)]


def median_cost(costs):
    return Cost(*map(median, zip(*costs, strict=True)))


def process(*arguments, repeats=1, before=lambda: None, **environment):
    """The median cost of `python ARGUMENTS`, from start to exit."""
    costs = []
    for _ in range(repeats):
        before()
        command = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        costs.append(Cost(*map(float, done.stdout.split())))
    return median_cost(costs)


def command(*arguments, **options):
    """`process` for a dicesweep command that writes to a new RUN each time."""
    run = SCRATCH / "run"
    clear = options.pop("before", lambda: None)
    return process("-m", "dicesweep", *arguments, "--out", run, before=lambda: (remove(run), clear()), **options)


def remove(path):
    subprocess.run(["rm", "-rf", path], check=True)


@contextmanager
def one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        with threadpool_limits(1):
            yield
    finally:
        os.sched_setaffinity(0, cores)


def duration(value):
    return f"{value:.3g} s" if value >= 0.1 else f"{value * 1e3:.3g} ms"


def header(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )
