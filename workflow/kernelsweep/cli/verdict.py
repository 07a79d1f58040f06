"""How `kernelsweep compare` prints its answer."""

import csv
import json
import sys
import textwrap
from collections.abc import Callable
from typing import Any

from kernelsweep.answers.comparing import Comparison
from kernelsweep.cli.terminal import print_columns, shown
from kernelsweep.dependence.inference.pooling import Evidence
from kernelsweep.dependence.measures import MEASURES

_OTHER_MEASURES = [
    m for m in dict.fromkeys(["cka", "hsic_unbiased", *MEASURES]) if m != "cka_unbiased"
]


def _as_table(answer: Comparison) -> None:
    error = answer.error_estimate
    remarks = [
        _span(answer.interval),
        "" if error is None else f"approximate, to about {error:.1g}",
    ]
    units = "in standard deviations" if answer.standardized else ""
    rows = [
        ("Unbiased CKA", answer.cka_unbiased, "; ".join(filter(None, remarks))),
        ("p-value", answer.pvalue, answer.test or "not tested"),
        ("", "", ""),
        *((MEASURES[m].label, getattr(answer, m), "") for m in _OTHER_MEASURES),
        *(
            (f"sigma of {side}", _few(sigma if isinstance(sigma, list) else [sigma]), units)
            for side, sigma in (("X", answer.sigma_x), ("Y", answer.sigma_y))
            if sigma
        ),
    ]
    print_columns(rows)
    roles: dict[str, list[Any]] = {
        "X": answer.x,
        "Y": answer.y,
        "Given": answer.given,
        "Groups": [answer.groups],
    }
    print(
        f"\n{answer.n:,} rows.",
        *(f" {role}: {_few(own)}." for role, own in roles.items() if any(own)),
    )
    if answer.method:
        print(f"\n{textwrap.fill(f'The test is {answer.method}.{_found(answer)}', 100)}")
    if scores := [score for score in answer.rules.values() if score is not None]:
        sample = f" on {answer.rule_rows:,} of the rows" if answer.rule_rows != answer.n else ""
        print(
            f"\nAcross bandwidth rules, unbiased CKA{sample} runs from "
            f"{shown(min(scores))} to {shown(max(scores))}:"
        )
        spans = (_span(ends) for ends in answer.rule_intervals.values())
        print_columns(zip(answer.rules, answer.rules.values(), spans, strict=True), indent="  ")


def _found(answer: Comparison) -> str:
    """The best of many bandwidths is worth naming only where the test found something."""
    if not answer.evidence or (answer.pvalue or 1) > 0.05:
        return ""
    evidence = Evidence(**answer.evidence)
    return (
        f" Most evidence lay in the {evidence}, where they align to about {evidence.alignment:.2g}."
    )


def _span(ends: list[float] | None) -> str:
    return f"95% interval {ends[0]:.3g} to {ends[1]:.3g}" if ends else ""


def _as_csv(answer: Comparison) -> None:
    keys = dict.fromkeys(["n", "cka_unbiased", "pvalue", *MEASURES, "sigma_x", "sigma_y"])
    values = [getattr(answer, key) for key in keys]
    cells = [" ".join(map(str, value)) if isinstance(value, list) else value for value in values]
    rows = (
        [*keys, "low", "high", "method"],
        [*cells, *(answer.interval or (None, None)), answer.method],
    )
    csv.writer(sys.stdout, lineterminator="\n").writerows(rows)


def _as_json(answer: Comparison) -> None:
    print(json.dumps(vars(answer), indent=2))


def _few(values: list[Any]) -> str:
    more = f" and {len(values) - 6:,} more" if len(values) > 6 else ""
    return ", ".join(map(shown, values[:6])) + more


FORMATS: dict[str, Callable[[Comparison], None]] = {
    "table": _as_table,
    "csv": _as_csv,
    "json": _as_json,
}
