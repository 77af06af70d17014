"""The α and β values that everyone shares."""

import numpy as np

from dicesweep.observer import Floats

ALPHA_MAX, BETA_MAX = 0.5, 10_000.0
ALPHA_UNIT = 5e-4  # the scale of α is linear below this, and logarithmic above


def alpha_scale(alpha: Floats | float) -> Floats:
    return np.arcsinh(np.divide(alpha, ALPHA_UNIT))


def alpha_from_scale(scaled: Floats | float) -> Floats:
    return np.minimum(ALPHA_UNIT * np.sinh(scaled), ALPHA_MAX)


# Observers with tables are solved on LATTICE, about 14 points an octave, and interpolated between.
# Rounding keeps the points equal on machines whose sinh differs in the last bit.
LATTICE = alpha_from_scale(np.linspace(0, alpha_scale(ALPHA_MAX), 160)).round(10)
GRID_ALPHAS = LATTICE[::3]
GRID_BETAS = np.geomspace(0.5, BETA_MAX, 48)
GRID_SHAPE = (GRID_ALPHAS.size, GRID_BETAS.size)
SCAN = np.union1d(GRID_ALPHAS, np.geomspace(1e-7, 4e-5, 10).round(12))
