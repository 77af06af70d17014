"""Real processes, killed at bad moments."""

import random
import signal
import sys
import time

import psutil
from distributed import Client

import dicesweep
from tests.helpers import COMMAND, ROOT, wait_for
from tests.slow_run import ENVIRONMENT, assert_whole, commits, finish, running, scheduler, slow_fit, worker


def test_the_client_killed_at_twenty_random_moments(tmp_path):
    moments, kept = random.Random(0), set()
    for attempt in range(20):
        with slow_fit(tmp_path, 40) as process:
            assert any(line.startswith("Dashboard") for line in process.stderr)
            if attempt % 2:  # so that half the kills fall among the writes, however slow the machine
                wait_for(lambda before=kept: commits(tmp_path) - before)
            time.sleep(moments.uniform(0, 0.3 if attempt % 2 else 0.8))
        assert kept <= commits(tmp_path)
        kept = commits(tmp_path)
    assert kept
    with slow_fit(tmp_path, 40) as process:
        assert "Resuming" in finish(process)
    assert kept <= commits(tmp_path)
    assert_whole(tmp_path)


def test_a_worker_killed(tmp_path):
    with (
        scheduler() as (_, address, _),
        worker(address) as victim,
        worker(address),
        slow_fit(tmp_path, 12, cluster=address) as process,
    ):
        wait_for(lambda: len(commits(tmp_path)) > 2)
        assert "State              running" in dicesweep.status(tmp_path)
        victim.kill()
        finish(process)
    assert_whole(tmp_path)


def test_the_scheduler_killed(tmp_path):
    with scheduler() as (victim, address, _), worker(address), slow_fit(tmp_path, 8, cluster=address) as process:
        wait_for(lambda: commits(tmp_path))
        victim.kill()
        assert "The scheduler is gone" in finish(process, code=1, seconds=45)
    with slow_fit(tmp_path, 8) as process:
        assert "Resuming" in finish(process)
    assert_whole(tmp_path)


def test_two_runs_on_one_folder(tmp_path):
    with slow_fit(tmp_path, 20) as first:
        wait_for(lambda: commits(tmp_path))
        with slow_fit(tmp_path, 20) as second:
            assert "Another run has taken over" in finish(first, code=1)
            finish(second)
    assert_whole(tmp_path)


def test_a_local_run_listens_on_loopback_only_and_stops_at_ctrl_c(tmp_path):
    dicesweep.simulate(tmp_path / "d.csv", n=2, alpha=0.01, beta=50, model="hit-miss")
    slow = [*COMMAND, "fit", "d.csv", "--horizon", 100, "--out", "run"]
    with running(
        *slow, cwd=tmp_path, stderr=-1, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        wait_for(lambda: (tmp_path / "run" / "progress.json").exists())
        time.sleep(2)
        own = psutil.Process(process.pid)
        assert {link.laddr.ip for link in own.net_connections()} == {"127.0.0.1"}
        assert not own.children()
        process.send_signal(signal.SIGINT)
        finish(process, code=1, seconds=10)
    assert "the same command goes on" in dicesweep.status(tmp_path / "run")


def test_a_cluster_with_no_worker_ends_in_a_message(tmp_path):
    with scheduler() as (_, address, _), slow_fit(tmp_path, 1, cluster=address, wait=2) as process:
        assert "No worker for 2 s" in finish(process, code=1)


def test_a_worker_of_another_version_is_named_before_any_work(tmp_path):
    (tmp_path / "dicesweep.py").write_text("__version__ = '0.0.1'")
    with scheduler() as (_, address, _), worker(address, env=ENVIRONMENT | {"PYTHONPATH": str(tmp_path)}, cwd=tmp_path):
        with Client(address) as client:
            client.wait_for_workers(1)
        with slow_fit(tmp_path / "run", 1, cluster=address) as process:
            assert "has dicesweep 0.0.1" in finish(process, code=1)
    assert not (tmp_path / "run").exists()


def test_the_own_task_example_on_a_real_cluster_and_again(tmp_path):
    example = ROOT / "docs" / "examples" / "three_jars.py"
    assert len(example.read_text("utf-8").splitlines()) < 60
    with scheduler() as (_, address, _), worker(address), worker(address):
        for expected in ("Results are in", "Nothing was changed"):
            with running(sys.executable, example, address, cwd=tmp_path, stderr=-1) as process:
                assert expected in finish(process)
    run = dicesweep.Run(tmp_path / "three-jars-run")
    contrast = run.table("groups").set_index("parameter").loc["alpha"]
    assert contrast["effect_low"] < 6 < contrast["effect_high"] < 15
    assert run.estimates[["alpha_high", "alpha_pooled"]].notna().all(axis=None)
