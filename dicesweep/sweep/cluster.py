"""Getting a Dask client on a cluster that can do the work, and closing what was opened."""

import logging
import math
import signal
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, cast

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, Security

import dicesweep
from dicesweep.console import say
from dicesweep.errors import InputError, RunError, nearest
from dicesweep.locations import redacted
from dicesweep.settings import Settings
from dicesweep.sweep import dashboard

BATCH_SYSTEMS = {
    "slurm": "SLURM",
    "pbs": "PBS",
    "sge": "SGE",
    "lsf": "LSF",
    "oar": "OAR",
    "moab": "Moab",
    "htcondor": "HTCondor",
}
DASHBOARD = "127.0.0.1:8787"  # Dask takes a free port if this one is in use
WORTH_A_WORKER = 20.0  # seconds of work left, when scaling adaptively
PATIENCE = 15.0  # seconds with no worker before the user is told why
NOISY = ("distributed", "distributed.client", "distributed.gc", "tornado.application", "bokeh", "dask_jobqueue", "kr8s")
RESUME = "Finished fits are kept, and the same command goes on from there."


@dataclass
class Connection:
    client: Client
    link: str  # of the dashboard
    planned: int  # worker threads
    scale: Callable[[int], None] = lambda workers: None
    explain: Callable[[], str] = lambda: "Start workers for this scheduler."
    adaptive: bool = False
    wait: float = math.inf
    patience: float = PATIENCE
    checked: set[str] = field(default_factory=set)
    last_worker: float = field(default_factory=time.monotonic)

    def tend(self, cost_left: float) -> int:
        """Replace lost workers, check new ones, give up if there are none; return their threads."""
        wanted = min(max(math.ceil(cost_left / WORTH_A_WORKER), 1), self.planned)
        with self.watched():
            self.scale(wanted if self.adaptive else self.planned)
            threads = self.client.nthreads()
            self.check_versions(set(threads) - self.checked)
        idle = time.monotonic() - self.last_worker
        if threads:
            self.last_worker, self.patience = time.monotonic(), PATIENCE
        elif idle > self.wait:
            raise RunError(f"No worker for {self.wait:g} s (--wait). {self.explain()}\n{RESUME}")
        elif idle > self.patience:
            say(f"Waiting up to {self.wait:g} s (--wait) for a worker. {self.explain()}")
            self.patience *= 4
        return int(sum(threads.values()))

    def check_versions(self, workers: set[str], *, scheduler: bool = False) -> None:
        def version() -> str:  # nested, so that it travels whole to processes that lack dicesweep
            try:
                return f"dicesweep {__import__('dicesweep').__version__}"
            except ImportError:
                return "no dicesweep"

        found = self.client.run(version, workers=list(workers), on_error="ignore") if workers else {}
        named = {f"worker {address}": text for address, text in found.items()}
        if scheduler:
            named["the scheduler"] = self.client.run_on_scheduler(version)
        ours = f"dicesweep {dicesweep.__version__}"
        if wrong := [f"{name} has {text}" for name, text in named.items() if text != ours]:
            raise RunError(f"This is {ours}, but {'; '.join(wrong)}. Install the same version everywhere.")
        self.checked |= workers

    def lost(self) -> RunError:
        return RunError(f"The scheduler is gone, or cancelled the work. {RESUME}")

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Turn the failures of the cluster, or of a shared task, into a message."""
        try:
            yield
        except RunError:
            raise
        except (Exception, CancelledError) as problem:
            if self.client.status != "running" or isinstance(problem, OSError | CancelledError):
                raise self.lost() from None
            raise RunError(f"The cluster could not run a task: {problem!r}. {RESUME}") from problem


@contextmanager
def connect(settings: Settings, run: str) -> Iterator[Connection]:
    """The cluster that `settings` ask for. `run` tells this run's cluster from others."""
    with ExitStack() as stack:
        connection = _open(settings, run, stack)
        connection.adaptive, connection.wait = settings.adaptive, settings.wait
        with connection.watched():
            connection.check_versions(set(connection.client.nthreads()), scheduler=True)
            dashboard.add_tab(connection.client)
        say(f"Dashboard: {connection.link.removesuffix('/status')}/sweep")
        yield connection


def _open(settings: Settings, run: str, stack: ExitStack) -> Connection:
    if settings.client is not None:
        if (
            not isinstance(settings.client, Client)
            or settings.client.asynchronous
            or settings.client.status != "running"
        ):
            raise InputError("`client` must be an open distributed.Client that is not asynchronous.")
        return _given(settings.client)
    stack.enter_context(_quiet())
    # Tasks of one name differ much in length, so idle workers must take over queued ones soon.
    stack.enter_context(dask.config.set({"distributed.scheduler.work-stealing-interval": "30ms"}))
    kind, options = settings.cluster.lower(), dict(settings.cluster_options or {})
    if kind == "local":
        return _local(settings.workers or CPU_COUNT, stack)
    if kind in BATCH_SYSTEMS:
        return _starter("batch_jobs", "hpc")(BATCH_SYSTEMS[kind], settings.workers or 2, options, stack)
    if kind == "kubernetes":
        return _starter("pods", "kubernetes")(run, settings.workers or 2, options, settings.wait, stack)
    if ":" not in kind:
        known = ["local", "kubernetes", *BATCH_SYSTEMS]
        raise InputError(f"--cluster is '{kind}': give {', '.join(known)}, or tcp://HOST:PORT.{nearest(kind, known)}")
    try:
        security = Security(**options) if options else None
        return _given(open_client(settings.cluster, stack, security=security, timeout=min(settings.wait, 10)))
    except (OSError, TypeError, ValueError) as problem:
        raise RunError(redacted(f"No scheduler answers at {settings.cluster}: {problem}")) from None


def open_client(target: Any, stack: ExitStack, **options: Any) -> Client:
    client = Client(target, set_as_default=False, **options)
    stack.callback(client.close)
    return client


def _given(client: Client) -> Connection:
    return Connection(client, client.dashboard_link, max(sum(client.nthreads().values()), 1))


def _local(workers: int, stack: ExitStack) -> Connection:
    """Threads of this process: kernels hold no lock, no port runs code, and scripts need no guard."""
    stack.enter_context(dask.config.set({"distributed.worker.profile.enabled": False}))
    cluster: Any = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=False,
        protocol="inproc",
        dashboard_address=DASHBOARD,
        worker_dashboard_address="127.0.0.1:0",
        memory_limit=None,
        silence_logs=logging.CRITICAL,
    )
    stack.callback(cluster.close)
    client = open_client(cluster, stack)
    for worker in cluster.workers.values():  # before they close: do not wait for a long task
        stack.callback(cluster.sync, worker.close, executor_wait=False)
    return Connection(client, f"http://127.0.0.1:{cluster.scheduler.http_server.port}", workers)


def _starter(module: str, extra: str) -> Callable[..., Connection]:
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    try:
        return cast(Callable[..., Connection], import_module(f"dicesweep.sweep.{module}").start)
    except ModuleNotFoundError as problem:
        raise InputError(
            f"This cluster needs {problem.name}. In dicesweep's folder, run: pip install '.[{extra}]'"
        ) from None
    finally:
        if signal.getsignal(signal.SIGINT) is not on_ctrl_c:  # on import, dask-jobqueue makes Ctrl-C exit 0
            signal.signal(signal.SIGINT, on_ctrl_c)


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask's logs tell of troubles that it overcomes; the rest reach the user as our errors."""
    loggers = [logging.getLogger(name) for name in NOISY]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="distributed")
        try:
            for logger in loggers:
                logger.setLevel(logging.CRITICAL)
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)
