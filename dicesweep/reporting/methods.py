"""The methods paragraph, made from run.json alone."""

from typing import Any

from dicesweep.reporting.document import Document

THESIS = "Tandberg (2022)"
SUPPLEMENT = "Busemeyer, Wang and Shiffrin (2015)"


def software(document: Document) -> str:
    versions, seed = document.record["versions"], document.settings["seed"]
    libraries = ", ".join(f"{name} {versions[name]}" for name in ("dask", "numba", "numpy"))
    return f"We used dicesweep {versions['dicesweep']} (Python {versions['python']}, {libraries}; seed {seed})."


def observer_in_words(name: str, about: dict[str, Any], settings: dict[str, Any]) -> str:
    if "limits" in about:
        limits, sees = about["limits"][0], "the face of each" if name.startswith("exact") else "a hit or a miss at each"
        even = len(set(limits)) == 1
        horizon = f"up to {limits[0]} throws a die" if even else f"up to {limits} throws of the four dice from die 1"
        reserve = f", always with {settings['reserve']} left on the die in hand" if settings["reserve"] else ""
        integral = f"on {about['steps']} midpoints" if about["steps"] else "exactly"
        ahead = f"{sees} throw, {horizon}{reserve}"
        return f"The {name} observer looks ahead to {ahead}, and integrates the loading {integral}."
    if name not in ("exact", "rising-cost"):
        return f"The observer '{name}' was supplied by the authors."
    cap = settings["boxes"] if settings["task"] == "box" else settings["max_draws"]
    horizon = "until its values settle, or for 2,000 draws" if cap == "none" else f"to the cap of {cap} samples"
    forced = f" The first {settings['min_draws']} samples were forced." if settings["min_draws"] else ""
    cost = "n times α for the n-th sample" if name == "rising-cost" else "α for each sample"
    return f"The {name} observer pays {cost} and looks ahead {horizon}.{forced}"


def profile_methods(document: Document) -> None:
    record, settings = document.record, document.settings
    by = "".join(f" and {key}" for key in record["keys"][1:])
    search = (
        f"α followed the grid search of {THESIS}, on round 1, with |β| at most 10,000."
        if settings["preset"]
        else "α was found by scanning 0 to 0.5 and refining every peak, with β between 0 and 10,000. Its 95% interval "
        "is from the profile likelihood, with a cut-off calibrated by simulation."
    )
    rules = [name if document.shareable else f"{name} = {value}" for name, value in settings["exclude"]]
    groups = (
        "Groups, conditions and scores were tested in a regression of α and β, on log-like scales, that integrates "
        "over each fit's likelihood, with errors clustered by person and Holm's correction."
    )
    document.heading("Methods")
    document.say(
        f"Stop-or-continue choices in the {settings['task']} task were compared with an ideal observer solved by",
        "backward induction. The chance of continuing was logistic(β x), where x is the expected reward of continuing",
        "less that of stopping, and α is the cost of a sample as a share of the gap between right and wrong answers.",
        *(observer_in_words(name, about, settings) for name, about in record["observers"].items()),
        f"For each person{by}, β was fitted by iteratively reweighted least squares at every α.",
        search,
        f"Trials were excluded by {'; '.join(rules)}." if rules else "",
        f"Fits with a mean below {settings['min_samples']:g} samples were excluded." if settings["min_samples"] else "",
        "Pooled values are posterior means under a prior learnt from the whole cohort, blind to group and condition,",
        "with α moved towards that of people who sampled as much, the further the more fits a rival wins. Models were",
        "compared by AIC, BIC and their evidence on a fixed grid, and across people by random-effects model selection.",
        groups if document.has("groups") else "",
        software(document),
    )


def gambles_methods(document: Document) -> None:
    settings = document.settings
    changes = [f"{name} {' '.join(map(str, pair))}" for name in ("range", "mean", "sigma") for pair in settings[name]]
    document.heading("Methods")
    document.say(
        "Planned and final choices were fitted by the reference-point model R and the quantum model Q",
        f"of {SUPPLEMENT}, with {settings['utility']} utility, stakes read in {settings['stake_unit']},",
        f"and the decision weight {'in ' + settings['weight'] if settings['weight'] else 'at 0.5'}.",
        "γ of Q was fixed at 0, which makes it the Markov model." if settings["markov"] else "",
        f"Each person's evidence is their likelihood averaged over {settings['points']} even points a parameter, under",
        f"the {settings['prior']} prior{' with ' + '; '.join(changes) if changes else ''}.",
        "The total log Bayes factor is the sum over people. G² is -2 log L at the best point within the ranges.",
        software(document),
    )
