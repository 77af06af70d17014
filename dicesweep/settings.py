"""Every option, declared once for the command line, the config file and Python, and checked once."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from dicesweep import values as v
from dicesweep.errors import InputError, nearest

MOST_SAMPLES = 2000  # on one die, or in one trial
MOST_PEOPLE = 1_000_000
LONGEST_CAP = 500
PRIORS = ("uniform", "half-range", "reduced-normal")
MODELS = {"dice": ("exact", "hit-miss"), "beads": ("exact", "rising-cost"), "box": ("exact", "rising-cost")}


def option(default: Any, read: v.Reader, metavar: str, text: str, *, repeat: bool = False) -> Any:
    """A field. With no `metavar` it is not on the command line, unless it is a flag."""
    return field(default=default, metadata={"read": read, "metavar": metavar, "help": text, "repeat": repeat})


def _model(value: Any) -> Any:
    if isinstance(value, type):
        raise ValueError(f"give an instance, {value.__name__}(), not the class.")
    if callable(value) and not hasattr(value, "rewards"):
        from dicesweep.observer import FunctionObserver  # brings NumPy, which --help does without

        value = FunctionObserver(value)
    if hasattr(value, "rewards") and not str(getattr(value, "name", "")).replace("-", "_").isidentifier():
        raise ValueError("give your observer a `name` of letters, digits and hyphens.")
    return value if hasattr(value, "rewards") else v.one_of("exact", "hit-miss", "rising-cost", "r", "q")(value)


def _cap(value: Any) -> int | str:
    return "none" if str(value).lower() == "none" else int(v.whole(1, LONGEST_CAP)(value))


def _size(value: Any) -> int | tuple[int, ...]:
    if isinstance(value, str) and value.count(":") == 1:
        value = value.split(":")
    read = v.whole(1, MOST_PEOPLE)
    return tuple(map(read, value)) if isinstance(value, list | tuple) and len(value) == 2 else int(read(value))


def _place(value: Any) -> str:
    place, *more = v.sources(value)
    if more or not isinstance(place, str) or not place.strip():
        raise ValueError("give one path or URL.")
    return place


def _is(value: Any) -> Any:
    return value


_names = v.several(str, commas=False)
_real = v.number()


@dataclass(frozen=True, kw_only=True, eq=False)
class Settings:
    # fmt: off
    task: str = option("dice", v.one_of(*MODELS, "gambles"), "TASK", "dice, beads or box; simulate and recover also take gambles.")
    column: tuple[tuple[str, str], ...] = option((), v.pairs(), "NAME=THEIRS", "Read your column THEIRS as NAME.", repeat=True)
    sequences: tuple[Any, ...] = option((), v.sources, "FILE", "The fixed faces or colours, for data that hold only counts.", repeat=True)
    ratio: float | None = option(None, v.number(0.5, 1, strict=True), "R", "The share of the majority colour.")
    min_draws: int = option(0, v.whole(0, LONGEST_CAP), "N", "Draws that are forced.")
    max_draws: int | str | None = option(None, _cap, "N|none", "The cap on draws; required for beads.")
    boxes: int = option(25, v.whole(1, LONGEST_CAP), "N", "The number of boxes.")
    exclude: tuple[tuple[str, str], ...] = option((), v.pairs(), "COLUMN=VALUE", "Drop the trials or rounds that match.", repeat=True)
    min_samples: float = option(0, v.number(0), "N", "Exclude a fit with fewer mean samples per trial or round.")
    by: tuple[str, ...] = option((), _names, "COLUMN", "Fit each value of this column apart.", repeat=True)
    participants: tuple[Any, ...] = option((), v.sources, "FILE", "A table of groups and scores, a row per person.", repeat=True)
    covariate: tuple[str, ...] = option((), _names, "COLUMN", "Also give contrasts adjusted for this column.", repeat=True)

    model: tuple[Any, ...] = option((), v.several(_model), "MODEL", "exact (the default), hit-miss for dice, or rising-cost for beads and box.", repeat=True)
    horizon: int | None = option(None, v.whole(1, 100), "N", "The observer's limit on every die (exact: 40; hit-miss: Table 2).")
    reserve: int = option(10, v.whole(0, 25), "N", "Throws that the observer always has left on the die in hand.")
    steps: int | None = option(None, v.whole(0, 1000), "S", "Midpoints for p, or 0 for the exact integral (exact: 0; hit-miss: 15).")
    preset: str | None = option(None, v.one_of("thesis"), "thesis", "Follow the published procedure.")
    terms: tuple[str, ...] = option((), v.several(v.one_of("intercept", "count")), "intercept,count", "Add a rival: the observer with these terms.")
    keep_rewards: str = option("best", v.one_of("best", "all"), "best|all", "Store rewards at the best α, or at every α.")

    alpha: tuple[float, ...] = option((), v.values_or_span(v.number(0, 0.5)), "A[,A...]", "Costs per sample. Simulations also take LOW:HIGH, log-uniform.")
    beta: tuple[float, ...] = option((), v.values_or_span(v.number(0, 10_000)), "B[,B...]", "Sensitivities, or LOW:HIGH, log-uniform.")
    n: tuple[Any, ...] = option((), v.several(_size), "PEOPLE", "People to simulate. For power, a list of sizes a group, each N or N1:N2.")
    rounds: tuple[int, ...] = option((), v.several(v.whole(1, 1000)), "N", "Rounds or trials a simulated person (1). For power, a list.")
    fresh_dice: bool = option(False, v.flag, "", "Draw new dice for every round of every person, not one shared set.")
    alpha_ratio: float = option(1, v.number(0, strict=True), "RATIO", "The second group's α over the first's.")
    beta_ratio: float = option(1, v.number(0, strict=True), "RATIO", "The second group's β over the first's.")
    studies: int = option(200, v.whole(1, 10_000), "N", "Simulated studies of each size.")

    points: int = option(41, v.whole(2, 1001), "N", "Grid points for each parameter.")
    prior: str = option("uniform", v.one_of(*PRIORS), "PRIOR", "uniform, half-range or reduced-normal.")
    range: tuple[tuple[str, Any], ...] = option((), v.pairs(v.values_or_span(_real)), "NAME=LOW:HIGH", "The range of a, b, m, gamma_r or gamma_q; one value fixes it.", repeat=True)
    mean: tuple[tuple[str, float], ...] = option((), v.pairs(_real), "NAME=MEAN", "The mean of a parameter's normal prior.", repeat=True)
    sigma: tuple[tuple[str, float], ...] = option((), v.pairs(v.number(0, strict=True)), "NAME=SIGMA", "Give a parameter the weights exp(-((x - mean) / sigma)²).", repeat=True)
    utility: str = option("conventional", v.one_of("conventional", "alternative"), "UTILITY", "conventional, -b|v|^a, or alternative, -|v|^b, for losses.")
    weight: v.Span | None = option(None, v.span(v.number(0, 1)), "LOW:HIGH", "Fit the decision weight w in this range, not at 0.5.")
    markov: bool = option(False, v.flag, "", "Fix γ of model Q at 0, which makes it the Markov model.")
    stake_unit: str = option("cents", v.one_of("cents", "dollars"), "cents|dollars", "The unit of win and loss.")

    cluster: str = option("local", str, "CLUSTER", "local, slurm, kubernetes, or a scheduler's address.")
    workers: int | None = option(None, v.whole(1, 10_000), "N", "How many workers (local: one per core).")
    adaptive: bool = option(False, v.flag, "", "Scale between one worker and --workers with the load.")
    wait: float = option(600, v.number(1), "SECONDS", "How long to go on with no worker.")
    cluster_options: Mapping[str, Any] | None = option(None, v.table, "", "Keywords for the cluster's own constructor.")
    client: Any = option(None, _is, "", "Your own distributed.Client, which stays open.")
    out: str | None = option(None, _place, "PATH", "Where to write: a path or an fsspec URL.")
    overwrite: bool = option(False, v.flag, "", "Replace a run of other data or settings.")
    seed: int = option(0, v.whole(0, 2**53), "S", "The seed of all random numbers.")
    # fmt: on

    @classmethod
    def read(cls, command: str, given: Mapping[str, Any], **defaults: Any) -> Self:
        """The settings of `command`: `given` wins over its `config` file, and that over `defaults`."""
        names = OPTIONS[command]
        given = {name: value for name, value in given.items() if value is not None}
        config = read_config(given.pop("config")) if "config" in given else {}
        for name in sorted(given.keys() - set(names)):
            raise InputError(f"{command} has no option '{name}'.{nearest(name, names)}")
        chosen = {name: value for name, value in config.items() if name in names} | given
        chosen = {name: _read_option(name, value) for name, value in chosen.items()}
        for name, value in THESIS.items() if chosen.get("preset") else ():
            if chosen.setdefault(name, value) != value and name != "keep_rewards":
                raise InputError(f"--preset thesis fixes {dashed(name)}. Leave out one of the two.")
        if command.startswith("gambles"):
            defaults["task"] = "gambles"
        settings = cls(**defaults | chosen)
        for name in sorted(chosen.keys() & TASKS_OF.keys()):
            if settings.task not in TASKS_OF[name]:
                tasks = ", ".join(TASKS_OF[name])
                raise InputError(f"{dashed(name)} is for {tasks}, but the task is {settings.task}. Set --task.")
        if settings.task == "gambles" and "task" in names and command not in ("simulate", "recover", "check"):
            raise InputError(f"{command} is for dice, beads and box. For gambles, use 'dicesweep gambles fit'.")
        return settings

    def __post_init__(self) -> None:
        known = MODELS.get(self.task, ("r", "q"))
        for model in self.model:
            if isinstance(model, str) and model not in known:
                raise InputError(f"The {self.task} task has no model '{model}'. Choose from {', '.join(known)}.")
        if self.task == "beads" and self.max_draws is None:
            raise InputError("Beads need --max-draws: the most that a person could draw, or 'none' for no cap.")
        if self.cap is not None and self.min_draws >= self.cap:
            raise InputError(f"--min-draws {self.min_draws} leaves no decision before the cap of {self.cap}.")
        if self.cap is None and "rising-cost" in self.model:
            raise InputError("rising-cost needs a cap. Set --max-draws well above the longest trial.")

    @property
    def cap(self) -> int | None:
        """The number of draws or boxes at which a stop is forced."""
        if self.task == "box":
            return self.boxes
        return self.max_draws if isinstance(self.max_draws, int) else None

    @property
    def uses_our_model(self) -> bool:
        return not self.model or any(isinstance(model, str) for model in self.model)

    def single(self, name: str, default: int = 1) -> int:
        """`n` or `rounds`, for the commands that take only one."""
        value, *more = getattr(self, name) or (default,)
        if more or not isinstance(value, int):
            raise InputError(f"{dashed(name)} takes one whole number here.")
        return value

    def require(self, *names: str) -> None:
        for name in names:
            if getattr(self, name) in (None, ()):
                raise InputError(f"{dashed(name)} is missing. {FIELDS[name].metadata['help']}")


FIELDS = {entry.name: entry for entry in fields(Settings)}
THESIS = {"task": "dice", "model": ("hit-miss",), "horizon": None, "steps": 15, "reserve": 0, "keep_rewards": "all"}
GAMBLES = ("points", "prior", "range", "mean", "sigma", "utility", "weight", "markov", "stake_unit")
TASKS_OF = {
    **dict.fromkeys(GAMBLES, ("gambles",)),
    **dict.fromkeys(("alpha", "beta", "by", "exclude", "min_samples", "sequences", "covariate"), tuple(MODELS)),
    **dict.fromkeys(("horizon", "reserve", "steps", "fresh_dice"), ("dice",)),
    **dict.fromkeys(("ratio", "min_draws"), ("beads", "box")),
    "max_draws": ("beads",),
    "boxes": ("box",),
}

TASK = ("task", "ratio", "min_draws", "max_draws", "boxes")
DATA = (*TASK, "column", "sequences", "by", "participants", "exclude", "min_samples")
MODEL = ("model", "horizon", "reserve", "steps")
ENGINE = ("cluster", "workers", "adaptive", "wait", "cluster_options", "client", "out", "overwrite")
PEOPLE = ("n", "alpha", "beta", "rounds", "fresh_dice", "sequences")
OPTIONS: dict[str, tuple[str, ...]] = {
    command: (*names, "seed")
    for command, names in {
        "demo": ("model", *ENGINE),
        "fit": (*DATA, "covariate", *MODEL, "preset", "terms", "keep_rewards", *ENGINE),
        "rewards": ("alpha", *DATA, *MODEL, "preset"),
        "simulate": ("out", "overwrite", *PEOPLE, *TASK, *MODEL, *GAMBLES),
        "check": (*DATA, "covariate"),
        "sensitivity": ("column", "sequences", "by", "participants", "exclude", "min_samples", *MODEL, *ENGINE),
        "recover": (*PEOPLE, *TASK, *MODEL, *GAMBLES, *ENGINE),
        "power": ("alpha_ratio", "beta_ratio", "studies", *PEOPLE, *TASK, *MODEL, *ENGINE),
        "gambles_fit": ("column", "participants", *GAMBLES, *ENGINE),
        "gambles_means": ("column", "stake_unit", "out", "overwrite"),
    }.items()
}


def dashed(name: str) -> str:
    return "--" + name.replace("_", "-")


def _read_option(name: str, value: Any) -> Any:
    try:
        return FIELDS[name].metadata["read"](value)
    except ValueError as problem:
        shown = ", ".join(map(str, v.listed(value)))
        raise InputError(f"{dashed(name)} is '{shown}': {problem}") from None


def read_config(path: str | os.PathLike[str]) -> dict[str, Any]:
    """One file may serve several commands. Its paths start from its own folder."""
    try:
        config = v.table(tomllib.loads(Path(path).read_text("utf-8-sig")))
    except (OSError, ValueError) as problem:
        raise InputError(f"{path} cannot be read as TOML in UTF-8: {problem}") from None
    for name in sorted(config.keys() - FIELDS.keys()):
        raise InputError(f"{path}: '{name}' is not an option.{nearest(name, [dashed(key)[2:] for key in FIELDS])}")
    for name in config.keys() & {"sequences", "participants", "out"}:
        paths = [str(item) for item in v.listed(config[name])]
        config[name] = [item if "://" in item else Path(path).parent / item for item in paths]
    return config
