"""Run under scripts/testbed/slurm."""

import re
import signal
import subprocess

import pytest

from tests.helpers import COMMAND, DATA, ROOT, wait_for
from tests.slow_run import assert_whole, commits, finish, running, slow_fit


def ask(*command):
    return subprocess.check_output(command, text=True)


@pytest.fixture
def slurm(tmp_path_factory):
    shared = tmp_path_factory.mktemp("shared")
    yield {"shared_temp_directory": str(shared), "memory": "1GB", "scheduler_options": {"host": "127.0.0.1"}}
    wait_for(lambda: not ask("squeue", "--noheader"), 15)
    assert not list(shared.iterdir())  # the keys are gone


def test_a_job_that_reaches_its_walltime_is_replaced(tmp_path, slurm):
    with slow_fit(tmp_path, 45, cluster="slurm", workers=1, cluster_options=slurm) as process:
        wait_for(lambda: commits(tmp_path))
        job = ask("squeue", "-h", "-o", "%i").strip()
        script = ask("scontrol", "write", "batch_script", job, "-")
        assert "tls://" in script and "tcp://" not in script and "PRIVATE KEY" not in script
        assert not re.search(r"(0\.0\.0\.0|\*):8787", ask("ss", "-ltn"))
        ask("scontrol", "update", f"JobId={job}", "EndTime=now+2")  # Slurm enforces it within 30 s
        assert "ssh -N -L" in finish(process, seconds=280)
    assert "JobState=TIMEOUT" in ask("scontrol", "show", "job", job)
    assert ask("scontrol", "show", "job").count("JobId=") > 1
    assert_whole(tmp_path)


@pytest.mark.parametrize("adaptive", [False, True])
def test_ctrl_c_leaves_no_job_and_the_run_resumes(tmp_path, slurm, adaptive):
    options = {"cluster": "slurm", "workers": 2, "adaptive": adaptive, "cluster_options": slurm}
    with slow_fit(tmp_path, 25, **options) as process:
        wait_for(lambda: commits(tmp_path))
        process.send_signal(signal.SIGINT)
        finish(process, code=1, seconds=10)
    wait_for(lambda: not ask("squeue", "--noheader"), 10)
    with slow_fit(tmp_path, 25, **options) as process:
        finish(process)
    assert_whole(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"queue": "absent"}, "refused the job.*partition"),
        ({"job_extra_directives": ["--hold"]}, "No worker(.|\n)*JobHeld"),
    ],
)
def test_a_cluster_that_gives_no_worker_says_why(tmp_path, slurm, options, message):
    with slow_fit(tmp_path, 1, cluster="slurm", wait=3, cluster_options=slurm | options) as process:
        assert re.search(message, finish(process, code=1))


def test_the_examples_in_deploy(tmp_path):
    (tmp_path / "trials.csv").write_bytes((DATA / "example.csv").read_bytes())
    with running(
        "sbatch", "--wait", "--cpus-per-task=2", "--mem=2G", ROOT / "deploy" / "fit.sbatch", cwd=tmp_path
    ) as process:
        assert process.wait(200) == 0
    config = ["--config", ROOT / "deploy" / "slurm.toml", "--workers", 1, "--out", "by-jobs"]
    with running(*COMMAND, "fit", "trials.csv", *config, cwd=tmp_path, stderr=-1) as process:
        finish(process)
    assert (tmp_path / "by-jobs" / "people.csv").read_text() == (tmp_path / "results" / "people.csv").read_text()
