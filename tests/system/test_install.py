"""Installs outside the checkout, and the notebook."""

import subprocess
import sys
import tomllib

import nbformat
import pytest
from nbclient import NotebookClient

import dicesweep
from tests.helpers import ROOT


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, timeout=400, **options)


def assert_demo(folder):
    estimates = dicesweep.Run(folder / "demo-run").estimates
    assert estimates["group"].value_counts().to_dict() == {"control": 207, "patient": 38}
    assert estimates["loglik"].notna().all()


def test_a_wheel_on_the_oldest_dependencies_runs_read_only(tmp_path):
    oldest = [
        line.replace(">=", "==")
        for line in tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    ]
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT)
    run(sys.executable, "-m", "venv", env := tmp_path / "env")
    run(env / "bin" / "pip", "install", "-q", "--no-compile", *tmp_path.glob("*.whl"), *oldest)
    read_only = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', env]
    run(*read_only, "env", "HOME=/proc", "XDG_CACHE_HOME=/proc", env / "bin" / "dicesweep", "demo", cwd=tmp_path)
    assert_demo(tmp_path)


def test_an_install_from_a_git_url_runs(tmp_path):
    run(sys.executable, "-m", "venv", env := tmp_path / "env")
    run(env / "bin" / "pip", "install", "-q", "--no-compile", f"git+{ROOT.as_uri()}")
    run(env / "bin" / "dicesweep", "demo", cwd=tmp_path)
    assert_demo(tmp_path)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "docs" / "examples" / "tour.ipynb", 4)
    NotebookClient(notebook, timeout=200, resources={"metadata": {"path": tmp_path}}).execute()
    assert "patient - control" in str(notebook.cells)
