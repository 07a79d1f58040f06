"""`kernelsweep matrix`: every column, or layer, against every other."""

import sys
from argparse import Namespace

import pandas as pd

from kernelsweep.answers.direct import Direct
from kernelsweep.answers.options import analysis_of, swept_files
from kernelsweep.cli.answer_folder import AnswerFolder
from kernelsweep.cli.terminal import print_table, say

_SHOWN = 20


def main(args: Namespace) -> None:
    direct = Direct(args)
    axes = swept_files(direct.dataset)
    # A heatmap of one column would hide the few features that matter.
    figures = {"matrix": {"plot": "strongest" if len(args.y or ()) == 1 else "similarity"}}
    if len(args.y or ()) > 1:
        figures["strongest"] = {"plot": "strongest"}
    drawn = {name: figure | {"panels": axes} for name, figure in figures.items() if args.out}
    plan = direct.plan(analysis_of(args, "similarity") | {"figures": drawn})
    if args.out:
        AnswerFolder(args).require_room_for(plan.files)
    table = (whole := direct.table(plan))[axes].join(whole.loc[:, "x":])
    if args.format == "csv":
        sys.stdout.buffer.write(direct.artifact(plan, plan.tables[0])[1].content)
    elif args.format == "json":
        print_table(table, "json")
    else:
        _print_strongest(table, symmetric=not args.y and not args.y_file)
    say(direct.notes(plan))
    if args.out:
        AnswerFolder(args).write(direct.files(plan))


def _print_strongest(table: pd.DataFrame, symmetric: bool) -> None:
    measure = table["measure"].iloc[0]
    if symmetric:  # Of a pair's two rows, the first.
        pairs = [frozenset(pair) for pair in zip(table["x"], table["y"], strict=True)]
        repeated = table.filter(["file"]).assign(pair=pd.Series(pairs)).duplicated()
        table = table[~repeated & pd.Series([len(pair) == 2 for pair in pairs])]
    table = table.sort_values("score", ascending=False, kind="stable")
    worded = ["measure", "note", "method", "evidence"]  # The notes sum these up.
    shown = table.head(_SHOWN).drop(columns=worded, errors="ignore")
    print_table(shown.rename(columns={"score": measure}), "table")
    if len(table) > _SHOWN:
        say([f"These are the strongest {_SHOWN} of {len(table):,} pairs."])
