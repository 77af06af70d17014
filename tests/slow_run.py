"""A fit that lasts long enough to be disturbed, in a process of its own, and clusters to run it on."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import psutil

import dicesweep
from dicesweep.models.colours import Beads
from dicesweep.sweep import driver, tiles
from tests.helpers import BEADS, ROOT, assert_each_cell_once, assert_same_estimates, wait_for

ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}


@dataclass(frozen=True, kw_only=True)
class SlowBeads(Beads):
    pause: float  # seconds for each trial

    def seconds(self, lengths):
        return self.pause * len(lengths)

    def rewards(self, trials, alphas, tables=None):
        if alphas[0] == 0:  # the first scan
            time.sleep(self.pause * (trials.drawn == 0).sum())
        return super().rewards(trials, alphas)


@cache
def trials():
    simulated = dicesweep.simulate(n=200, rounds=3, alpha="0.002:0.03", beta="10:100", **BEADS)
    return simulated.assign(group=["patient" if beta < 30 else "control" for beta in simulated["true_beta"]])


@cache
def undisturbed():
    return dicesweep.fit(trials(), **BEADS).estimates


def assert_whole(folder):
    assert_same_estimates(dicesweep.Run(folder).estimates, undisturbed())
    assert_each_cell_once(folder, undisturbed())


@contextmanager
def running(*command, **options):
    process = subprocess.Popen(list(map(str, command)), **{"env": ENVIRONMENT, "encoding": "utf-8"} | options)
    try:
        yield process
    finally:
        for own in [*psutil.Process(process.pid).children(True), process] if process.poll() is None else ():
            own.kill()
        process.wait()


def slow_fit(folder, seconds, **options):
    """`seconds` is the work of one worker."""
    arguments = json.dumps({"out": str(folder), "seconds": seconds, **options})
    return running(sys.executable, "-m", "tests.slow_run", arguments, stderr=subprocess.PIPE)


def finish(process, code=0, seconds=200):
    told = process.communicate(timeout=seconds)[1]
    assert process.returncode == code, (process.returncode, told)
    assert "Traceback" not in told, told
    return told


def commits(folder):
    return set(folder.glob("commits/*.json"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def scheduler():
    """A scheduler as users start it. Yields its process, its address and its dashboard."""
    port, page = free_port(), free_port()
    options = ["--host", "127.0.0.1", "--port", port, "--dashboard-address", f"127.0.0.1:{page}"]
    with running(sys.executable, "-m", "dask", "scheduler", *options, stderr=subprocess.DEVNULL) as process:
        wait_for(lambda: any(link.laddr.port == port for link in psutil.Process(process.pid).net_connections()))
        yield process, f"tcp://127.0.0.1:{port}", f"http://127.0.0.1:{page}"


def worker(address, *prefix, **options):
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-m", "dask", "worker", address, "--nthreads", 1, "--no-nanny", *loopback]
    return running(*prefix, *command, stderr=subprocess.DEVNULL, **options)


def main():
    from tests.slow_run import SlowBeads  # by its importable name

    signal.signal(signal.SIGINT, signal.default_int_handler)
    tiles.LONGEST, driver.BATCH_SECONDS = 0.3, 0.1
    options = json.loads(sys.argv[1])
    model = SlowBeads(cap=BEADS["max_draws"], pause=options.pop("seconds") / len(trials()))
    try:
        dicesweep.fit(trials(), model=model, **BEADS, **options)
    except (dicesweep.RunError, KeyboardInterrupt) as problem:
        sys.exit(str(problem) or 1)


if __name__ == "__main__":
    main()
