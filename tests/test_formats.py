"""Files as people save and type them give the study of the clean file."""

import io
import unicodedata

import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dicesweep
from dicesweep.settings import Settings
from dicesweep.trials.reader import read_study
from tests.helpers import BEADS, DATA, read

NAMES = ["007", "7", "NA", "Zoë", "李", "=1+1", "a,b", 'say "x"', "O'Neil; J", "1e3"]


def study(data, **options):
    return read_study([str(data)] if not isinstance(data, pd.DataFrame) else [data], Settings.read("check", options))


def content(study):
    """Each person's trials, as plain values."""
    parts = study.samples.split(pd.RangeIndex(len(study.fit) + 1).to_numpy())
    people = study.fits["participant"][study.fit]
    return [
        (p, s.lengths[0].tolist(), s.symbols.tolist(), bool(s.finished[0])) for p, s in zip(people, parts, strict=True)
    ]


def as_text(frame, **options):
    return frame.to_csv(index=False, **options)


def as_workbook(frame, **options):
    with pd.ExcelWriter(buffer := io.BytesIO()) as book:
        pd.DataFrame({"notes": ["nothing here"]}).to_excel(book, sheet_name="About")
        frame.to_excel(book, index=False, **options)
        for cell in (cell for row in book.sheets["Sheet1"].iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    return buffer.getvalue()


def qualtrics(frame):
    extra = [[f"What is your {name}?" for name in frame], [f'{{"ImportId":"QID{i}"}}' for i in range(frame.shape[1])]]
    return as_text(pd.concat([pd.DataFrame(extra, columns=frame.columns), frame.astype(object)]))


SAVED = {
    "csv": as_text,
    "tabs": lambda frame: as_text(frame, sep="\t"),
    "european": lambda frame: as_text(frame, sep=";", decimal=","),
    "windows": lambda frame: "\ufeff" + as_text(frame, lineterminator="\r\n"),
    "old mac": lambda frame: as_text(frame, lineterminator="\r"),
    "quoted": lambda frame: as_text(frame, quoting=1),
    "reordered": lambda frame: as_text(frame.iloc[:, ::-1]),
    "shouting": lambda frame: as_text(frame.rename(columns=lambda name: f" {name.upper()} ")),
    "title": lambda frame: "Pilot study, spring\n\n" + as_text(frame),
    "empty rows and columns": lambda frame: as_text(frame.assign(**{"": ""})) + "\n,,,\n\n",
    "extra columns": lambda frame: as_text(frame.assign(note="fine,\nthanks", rt=0.5)),
    "floats": lambda frame: as_text(frame.astype(dict.fromkeys(frame.select_dtypes("integer"), float))),
    "decomposed accents": lambda frame: unicodedata.normalize("NFD", as_text(frame)),
    "qualtrics": qualtrics,
    "xlsx": as_workbook,
    "xlsx with a margin": lambda frame: as_workbook(frame, startrow=2, startcol=1),
    "parquet": lambda frame: frame.to_parquet(),
}


def save(folder, frame, how, name="data.csv"):
    path = folder / name
    if how == "sav":
        pyreadstat.write_sav(frame, str(path))
    else:
        saved = SAVED[how](frame)
        path.write_bytes(saved.encode() if isinstance(saved, str) else saved)
    return path


ways = st.sampled_from([*SAVED, "sav"])


def studies(trial):
    return st.dictionaries(st.sampled_from(NAMES), st.lists(trial, min_size=2, max_size=2), min_size=1, max_size=4)


@given(
    studies(st.lists(st.lists(st.integers(1, 6), min_size=1, max_size=4), min_size=1, max_size=4)), ways, st.booleans()
)
def test_throws_are_read_back(tmp_path_factory, people, how, coloured):
    rows = [
        (person, r, ["red", "Blue", "green", "white"][d] if coloured else d + 1, k, face)
        for person, rounds in people.items()
        for r, dice in enumerate(rounds, 1)
        for d, faces in enumerate(dice)
        for k, face in enumerate(faces, 1)
    ]
    path = save(
        tmp_path_factory.mktemp("dice"),
        pd.DataFrame(rows, columns=["participant", "round", "die", "throw", "face"]),
        how,
    )
    assert content(study(path)) == [
        (person, [*map(len, dice), 0, 0, 0][:4], [face - 1 for faces in dice for face in faces], len(dice) == 4)
        for person, rounds in people.items()
        for dice in rounds
    ]


@given(studies(st.integers(1, 8)), ways, st.sampled_from(["trial", "draw", "person", "counts"]))
def test_beads_are_read_back_from_every_layout(tmp_path_factory, people, how, layout):
    fixed, folder = {1: "RRBRBBRR", 2: "BRBBBBRB"}, tmp_path_factory.mktemp("beads")
    trials = pd.DataFrame(
        [(person, t, n, 0.85, fixed[t][:n]) for person, counts in people.items() for t, n in enumerate(counts, 1)],
        columns=["participant", "trial", "draws", "ratio", "seen"],
    )
    draws = trials.assign(colour=trials["seen"].map(lambda seen: [{"R": "red", "B": "Blue"}[c] for c in seen]))
    frame = {
        "trial": trials.drop(columns="draws"),
        "draw": draws.drop(columns=["seen", "draws"]).explode("colour", ignore_index=True),
        "person": pd.DataFrame(
            [(person, *counts) for person, counts in people.items()], columns=["participant", "DTD1", "DTD2"]
        ),
        "counts": trials[["participant", "trial", "draws"]],
    }[layout]
    sequences = save(folder, pd.DataFrame({"trial": [1, 2], "ratio": 0.85, "seen": fixed.values()}), how, "fixed.txt")
    options = {"sequences": sequences} if layout in ("person", "counts") else {}
    found = study(save(folder, frame, how), task="beads", max_draws=10, **options)
    assert content(found) == [
        (row.participant, [row.draws], [int(c != row.seen[0]) for c in row.seen], True) for row in trials.itertuples()
    ]
    assert set(found.samples.ratio) == {0.85}


@pytest.mark.parametrize("how", [*SAVED, "sav"])
def test_the_labs_export_and_the_participants_table(tmp_path, how):
    about = pd.DataFrame(
        {"participant": ["P3", "007", "P2"], "group": ["Patient", "control", "Control"], "iq": [98.5, 101.0, None]}
    )
    sequences = pd.read_csv(DATA / "sequences.csv", dtype={"faces": str})
    counts = pd.read_csv(DATA / "example_counts.csv", dtype={"diceMetaPartID": str})
    options = {
        "sequences": save(tmp_path, sequences, how, "faces"),
        "participants": save(tmp_path, about, how, "about"),
    }
    found = study(save(tmp_path, counts, how), **options)
    assert content(found) == content(study(DATA / "example.csv"))
    assert found.people["group"].str.lower().tolist() == ["control", "control", "patient"]
    assert found.people["group"].nunique() == 2
    assert found.people[[name for name in found.people if "iq" in name.lower()]].fillna(
        0
    ).to_numpy().ravel().tolist() == [101, 0, 98.5]


def test_the_export_as_r_writes_it_with_a_dropout(tmp_path):
    header = ",".join(f'"diceDtD{k}"' for k in range(1, 9))
    (tmp_path / "r.csv").write_text(f'"",{header}\n"007",2,1,1,3,2,2,NA,NA\n"8",NA,NA,NA,NA,NA,NA,NA,NA\n')
    found = study(tmp_path / "r.csv", sequences=DATA / "sequences.csv")
    assert found.fits["participant"].tolist() == ["007", "8"]
    assert found.decisions.tolist() == [10, 0]


def test_several_files_and_a_folder_are_one_study(tmp_path):
    trials = read("example.csv")
    paths = [
        save(tmp_path, own, how, f"{k}.{how}")
        for k, ((_, own), how) in enumerate(zip(trials.groupby("participant"), ["csv", "xlsx", "sav"], strict=True))
    ]
    (tmp_path / "~$1.xlsx").write_text("Excel's lock file")
    about = save(tmp_path, pd.DataFrame({"participant": ["007"], "age": [30]}), "csv", "about.csv")
    assert content(study(tmp_path, participants=about)) == content(study(trials))
    assert dicesweep.check(paths) == dicesweep.check(trials)


def test_rows_in_any_order_and_columns_under_other_names():
    trials = read("example.csv")
    shuffled = trials.sample(frac=1, random_state=0).rename(columns={"participant": "Subject ID", "face": "Augen"})
    found = study(shuffled, column=["participant=subject id", "face=Augen"])
    assert sorted(content(found)) == sorted(content(study(trials)))


def test_a_note_below_the_trials_is_no_decision(tmp_path):
    (tmp_path / "d.csv").write_text("participant,trial,seen\na,1,AB\na,2,\nExported in May\n")
    assert study(tmp_path / "d.csv", **BEADS).decisions.tolist() == [4, 0]


def test_spss_value_labels_name_the_groups(tmp_path):
    frame = pd.DataFrame({"participant": [1, 2], "group": [1, 2], "seen": ["AB", "A"]})
    pyreadstat.write_sav(frame, str(tmp_path / "d.sav"), variable_value_labels={"group": {1: "control", 2: "patient"}})
    assert study(tmp_path / "d.sav", **BEADS).fits.to_numpy().tolist() == [["1", "control"], ["2", "patient"]]


@pytest.mark.parametrize("seen", ["RBR", "rbr", "R B R", "R,B,R", "R-B-R", "['R', 'B', 'R']"])
def test_sequences_as_people_type_them(seen):
    assert study(pd.DataFrame({"participant": ["p"], "seen": seen}), **BEADS).samples.symbols.tolist() == [0, 1, 0]


@pytest.mark.parametrize("ratio", ["0.85", "0,85", "85%", "85:15", ".85"])
def test_ratios_as_people_type_them(ratio):
    frame = pd.DataFrame({"participant": ["p"], "seen": "AB", "ratio": ratio})
    assert study(frame, task="beads", max_draws=9).samples.ratio.tolist() == [0.85]
