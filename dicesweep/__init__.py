"""Fit ideal-observer models of evidence gathering on Dask. Each command is a function here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dicesweep.errors import InputError, RunError

__version__ = "0.1.0"

if TYPE_CHECKING:
    from dicesweep.api.fits import demo, fit
    from dicesweep.api.run import Run
    from dicesweep.observer import Draws, Observer, Rewards, Trials

# Imported on first use, so that `--help` and a worker load only what they need.
_HOMES = {
    "api.fits": ("demo", "fit"),
    "api.inspection": ("check", "status"),
    "api.run": ("Run", "report"),
    "api.solutions": ("rewards", "simulate"),
    "observer": ("Draws", "Observer", "Rewards", "Trials"),
}
__all__ = ["Draws", "InputError", "Observer", "Rewards", "Run", "RunError", "Trials", "demo", "fit"]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"dicesweep.{module}"), name)
    raise AttributeError(f"module 'dicesweep' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
