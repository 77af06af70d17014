"""Draw docs/speed.svg from the tables of docs/speed.md that have a column "Faster by"."""

import re

import matplotlib.pyplot as plt

from tests.helpers import ROOT

if __name__ == "__main__":
    text = (ROOT / "docs" / "speed.md").read_text("utf-8").replace("`", "")
    rows = re.findall(r"(?m)^\| ([^|]+) \| ([^|]+) \| [\d.]+ m?s \| [\d.]+ m?s \| ([\d.,]+)× \|", text)[::-1]
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "dicesweep"}
    _, axes = plt.subplots(figsize=(9, 4), layout="constrained")
    ratios = [float(ratio.replace(",", "")) for *_, ratio in rows]
    bars = axes.barh([f"{work} ({peer})" for work, peer, _ in rows], ratios, log=True, color="#0072B2")
    axes.bar_label(bars, [f"{ratio}×" for *_, ratio in rows], padding=3)
    axes.set(xlim=(1, 4 * max(ratios)), xlabel="Times faster than the baseline")
    plt.savefig(ROOT / "docs" / "speed.svg", metadata={"Date": None})
