"""The reports of `recover` and `power`."""

import pandas as pd

from dicesweep.fitting.axes import alpha_scale
from dicesweep.reporting import charts, methods
from dicesweep.reporting.document import Document, counted, number

WANTED_POWER = 0.8
VERDICTS = ((0.9, "ranks people well"), (0.7, "ranks people roughly"), (-1, "cannot rank single people"))
TESTS = {
    "alpha": "test of α",
    "beta": "test of β",
    "samples": "test of samples",
    "samples_rank": "rank test of samples",
}


def write_recovery(document: Document) -> None:
    document.title = "Recovery of parameters and models"
    rows, agreement, confusion = (document.read(name) for name in ("recover", "agreement", "confusion"))
    is_gambles = document.settings["task"] == "gambles"
    hits = {row["true_model"]: row[row["true_model"]] for row in confusion.to_dict("records")}
    document.heading("Findings")
    document.bullets(
        [
            *([] if is_gambles else _verdicts(document, agreement)),
            *(f"Of people simulated from '{model}', {share:.0%} are assigned to it." for model, share in hits.items()),
        ]
    )
    document.heading("Parameters")
    document.table(agreement.rename(columns=lambda name: name.replace("_", " ")))
    own = rows[rows["true_model"].isin(document.record["models"])].rename(columns={"true_model": "series"})
    for name in ("a", "gamma") if is_gambles else ("alpha", "beta"):
        estimates = [name] if is_gambles else [name, f"{name}_pooled"]
        plots = [_against_truth(own, estimate, name) for estimate in estimates]
        document.figures(*plots, caption="Simulated people. An estimate on the line is the true value.")
    document.heading("Models")
    document.say("Each row gives the shares of one model's people for whom each model has the most evidence.")
    document.table(confusion.rename(columns={"true_model": "simulated from"}))
    _design(document)


def _verdicts(document: Document, agreement: pd.DataFrame) -> list[str]:
    rounds = counted(document.record["rounds"], "round" if document.settings["task"] == "dice" else "trial")
    lines = []
    for row in agreement.dropna(subset="spearman").to_dict("records"):
        if row["estimate"].endswith("_pooled"):
            verdict = next(text for least, text in VERDICTS if row["spearman"] >= least)
            symbol = "α" if row["estimate"].startswith("alpha") else "β"
            lines.append(
                f"With {rounds} a person, pooled {symbol} under '{row['model']}' {verdict}: its rank correlation "
                f"with the truth is {row['spearman']:.2f}."
            )
    for row in agreement.dropna(subset="interval_coverage").to_dict("records"):
        lines.append(
            f"The 95% interval of '{row['model']}' holds the true α for {row['interval_coverage']:.0%} of people."
        )
    if document.record["rounds"] == 1:
        lines.append(
            "One round holds only a few stops. It can bound a person's α and, over many people, compare groups. It "
            "cannot pin down one person's α and β, and an α of zero from it does not show that sampling felt free."
        )
    return lines


def _against_truth(rows: pd.DataFrame, estimate: str, name: str) -> object:
    x, y = rows[f"true_{name}"].to_numpy(float), rows[estimate].to_numpy(float)
    scale = "log" if name == "beta" else "linear"
    plot = charts.chart(estimate, f"True {name}", "Estimate", x_axis_type=scale, y_axis_type=scale)
    if name == "alpha":
        x, y = alpha_scale(x), alpha_scale(y)
        charts.alpha_axis(plot.axis)
    if name == "beta":
        x, y = x.clip(0.1), y.clip(0.1)
    charts.diagonal(plot)
    return charts.points(plot, rows.assign(x=x, y=y))


def write_power(document: Document) -> None:
    settings, table = document.settings, document.read("power")
    document.title = "People and rounds needed to find a difference"
    ratios = {"alpha": settings["alpha_ratio"], "beta": settings["beta_ratio"]}
    document.heading("Findings")
    document.say(
        f"The ratio of the two groups is {number(ratios['alpha'])} in α and {number(ratios['beta'])} in β.",
        f"Each figure is the share of {settings['studies']:,} simulated studies with p < .05, before any correction.",
    )
    tested = table[table["test"].isin([name for name, ratio in ratios.items() if ratio != 1])]
    document.bullets(_needed(rows) for _, rows in tested.groupby(["test", "rounds"]))
    plots = []
    for rounds, rows in table.groupby("rounds"):
        plot = charts.chart(f"Rounds or trials a person: {rounds}", "People in both groups", "Power", y_range=(0, 1.25))
        charts.rule(plot, WANTED_POWER)
        series = rows.assign(series=rows["test"].map(TESTS), x=rows["n_first"] + rows["n_second"], y=rows["power"])
        plots.append(charts.lines(plot, series))
    document.figures(*plots, caption="For a parameter that does not differ, the line is its rate of false alarms.")
    wide = table.pivot(index=["rounds", "n_first", "n_second"], columns="test", values="power").reset_index()
    document.table(wide, {"rounds": "rounds", "n_first": "first group", "n_second": "second group"} | TESTS)
    _design(document, f"Studies were drawn from fitted pools of {document.record['pool']:,} simulated people a group.")


def _needed(rows: pd.DataFrame) -> str:
    enough = rows[rows["power"] >= WANTED_POWER]
    best = (enough.sort_values(["n_first", "n_second"]) if len(enough) else rows.sort_values("power").tail(1)).iloc[0]
    reach = "reaches" if len(enough) else f"falls short of {WANTED_POWER:.0%} power at every size tried, with at best"
    return (
        f"With {counted(best['rounds'], 'round or trial', 'rounds or trials')} a person, the {TESTS[best['test']]} "
        f"{reach} {best['power']:.0%}, for groups of {best['n_first']} and {best['n_second']}."
    )


def _design(document: Document, *more: str) -> None:
    settings = document.settings
    document.heading("Methods")
    if settings["task"] == "gambles":
        source = (
            f"Parameters were drawn from the {settings['prior']} prior, and people played the gambles of Table SI1."
        )
    else:
        stated = {name: settings[name] or "the pooled estimates of an earlier run" for name in ("alpha", "beta")}
        source = f"True α came from {stated['alpha']}, and β from {stated['beta']}; a span LOW:HIGH is log-uniform."
    observers = document.record.get("observers", {}).items()
    described = (methods.observer_in_words(name, about, settings) for name, about in observers)
    document.say(source, *described, *more, methods.software(document))
