"""How `kernelsweep compare` prints its answer."""

import csv
import json
import math
import sys
from collections.abc import Callable
from typing import Any

from kernelsweep.cli.terminal import print_columns, shown, without_nan
from kernelsweep.dependence.measures import MEASURES

Answer = dict[str, Any]

_OTHER_MEASURES = dict.fromkeys(["cka", "hsic_unbiased", *MEASURES])


def _as_table(answer: Answer) -> None:
    error = answer["error_estimate"]
    accuracy = "" if error is None else f"approximate, to about {error:.1g}"
    pvalue = (answer["pvalue"], answer["test"]) if answer["test"] else ("–", "not tested")
    units = "in standard deviations" if answer["standardized"] else ""
    rows = [
        ("Unbiased CKA", answer["cka_unbiased"], accuracy),
        ("p-value", *pvalue),
        ("", "", ""),
        *((MEASURES[m].label, answer[m], "") for m in _OTHER_MEASURES if m != "cka_unbiased"),
        *(
            (f"sigma of {side.upper()}", _few(sigma if isinstance(sigma, list) else [sigma]), units)
            for side in "xy"
            if (sigma := answer[f"sigma_{side}"])
        ),
    ]
    print_columns(rows)
    print(f"\n{answer['n']:,} rows.  X: {_few(answer['x'])}.  Y: {_few(answer['y'])}.")
    if scores := [score for score in answer["rules"].values() if not math.isnan(score)]:
        print(
            "\nAcross bandwidth rules, unbiased CKA runs from "
            f"{shown(min(scores))} to {shown(max(scores))}:"
        )
        print_columns(answer["rules"].items(), indent="  ")


def _as_csv(answer: Answer) -> None:
    answer = without_nan(answer)
    keys = dict.fromkeys(["n", "cka_unbiased", "pvalue", *MEASURES, "sigma_x", "sigma_y"])
    values = [answer[key] for key in keys]
    cells = [" ".join(map(str, value)) if isinstance(value, list) else value for value in values]
    csv.writer(sys.stdout, lineterminator="\n").writerows([keys, cells])


def _as_json(answer: Answer) -> None:
    print(json.dumps(without_nan(answer), indent=2))


def _few(values: list[Any]) -> str:
    more = f" and {len(values) - 6:,} more" if len(values) > 6 else ""
    return ", ".join(map(shown, values[:6])) + more


FORMATS: dict[str, Callable[[Answer], None]] = {
    "table": _as_table,
    "csv": _as_csv,
    "json": _as_json,
}
