"""Print the figures of Busemeyer, Wang and Shiffrin's (2015) supplement beside ours.

usage: python scripts/reproduce_supplement.py [gambles.csv]
The file needs the columns `participant` and `published_unit`; docs/gambles.md describes both.
"""

import sys
from functools import cache

import dicesweep

PRINTED_R2 = {"R": 0.77, "R alternative": 0.77, "R weighted": 0.8, "Q": 0.82}
PRINTED_R2 |= {"Q alternative": 0.85, "Q weighted": 0.83, "Q Markov": 0.78}
FIGURES = [  # the title, what was printed, the options, and the model and column of totals.csv
    ("log BF, uniform, 41 points", "", {}, "Q", "log_bayes_factor"),
    ("log BF, half range, 21 points", "98.85", {"prior": "half-range", "points": 21}, "Q", "log_bayes_factor"),
    ("log BF, reduced normal, 21 points", "159.93", {"prior": "reduced-normal", "points": 21}, "Q", "log_bayes_factor"),
    ("log BF, reduced normal, 41 points", "", {"prior": "reduced-normal"}, "Q", "log_bayes_factor"),
    ("G² of R, best of the 21-point grid", "7020", {"points": 21}, "R", "g2_grid"),
    ("G² of R, best of the 41-point grid", "", {}, "R", "g2_grid"),
    ("G² of Q, best of the 41-point grid", "", {}, "Q", "g2_grid"),
    ("G² of R, continuous within the ranges", "", {}, "R", "g2"),
    ("G² of Q, continuous within the ranges", "6883", {}, "Q", "g2"),
    ("G² of R with w in 0.25 to 0.75", "6936", {"weight": "0.25:0.75", "points": 11}, "R", "g2"),
]


@cache
def totals(data, unit, **options):
    return dicesweep.gambles_fit(data, column={"participant": unit}, **options).table("totals").set_index("model")


def main():
    print("| Least squares | Printed R² | Ours |\n| --- | --- | --- |")
    for row in dicesweep.gambles_means().query("optimum == 1").itertuples():
        print(f"| {row.model} | {PRINTED_R2[row.model]:.2f} | {row.r2:.4f} |")
    for data in sys.argv[1:]:
        print("\n| Total | Printed | By `published_unit` | By `participant` |\n| --- | --- | --- | --- |")
        for title, printed, options, model, column in FIGURES:
            ours = (totals(data, unit, **options)[column][model] for unit in ("published_unit", "participant"))
            print(f"| {title} | {printed} | {' | '.join(f'{value:.2f}' for value in ours)} |")


if __name__ == "__main__":
    main()
