"""The group-level model: how α and β are spread in the population, and how a design shifts them.

    asinh(α / 0.0005) = max(u + X a, 0)        log β = v + X b

so an effect multiplies β, and any α well above 0.0005, and it moves people to and from α = 0.
(u, v) follows a mixture of normal pairs, which takes in skew, clusters, correlation, and people
whose α stays at 0. Each fit enters through its whole likelihood grid, so that the trade-off
between its α and its β is integrated out and never taken for an effect.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, softmax

from dicesweep.fitting.axes import GRID_ALPHAS, GRID_BETAS, GRID_SHAPE, alpha_scale
from dicesweep.observer import Floats

COMPONENTS = 3
NARROWEST = 0.5  # the least spread of a component: narrower ones chase noise, and tests reject too often
# Cells are merged in pairs; α = 0 stays alone.
ALPHA_CELLS, BETA_CELLS = np.r_[0, 1 : GRID_SHAPE[0] : 2], np.arange(0, GRID_SHAPE[1], 2)
EDGES = (
    (alpha_scale(GRID_ALPHAS[ALPHA_CELLS[1:]]) + alpha_scale(GRID_ALPHAS[ALPHA_CELLS[1:] - 1])) / 2,
    np.log(GRID_BETAS[BETA_CELLS[1:]] * GRID_BETAS[BETA_CELLS[1:] - 1]) / 2,
)
# Rows of the mixture's parameters, with the spread of the weak normal prior that steadies each.
WEIGHT, MEAN, SPREAD = 0, slice(1, 3), slice(3, 5)
PRIOR_SD = np.array([1.0, 2.0, 1.5, 0.7, 0.7])
OFFSETS = np.array([[-4, -0.5, 1], [0, 0.5, -0.5]])  # of the components' prior means from the cohort's middle
BELOW_ZERO = -4.0  # a typical u of someone at α = 0
EFFECT_SD = 3.0


class Effects(NamedTuple):
    """Coefficients, with what a sandwich variance needs."""

    estimate: Floats  # (coefficients,)
    influence: Floats  # (fits, coefficients): how far each fit moves the estimate
    floor: Floats  # variance that the data cannot remove, for coefficients they say little about


def coarse_likelihoods(grids: Floats) -> Floats:
    """(fits, α cells, β cells), each fit scaled to a largest value of about 1."""
    likelihood = np.exp(np.maximum(grids - grids.max(axis=1, keepdims=True), -40)).reshape(-1, *GRID_SHAPE)
    merged = np.add.reduceat(likelihood[:, :, ::2] + likelihood[:, :, 1::2], ALPHA_CELLS, axis=1)
    return np.asarray(merged / (2 * np.diff(ALPHA_CELLS, append=GRID_SHAPE[0]).astype(grids.dtype))[:, None])


def _cells(edges: Floats, mean: Floats, log_spread: Floats) -> Floats:
    """Each cell's chance under a normal, and its slopes in `mean` and `log_spread`: (rows, 3, components, cells)."""
    spread = NARROWEST + np.exp(log_spread)[:, None]
    z = (edges - mean[..., None]) / spread
    slope = -np.exp(-z * z / 2) / (np.sqrt(2 * np.pi) * spread)
    below = np.zeros((3, *z.shape[:2], edges.size + 2))
    below[..., 1:-1], below[0, ..., -1] = (ndtr(z), slope, slope * z * (spread - NARROWEST)), 1
    cells = np.diff(below).transpose(1, 0, 2, 3)
    return np.where(np.abs(cells) > 1e-15, cells, 0).astype(np.float32, order="C")  # subnormals are slow


class _Model:
    def __init__(self, likelihoods: Floats, X: Floats) -> None:
        self.likelihoods, self.X = likelihoods, X
        self.rows, self.row = np.unique(X, axis=0, return_inverse=True)
        cohort = (likelihoods / likelihoods.sum(axis=(1, 2), keepdims=True)).sum(axis=0, dtype=float)
        centre = np.zeros((5, COMPONENTS))
        centre[SPREAD] = np.log(0.4)
        for k, mass in enumerate((cohort.sum(axis=1)[1:], cohort.sum(axis=0)[1:])):
            centre[MEAN][k] = np.interp(0.5, np.cumsum(mass) / mass.sum(), EDGES[k]) + OFFSETS[k]
        self.centre = np.concatenate([centre.ravel(), np.zeros(2 * X.shape[1])])
        self.precision = np.concatenate([PRIOR_SD.repeat(COMPONENTS), np.full(2 * X.shape[1], EFFECT_SD)]) ** -2

    def starts(self) -> list[Floats]:
        """No effects and, if they are large, those of a regression on each fit's own peak."""
        peaks = np.unravel_index(self.likelihoods.reshape(len(self.X), -1).argmax(axis=1), self.likelihoods.shape[1:])
        scaled = np.c_[np.r_[BELOW_ZERO, EDGES[0]][peaks[0]], np.r_[EDGES[1][0], EDGES[1]][peaks[1]]]
        effects = np.linalg.lstsq(self.X, scaled, rcond=1e-9)[0].T.ravel()
        return [self.centre, *([np.r_[self.centre[: -effects.size], effects]] if np.abs(effects).max() > 1.5 else [])]

    def scores(self, theta: Floats) -> tuple[float, Floats]:
        """The log posterior, and each fit's slope of the log-likelihood."""
        mixture, effects = theta[: 5 * COMPONENTS].reshape(5, -1), theta[5 * COMPONENTS :].reshape(2, -1)
        A, B = (
            _cells(EDGES[k], mixture[MEAN][k] + (self.rows @ effects[k])[:, None], mixture[SPREAD][k])[self.row]
            for k in (0, 1)
        )
        over_beta = (B.reshape(len(B), -1, B.shape[-1]) @ self.likelihoods.transpose(0, 2, 1)).reshape(A.shape)
        weight = softmax(mixture[WEIGHT])
        joint, beta_mean, beta_spread = weight * np.einsum("ntkc,nkc->tnk", over_beta, A[:, 0])
        alpha_mean, alpha_spread = weight * np.einsum("nkc,ntkc->tnk", over_beta[:, 0], A[:, 1:])
        total = joint.sum(axis=1, keepdims=True) + 1e-30
        slopes = [joint - weight * total, alpha_mean, beta_mean, alpha_spread, beta_spread]
        slopes += [self.X * mean.sum(axis=1, keepdims=True) for mean in (alpha_mean, beta_mean)]
        return np.log(total).sum() - self.precision @ (theta - self.centre) ** 2 / 2, np.hstack(slopes) / total

    def slope(self, theta: Floats, scores: Floats) -> Floats:
        return np.asarray(scores.sum(axis=0) - self.precision * (theta - self.centre))


def _maximise(model: _Model, theta: Floats) -> tuple[float, Floats, Floats]:
    """BFGS from the scores' own estimate of the curvature. Returns the value, the mode and its scores."""
    value, scores = model.scores(theta)
    slope, curvature = model.slope(theta, scores), scores.T @ scores + np.diag(model.precision)
    for _ in range(300):
        step = np.linalg.solve(curvature, slope)
        if step @ slope < 1e-5:
            break
        step /= max(np.abs(step).max(), 1)
        for _ in range(12):
            reached, new_scores = model.scores(theta + step)
            if reached >= value - 1e-7 * len(scores):  # the allowance covers float32's rounding
                break
            step /= 3
        theta, value, scores = theta + step, reached, new_scores
        change, pushed = slope - model.slope(theta, scores), curvature @ step
        slope = slope - change
        if change @ step > 0:
            curvature += np.outer(change, change) / (change @ step) - np.outer(pushed, pushed) / (pushed @ step)
    return value, theta, scores


def fit_population(likelihoods: Floats, X: Floats) -> tuple[Effects, Effects]:
    """The effects of the centred columns of X on log α and on log β, each with the other free."""
    model, h = _Model(likelihoods, X), 1e-2
    _, theta, scores = max((_maximise(model, start) for start in model.starts()), key=lambda mode: mode[0])
    moved = theta + h * np.eye(theta.size)
    hessian = (model.slope(theta, scores) - [model.slope(near, model.scores(near)[1]) for near in moved]) / h
    sizes, directions = np.linalg.eigh((hessian + hessian.T) / 2)
    inverse = directions / np.maximum(sizes, model.precision.min()) @ directions.T
    influence, floor = scores @ inverse, inverse * model.precision @ inverse
    first, size = 5 * COMPONENTS, X.shape[1]
    alpha, beta = (
        Effects(theta[part], influence[:, part], floor[part, part])
        for part in (slice(first, first + size), slice(first + size, None))
    )
    return alpha, beta
