"""Is X related to Y, and does the answer hang on sigma? The analyses behind `compare`."""

import math
from argparse import Namespace
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kernelsweep.answers.direct import Direct
from kernelsweep.answers.options import Settings, analysis_of
from kernelsweep.data.draws import Draw
from kernelsweep.dependence.centring import FEWEST_UNBIASED_ROWS
from kernelsweep.kernels.catalogue import takers
from kernelsweep.kernels.rules import RULES
from kernelsweep.runner.jobs import Plan

_RULES = [*RULES, {"rule": "median", "percent": 15}]
_RULE_NAMES = "scott", "silverman", "median", "median 15%", "mean"
# Five more scores would take most of the time, so beyond the first number they use the second.
_MOST_RULE_ROWS, _RULE_SAMPLE = 20_000, 10_000
_GRID_ROWS, _GROUPED_GRID_ROWS, _GRID_STEPS = 3000, 1000, 19


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns: the keys of the command's JSON. Whatever is undefined is None.

    Attributes
    ----------
    n : int
        The rows that were used.
    cka_unbiased : float
        The score to report.
    pvalue : float
        Of the test that `method` describes.
    interval : [low, high]
        The 95% interval of `cka_unbiased`.
    hsic, cka, ka, hsic_unbiased : float
        The other measures.
    sigma_x, sigma_y : float or list
        The scores' bandwidths.
    error_estimate : float
        With an approximation, about how far `cka_unbiased` is from exact.
    x, y, given : list of str
        The columns.
    groups : str
        The column of groups.
    test, method : str
        The test's name; and that with what it compares, and why it is the one.
    evidence : dict
        The bandwidths that stood out most, with the keys of `IndependenceResult.evidence`.
    standardized : bool
        Whether the sigmas are in standard deviations.
    rules, rule_intervals : dict
        Unbiased CKA under each bandwidth rule, and its interval.
    rule_rows : int
        The rows behind those. Of more than 20,000 rows of several columns, they are a sample.
    notes : list of str
        What was left out or assumed, and why anything is undefined or in doubt.

    Examples
    --------
    >>> ks.compare({"a": [1, 5, 2, 8, 3], "b": [2, 9, 3, 7, 4]}, x="a", y="b").test
    '999 permutations'
    """

    n: int
    cka_unbiased: float | None
    pvalue: float | None
    interval: list[float] | None
    hsic: float | None
    cka: float | None
    ka: float | None
    hsic_unbiased: float | None
    sigma_x: float | list[float | None] | None
    sigma_y: float | list[float | None] | None
    error_estimate: float | None
    x: list[str]
    y: list[str]
    given: list[str]
    groups: str | None
    test: str | None
    method: str | None
    evidence: dict[str, Any] | None
    standardized: bool
    rules: dict[str, float | None]
    rule_intervals: dict[str, list[float] | None]
    rule_rows: int | None
    notes: list[str]


class Comparing:
    def __init__(self, args: Namespace, direct: Direct) -> None:
        self._direct = direct
        if not direct.dataset.keys() & {"y", "y_file"}:
            direct.dataset |= self._sides()
        usual: Settings = {"permutations": 999, "interval": True}
        self.analysis = usual | analysis_of(args, "dependence")

    @cached_property
    def headline(self) -> Plan:
        return self._direct.plan(self.analysis)

    def answer(self) -> Comparison:
        direct, draw = self._direct, self._draw
        if draw.rows < FEWEST_UNBIASED_ROWS:
            raise ValueError(
                f"unbiased measures and tests need at least 4 rows, and there are {draw.rows}"
            )
        scores = direct.table(self.headline).set_index("measure")
        lead, scored = scores.loc["cka_unbiased"].to_dict(), direct.first(self.headline, "score")
        detail = direct.first(self.headline, "test").details[0] if "pvalue" in lead else None
        rules = self._rule_rows(lead)
        return Comparison(
            n=scored.rows.item(),
            pvalue=_number(lead.get("pvalue")),
            interval=_interval(lead),
            **{str(measure): _number(value) for measure, value in scores["score"].items()},
            sigma_x=_sigma(scored.about.sigmas[0][0]),
            sigma_y=_sigma(scored.about.sigmas[0][1]),
            error_estimate=_number(lead.get("error_estimate")),
            x=list(draw.x.layout),
            y=list(draw.sides[1].layout),
            given=list(draw.given.layout) if draw.given else [],
            groups=direct.dataset.get("groups"),
            test=detail and detail.name,
            method=lead.get("method") or None,
            evidence=detail and detail.evidence,
            standardized=bool(lead["standardize"]),
            rules={name: _number(row["score"]) for name, row in rules.items()},
            rule_intervals={name: _interval(row) for name, row in rules.items()},
            rule_rows=direct.first(self._rules, "score").rows.item() if self._rules else None,
            notes=direct.notes(self.headline),
        )

    def files(self, tested: bool) -> dict[str, bytes]:
        figures = {"joint": {"plot": "jointplot"}}
        if tested:
            figures["null"] = {"plot": "null_distribution"}
        files = self._direct.files(self._direct.plan(self.analysis | {"figures": figures}))
        if self._by_rule and self._rules:
            files["rules.csv"] = self._direct.files(self._rules)["scores.csv"]
            files |= self._sigma_grid(self._by_rule)
        return files

    @property
    def _draw(self) -> Draw:
        draw: Draw = self._direct.first(self.headline, "data")
        return draw

    def _sides(self) -> Settings:
        """Without y, Y is what x leaves, or the second of two columns."""
        direct = self._direct
        layout = direct.first(direct.plan({"kind": "embedding"}, x=[]), "data").x.layout
        x = direct.dataset.get("x") or list(layout)[: len(layout) == 2]
        y = [name for name in layout if name.casefold() not in map(str.casefold, x)]
        if not x or not y:
            names = ", ".join(map(repr, list(layout)[:12])) + ", ..." * (len(layout) > 12)
            raise ValueError(
                f"name Y's columns with --y, or give a second file; the columns are {names}"
            )
        return {"x": x, "y": y}

    @cached_property
    def _by_rule(self) -> Settings | None:
        """The same analysis under each bandwidth rule, where its kernels have a bandwidth."""
        kernel = self.analysis.get("kernel", {"name": "rbf"})
        if not {kernel.get("name"), self.analysis.get("kernel_y")} & set(takers("sigma")):
            return None
        sweep = {"bandwidth": _RULES, "batch": ["bandwidth"], "measure": "cka_unbiased"}
        without_gamma = {"kernel": {key: value for key, value in kernel.items() if key != "gamma"}}
        return self.analysis | sweep | without_gamma | {"permutations": 0}

    @cached_property
    def _rules(self) -> Plan | None:
        if not self._by_rule:
            return None
        draw, plain = (
            self._draw,
            self._by_rule["kernel"] == {"name": "rbf"} and "kernel_y" not in self._by_rule,
        )
        is_quick = plain and draw.groups is None and all(s.values.shape[1] == 1 for s in draw.sides)
        whole = is_quick or draw.rows <= _MOST_RULE_ROWS
        sample = {} if whole else self._sample(_RULE_SAMPLE)
        named = self.analysis.keys() & {"bandwidth", "kernel"}
        # The headline is the median rule's score, unless `rules.csv` needs a row for it.
        others = [
            rule for rule in _RULES if rule != "median" or sample or named or self._direct.writes
        ]
        return self._direct.plan(self._by_rule | {"bandwidth": others}, **sample)

    def _rule_rows(self, lead: dict[Any, Any]) -> dict[str, dict[Any, Any]]:
        if not self._rules:
            return {}
        rows = {_name_of(row): row for row in self._direct.table(self._rules).to_dict("records")}
        return {name: rows.get(name, lead) for name in _RULE_NAMES}

    def _sample(self, rows: int) -> Settings:
        """None with `difference`: a sample's rows are not each other's neighbours."""
        return {} if self._draw.rows <= rows or "difference" in self.analysis else {"samples": rows}

    def _sigma_grid(self, by_rule: Settings) -> dict[str, bytes]:
        """Hundreds of exact scores, so of a sample of the rows where those are many."""
        most = _GRID_ROWS if self._draw.groups is None else _GROUPED_GRID_ROWS
        direct, rows, sample = self._direct, self._draw.rows, self._sample(most)
        if (rows > most and not sample) or self._draw.given:
            return {}  # It would take minutes.
        left_out = ("approximation", "features", "per_dimension", "shared", "interval")
        analysis = {key: value for key, value in by_rule.items() if key not in left_out}
        chosen = direct.table(direct.plan(analysis, **sample))[["sigma_x", "sigma_y"]]
        if chosen.isna().any(axis=None):  # One side is constant, or has no sigma.
            return {}
        ranges = {
            side: {"from": min(own) / 8, "to": max(own) * 8, "steps": _GRID_STEPS, "scale": "log"}
            for side, own in chosen.to_dict("list").items()
        }
        title = "Unbiased CKA" + (f" on {most:,} of {rows:,} rows" if sample else "")
        analysis["bandwidth"] = [*_RULES, ranges]
        analysis["figures"] = {"sigma_grid": {"plot": "sigma_grid", "title": title}}
        files = direct.files(direct.plan(analysis, **sample))
        return {name: content for name, content in files.items() if name.startswith("figures/")}


def _name_of(row: dict[Any, Any]) -> str:
    percent = _number(row["percent"])
    return str(row["bandwidth"]) + (f" {percent:g}%" if percent else "")


def _number(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and not math.isnan(value) else None


def _interval(row: dict[Any, Any]) -> list[float] | None:
    return None if math.isnan(row["low"]) else [row["low"], row["high"]]


def _sigma(text: str) -> float | list[float | None] | None:
    values = [_number(float(word)) for word in text.split()]
    return values if len(values) > 1 else next(iter(values), None)
