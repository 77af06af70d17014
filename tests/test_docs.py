"""The examples of the README and the docs run, and their links lead somewhere."""

import re
import shlex
import shutil

import pytest
from click.testing import CliRunner

from dicesweep.cli import build
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"))


def run_commands(page):
    """Run each `dicesweep` line, and return what they printed."""
    lines, printed = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines(), []
    for command in (line.rpartition("&& .venv/bin/")[2] for line in lines):
        if command.startswith("dicesweep "):
            result = CliRunner().invoke(build(), shlex.split(command, comments=True)[1:], catch_exceptions=False)
            assert result.exit_code == 0, result.output
            printed.append(result.stdout)
    assert printed
    return "".join(printed)


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_readme(workspace):
    run_commands("README.md")
    assert "These data are simulated" in (workspace / "demo-run" / "report.html").read_text("utf-8")
    assert (
        blocks("README.md", "sh")[1].replace("pip install", "pip install -q").strip()
        in (ROOT / ".ci" / "run").read_text()
    )


def test_the_tutorial_shows_what_the_commands_give(workspace, monkeypatch):
    monkeypatch.chdir(workspace / "docs" / "examples")
    assert blocks("docs/tutorial.md", "text")[0] in run_commands("docs/tutorial.md")
    quoted = " ".join(re.findall(r"(?m)^> (.*)", (ROOT / "docs" / "tutorial.md").read_text("utf-8")))
    report = (workspace / "docs" / "examples" / "results" / "report.html").read_text("utf-8").replace("&lt;", "<")
    assert quoted.count("For the") == 2
    assert all(f"For the{sentence}".strip() in report for sentence in quoted.split("For the")[1:])
    exec(*blocks("docs/results.md", "python"), names := {})
    assert set(names["profiles"]["participant"]) == set(names["estimates"]["participant"])


def test_the_gambles_page(workspace):
    assert "adjusted_r2" in run_commands("docs/gambles.md")


@pytest.mark.parametrize("page", ["api.md", "own-task.md"])
def test_python_examples(workspace, capsys, page):
    exec(*blocks(f"docs/{page}", "python"), {"__name__": "example"})
    assert "constant" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
