"""Models R and Q of Busemeyer, Wang and Shiffrin (2015) in plain NumPy, on the gambles of Table SI1."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import expm
from scipy.special import expit, logsumexp

Array = NDArray[np.float64]
Value = float | Array  # arrays broadcast against a trailing axis of 17 gambles

TABLE = pd.read_csv(Path(__file__).parents[2] / "dicesweep" / "trials" / "table_si1.csv")
WIN, LOSS = TABLE["win"].to_numpy() / 100, TABLE["loss"].to_numpy() / 100
WON = TABLE["first_outcome"].to_numpy() == "win"
RANGES = {"a": (0.4, 1.4), "b": (0.5, 2.5), "m": (0, 1), "R": (0, 4), "Q": (-5, 5)}


def advantage(held: Array, a: Value, b: Value, w: Value, alt: bool) -> Array:
    """Utility of taking the gamble while holding `held` dollars, less that of keeping them."""

    def u(x: Array) -> Array:
        return np.where(x >= 0, abs(x) ** a, -(abs(x) ** b) if alt else -b * abs(x) ** a)

    return w * u(held + WIN) + (1 - w) * u(held - LOSS) - u(held)


def model_r(a: Value, b: Value, gamma: Value, w: Value = 0.5, alt: bool = False) -> tuple[Array, Array]:
    """Reference point model: the plan ignores the first outcome, the final choice includes it."""
    plan = advantage(np.zeros_like(WIN), a, b, w, alt)
    final = advantage(np.where(WON, WIN, -LOSS), a, b, w, alt)
    return expit(gamma * plan), expit(gamma * final)


def take_probabilities(h_w: Array, h_l: Array, gamma: Value) -> tuple[Array, Array, Array]:
    """P(take) from the plan, win and loss states, by the closed form of exp(-i pi/2 H)."""
    x_w, x_l = 1 / np.sqrt(1 + h_w**2), 1 / np.sqrt(1 + h_l**2)
    z_w, z_l, g = h_w * x_w, h_l * x_l, -gamma / np.sqrt(2)
    s, t = z_w + z_l, x_w + x_l
    r = np.sqrt(2 * s**2 + t**2)
    centre = 1 + 2 * g**2 + g * (z_w - z_l)
    lam = [np.sqrt(np.maximum(centre + sign * g * r, 0)) for sign in (1, -1)]
    cos_p, cos_m = (np.cos(np.pi / 2 * v) for v in lam)
    sin_p, sin_m = (np.pi / 2 * np.sinc(v / 2) for v in lam)  # sin(pi v / 2) / v, safe at 0
    c0, c1 = (cos_p + cos_m) / 2, (cos_p - cos_m) / (2 * r)
    s0, s1 = (sin_p + sin_m) / 2, (sin_p - sin_m) / (2 * r)
    # Real and (negated) imaginary WT and LT amplitudes of U (1,1,0,0) and of U (0,0,1,1).
    win = (
        c0 + c1 * s,
        c1 * (s + t),
        (s0 + s1 * s) * (z_w + x_w + g) + s1 * g * (s + t),
        s0 * g + s1 * (z_l * (s + t) + x_l * (t - s) - g * t),
    )
    loss = (
        c1 * (s + t),
        c0 - c1 * s,
        s0 * g + s1 * (z_w * (s + t) + x_w * (t - s) + g * t),
        (s0 - s1 * s) * (z_l + x_l - g) + s1 * g * (s + t),
    )
    plan = sum((p + q) ** 2 for p, q in zip(win, loss, strict=True)) / 4
    return plan, sum(p**2 for p in win) / 2, sum(q**2 for q in loss) / 2


def model_q(a: Value, b: Value, gamma: Value = 0.0, w: Value = 0.5, alt: bool = False) -> tuple[Array, Array]:
    """Quantum model: one rotation, applied to a superposed (plan) or resolved (final) state."""
    h_w, h_l = (np.tanh(advantage(held, a, b, w, alt) / 2) for held in (WIN, -LOSS))
    plan, after_win, after_loss = take_probabilities(h_w, h_l, gamma)
    return plan, np.where(WON, after_win, after_loss)


def joint(plan: Array, final: Array, m: Value) -> Array:
    """Probabilities of (plan, final) = TT, TR, RT, RR when the plan is repeated with chance m."""
    take, reject = (1 - m) * final, (1 - m) * (1 - final)
    return np.stack([plan * (m + take), plan * reject, (1 - plan) * take, (1 - plan) * (m + reject)], -1)


def unitary(h_w: Value, h_l: Value, gamma: Value) -> Array:
    """exp(-i pi/2 H) by SciPy, over any leading axes."""
    h_w, h_l, gamma = np.broadcast_arrays(h_w, h_l, gamma)
    H = -gamma[..., None, None] / np.sqrt(2) * np.array([[1, 0, 1, 0], [0, -1, 0, 1], [1, 0, -1, 0], [0, 1, 0, 1]])
    for at, h in ((slice(0, 2), h_w[..., None, None]), (slice(2, 4), h_l[..., None, None])):
        H[..., at, at] += (h * np.diag([1, -1]) + [[0, 1], [1, 0]]) / np.sqrt(1 + h**2)
    return expm(-0.5j * np.pi * H)


def model_q_by_expm(a: Value, b: Value, gamma: Value) -> tuple[Array, Array]:
    U = unitary(*(np.tanh(advantage(held, a, b, 0.5, False) / 2) for held in (WIN, -LOSS)), gamma)
    states = np.array([[1, 1, 1, 1], [1, 1, 0, 0], [0, 0, 1, 1]]).T / np.sqrt([4, 2, 2])
    plan, after_win, after_loss = np.moveaxis((abs(U[..., ::2, :] @ states) ** 2).sum(axis=-2), -1, 0)
    return plan, np.where(WON, after_win, after_loss)


def counts(trials: pd.DataFrame) -> Array:
    """(people, 68): how often each gamble got TT, TR, RT and RR."""
    keys = ["win", "loss", "first_outcome"]
    gamble = pd.MultiIndex.from_frame(TABLE[keys]).get_indexer(
        pd.MultiIndex.from_frame(trials[keys].astype(TABLE[keys].dtypes))
    )
    person, people = pd.factorize(trials["participant"])
    table = np.zeros((people.size, 17, 4))
    np.add.at(table, (person, gamble, 3 - 2 * trials["plan"] - trials["final"]), 1)
    return table.reshape(-1, 68)


def log_evidence(model, gammas: tuple[float, float], choices: Array, points: int) -> Array:
    """Each person's evidence under the uniform prior, by a direct sum in blocks of one a."""
    a, b, m, gamma = (np.linspace(*ends, points) for ends in (RANGES["a"], RANGES["b"], RANGES["m"], gammas))
    blocks = []
    for power in a:
        plan, final = model(power, b[:, None, None], gamma[:, None])
        chances = 1e-5 + (1 - 1e-5) * joint(plan, final, m[:, None, None, None])
        blocks.append(logsumexp(np.log(chances).reshape(-1, 68) @ choices.T, axis=0))
    return logsumexp(blocks, axis=0) - 4 * np.log(points)
