"""Tables for a terminal."""

import json
import math
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def print_columns(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    cells = [[shown(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(indent + "  ".join(map(str.ljust, row, widths)).rstrip())


def shown(value: object) -> str:
    if value is None or isinstance(value, float):
        return "–" if value is None or math.isnan(value) else f"{value:.4g}"
    return f"{value:,}" if type(value) is int else str(value)


def say(messages: Iterable[str]) -> None:
    for message in dict.fromkeys(messages):
        print(message, file=sys.stderr)


def without_nan(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: without_nan(each) for key, each in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value


def print_table(table: "pd.DataFrame", form: str) -> None:
    if form == "csv":
        from kernelsweep.analyses.spreadsheet import csv_bytes

        sys.stdout.buffer.write(csv_bytes(table))
    elif form == "json":
        print(json.dumps(list(map(without_nan, table.to_dict("records"))), indent=2))
    else:
        print_columns([list(table.columns), *table.itertuples(index=False)])


def progress_bar(results: Iterable[Any], total: int, label: str) -> Iterable[Any]:
    """It shows on a terminal only, once the work has taken a second."""
    if total < 2:
        return results
    from tqdm import tqdm

    return tqdm(results, label, total, leave=False, delay=1, disable=None)
