"""Workers as jobs of Slurm or another batch system, over TLS with keys made for this run."""

import getpass
import shutil
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask
import dask_jobqueue
from distributed import Security
from distributed.core import Status

from dicesweep.console import say
from dicesweep.errors import InputError, RunError
from dicesweep.sweep.cluster import DASHBOARD, Connection, open_client

DEFAULTS: dict[str, Any] = {"cores": 1, "processes": 1, "memory": "4GB", "job_name": "dicesweep", "death_timeout": 60}
PROLOGUE = [
    "export NUMBA_CACHE_DIR=$(mktemp -d)",  # numba's cache is unsafe on a shared file system
    "trap 'rm -rf \"$NUMBA_CACHE_DIR\"' EXIT",
]
KEY_FILES = ("_job_ca_file", "_job_cert", "_job_key")
WORKER_ARGUMENTS = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--no-nanny"]


def start(system: str, workers: int, options: dict[str, Any], stack: ExitStack) -> Connection:
    kind = getattr(dask_jobqueue, f"{system}Cluster")
    submit = kind.job_cls.submit_command.split()[0]
    if not shutil.which(submit):
        raise InputError(f"There is no '{submit}' here. Run this on a login node of the {system} cluster.")
    stack.enter_context(dask.config.set({"distributed.deploy.lost-worker-timeout": "3s"}))
    # The keys lie where the jobs can read them, in a folder that only this user can enter.
    home = Path(options.pop("shared_temp_directory", "~")).expanduser()
    options = DEFAULTS | options
    try:
        private = stack.enter_context(TemporaryDirectory(prefix=".dicesweep-", dir=home, ignore_cleanup_errors=True))
        logs = Path(options.setdefault("log_directory", private))
        options |= {
            "security": Security.temporary(),
            "protocol": "tls://",
            "shared_temp_directory": private,
            "scheduler_options": options.get("scheduler_options", {}) | {"dashboard_address": DASHBOARD},
            "job_script_prologue": [*PROLOGUE, *options.get("job_script_prologue", [])],
            "worker_extra_args": [*WORKER_ARGUMENTS, *options.get("worker_extra_args", [])],
        }
        cluster = kind(**options)
    except (OSError, TypeError, ValueError) as problem:
        raise InputError(f"{system} cannot start with these cluster-options: {problem}") from None
    for key_file in (value for name, value in vars(cluster).items() if name in KEY_FILES):
        stack.callback(key_file.close)  # Dask would try to delete it at exit, after its folder
    stack.callback(cluster.close)
    client, port = open_client(cluster, stack), cluster.scheduler.http_server.port
    login = f"{getpass.getuser()}@{socket.gethostname()}"
    say(f"To see the dashboard from your own computer: ssh -N -L {port}:127.0.0.1:{port} {login}")

    async def submit_missing(wanted: int) -> None:
        """Replaces any job that has ended. `scale` alone would hide a refusal in its own task."""
        cluster.scale(wanted)
        await cluster._correct_state()

    def scale(wanted: int) -> None:
        try:
            cluster.sync(submit_missing, wanted)
        except RuntimeError as problem:
            for job in cluster.workers.values():
                job.status = Status.failed  # or Dask would refuse to close
            raise RunError(f"{system} refused the job: {str(problem).rpartition('stderr:')[2].strip()}") from None

    def explain() -> str:
        jobs = [str(job.job_id) for job in cluster.workers.values()]
        lines = [f"{system} took the jobs {', '.join(jobs)}, but none has connected."]
        if system == "SLURM":
            query = ["squeue", "--noheader", "--format=Job %i is %T, reason: %r.", f"--jobs={','.join(jobs)}"]
            lines += subprocess.run(query, capture_output=True, text=True, check=False).stdout.splitlines()
        for log in sorted(logs.glob("*.err"), key=lambda path: path.stat().st_mtime)[-1:]:
            lines += ["The latest job's log ends:", *log.read_text(errors="replace").splitlines()[-5:]]
        return "\n".join(lines)

    return Connection(client, f"http://127.0.0.1:{port}", workers, scale, explain)
