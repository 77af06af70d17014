"""Run under scripts/testbed/kube-node, with the images of scripts/testbed/build-images."""

import signal

import pytest

import dicesweep
from tests.clusters.test_manifests import kubectl
from tests.helpers import COMMAND, assert_each_cell_once, assert_same_estimates, wait_for
from tests.slow_run import commits, finish, running

CONFIG = """
cluster = "kubernetes"
workers = 2
model = "hit-miss"
[cluster-options]
image = "localhost/dicesweep:dev"
resources = {}
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "study.toml").write_text(CONFIG)
    dicesweep.simulate(folder / "d.csv", n=3000, alpha=[0.002, 0.01], beta=60, model="hit-miss", fresh_dice=True)
    return folder, dicesweep.fit(folder / "d.csv", model="hit-miss").estimates


@pytest.mark.parametrize("trouble", ["none", "a pod deleted", "ctrl-c"])
def test_a_run_on_pods(study, tmp_path, trouble):
    folder, expected = study
    command = [*COMMAND, "fit", folder / "d.csv", "--config", folder / "study.toml", "--out", tmp_path]
    with running(*command, stderr=-1, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_for(lambda: commits(tmp_path) or process.poll() is not None, 200)
        workers = kubectl("get", "pods", "-l", "dask.org/component=worker", "-o", "name").stdout.split()
        assert len(workers) == 2
        if trouble == "a pod deleted":
            assert kubectl("delete", workers[0], "--wait=false").returncode == 0
        if trouble == "ctrl-c":
            process.send_signal(signal.SIGINT)
        finish(process, code=trouble == "ctrl-c", seconds=20 if trouble == "ctrl-c" else 300)
    assert not kubectl("get", "daskclusters,pods", "-o", "name").stdout
    if trouble != "ctrl-c":
        assert_same_estimates(dicesweep.Run(tmp_path).estimates, expected)
        assert_each_cell_once(tmp_path, expected)
