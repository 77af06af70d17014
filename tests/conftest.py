import os
from pathlib import Path

import pytest
from distributed import Client
from hypothesis import settings

import dicesweep
from tests.helpers import BEADS

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def table_cache(tmp_path_factory):
    os.environ["DICESWEEP_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def client():
    loopback = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=2, threads_per_worker=1, processes=False, set_as_default=False, **loopback) as client:
        yield client


@pytest.fixture(scope="session")
def fit(client, tmp_path_factory):
    """Always to a folder, so that every fit also has to give a report."""
    return lambda data, out=None, **options: dicesweep.fit(
        data, out or tmp_path_factory.mktemp("run"), client=client, **options
    )


@pytest.fixture(scope="session")
def beads():
    """Simulated trials of 60 people. Tests must not change them."""
    return dicesweep.simulate(n=60, alpha="0.002:0.03", beta="10:100", rounds=6, seed=1, **BEADS)


@pytest.fixture(scope="session")
def real():
    if "DICESWEEP_REAL_DATA" not in os.environ:
        pytest.skip("DICESWEEP_REAL_DATA names no folder of real data")
    return Path(os.environ["DICESWEEP_REAL_DATA"])
