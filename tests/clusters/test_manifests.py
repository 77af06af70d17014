"""Run under scripts/testbed/kube-api, which has no node, so that pods never start."""

import json
import subprocess

from dicesweep.settings import read_config
from dicesweep.sweep.pods import manifest
from tests.helpers import ROOT, wait_for
from tests.slow_run import finish, slow_fit

OPTIONS = read_config(ROOT / "deploy" / "kubernetes.toml")["cluster_options"]


def kubectl(*arguments, **options):
    return subprocess.run(["kubectl", *arguments], capture_output=True, text=True, check=False, **options)


def test_the_server_accepts_our_manifests_and_refuses_a_wrong_one():
    check = ["apply", "--dry-run=server", "--validate=strict", "-f"]
    assert kubectl(*check, ROOT / "deploy" / "access.yaml").returncode == 0
    ours = json.dumps(manifest("check", "default", 2, OPTIONS))
    assert kubectl(*check, "-", input=ours).returncode == 0
    assert kubectl(*check, "-", input=ours.replace("volumeMounts", "mounts")).returncode == 1


def test_pods_that_never_start_end_in_a_message_and_are_removed(tmp_path):
    with slow_fit(tmp_path / "run", 1, cluster="kubernetes", wait=20, cluster_options=OPTIONS) as process:
        assert "is Pending" in finish(process, code=1)
    wait_for(lambda: not kubectl("get", "daskclusters,pods,secrets", "-o", "name").stdout, 30)
