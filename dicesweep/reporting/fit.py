"""The report of `fit`."""

import re

import numpy as np
import pandas as pd

from dicesweep.fitting.axes import alpha_scale
from dicesweep.fitting.search import THESIS_FLOOR
from dicesweep.reporting import charts, methods, picker, statements
from dicesweep.reporting.document import Document, counted

FEWEST_BETA = 0.1  # where smaller β are drawn
MOST_SERIES = 12
STATUSES = {
    "ok": "α and β lie inside their ranges.",
    "alpha_at_zero": "No cost is needed to explain the choices. The interval gives an upper limit for α.",
    "alpha_at_max": "α is at the top of its range.",
    "beta_at_max": "The observer predicts every choice, or nearly, so β is only known to be large.",
    "no_signal": "The choices do not follow the observer at any cost: β is 0, and α is unknown.",
    "excluded": "Left out by a rule, or for having no decisions.",
    "failed": "The fit raised an error. The same command tries it again.",
}


def write(document: Document) -> None:
    record = document.record
    document.title = f"Cost and sensitivity in the {document.settings['task']} task"
    everyone, behaviour = document.read("estimates"), document.read("behaviour")
    models = {str(model): rows.reset_index(drop=True) for model, rows in everyone.groupby("model", sort=False)}
    series = series_of(behaviour, record["keys"])
    first = models[record["models"][0]]
    _findings(document, first)
    _left_out(document, everyone)
    if first["loglik"].notna().any():
        if document.has("groups"):
            statements.group_section(document)
        for model, rows in models.items():
            document.heading("Estimates" + (f" under {model}" if len(models) > 1 else ""))
            _estimates(document, rows.assign(series=series, samples=behaviour["samples"])[rows["loglik"].notna()])
        _comparison(document, behaviour.assign(series=series))
        if not document.shareable:
            picker.add(document, first)
    methods.profile_methods(document)


def series_of(fits: pd.DataFrame, keys: list[str]) -> "pd.Series[str]":
    """The name under which each fit is drawn: its group and its --by values, unless that makes too many."""
    groups = fits["group"].replace("", "no group" if (fits["group"] != "").any() else "")
    names = groups
    for key in keys[1:]:
        names = names + ", " + f"{key} " + fits[key]
    choices = (names.str.removeprefix(", "), groups, groups.str[:0])
    return next(choice for choice in choices if choice.nunique() <= MOST_SERIES).replace("", "everyone")


def _findings(document: Document, estimates: pd.DataFrame) -> None:
    fitted = estimates[estimates["loglik"].notna()]
    people = counted(estimates["participant"].nunique(), "person", "people")
    by = f" by {', '.join(keys)}" if (keys := document.record["keys"][1:]) else ""
    document.heading("Findings")
    findings = [f"{len(fitted):,} of {counted(len(estimates), 'fit')} could be made, for {people}{by}."]
    if len(fitted):
        findings.append(
            f"In the median fit, a sample costs {fitted['alpha_pooled'].median():.2%} of the prize for a right answer "
            f"(pooled α), and the sensitivity is {fitted['beta_pooled'].median():.3g} (pooled β; higher is less "
            f"noisy). Taken alone, {(fitted['status'] == 'alpha_at_zero').mean():.0%} of fits put α at zero."
        )
    document.bullets(
        [*findings, *(statements.group_findings(document.read("groups")) if document.has("groups") else ())]
    )
    if warning := statements.rival_warning(document.read("cohort"), document.record["models"]):
        document.warn(warning)


def _left_out(document: Document, estimates: pd.DataFrame) -> None:
    document.heading("Who could not be fitted")
    unfitted, exclusions = estimates[estimates["alpha"].isna()], document.read("exclusions")
    if unfitted.empty:
        document.say("Everyone was fitted.")
    elif document.shareable:
        document.table(unfitted.groupby(["model", "group", "status"]).size().reset_index(name="fits"))
    else:
        reasons = unfitted["reason"].where(unfitted["status"] != "no_signal", STATUSES["no_signal"])
        document.table(unfitted[[*document.record["keys"], "group", "model", "status"]].assign(reason=reasons))
    if len(exclusions):
        if document.shareable:  # the value of an --exclude rule may name a person
            exclusions["reason"] = [re.sub("=.*", "", reason, flags=re.DOTALL) for reason in exclusions["reason"]]
        document.say("Trials or rounds left out, by group and reason:")
        document.table(exclusions.rename(columns=lambda name: name.replace("_", " ")))
    if document.record["notes"] and not document.shareable:
        document.bullets(document.record["notes"])


def _estimates(document: Document, fits: pd.DataFrame) -> None:
    medians = {"α": "alpha", "β": "beta", "pooled α": "alpha_pooled", "pooled β": "beta_pooled", "samples": "samples"}
    columns = {f"median {title}": (name, "median") for title, name in medians.items()}
    document.table(fits.groupby("series", sort=False).agg(fits=("status", "size"), **columns).reset_index(names=""))
    counts = fits["status"].value_counts().rename("fits").reset_index()
    document.table(counts.assign(meaning=counts["status"].map(STATUSES)))
    log_alpha, beta = np.log(fits["alpha"].clip(lower=THESIS_FLOOR)), fits["beta"].clip(lower=FEWEST_BETA)
    document.figures(
        charts.histogram("Best β", charts.BETA, fits.assign(x=beta), logarithmic=True),
        charts.histogram("Best α", "ln α", fits.assign(x=log_alpha)),
        caption=f"Each person's own best fit, as in Figures 9 and 10 of the thesis. α = 0 is drawn at ln α = -16, and "
        f"a β below {FEWEST_BETA} at {FEWEST_BETA}.",
    )
    named = not document.shareable
    alone = charts.chart("Each fit alone", "ln α", charts.BETA, y_axis_type="log")
    pooled = charts.chart("Pooled", charts.ALPHA, charts.BETA, y_axis_type="log")
    charts.alpha_axis(pooled.xaxis)
    document.figures(
        charts.points(alone, fits.assign(x=log_alpha, y=beta), named=named),
        charts.points(
            pooled, fits.assign(x=alpha_scale(fits["alpha_pooled"].to_numpy()), y=fits["beta_pooled"]), named=named
        ),
        caption="Left, Figure 11 of the thesis. Right, the same fits drawn towards the cohort. Pooled values describe "
        "a person. Do not test groups on them: pooling turns a difference in β into one in α.",
    )
    bands = pd.cut(log_alpha, [-np.inf, -16, -8, -4, np.inf], labels=["below -16", "-16 to -8", "-8 to -4", "above -4"])
    cells = fits.assign(**{"ln α": bands, "β": np.where(fits["beta"] < 150, "0 to 150", "150 or more")})
    table = cells.groupby(["ln α", "β", "series"], observed=True)["samples"].agg(["mean", "size"])
    texts = pd.Series([f"{mean:.1f} ({size})" for mean, size in table.itertuples(index=False)], table.index, "str")
    document.say("Mean samples in a trial or round (and the number of fits) by α and β, as in Table 5 of the thesis:")
    document.table(texts.unstack(fill_value="–").reset_index())


def _comparison(document: Document, behaviour: pd.DataFrame) -> None:
    document.heading("Does the observer describe these people?")
    document.say(
        "The rivals need no observer: 'constant' continues with one chance, 'count' goes by the samples so far, and",
        "'threshold' by the present certainty. The share is the part of the cohort that a model is estimated to",
        "describe. The protected exceedance probability is the chance that no model has a larger share.",
    )
    titles = {"model": "model", "aic": "total AIC", "bic": "total BIC", "log_evidence": "total log evidence"}
    titles |= {"best_by_aic": "best by AIC", "share": "share", "protected_exceedance": "protected exceedance"}
    document.table(document.read("cohort").round(3), titles)
    replayed = behaviour.assign(x=behaviour["samples"], y=behaviour["simulated_samples"]).dropna(subset=["x", "y"])
    if len(replayed):
        plot = charts.chart("Observed and simulated sampling", "Mean samples observed", "Mean samples simulated")
        charts.diagonal(plot)
        document.figures(
            charts.points(plot, replayed, named=not document.shareable),
            caption=f"{counted(len(replayed), 'fit')}, picked at random, played the task again in simulation, with "
            "their own α and β. Points off the line are people whose sampling the model does not reproduce, or "
            "luck of the draw where they had few trials.",
        )
