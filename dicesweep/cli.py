"""The command line: each command hands its options, as text, to the Python function of its name."""

import gc
import signal
import sys
from collections.abc import Callable
from typing import Any

import click

import dicesweep
from dicesweep import values
from dicesweep.errors import InputError, RunError, nearest
from dicesweep.settings import FIELDS, OPTIONS, dashed, read_config

DATA = click.Argument(["data"], nargs=-1, required=True, metavar="DATA...")
RUN = click.Argument(["run"])
LIKE = click.Argument(["like"], required=False, metavar="[RUN]")
TABLE = click.Argument(["table"], required=False)
SHAREABLE = click.Option(["--shareable"], is_flag=True, help="Leave out identifiers and the person picker.")
CONFIG = click.Option(["--config"], metavar="FILE", help="A TOML file of these options; the command line wins.")
# The name, its own parameters, what it does, and an example.
COMMANDS: list[tuple[str, list[click.Parameter], str, str]] = [
    ("demo", [], "Simulate a study and fit it.", "--out demo-run"),
    (
        "check",
        [DATA],
        "Say what the data hold, and what is wrong.",
        "beads.xlsx --task beads --ratio 0.85 --max-draws 20",
    ),
    (
        "fit",
        [DATA],
        "Find α and β for everyone, and write a report.",
        "trials.csv --out results --participants people.csv",
    ),
    ("status", [RUN], "Say how far a run has come.", "results"),
    ("report", [RUN, SHAREABLE], "Write a run's report again.", "results --shareable"),
    ("rewards", [DATA], "Print the observer's rewards as CSV.", "trials.csv --alpha 0,0.01"),
    ("simulate", [], "Write the trials of simulated people.", "--out simulated.csv --n 50 --alpha 0.005 --beta 100"),
    (
        "recover",
        [LIKE],
        "Simulate, refit and compare, from options or like a finished RUN.",
        "--out recovery --n 200 --rounds 2",
    ),
    (
        "power",
        [LIKE],
        "Find the people and rounds needed to see a difference.",
        "--out planning --alpha-ratio 2 --n 40,80 --rounds 1,4",
    ),
    (
        "sensitivity",
        [DATA],
        "Refit dice data under other horizons, p grids and observers.",
        "trials.csv --out variants",
    ),
    (
        "gambles fit",
        [DATA],
        "Grid Bayes factors of model Q against model R.",
        "gambles.csv --out results --prior half-range",
    ),
    ("gambles means", [TABLE], "Least-squares fits to mean choices; by default those of Table SI1.", "--out means"),
]


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands and not ctx.resilient_parsing:
            ctx.fail(f"There is no command '{cmd_name}'.{nearest(cmd_name, self.commands)}")
        return self.commands.get(cmd_name)


def _options(function: str) -> list[click.Parameter]:
    options: list[click.Parameter] = []
    for name in OPTIONS.get(function, ()):
        about, default = FIELDS[name].metadata, FIELDS[name].default
        text = about["help"] + ("" if default in (None, (), False) else f" [default: {default}]")
        if about["read"] is values.flag:
            options.append(click.Option([dashed(name)], is_flag=True, default=None, help=text))
        elif about["metavar"]:
            options.append(click.Option([dashed(name)], metavar=about["metavar"], multiple=about["repeat"], help=text))
    return [*options, CONFIG] if options else []


def _call(function: str) -> Callable[..., None]:
    def call(**given: Any) -> None:
        given = {name: value for name, value in given.items() if value not in (None, ())}
        needs_out = "out" in OPTIONS.get(function, ()) and function not in ("demo", "gambles_means")
        if needs_out and "out" not in given and not ("config" in given and "out" in read_config(given["config"])):
            raise click.UsageError("Missing option '--out'.")
        gc.disable()  # the libraries make a million lasting objects as they load
        command = getattr(dicesweep, function)
        gc.freeze()
        gc.enable()
        result = command(**given)
        if isinstance(result, str):
            click.echo(result)
        elif function in ("rewards", "gambles_means"):
            from dicesweep.spreadsheet import csv_text

            click.echo(csv_text(result).encode(), nl=False)
        elif getattr(result, "failed", 0):
            sys.exit(1)

    return call


def build() -> click.Group:
    text = "Fit ideal-observer models to stop-or-continue choices."
    example = "\b\nExample:\n  dicesweep demo"
    root = Commands("dicesweep", help=text, epilog=example, context_settings={"help_option_names": ["-h", "--help"]})
    click.version_option(dicesweep.__version__, prog_name="dicesweep")(root)
    gambles = Commands(
        "gambles",
        help="Compare the quantum and reference-point models.",
        epilog=example.replace("demo", "gambles means"),
    )
    for name, own, text, arguments in COMMANDS:
        function = name.replace(" ", "_")
        (gambles if " " in name else root).add_command(
            click.Command(
                name.split()[-1],
                params=[*own, *_options(function)],
                callback=_call(function),
                help=text,
                epilog=f"\b\nExample:\n  dicesweep {name} {arguments}",
            )
        )
    root.add_command(gambles)
    return root


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that jobs and pods are closed
    try:
        build()(prog_name="dicesweep")
    except (InputError, RunError) as problem:
        click.echo(str(problem), err=True)
        sys.exit(2 if isinstance(problem, InputError) else 1)
    finally:
        gc.freeze()  # spares the last collection, which would take longer than many commands
