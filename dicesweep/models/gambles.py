"""Models R (reference point) and Q (quantum) of planned and final choices in two-stage gambles.

A gamble is a row (win, loss, won): stakes in dollars, and 1 if the first play was won.
"""

import math
from typing import Any

import numpy as np

from dicesweep.jit import inlined, kernel
from dicesweep.observer import Floats

PARAMETERS = ("a", "b", "w", "gamma", "m")
FLOOR = 1e-5  # of the chance of each pair of choices
WT, WR, LT, LR = range(4)  # the basis: win or loss, take or reject


def _advantage(held: Floats | float, gambles: Floats, a: Floats, b: Floats, w: Floats, alternative: bool) -> Floats:
    """D(z) = w u(z + win) + (1 - w) u(z - loss) - u(z)."""

    def u(v: Any) -> Floats:
        power = np.abs(v) ** a
        return np.asarray(np.where(v >= 0, power, -(np.abs(v) ** b) if alternative else -b * power))

    return np.asarray(w * u(held + gambles[..., 0]) + (1 - w) * u(held - gambles[..., 1]) - u(held))


def take_chances(
    model: str, alternative: bool, gambles: Floats, a: Floats, b: Floats, w: Floats, gamma: Floats
) -> tuple[Floats, Floats]:
    """P(take) in the plan and in the final choice. Parameters broadcast against `gambles[..., 0]`."""
    win, loss, won = np.moveaxis(gambles, -1, 0)
    if model == "R":
        plan, final = (_advantage(held, gambles, a, b, w, alternative) for held in (0.0, np.where(won, win, -loss)))
        return (1 + np.tanh(gamma * plan / 2)) / 2, (1 + np.tanh(gamma * final / 2)) / 2
    h_W, h_L = (np.tanh(_advantage(held, gambles, a, b, w, alternative) / 2) for held in (win, -loss))
    inputs = np.stack(np.broadcast_arrays(h_W, h_L, gamma, won))
    plan, final = _quantum_chances(inputs.reshape(4, -1)).reshape(2, *inputs.shape[1:])
    return plan, final


@inlined
def pair_chances(plan: Any, final: Any, m: Any) -> tuple[Any, Any, Any, Any]:
    """P(plan, final) for RR, RT, TR and TT, when the plan is repeated with chance m."""
    take, reject = final * (1.0 - m), (1.0 - final) * (1.0 - m)
    planned, unplanned = plan * (1 - FLOOR), (1.0 - plan) * (1 - FLOOR)
    return (
        unplanned * (reject + m) + FLOOR,
        unplanned * take + FLOOR,
        planned * reject + FLOOR,
        planned * (take + m) + FLOOR,
    )


@inlined
def rotation_terms(h_W: float, h_L: float, gamma: float) -> Any:
    """H, N and the four numbers in U = exp(-iπH/2) = c₀ I + c₁ N - i (s₀ I + s₁ N) H.

    H² = (1 + 2g² + g (z_W - z_L)) I + g N and N² = r² I, so H has the eigenvalues ±λ₊ and ±λ₋.
    """
    x_W, x_L, g = 1 / math.sqrt(1 + h_W**2), 1 / math.sqrt(1 + h_L**2), -gamma / math.sqrt(2)
    z_W, z_L = h_W * x_W, h_L * x_L
    s, t = z_W + z_L, x_W + x_L
    H = ((z_W + g, x_W, g, 0.0), (x_W, -z_W - g, 0.0, g), (g, 0.0, z_L - g, x_L), (0.0, g, x_L, g - z_L))
    N = ((s, 0.0, s, t), (0.0, s, t, -s), (s, t, -s, 0.0), (t, -s, 0.0, -s))
    r, centre = math.sqrt(2 * s**2 + t**2), 1 + 2 * g**2 + g * (z_W - z_L)
    up, down = math.sqrt(max(centre + g * r, 1e-300)), math.sqrt(max(centre - g * r, 1e-300))
    cos_up, cos_down = math.cos(math.pi / 2 * up), math.cos(math.pi / 2 * down)
    sin_up, sin_down = math.sin(math.pi / 2 * up) / up, math.sin(math.pi / 2 * down) / down
    return (
        H,
        N,
        (cos_up + cos_down) / 2,
        (cos_up - cos_down) / (2 * r),
        (sin_up + sin_down) / 2,
        (sin_up - sin_down) / (2 * r),
    )


@inlined
def unitary_entry(rotation: Any, i: int, j: int) -> complex:
    H, N, c0, c1, s0, s1 = rotation
    NH = N[i][0] * H[0][j] + N[i][1] * H[1][j] + N[i][2] * H[2][j] + N[i][3] * H[3][j]
    return complex(c0 * (i == j) + c1 * N[i][j], -(s0 * H[i][j] + s1 * NH))


@inlined
def _squared(amplitude: complex) -> float:
    return amplitude.real**2 + amplitude.imag**2


@kernel
def _quantum_chances(inputs: Floats) -> Floats:
    """P(take) = |(Uψ)_WT|² + |(Uψ)_LT|², with ψ even over all four states, or over the two seen."""
    out = np.empty((2, inputs.shape[1]))
    for k in range(inputs.shape[1]):
        U = rotation_terms(inputs[0, k], inputs[1, k], inputs[2, k])
        win = unitary_entry(U, WT, WT) + unitary_entry(U, WT, WR), unitary_entry(U, LT, WT) + unitary_entry(U, LT, WR)
        loss = unitary_entry(U, WT, LT) + unitary_entry(U, WT, LR), unitary_entry(U, LT, LT) + unitary_entry(U, LT, LR)
        seen = win if inputs[3, k] else loss
        out[0, k] = (_squared(win[0] + loss[0]) + _squared(win[1] + loss[1])) / 4
        out[1, k] = (_squared(seen[0]) + _squared(seen[1])) / 2
    return out
