"""`kernelsweep matrix`: every column, or layer, against every other."""

import json
import sys
from argparse import Namespace

import pandas as pd

from kernelsweep.cli.answer_folder import AnswerFolder
from kernelsweep.cli.direct import Direct
from kernelsweep.cli.options import analysis_of, dataset_of
from kernelsweep.cli.terminal import print_columns, say, without_nan

_SHOWN = 20


def main(args: Namespace) -> None:
    direct = Direct(args, dataset_of(args))
    figures = {"figures": {"matrix": {"plot": "similarity"}}} if args.out else {}
    plan = direct.plan(analysis_of(args, "similarity") | figures)
    if args.out:
        AnswerFolder(args).require_room_for(plan.files)
    table = direct.table(plan).loc[:, "x":]
    if args.format == "csv":
        sys.stdout.buffer.write(direct.artifact(plan, plan.tables[0])[1].content)
    elif args.format == "json":
        print(json.dumps(list(map(without_nan, table.to_dict("records"))), indent=2))
    else:
        _print_strongest(table, symmetric=not args.y and not args.y_file)
    say(direct.notes(plan))
    if args.out:
        AnswerFolder(args).write(direct.files(plan))


def _print_strongest(table: pd.DataFrame, symmetric: bool) -> None:
    table = table.rename(columns={"score": table["measure"].iloc[0]}).drop(
        columns=["measure", "note"]
    )
    if symmetric:
        order = {name: k for k, name in enumerate(table["x"].unique())}
        table = table[table["x"].map(order) < table["y"].map(order)]
    table = table.sort_values(table.columns[2], ascending=False, kind="stable")
    print_columns([list(table.columns), *table.head(_SHOWN).itertuples(index=False)])
    if len(table) > _SHOWN:
        say([f"These are the strongest {_SHOWN} of {len(table):,} pairs."])
