"""`kernelsweep compare`: is X related to Y, and does the answer hang on sigma?"""

import math
from argparse import Namespace
from typing import Any

from kernelsweep.cli.answer_folder import AnswerFolder
from kernelsweep.cli.direct import Direct
from kernelsweep.cli.options import Settings, analysis_of, dataset_of, swept_files
from kernelsweep.cli.terminal import print_table, say
from kernelsweep.cli.verdict import FORMATS
from kernelsweep.data.draws import Draw
from kernelsweep.dependence.centring import FEWEST_UNBIASED_ROWS
from kernelsweep.kernels.catalogue import takers
from kernelsweep.kernels.rules import RULES
from kernelsweep.runner.jobs import Plan

_RULES = [*RULES, {"rule": "median", "percent": 15}]
_GRID_ROWS, _GRID_STEPS = 3000, 19


def main(args: Namespace) -> None:
    direct = Direct(args, dataset_of(args))
    if not args.y and not args.y_file:
        direct.dataset |= _sides(direct)
    analysis = {"permutations": 999} | analysis_of(args, "dependence")
    if axes := swept_files(direct.dataset):
        _compare_each(args, direct, analysis, axes)
    else:
        _compare_one(args, direct, analysis)


def _compare_one(args: Namespace, direct: Direct, analysis: Settings) -> None:
    headline = direct.plan(analysis)
    if args.out:
        AnswerFolder(args).require_room_for(headline.files)
    draw: Draw = direct.first(headline, "data")
    if (rows := draw.rows) < FEWEST_UNBIASED_ROWS:
        raise ValueError(f"unbiased measures and tests need at least 4 rows, and there are {rows}")

    scores = direct.table(headline).set_index("measure")
    lead = scores.loc["cka_unbiased"].to_dict()
    answer: dict[str, Any] = {
        "n": rows,
        "cka_unbiased": lead["score"],
        "pvalue": lead.get("pvalue"),
    }
    answer |= dict(zip(scores.index, scores["score"], strict=True)) | _sigmas(direct, headline)
    answer["error_estimate"] = lead.get("error_estimate")
    answer |= {name: list(side.layout) for name, side in zip("xy", draw.sides, strict=True)}
    tested = not math.isnan(lead.get("pvalue", math.nan))
    answer["test"] = _test_name(args, analysis["permutations"], rows) if tested else None
    answer["standardized"] = bool(lead["standardize"])

    by_rule = _by_rule(analysis)
    rules = direct.plan(by_rule) if by_rule else None
    answer["rules"] = _rule_scores(direct, rules) if rules else {}
    collapses = [
        part for note in scores["note"] for part in note.split("; ") if "collapsed" in part
    ]
    answer["notes"] = list(dict.fromkeys(direct.notes(headline) + collapses))
    FORMATS[args.format](answer)
    say(answer["notes"])

    if args.out:
        figures = {"joint": {"plot": "jointplot"}}
        if tested:
            figures["null"] = {"plot": "null_distribution"}
        files = direct.files(direct.plan(analysis | {"figures": figures}))
        if by_rule and rules:
            files["rules.csv"] = direct.files(rules)["scores.csv"]
            files |= _sigma_grid(direct, by_rule, rows)
        AnswerFolder(args).write(files)


def _compare_each(args: Namespace, direct: Direct, analysis: Settings, axes: list[str]) -> None:
    """A row for each of many files."""
    figures = {"scores": {"plot": "heatmap", "rows": axes, "where": {"measure": "cka_unbiased"}}}
    plan = direct.plan(analysis | {"figures": figures if args.out else {}})
    if args.out:
        AnswerFolder(args).require_room_for(plan.files)
    table = direct.table(plan)
    lead = table[table["measure"] == "cka_unbiased"].rename(columns={"score": "cka_unbiased"})
    print_table(lead.filter([*axes, "samples", "cka_unbiased", "pvalue"]), args.format)
    say(direct.notes(plan))
    if args.out:
        AnswerFolder(args).write(direct.files(plan))


def _sides(direct: Direct) -> Settings:
    """Without --y, Y is what --x leaves, or the second of two columns."""
    layout = direct.first(direct.plan({"kind": "embedding"}, x=[]), "data").x.layout
    x = direct.dataset.get("x") or list(layout)[: len(layout) == 2]
    y = [name for name in layout if name.casefold() not in map(str.casefold, x)]
    if not x or not y:
        names = ", ".join(map(repr, list(layout)[:12])) + ", ..." * (len(layout) > 12)
        raise ValueError(
            f"name Y's columns with --y, or give a second file; the columns are {names}"
        )
    return {"x": x, "y": y}


def _sigmas(direct: Direct, headline: Plan) -> dict[str, Any]:
    sigmas, texts = {}, direct.first(headline, "score").about.sigmas[0]
    for side, text in zip(("sigma_x", "sigma_y"), texts, strict=True):
        values = [None if word == "nan" else float(word) for word in text.split()]
        sigmas[side] = values if len(values) > 1 else next(iter(values), None)
    return sigmas


def _test_name(args: Namespace, permutations: int, rows: int) -> str:
    if args.shift:
        return f"{min(permutations, rows - 1):,} circular shifts"
    return f"{permutations:,} permutations" + (f" within {args.groups}" if args.groups else "")


def _by_rule(analysis: Settings) -> Settings | None:
    """The same analysis under each bandwidth rule, where its kernels have a bandwidth."""
    kernel = analysis.get("kernel", {"name": "rbf"})
    if not {kernel.get("name"), analysis.get("kernel_y")} & set(takers("sigma")):
        return None
    sweep = {"bandwidth": _RULES, "batch": ["bandwidth"], "measure": "cka_unbiased"}
    without_gamma = {"kernel": {key: value for key, value in kernel.items() if key != "gamma"}}
    return analysis | sweep | without_gamma | {"permutations": 0}


def _rule_scores(direct: Direct, rules: Plan) -> dict[str, float]:
    table = direct.table(rules).astype({"percent": float})
    return {
        rule if math.isnan(percent) else f"{rule} {percent:g}%": score
        for rule, percent, score in table[["bandwidth", "percent", "score"]].itertuples(index=False)
    }


def _sigma_grid(direct: Direct, by_rule: Settings, rows: int) -> dict[str, bytes]:
    """Hundreds of exact scores, so of a sample of the rows where those are many."""
    left_out = ("approximation", "features", "per_dimension", "shared")
    analysis = {key: value for key, value in by_rule.items() if key not in left_out}
    sample = {"samples": _GRID_ROWS} if rows > _GRID_ROWS else {}
    chosen = direct.table(direct.plan(analysis, **sample))[["sigma_x", "sigma_y"]]
    if chosen.isna().any(axis=None):  # One side is constant, or has no sigma.
        return {}
    ranges = {
        side: {"from": min(own) / 8, "to": max(own) * 8, "steps": _GRID_STEPS, "scale": "log"}
        for side, own in chosen.to_dict("list").items()
    }
    title = "Unbiased CKA" + (f" on {_GRID_ROWS:,} of {rows:,} rows" if sample else "")
    analysis["bandwidth"] = [*_RULES, ranges]
    analysis["figures"] = {"sigma_grid": {"plot": "sigma_grid", "title": title}}
    files = direct.files(direct.plan(analysis, **sample))
    return {name: content for name, content in files.items() if name.startswith("figures/")}
