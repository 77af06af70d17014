"""The sweep and its store: equal results however it runs, and nothing lost."""

import errno
import gc
import json
import logging
import shutil
import weakref

import duckdb
import fsspec
import numpy as np
import pandas as pd
import pytest
from fsspec.implementations.local import LocalFileSystem

import dicesweep
from dicesweep.locations import redacted
from dicesweep.models.colours import Beads
from dicesweep.settings import Settings
from dicesweep.sweep import driver, tiles
from dicesweep.sweep.cluster import connect
from dicesweep.sweep.store import Store
from tests.helpers import BEADS, DATA, assert_each_cell_once, assert_same_estimates, files, read


@pytest.fixture(scope="module")
def expected(fit, beads):
    return fit(beads, **BEADS).estimates


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(tiles, "SHORTEST", 0.01)
    monkeypatch.setattr(driver, "BATCH_SECONDS", 0)


@pytest.mark.parametrize("options", [BEADS, {"model": "hit-miss"}, {"horizon": 15}])
def test_workers_order_and_tiles_change_nothing(fit, monkeypatch, options):
    trials = dicesweep.simulate(n=25, rounds=2, alpha="0.001:0.02", beta="20:300", **options)
    first = fit(trials, **options).estimates
    monkeypatch.setattr(tiles, "LONGEST", 1e-6)
    backwards = trials.sort_values("participant", ascending=False, kind="stable")
    assert_same_estimates(dicesweep.fit(backwards, workers=1, **options).estimates, first)


def test_a_finished_run_is_left_alone_and_never_replaced_by_accident(fit, beads, tmp_path):
    fit(beads, tmp_path, **BEADS)
    (tmp_path / "notes.txt").write_text("mine")
    before = files(tmp_path)
    dicesweep.fit(beads, tmp_path, workers=1, **BEADS)
    for data, options, differs in ((beads[6:], BEADS, "data"), (beads, BEADS | {"max_draws": 21}, "max_draws")):
        with pytest.raises(dicesweep.InputError, match=f"differs in: {differs}.*--overwrite"):
            fit(data, tmp_path, **options)
    assert files(tmp_path) == before
    assert_each_cell_once(tmp_path, fit(beads[6:], tmp_path, overwrite=True, **BEADS).estimates)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_run_with_no_folder_has_every_table_and_leaves_nothing_behind(fit, beads, client):
    run, stored = dicesweep.fit(beads, client=client, **BEADS), fit(beads, **BEADS)
    assert run.tables == stored.tables
    assert_same_estimates(run.estimates, stored.estimates)
    assert len(run.table("profiles")) == len(stored.table("profiles"))
    with pytest.raises(dicesweep.InputError, match="in memory only"):
        dicesweep.report(run)
    memory = weakref.ref(run.store.fs)
    del run
    gc.collect()
    assert memory() is None and not fsspec.filesystem("memory").glob("dicesweep-*")


def test_none_of_dasks_logs_reach_the_user():
    with connect(Settings(workers=1), ""):
        names = [name for name in logging.root.manager.loggerDict if name.startswith("distributed")]
        assert [name for name in names if logging.getLogger(name).isEnabledFor(logging.ERROR)] == []
    assert logging.getLogger("distributed.client").isEnabledFor(logging.ERROR)


def test_a_folder_that_is_no_run_is_never_replaced(fit, beads, tmp_path):
    (tmp_path / "run.json").write_text('{"someone": "else"}')
    with pytest.raises(dicesweep.InputError, match="is not a run"):
        fit(beads, tmp_path, overwrite=True, **BEADS)
    assert len(files(tmp_path)) == 1


def test_the_datasets_open_in_other_tools(fit, tmp_path):
    trials = read("example.csv").replace({"P2": "=1+1"})
    fit(trials, tmp_path, model=["hit-miss", "exact"], horizon=10, by="round", keep_rewards="all")
    profiles = pd.read_parquet(tmp_path / "profiles")
    assert (set(profiles["participant"]), set(profiles["model"])) == ({"007", "=1+1", "P3"}, {"hit-miss", "exact"})
    cells = duckdb.sql(f"select distinct participant, round, model, alpha from '{tmp_path}/rewards/*/*.parquet'")
    assert len(cells.fetchall()) == len(profiles)
    assert set(pd.read_csv(tmp_path / "estimates.csv", dtype=str)["participant"]) == {"007", "'=1+1", "P3"}


@pytest.mark.parametrize("victim", ["profiles/*/*", "grids/*/*", "commits/*", "estimates.parquet"])
def test_a_truncated_file_is_made_again(fit, beads, expected, tmp_path, small_batches, victim):
    fit(beads, tmp_path, **BEADS)
    before, path = files(tmp_path / "fits"), min(tmp_path.glob(victim))
    path.write_bytes(path.read_bytes()[:40])
    assert_same_estimates(fit(beads, tmp_path, **BEADS).estimates, expected)
    assert_each_cell_once(tmp_path, expected)
    assert len(before.keys() - files(tmp_path / "fits").keys()) <= 1 < len(before)


@pytest.mark.parametrize("allowed", [1, 9, 17, 30])
def test_a_full_disk_loses_nothing(fit, beads, expected, tmp_path, small_batches, monkeypatch, allowed):
    writes, write = iter(range(10_000)), LocalFileSystem.pipe_file

    def filling(self, path, data):
        write(self, path, data if (room := next(writes) < allowed) else data[:5])
        if not room:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(LocalFileSystem, "pipe_file", filling)
        with pytest.raises(dicesweep.RunError, match="No space left"):
            fit(beads, tmp_path, **BEADS)
    committed = files(tmp_path / "commits")
    assert "finished" not in dicesweep.status(tmp_path)
    assert_same_estimates(fit(beads, tmp_path, **BEADS).estimates, expected)
    assert_each_cell_once(tmp_path, expected)
    assert committed.items() <= files(tmp_path / "commits").items()


def test_a_later_start_takes_over(tmp_path):
    first = Store(str(tmp_path))
    first.claim({"study": 1})
    Store(str(tmp_path)).claim({"study": 1})
    with pytest.raises(dicesweep.RunError, match="taken over"):
        first.write("estimates.csv", b"late")
    assert not (tmp_path / "estimates.csv").exists()


def fussy(trials, alphas):
    if Fussy.raises and (trials.drawn == 19).any():
        raise ArithmeticError("too long")
    return Beads(cap=20).rewards(trials, alphas).x


class Fussy:
    raises = True


def test_one_failing_person_spares_the_rest_and_is_retried(fit, beads, tmp_path, monkeypatch):
    trials = pd.concat([beads[beads["seen"].str.len() < 19], beads[:1].assign(participant="odd", seen="AB" * 10)])
    run = fit(trials, tmp_path, model=fussy, **BEADS)
    failed = run.estimates.query("status == 'failed'")
    assert (run.failed, failed["participant"].tolist(), failed["reason"].tolist()) == (
        1,
        ["odd"],
        ["ArithmeticError: too long"],
    )
    monkeypatch.setattr(Fussy, "raises", False)
    again = fit(trials, tmp_path, model=fussy, **BEADS)
    assert again.failed == 0
    assert_each_cell_once(tmp_path, again.estimates)
    assert np.allclose(again.estimates["loglik"], fit(trials, **BEADS).estimates["loglik"])


@pytest.mark.parametrize(
    ("x", "reason"), [(lambda t, a: np.zeros(3), "shape"), (lambda t, a: np.nan * np.outer(t.y, a), "not finite")]
)
def test_a_faulty_observer_is_explained(fit, beads, x, reason):
    assert fit(beads[:6], model=x, **BEADS).estimates["reason"].str.contains(reason).all()


def test_a_changed_observer_is_another_run(fit, beads, tmp_path):
    def shifted(by):
        return lambda trials, alphas: Beads(cap=20).rewards(trials, alphas).x + by

    fit(beads[:12], tmp_path, model=shifted(0.01), **BEADS)
    fit(beads[:12], tmp_path, model=shifted(0.01), **BEADS)
    with pytest.raises(dicesweep.InputError, match="differs in: own observer"):
        fit(beads[:12], tmp_path, model=shifted(0.02), **BEADS)


def test_a_stored_run_of_format_1_opens_whole(tmp_path):
    shutil.copytree(DATA / "run-format-1", tmp_path, dirs_exist_ok=True)
    run = dicesweep.Run(tmp_path)
    assert run.estimates["participant"].tolist() == ["007", "P2", "P3"]
    assert all(len(run.table(name)) for name in ("profiles", "rewards", "grids", "people", "comparison"))
    dicesweep.report(tmp_path)
    assert "P3" in (tmp_path / "report.html").read_text("utf-8")
    (tmp_path / "run.json").write_text(json.dumps(run.record | {"format": 99}))
    with pytest.raises(dicesweep.InputError, match="newer dicesweep"):
        dicesweep.Run(tmp_path)


def test_secrets_in_urls_are_never_shown():
    assert redacted("at s3://key:secret@bucket/run?token=abc failed") == "at s3://bucket/run failed"


def test_a_fit_committed_twice_counts_once(fit, beads, expected, tmp_path):
    fit(beads, tmp_path, **BEADS)
    mark = min(tmp_path.glob("commits/*"))
    shutil.copy(mark, mark.with_name("batch-zzz.json"))
    assert len(dicesweep.Run(tmp_path).table("grids")) == len(expected)
