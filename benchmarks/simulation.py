"""The level and the power of the independence test, by simulation.

Prints the tables of docs/inference.md and draws its figure. The power study needs hyppo.
"""

import argparse
import inspect
import warnings
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

import kernelsweep as ks
from kernelsweep.dependence.inference.serial import STRONGLY_SERIAL, serial_dependence
from kernelsweep.plotting.style import color, marker, styled

LEVEL = 0.05
FIGURE = Path(__file__).parents[1] / "docs" / "images" / "power.png"
SUBJECTS = np.repeat(np.arange(10), 6)


def series(rng, n, rho):
    """Two independent AR(1) series, past their burn-in. With `rho` 1 they are random walks."""
    return lfilter([1], [1, -rho], rng.normal(size=(2, 200 + n)))[:, 200:]


def grouped(rng):
    return rng.normal(size=(2, 10))[:, SUBJECTS] + rng.normal(size=(2, 60)) / 2


def print_table(header, rows):
    for cells in header, ["---"] * len(header), *rows:
        print("|", " | ".join(c if isinstance(c, str) else f"{100 * c:.1f}" for c in cells), "|")
    print(flush=True)


def false_positives(trials=1000):
    cases = [
        ("Wide: 40 × 500", lambda rng: rng.normal(size=(2, 40, 500)), {}),
        ("Heavy tails: Cauchy, 60 × 2", lambda rng: rng.standard_cauchy((2, 60, 2)), {}),
        ("Tied: binary, 60 rows", lambda rng: rng.random((2, 60)) < 0.3, {}),
        ("Grouped: 10 subjects × 6", grouped, {"groups": SUBJECTS}),
        ("Serial: AR(1), ρ = 0.9, 100 rows", lambda rng: series(rng, 100, 0.9), {"shift": True}),
        ("Random walks, 100 rows", lambda rng: series(rng, 100, 1.0), {"shift": True}),
    ]

    def rate(draw, **options):
        pairs = (draw(np.random.default_rng(trial)) for trial in range(trials))
        tests = (
            ks.independence_test(*pair, permutations=19, seed=trial, n_features=20, **options)
            for trial, pair in enumerate(pairs)
        )
        return np.mean([test.pvalue <= LEVEL for test in tests])

    rows = []
    for name, draw, design in cases:
        if design:
            rows.append([name, "plain", rate(draw), "", ""])
        rates = [rate(draw, approximation=way, **design) for way in (None, "nystrom", "fourier")]
        rows.append([name, f"`{next(iter(design))}`" if design else "plain", *rates])
    print_table(["independent data", "test", "exact", "Nyström", "Fourier"], rows)


def is_flagged(X, Y):
    return min(serial_dependence(X), serial_dependence(Y)) > STRONGLY_SERIAL


def serial_warning(trials=500):
    rng, sizes, rows = np.random.default_rng(0), (10, 20, 50, 200), []
    for rho in 0.0, 0.3, 0.5, 0.7, 0.9, 1.0:
        cells = []
        for n in sizes:
            pairs = [series(rng, n, rho) for _ in range(trials)]
            flagged = np.array([is_flagged(*pair) for pair in pairs])
            passed = [pair for pair, flag in zip(pairs, flagged, strict=True) if not flag]
            wrong = sum(ks.independence_test(*p, permutations=19).pvalue <= LEVEL for p in passed)
            cells.append(f"{flagged.mean() * 100:.1f} / {wrong / trials * 100:.1f}")
        rows.append([f"{rho:g}", *cells])
    print_table(["ρ", *(f"n = {n}" for n in sizes)], rows)


def power(trials=300, n=50, permutations=39):
    from hyppo.independence import Hsic
    from hyppo.tools import SIMULATIONS

    warnings.filterwarnings("ignore", "The number of replications is low")

    def rates(simulate, columns, unit):
        noise = {"noise": True} if "noise" in inspect.signature(simulate).parameters else {}
        pvalues = np.empty((trials, 2))
        for trial in range(trials):
            np.random.seed(trial)  # hyppo draws from the global generator.
            X, Y = simulate(n, columns, **noise)
            pvalues[trial] = (
                ks.independence_test(X, Y * unit, permutations=permutations, seed=trial).pvalue,
                Hsic().test(X, Y * unit, reps=permutations, auto=False).pvalue,
            )
        return np.mean(pvalues <= LEVEL, axis=0)

    settings = {"d = 1": (1, 1), "d = 1, Y × 100": (1, 100), "d = 1, Y / 100": (1, 0.01)}
    settings["d = 5"] = (5, 1)
    names = [name.replace("_", " ") for name in SIMULATIONS]
    found = np.array([[rates(f, *s) for s in settings.values()] for f in SIMULATIONS.values()])
    dependent = np.array([name != "multimodal independence" for name in names])
    rows = zip(
        [*names, "**mean of the 19 dependent**"],
        [*found, found[dependent].mean(axis=0)],
        strict=True,
    )
    print_table(
        ["simulation", *settings],
        [[name, *(f"{100 * a:.0f} / {100 * b:.0f}" for a, b in row)] for name, row in rows],
    )
    draw_power(names, list(settings), 100 * found)


@styled()
def draw_power(names, titles, percents):
    from matplotlib.figure import Figure

    figure = Figure((7.2, 4.0), layout="constrained")
    panels, places = figure.subplots(1, len(titles), sharey=True), np.arange(len(names))
    for axes, title, pairs in zip(panels, titles, percents.transpose(1, 2, 0), strict=True):
        axes.axvline(100 * LEVEL, color="0.6", linewidth=0.6, linestyle=":")
        axes.hlines(places, *pairs, color="0.75", linewidth=1)
        for k, label in enumerate(["kernelsweep", "hyppo's Hsic"]):
            style = {"color": color(k), "markersize": 5.5 - 2 * k, "label": label}
            axes.plot(pairs[k], places, marker(k), **style)
        axes.set(title=title, xlim=(-5, 105), xticks=[0, 50, 100])
        axes.grid(axis="y")
        axes.set_axisbelow(True)
    panels[0].set(yticks=places, yticklabels=names, ylim=(len(names) - 0.4, -0.6))
    figure.supxlabel("Rejections at the 5% level (%)", fontsize=8)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    FIGURE.parent.mkdir(exist_ok=True)
    figure.savefig(FIGURE)


if __name__ == "__main__":
    studies = {"level": false_positives, "serial": serial_warning, "power": power}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    studies[parser.parse_args().study]()
