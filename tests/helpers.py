import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pyarrow.dataset

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
BEADS = {"task": "beads", "ratio": 0.7, "max_draws": 20}
HIT_MISS = {"model": "hit-miss", "reserve": 0}
COMMAND = [sys.executable, "-m", "dicesweep"]


def flags(options):
    return [text for name, value in options.items() for text in ("--" + name.replace("_", "-"), str(value))]


def cli(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=280, **options
    )


def read(name):
    return pd.read_csv(DATA / name, dtype={"participant": str})


def throws(*dice, participant="p"):
    """One round, from the faces of each die."""
    rows = [(participant, d, k, face) for d, faces in enumerate(dice, 1) for k, face in enumerate(faces, 1)]
    return pd.DataFrame(rows, columns=["participant", "die", "throw", "face"])


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


def assert_same_estimates(found, expected):
    def ordered(frame):
        return frame.sort_values("participant").reset_index(drop=True)

    pd.testing.assert_frame_equal(ordered(found), ordered(expected), rtol=0, atol=1e-6)


def assert_each_cell_once(folder, expected):
    """Read as users would, by pyarrow, with no regard for the commit marks."""
    for name, keys in (("profiles", ["participant", "alpha"]), ("grids", ["participant"])):
        stored = pyarrow.dataset.dataset(Path(folder, name), partitioning="hive").to_table(keys).to_pandas()
        assert not stored.duplicated().any()
        assert set(stored["participant"]) == set(expected["participant"])
