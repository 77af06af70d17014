"""Simulated people and studies, in the task's first layout."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dicesweep.errors import InputError
from dicesweep.fitting import solving
from dicesweep.fitting.decisions import endings
from dicesweep.fitting.play import draw_length, play
from dicesweep.observer import Draws, Floats, Ints, Trials
from dicesweep.settings import Settings, dashed
from dicesweep.trials.dice import DICE, read_faces
from dicesweep.trials.samples import Rules, Samples, own_colours, spans
from dicesweep.trials.sheet import Findings
from dicesweep.values import Span

MOST_TRIALS = 2_000_000
AT_ONCE = 4000  # trials
Logit = Callable[[Ints, Trials], Floats]  # from each row's person, and the rows


def parameter(settings: Settings, name: str, n: int, rng: np.random.Generator) -> Floats:
    """Each person's value: log-uniform on a span, or the listed values in turn."""
    given = getattr(settings, name)
    if not isinstance(given, Span):
        return np.resize(np.array(given, float), n)
    if given.low == 0:
        raise InputError(f"{dashed(name)} LOW:HIGH is log-uniform, so LOW must be above 0.")
    return np.exp(rng.uniform(math.log(given.low), math.log(given.high), n))


def check_size(trials: int) -> None:
    if trials > MOST_TRIALS:
        raise InputError(
            f"That is {trials:,} simulated trials, past the limit of {MOST_TRIALS:,}. Lower --n or --rounds."
        )


class Task:
    """The rounds or trials that simulated people meet."""

    def __init__(
        self, observer: Any, settings: Settings, rng: np.random.Generator, ratios: Sequence[float] = ()
    ) -> None:
        """The trials take `ratios` in turn, unless the settings give one."""
        if not hasattr(observer, "draw"):
            raise InputError(f"{observer.name} has no `draw` method, so its task cannot be simulated.")
        if settings.task == "beads" and settings.uses_our_model and not ratios:
            settings.require("ratio")
        if settings.sequences and (settings.task != "dice" or settings.fresh_dice):
            raise InputError("Simulations take --sequences only for dice, and without --fresh-dice.")
        self.observer, self.rules, self.rng = observer, Rules.of(settings), rng
        self.rounds, self.is_dice = settings.single("rounds"), settings.task == "dice"
        self.letters = own_colours(settings) or "AB"
        self.ratios = np.resize([settings.ratio] if settings.ratio else ratios or [np.nan], self.rounds)
        self.shared: Draws | None = None
        if settings.sequences:
            self.shared = _given_dice(settings, self.rounds)
        elif self.is_dice and not settings.fresh_dice:
            self.shared = observer.draw(rng, self.ratios, draw_length(self.rules))

    def observe(self, alphas: Floats, betas: Floats) -> pd.DataFrame:
        """The trials of people who follow the observer."""
        check_size(alphas.size * self.rounds)
        tables = solving.lattice_tables(self.observer, alphas)

        def logit(person: Ints, trials: Trials) -> Floats:
            return betas[person] * solving.advantage(self.observer, alphas[person[0]], tables, trials)

        return self.run(logit, np.unique(alphas, return_inverse=True)[1])

    def run(self, logit: Logit, kind: Ints) -> pd.DataFrame:
        """Everyone's trials. `logit` is asked about people of one `kind` at a time."""
        order = np.argsort(np.repeat(kind, self.rounds), kind="stable")
        cuts = np.union1d(np.cumsum(np.bincount(kind))[:-1] * self.rounds, np.arange(AT_ONCE, order.size, AT_ONCE))
        parts, truths = [], []
        for trials in np.split(order, cuts.astype(np.int64)):
            person, round_ = np.divmod(trials, self.rounds)
            ratio = self.ratios[round_]
            if self.shared is None:
                draws = self.observer.draw(self.rng, ratio, draw_length(self.rules))
            else:
                draws = Draws(self.shared.symbols[round_], self.shared.truth[round_])
            parts.append(
                play(self.observer, partial(_of_people, logit, person), self.rules, draws.symbols, ratio, self.rng)
            )
            truths.append(draws.truth)
        back = order.argsort()
        samples = Samples(*map(np.concatenate, zip(*parts, strict=True))).take(back)
        return self._layout(samples, np.concatenate(truths)[back], kind.size)

    def _layout(self, samples: Samples, truth: Ints, people: int) -> pd.DataFrame:
        person, round_ = np.divmod(np.arange(truth.size), self.rounds)
        last = endings(samples, self.rules)
        choice = self.observer.choose(last) if hasattr(self.observer, "choose") else last.counts.argmax(axis=1)
        correct = pd.Series(choice == truth, dtype="Int8").where(samples.finished & (truth >= 0))
        trials = pd.DataFrame({"participant": names(people)[person], "round" if self.is_dice else "trial": round_ + 1})
        if not self.is_dice:
            letters, ends = np.array(list(self.letters)), np.cumsum(samples.totals).tolist()
            text = "".join(letters[samples.symbols].tolist())
            seen = [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]
            chosen = np.where(samples.finished, letters[choice], "")
            return trials.assign(ratio=samples.ratio, seen=seen, choice=chosen, correct=correct)
        owner, lengths = np.repeat(np.arange(truth.size), samples.totals), samples.lengths.ravel()
        return (
            trials.take(owner)
            .reset_index(drop=True)
            .assign(
                die=np.repeat(np.arange(lengths.size) % DICE + 1, lengths),
                throw=spans(np.ones(lengths.size, np.int64), lengths),
                face=samples.symbols + 1,
                loaded_die=pd.Series(truth + 1, dtype="Int8").where(truth >= 0).array[owner],
                correct=correct.array[owner],
            )
        )


def _of_people(logit: Logit, person: Ints, trials: Trials) -> Floats:
    return logit(person[trials.trial], trials)


def names(people: int) -> Any:
    """Identifiers that say what they are."""
    return pd.array([f"simulated-{k:0{len(str(people))}}" for k in range(1, people + 1)], dtype="str")


def _given_dice(settings: Settings, rounds: int) -> Draws:
    faces = read_faces(settings, Findings())
    symbols = np.full((rounds, DICE, max(map(len, faces.values()))), -1, np.int8)
    for r, d in np.ndindex(rounds, DICE):
        if (r, d) not in faces:
            raise InputError(f"--sequences has no faces for round {r + 1}, die {d + 1}. Add them, or lower --rounds.")
        symbols[r, d, : faces[r, d].size] = faces[r, d]
    return Draws(symbols, np.full(rounds, -1))


def with_truth(trials: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    """`trials` with each person's value of `columns`."""
    person = pd.factorize(trials["participant"])[0]
    return trials.assign(**{name: np.asarray(values)[person] for name, values in columns.items()})
