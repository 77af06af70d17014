"""The two ways a command ends badly, each with a message meant for the user."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad data or options: nothing was computed, and the command exits 2."""


class RunError(RuntimeError):
    """The run could not finish. What it stored is kept, and the command exits 1."""


def nearest(word: str, known: Iterable[str]) -> str:
    """A sentence that suggests the known name closest to `word`, or nothing."""
    match = get_close_matches(word.lower(), list(known), n=1)
    return f" Did you mean '{match[0]}'?" if match else ""
