"""Every command, from the command line and from Python, on a small input and on one ten times the size."""

from functools import partial

import dicesweep
from benchmarks import studies
from benchmarks.measure import SCRATCH, duration, header, process, remove, row, seconds
from tests.helpers import flags

RUN = SCRATCH / "run"
BEADS = {"task": "beads", "ratio": 0.65, "max_draws": 15}
TRUTH = {"alpha": "0.0015:0.03", "beta": "15:200"}


def saved(name, **options):
    studies.with_groups(dicesweep.simulate(seed=2027, **options)).to_csv(path := SCRATCH / name, index=False)
    return path


def jobs(n):
    """The title, the command, its argument and its options, for `n` people."""
    dice = saved("dice.csv", n=n, rounds=3, fresh_dice=True, **TRUTH)
    beads, box = (
        saved("beads.csv", n=n, rounds=30, **BEADS, **TRUTH),
        saved("box.csv", n=n, rounds=10, task="box", **TRUTH),
    )
    gambles, out = saved("gambles.csv", n=n, task="gambles"), {"out": RUN}
    yield "dice, 3 fresh rounds", "simulate", None, {"n": n, "rounds": 3, "fresh_dice": True, **TRUTH} | out
    yield "dice", "check", dice, {}
    yield "dice, 3 α", "rewards", dice, {"alpha": "0,0.002,0.01"}
    yield "dice, hit-miss", "fit", dice, {"model": "hit-miss"} | out
    yield "beads, 30 trials", "fit", beads, BEADS | out
    yield "beads, `--terms`", "fit", beads, BEADS | {"terms": "intercept,count"} | out
    yield "box, 10 trials", "fit", box, {"task": "box"} | out
    yield "dice, exact", "fit", dice, out
    yield "of that run", "status", RUN, {}
    yield "of that run", "report", RUN, {}
    yield "dice, 1 round", "sensitivity", saved("one.csv", n=n, **TRUTH), out
    yield "dice", "recover", None, {"n": n, "rounds": 3} | out
    yield "dice, 200 studies", "power", None, {"n": n // 2, "alpha_ratio": 1.5} | out
    yield "41 points", "gambles fit", gambles, out
    yield "Table SI1, one size", "gambles means", None, out
    yield "one size", "demo", None, out


def costs(name, argument, options):
    clear = partial(remove, RUN) if "out" in options else lambda: None
    arguments, function = [argument] if argument else [], getattr(dicesweep, name.replace(" ", "_"))
    in_python = seconds(lambda: (clear(), function(*arguments, **options)), 1)
    words = [word for word in flags(options) if word != "True"]
    return in_python, *process("-m", "dicesweep", *name.split(), *arguments, *words, before=clear)


if __name__ == "__main__":
    small = [costs(*job[1:]) for job in jobs(100)]
    header("Command", "Input", "Python, 100", "1,000", "Growth", "Command line, 100", "1,000", "Peak MB, 100", "1,000")
    for (title, name, *job), (api, cli, memory) in zip(jobs(1000), small, strict=True):
        large = costs(name, *job)
        times = map(duration, (api, large[0])), map(duration, (cli, large[1]))
        row(f"`{name}`", title, *times[0], f"{large[0] / api:.1f}×", *times[1], f"{memory:.0f}", f"{large[2]:.0f}")
