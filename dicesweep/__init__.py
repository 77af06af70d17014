"""Fit ideal-observer models of evidence gathering on Dask. Each command is a function here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dicesweep.errors import InputError as InputError
from dicesweep.errors import RunError as RunError

__version__ = "0.1.0"

if TYPE_CHECKING:
    from dicesweep.api.fits import demo, fit, sensitivity  # noqa: F401
    from dicesweep.api.gambles import gambles_fit, gambles_means  # noqa: F401
    from dicesweep.api.inspection import check, status  # noqa: F401
    from dicesweep.api.planning import power, recover  # noqa: F401
    from dicesweep.api.run import Run, report  # noqa: F401
    from dicesweep.api.solutions import rewards, simulate  # noqa: F401
    from dicesweep.observer import Draws, Observer, Rewards, Trials  # noqa: F401

# Imported on first use, so that `--help` and a worker load only what they need.
_HOMES = {
    "api.fits": ("demo", "fit", "sensitivity"),
    "api.gambles": ("gambles_fit", "gambles_means"),
    "api.inspection": ("check", "status"),
    "api.planning": ("power", "recover"),
    "api.run": ("Run", "report"),
    "api.solutions": ("rewards", "simulate"),
    "observer": ("Draws", "Observer", "Rewards", "Trials"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"dicesweep.{module}"), name)
    raise AttributeError(f"module 'dicesweep' has no attribute '{name}'")


def __dir__() -> list[str]:
    return ["InputError", "RunError", *(name for names in _HOMES.values() for name in names)]
