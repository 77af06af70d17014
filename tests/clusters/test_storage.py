"""Run under scripts/testbed/s3."""

import os
import subprocess

import fsspec

from tests.helpers import BEADS, COMMAND, flags
from tests.slow_run import assert_whole, finish, running, scheduler, slow_fit, trials, worker

KEYS = {"AWS_ACCESS_KEY_ID": "dummyuser", "AWS_SECRET_ACCESS_KEY": "dummysecret", "AWS_DEFAULT_REGION": "us-east-1"}
ENDPOINT = "http://127.0.0.1:9000"


def test_a_run_to_s3_with_workers_that_have_neither_files_nor_keys(tmp_path):
    s3 = fsspec.filesystem("s3", key="dummyuser", secret="dummysecret", endpoint_url=ENDPOINT, use_listings_cache=False)
    s3.mkdir("study")
    s3.pipe("study/trials.csv", trials().to_csv(index=False).encode())
    blind = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', tmp_path.parent]
    environment = os.environ | KEYS | {"AWS_ENDPOINT_URL": ENDPOINT}
    with scheduler() as (_, address, _), worker(address, *blind):
        command = [
            *COMMAND,
            "fit",
            "s3://study/trials.csv",
            "--out",
            "s3://study/run",
            "--cluster",
            address,
            *flags(BEADS),
        ]
        for expected in ("Results are in", "Nothing was changed"):
            with running(*command, env=environment, stderr=-1, cwd=tmp_path) as process:
                assert expected in (told := finish(process)) and "dummy" not in told
        with running(*command, env=environment | {"AWS_SECRET_ACCESS_KEY": "wrong-key"}, stderr=-1) as process:
            assert "wrong-key" not in finish(process, code=2)
    s3.get("study/run/", str(tmp_path), recursive=True)
    assert_whole(tmp_path)
    assert not any(b"dummysecret" in path.read_bytes() for path in tmp_path.rglob("*.*"))


def test_a_full_disk_and_then_space(tmp_path):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=900k", "none", tmp_path], check=True)
    with slow_fit(tmp_path, 4) as process:
        assert "No space left" in finish(process, code=1)
    subprocess.run(["mount", "-o", "remount,size=50m", tmp_path], check=True)
    with slow_fit(tmp_path, 4) as process:
        assert "Resuming" in finish(process)
    assert_whole(tmp_path)
    subprocess.run(["umount", tmp_path], check=True)
