"""The reports and the Sweep tab in Chromium."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import dicesweep
from tests.helpers import BEADS, DATA
from tests.slow_run import finish, scheduler, slow_fit, worker

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]
SOURCE = "name => Bokeh.documents.map(d => d.get_model_by_name(name)).find(Boolean).data"


@pytest.fixture
def page():
    """A page that fails its test on any error in its console."""
    with sync_playwright() as playwright:
        options = {"executable_path": shutil.which("chromium"), "chromium_sandbox": os.geteuid() != 0}
        page, errors = playwright.chromium.launch(args=QUIET, **options).new_page(), []
        page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []


def show(page, folder):
    requests = []
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url))
    page.goto((folder / "report.html").as_uri())
    page.wait_for_selector("body.drawn")
    assert not [url for url in requests if url.startswith("http")]
    assert all(300 < plot.bounding_box()["height"] < 500 for plot in page.locator("[id^=plot-]").all())


@pytest.mark.parametrize("keep", ["best", "all"])
def test_the_picker_shows_each_person_and_their_text_stays_text(page, fit, beads, tmp_path, keep):
    names = {"simulated-02": "<b>x</b>", "simulated-03": "=1+1", "simulated-04": "</script><img src=x onerror=fail()>"}
    groups = ["$$a^2$$" if beta < 30 else "<i>b</i>" for beta in beads["true_beta"]]
    run = fit(beads.replace(names).assign(group=groups), tmp_path, keep_rewards=keep, **BEADS)
    show(page, tmp_path)
    assert page.locator("b, i, img").count() == 0
    for name in names.values():
        page.select_option("#person", label=name)
        row = run.estimates.set_index("participant").loc[name]
        expect(page.locator("#person-summary")).to_contain_text(f"α = {row['alpha']:.3g}")
        stops = run.table("rewards").query("participant == @name and y == 0 and alpha == @row.alpha")
        assert page.evaluate(SOURCE, "stopped")["y"] == pytest.approx(stops["x"].tolist(), abs=1e-4)
        assert max(page.evaluate(SOURCE, "profile")["y"]) == 0
    page.on("dialog", lambda dialog: dialog.accept("figure"))
    with page.expect_download() as saved:
        page.locator("#plot-0 .bk-tool-icon-save").click()
    figure = saved.value.path().read_text("utf-8")
    assert figure.startswith("<svg") and "Sensitivity β" in figure and "(n = " in figure


def test_every_other_report_draws(page, client, tmp_path):
    gambles = dicesweep.simulate(task="gambles", n=5)
    dicesweep.gambles_fit(gambles, tmp_path / "gambles", points=7, client=client)
    dicesweep.gambles_means(out=tmp_path / "means")
    dicesweep.sensitivity(DATA / "example.csv", tmp_path / "sensitivity", horizon=8, client=client)
    dicesweep.recover(out=tmp_path / "recover", n=20, client=client, **BEADS)
    dicesweep.recover(out=tmp_path / "recover-gambles", task="gambles", n=5, points=5, client=client)
    dicesweep.power(out=tmp_path / "power", alpha_ratio=2, n=[10, 20], rounds=[1, 2], studies=5, client=client, **BEADS)
    for folder in tmp_path.iterdir():
        show(page, folder)
        expect(page.locator("h2").first).to_have_text("Findings")


def test_a_report_of_ten_thousand_people_is_small(page, fit, tmp_path):
    fit(dicesweep.simulate(n=10_000, rounds=30, alpha=[0.002, 0.01], beta=40, **BEADS), tmp_path, **BEADS)
    assert (tmp_path / "report.html").stat().st_size < 15e6
    show(page, tmp_path)
    assert page.locator("option").count() == 10_000


def watch(page, process):
    link = next(line for line in process.stderr if line.startswith("Dashboard")).split()[1]
    page.goto(link.replace("/sweep", "/status"))
    page.get_by_role("link", name="Sweep").click()
    numbers, points = (
        page.locator(".sweep-numbers"),
        "[...Bokeh.documents[0].all_models].reduce((n, m) => n + (m.data?.x?.length ?? 0), 0)",
    )
    expect(numbers).to_contain_text(re.compile(r"Fits done: \d?\d of 200.*Cells per second.*Time left"), timeout=30_000)
    earlier = page.evaluate(points)
    expect(numbers).to_contain_text(re.compile(r"Fits done: 1\d\d of 200"), timeout=30_000)
    page.wait_for_function(f"{points} > Math.max({earlier}, 90)")
    page.goto("about:blank")
    finish(process)


def test_the_sweep_tab_fills_in_on_our_cluster(page, tmp_path):
    with slow_fit(tmp_path, 20, workers=1) as process:
        watch(page, process)


def test_the_sweep_tab_fills_in_on_a_given_scheduler(page, tmp_path):
    with scheduler() as (_, address, _), worker(address), slow_fit(tmp_path, 15, cluster=address) as process:
        watch(page, process)
