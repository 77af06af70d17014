"""Bad data and options stop the run with the file, the row and the cause, and write nothing."""

import pandas as pd
import pytest

import dicesweep
from dicesweep.trials import files
from tests.helpers import BEADS, DATA, ROOT

THROWS, TRIALS = "participant,die,throw,face\n", "participant,trial,seen\n"
BOX, SEQUENCES = {"task": "box"}, {"sequences": ROOT / "docs" / "examples" / "sequences.csv"}
WIDE = "participant,draws1,draws2,draws3,draws4,draws5,draws6\n"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            THROWS + "a,1,1,7\na,1,2,x\na,1,3,\n",
            {},
            r"(?s)row 2: 'face' is '7'.*row 3: 'face' is 'x'.*row 4: 'face' is empty",
        ),
        (THROWS + "a,1,1,2\na,1,1,2\n", {}, "row 3: this row equals row 2"),
        (THROWS + "a,1,1,2\na,1,1,3\n", {}, "row 3: this throw is also in row 2"),
        (THROWS + "a,1,1,2\na,1,3,3\n", {}, "row 3: .* the throw before it is missing"),
        (THROWS + "a,1,1,2\na,3,1,3\n", {}, "row 3: .* the die before it has no throw"),
        (THROWS + "a,1,x,2\na,1,2,2\na,1,3,2\n", {}, r"^[^\n]*row 2: 'throw' is 'x'[^\n]*$"),
        (THROWS + ",1,1,2\n", {}, "row 2: 'participant' is empty"),
        ("participant,die,face\na,red,1\na,blue,2\na,red,3\n", {}, "row 4: .*limited dice task .* is not modelled"),
        ("participant,die,face\n" + "a,1,1\n" * 2001, {}, "more than 2,000 samples"),
        ("participant,die,faces\na,1,1\n", {}, "no column 'face'. Did you mean 'faces'"),
        ("participant,die,face,face\na,1,1,2\n", {}, "two columns named 'face'"),
        ("participant,group,die,face\na,x,1,1\na,y,1,2\n", {}, "row 2: 'group' is 'x', but another row"),
        ("participant,diceDtD1,diceDtD2,diceDtD3,diceDtD4\na,1,1,1,1\n", {}, "Give --sequences.*demo are simulated"),
        (
            "participant,diceDtD1,diceDtD2,diceDtD3,diceDtD4\na,99,1,1,1\n",
            {"sequences": DATA / "sequences.csv"},
            "row 2: .* has 60 faces",
        ),
        (TRIALS + "a,1,AB\n", {}, "set --task beads"),
        (TRIALS + "a,1," + "A" * 21 + "\n", BEADS, "row 2: 21 samples, but --max-draws is 20"),
        (TRIALS + "a,1,ABC\n", BEADS, "row 2: this trial has more than two colours"),
        (TRIALS + "a,1,A?\n", BEADS, "row 2: 'seen' is 'A\\?'"),
        (TRIALS + "a,1,AB\na,1,AB\n", BEADS, "row 3: this row equals row 2"),
        (TRIALS + "a,1,A\n", BEADS | {"min_draws": 2}, "row 2: a stop after 1 samples"),
        (TRIALS + "a,1,A,B\n", BEADS, "row 2: more cells than the header"),
        (TRIALS + 'a,1,"AB\nb,1,A\nc,1,B\n', BEADS, "row 2: a quotation mark is never closed"),
        (TRIALS + "a,1,A\n", BEADS | {"by": "trail"}, "Did you mean 'trial'"),
        (TRIALS + "a,1,A\n", BEADS | {"column": "choice=answer"}, "has no column 'answer'"),
        (TRIALS + "a,1,A\n", {"task": "beads", "max_draws": 9}, "give --ratio"),
        (TRIALS + "a,1,AAAAABBBBB\n", BOX | {"boxes": 10}, "row 2: 5 of one colour and 5 of the other"),
        ("participant,ratio,seen\na,0.5,A\n", {"task": "beads", "max_draws": 9}, "row 2: 'ratio' is '0.5'"),
        (WIDE + "a,1,x,1,1,1,99\n", BEADS | SEQUENCES, r"(?s)'draws2' is 'x'.*'draws6' is '99'"),
        (TRIALS, BOX, "has a header but no rows"),
        ("", BOX, "is empty"),
        ((TRIALS + "Zoë,1,A\n").encode("cp1252"), BOX, "row 2: this is not UTF-8 text. Save the file again"),
        ((TRIALS + "a,1,A\n").encode("utf-16"), BOX, "not UTF-8 text"),
        (b"PK\x03\x04 cut short", BOX, "cannot be opened"),
    ],
)
def test_bad_data(tmp_path, text, options, message):
    (tmp_path / "data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    with pytest.raises(dicesweep.InputError, match=message):
        dicesweep.fit(tmp_path / "data.csv", tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 101}, "from 1 to 100"),
        ({"horizn": 10}, "Did you mean 'horizon'"),
        ({"model": "exat"}, "Did you mean 'exact'"),
        ({"model": "rising-cost"}, "dice task has no model"),
        ({"preset": "thesis", "reserve": 3}, "fixes --reserve"),
        ({"task": "beads"}, "need --max-draws"),
        ({"boxes": 10}, "--boxes is for box"),
        ({"workers": 0}, "--workers is '0'"),
        ({"cluster": "slrum"}, "Did you mean 'slurm'"),
        ({"by": "alpha"}, "--by cannot be 'alpha'"),
        ({"config": "absent.toml"}, "cannot be read as TOML"),
        ({"covariate": "iq"}, "no column 'iq'"),
    ],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(dicesweep.InputError, match=message):
        dicesweep.fit(DATA / "example.csv", tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_a_file_past_the_limit_is_refused_unread(monkeypatch):
    monkeypatch.setattr(files, "LARGEST_FILE", 100)
    with pytest.raises(dicesweep.InputError, match="over the limit"):
        dicesweep.check(DATA / "example.csv")


def test_an_ambiguous_number_is_not_guessed():
    about = pd.DataFrame({"participant": ["007", "P2"], "income": ["1,250", "2,500"]})
    with pytest.raises(dicesweep.InputError, match="decimals or thousands"):
        dicesweep.check(DATA / "example.csv", participants=about)


def test_check_says_what_was_read_and_what_looks_odd():
    rows = [("007", "g", "AB", "A"), ("7", "h", "A", "")]
    told = dicesweep.check(pd.DataFrame(rows, columns=["participant", "group", "seen", "choice"]), **BEADS)
    for text in ("g 1, h 1", "3 (1 to 2 a trial", "An unfinished trial", "though alike: '007', '7'", "No errors."):
        assert text in told
