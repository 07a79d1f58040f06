"""`kernelsweep compare`: is X related to Y, and does the answer hang on sigma?"""

from argparse import Namespace

from kernelsweep.answers.comparing import Comparing
from kernelsweep.answers.direct import Direct
from kernelsweep.answers.options import Settings, swept_files
from kernelsweep.cli.answer_folder import AnswerFolder
from kernelsweep.cli.terminal import print_table, say
from kernelsweep.cli.verdict import FORMATS


def main(args: Namespace) -> None:
    comparing = Comparing(args, direct := Direct(args))
    if axes := swept_files(direct.dataset):
        _compare_each(args, direct, comparing.analysis, axes)
        return
    if args.out:
        AnswerFolder(args).require_room_for(comparing.headline.files)
    FORMATS[args.format](answer := comparing.answer())
    say(answer.notes)
    if args.out:
        AnswerFolder(args).write(comparing.files(tested=bool(answer.test)))


def _compare_each(args: Namespace, direct: Direct, analysis: Settings, axes: list[str]) -> None:
    """A row for each of many files."""
    figures = {"scores": {"plot": "heatmap", "rows": axes, "where": {"measure": "cka_unbiased"}}}
    plan = direct.plan(analysis | {"figures": figures if args.out else {}})
    if args.out:
        AnswerFolder(args).require_room_for(plan.files)
    table = direct.table(plan)
    lead = table[table["measure"] == "cka_unbiased"].rename(columns={"score": "cka_unbiased"})
    shown = [*axes, "samples", "cka_unbiased", "pvalue", "low", "high", "method"]
    print_table(lead.filter(shown), args.format)
    say(direct.notes(plan))
    if args.out:
        AnswerFolder(args).write(direct.files(plan))
