"""What the Snakefile's own rules make of the pipeline's tables. Rates are percentages."""

import pandas as pd
from matplotlib.figure import Figure

LEVEL = 0.05


def levels(output, *tables):
    """A draw without a p-value counts as not rejected."""
    rows = pd.concat(tables).assign(
        rejected=lambda t: 100.0 * (t["pvalue"] <= LEVEL),
        untested=lambda t: 100.0 * t["pvalue"].isna(),
    )
    axes = ["data", "design", "subjects", "family", "columns"]
    rates = rows.groupby(axes, dropna=False, sort=False)[["rejected", "untested"]].mean()
    rates.round(1).to_csv(output)


def equal_level(output, given):
    """Power where the threshold is the one that rejects 5% of the draws without an effect."""
    axes = ["columns", "family"]
    thresholds = given[given["effect"] == 0].groupby(axes)["pvalue"].quantile(LEVEL, "lower")
    rows = given[given["effect"] > 0].join(thresholds.rename("threshold"), on=axes)
    rows["power"] = 100.0 * (rows["pvalue"] <= rows["threshold"])
    rows.groupby(axes)["power"].mean().to_csv(output)


def coverage(output, intervals, population):
    truth = population.groupby(["strength", "columns"])["score"].mean().rename("truth")
    rows = intervals.join(truth, on=["strength", "columns"])
    rows["covered"] = 100.0 * rows["truth"].between(rows["low"], rows["high"])
    rates = rows.groupby(["strength", "columns", "samples"])[["truth", "covered"]].mean()
    rates.round(4).to_csv(output)


def power(output, *tables):
    rates = [
        100 * (t["pvalue"] <= LEVEL).groupby([t["shape"], t["samples"], t["columns"]]).mean()
        for t in tables
    ]
    pooled, median = (each.unstack([1, 2]) for each in rates)
    order = pooled.mean(axis=1).sort_values().index
    figure, names = Figure((8.5, 4.6), layout="constrained"), order.str.replace("_", " ")
    for axes, setting in zip(figure.subplots(1, 4, sharey=True), pooled, strict=True):
        ours, single = pooled[setting][order], median[setting][order]
        axes.hlines(names, single, ours, color="0.75", linewidth=1)
        axes.plot(ours, names, "o", color="#0072b2", markersize=5, label="Pooled, the default")
        axes.plot(single, names, "^", color="#d55e00", markersize=4, label="The median rule alone")
        axes.set(title="n = {}, d = {}".format(*setting), xlim=(-5, 105), xticks=[0, 50, 100])
    figure.supxlabel("Rejections at the 5% level (%)", fontsize=10)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.savefig(output, dpi=130)


job = globals()["snakemake"]
globals()[job.rule](job.output[0], *map(pd.read_csv, job.input))
