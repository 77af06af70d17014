"""The command line, as a process of its own."""

import io
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

import dicesweep
from dicesweep.cli import COMMANDS, build
from tests.helpers import BEADS, DATA, HIT_MISS, cli, flags


@pytest.mark.parametrize("command", [name for name, *_ in COMMANDS])
def test_help_shows_an_example(command):
    assert (
        f"dicesweep {command} " in CliRunner().invoke(build(), [*command.split(), "--help"]).output.split("Example:")[1]
    )


def test_help_loads_no_heavy_library():
    code = "import sys, dicesweep.cli; dicesweep.cli.build(); print({'numpy', 'dask', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_rewards_prints_full_precision_csv():
    done = cli("rewards", DATA / "example.csv", "--alpha", "0,0.01", *flags(HIT_MISS))
    printed = pd.read_csv(io.StringIO(done.stdout), dtype=str)
    assert list(printed) == ["participant", "round", "die", "throw", "alpha", "y", "r_continue", "r_stop", "x"]
    exact = dicesweep.rewards(DATA / "example.csv", alpha=[0, 0.01], **HIT_MISS)["x"]
    assert list(map(float, printed["x"])) == exact.tolist()


def test_simulate_fit_and_status_with_a_config_file(tmp_path):
    (tmp_path / "study.toml").write_text('task = "beads"\nmax-draws = 20\nratio = 0.6\nn = 5\n')
    shared = ["--config", "study.toml", "--ratio", "0.7"]
    assert cli("simulate", "--out", "a b.csv", "--alpha", 0.01, "--beta", 50, *shared, cwd=tmp_path).returncode == 0
    done = cli("fit", "a b.csv", "--out", "[run] é", *shared, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "")
    assert "http://127.0.0.1:" in done.stderr
    assert BEADS.items() <= dicesweep.Run(tmp_path / "[run] é").record["identity"]["settings"].items()
    assert "5 of 5" in cli("status", "[run] é", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fti"], "Did you mean 'fit'"),
        (["fit", "x.csv", "--out", "run", "--horizn", "3"], "--horizon"),
        (["fit", "x.csv"], "Missing option '--out'"),
        (["fit", "x.csv", "--out", "run"], "x.csv does not exist"),
        (["status", "."], "is not a run"),
    ],
)
def test_mistakes_exit_2_with_no_traceback(tmp_path, arguments, message):
    done = cli(*arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr and "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())
