"""Logistic fits by other people's code: SciPy and R."""

import subprocess
from io import StringIO

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_expit

R_FITS = """
cells <- read.csv(file("stdin")); cells <- split(cells, cells$cell)
control <- if (commandArgs(TRUE)[1] == "strict") glm.control(1e-14, 100) else glm.control()
seconds <- system.time(betas <- sapply(cells, function(d)
  suppressWarnings(coef(glm(y ~ x - 1, family = binomial, data = d, control = control)))))[["elapsed"]]
write.csv(data.frame(beta = sprintf("%.17g", betas), seconds), row.names = FALSE)
"""


def loglik(x, y, beta):
    return log_expit((2 * y - 1) * beta * x).sum()


def best_loglik(x, y):
    """The maximum over 0 ≤ β ≤ 10,000."""
    inner = minimize_scalar(lambda t: -loglik(x, y, np.exp(t)), bounds=(-8, np.log(1e4)), options={"xatol": 1e-8})
    return max(-inner.fun, loglik(x, y, 0), loglik(x, y, 1e4))


def r_glm(cells, *, strict):
    """β of each `cell` of a frame of x and y, and the seconds that R spent on all the fits."""
    command = ["Rscript", "-e", R_FITS.strip(), "strict" if strict else "default"]
    printed = subprocess.run(command, input=cells.to_csv(index=False), capture_output=True, text=True, check=True)
    table = pd.read_csv(StringIO(printed.stdout))
    return table["beta"].to_numpy(), table["seconds"][0]
