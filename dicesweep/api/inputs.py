"""Reading a command's data, and telling the user what looked odd."""

from collections.abc import Sequence
from typing import Any

from dicesweep import values
from dicesweep.console import say
from dicesweep.errors import InputError
from dicesweep.settings import Settings
from dicesweep.trials.reader import read_study
from dicesweep.trials.study import Study


def data_sources(data: Any) -> tuple[Any, ...]:
    try:
        return values.sources(data)
    except ValueError as problem:
        raise InputError(f"The data are a {type(data).__name__}: {problem}") from None


def load_study(sources: Sequence[Any], settings: Settings) -> Study:
    study = read_study(sources, settings)
    for note in study.notes:
        say(note)
    return study
