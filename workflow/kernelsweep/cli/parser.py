"""Every subcommand's arguments. Nothing heavy is imported, so that --help is instant."""

import csv
from argparse import (
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    RawDescriptionHelpFormatter,
)
from pathlib import Path
from textwrap import indent
from typing import Any

from kernelsweep import __version__
from kernelsweep.common.devices import require_device
from kernelsweep.common.wording import suggest
from kernelsweep.dependence.measures import MEASURES
from kernelsweep.features.approximation import APPROXIMATIONS
from kernelsweep.kernels.catalogue import KERNELS, PARAMETERS, takers
from kernelsweep.kernels.rules import CONVENTIONS, RULES

_EXAMPLES = {
    "run": """\
kernelsweep run                        # reproduce both notebooks, or run ./config.yaml
kernelsweep run study --profile slurm
kernelsweep run --config mine.yaml -- --dry-run""",
    "plan": "kernelsweep plan study",
    "init": "kernelsweep init harvest.csv --y yield",
    "clean": "kernelsweep clean --dry-run",
    "report": "kernelsweep report --out paper.html",
    "compare": """\
kernelsweep compare harvest.csv --x temperature,rain --y yield
kernelsweep compare genes.csv traits.xlsx --id patient --out answer
kernelsweep compare 'sites/*.csv' --y yield --kernel matern
kernelsweep compare monthly.csv --y sales --difference --format json
kernelsweep compare survey.csv --x coffee --y sleep --given age,job""",
    "matrix": """\
kernelsweep matrix survey.csv --out pairs
kernelsweep matrix survey.csv --target income --out drivers
kernelsweep matrix small_net.npz large_net.npz --out layers""",
    "embed": """\
kernelsweep embed cells.csv --label tissue --out map
kernelsweep embed images.npy --approximation nystrom --components 3 --out map
kernelsweep embed new_cells.csv --model map/model.npz --out placed""",
}
_GLOB = ", or a glob in quotes for each of many"


def build_parser() -> ArgumentParser:
    firsts = "\n".join(
        _EXAMPLES[name].splitlines()[0] for name in ("run", "compare", "matrix", "embed")
    )
    parser = ArgumentParser(
        prog="kernelsweep", **_help("Kernel dependence measures and kernel PCA.", firsts)
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, **_help(summary, _EXAMPLES[name]))

    _add_run(command("run", "Run a config's analyses, redoing only what changed."))
    _add_config(command("plan", "Say what would run and why, with rows, memory and disk."))
    _add_init(command("init", "Write a commented config that runs as it is."))
    _add_clean(command("clean", "Remove the artifacts that the config no longer names."))
    _add_report(command("report", "Run the analyses, and gather them in one offline HTML file."))
    _add_compare(
        command("compare", "Is X related to Y? Scores, a p-value, and the effect of sigma.")
    )
    _add_matrix(command("matrix", "Score every column, or layer, against every other."))
    _add_embed(command("embed", "Kernel PCA: coordinates, a plot, and a model for new rows."))
    return parser


def _help(description: str, examples: str) -> dict[str, Any]:
    return {
        "description": description,
        "epilog": f"examples:\n{indent(examples, '  ')}",
        "formatter_class": RawDescriptionHelpFormatter,
    }


def _add_config(parser: ArgumentParser, analyses: bool = True) -> None:
    add = parser.add_argument
    if analyses:
        add("analyses", nargs="*", metavar="ANALYSIS", help="default: the config's `run` list")
    add("--config", type=Path, metavar="FILE", help="default: ./config.yaml, or the built-in one")
    add("--device", type=_device, metavar="NAME", help="in place of the config's: cpu or cuda")


def _add_run(parser: ArgumentParser) -> None:
    _add_config(parser)
    add = parser.add_argument
    add("--cores", type=_count, metavar="N", help="default: all that are granted")
    add("--profile", help="`slurm`, or the folder of a Snakemake profile")
    parser.usage = "%(prog)s [ANALYSIS ...] [options] [-- SNAKEMAKE FLAGS]"


def _add_report(parser: ArgumentParser) -> None:
    _add_run(parser)
    parser.add_argument("--out", type=Path, default="report.html", help="default: report.html")


def _add_init(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "file",
        nargs="?",
        type=Path,
        metavar="FILE",
        help=f"your data{_GLOB}; default: a made-up example",
    )
    add("--config", type=Path, default="config.yaml", metavar="FILE", help="default: config.yaml")
    _add_columns(parser, "x", "y")
    _add_reading(parser)


def _add_clean(parser: ArgumentParser) -> None:
    _add_config(parser, analyses=False)
    parser.add_argument("--dry-run", action="store_true", help="only list them")


def _add_compare(parser: ArgumentParser) -> None:
    _add_files(parser, "a second file, which holds Y")
    _add_columns(parser, "x", "y")
    _add_output(parser, "also write the tables and figures here")
    add = _add_kernel(parser, "rbf", standardize=True)
    add("--kernel-y", type=_kernel, metavar="NAME", help="Y's kernel, where it differs")
    add("--sigma-x", type=float, help="a given sigma for X; needs --sigma-y")
    add("--sigma-y", type=float, help="a given sigma for Y; needs --sigma-x")
    add("--shared", action="store_true", help="one sigma for X and Y")
    _add_approximation(add)
    _add_test(parser, "999")
    _add_reading(parser)


def _add_matrix(parser: ArgumentParser) -> None:
    _add_files(parser, "a second file, whose columns or layers go across")
    _add_columns(parser, "x")
    add = parser.add_argument
    add("--target", "--y", dest="y", help="score only against these", **_COLUMNS)
    add("--measure", choices=MEASURES, metavar="NAME", help="default: cka_unbiased")
    add("--interval", action="store_true", help="add each score's 95%% interval")
    _add_output(parser, "write the table and its figure here")
    _add_kernel(parser, "rbf for columns, linear for layers", standardize=False)
    _add_test(parser, "as many as each adjusted p-value needs")
    _add_reading(parser)


def _add_embed(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help=f"a row per sample{_GLOB}")
    add("--out", type=Path, required=True, metavar="DIR", help="where the results go")
    _add_figure(parser)
    add("--groups", metavar="COLUMN", help="colours the points; never a feature")
    add("--components", type=_count, metavar="K", help="default: 2; from 3 on, the plot is 3-D")
    add("--model", type=Path, metavar="FILE", help="project FILE with this model; fit nothing")
    _add_columns(parser, "x")
    _add_approximation(_add_kernel(parser, "rbf", standardize=False))
    _add_reading(parser)


def _add_files(parser: ArgumentParser, second: str) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help=f"a row per sample{_GLOB}")
    parser.add_argument("y_file", nargs="?", type=Path, metavar="FILE", help=second)


def _add_columns(parser: ArgumentParser, *sides: str) -> None:
    for side in sides:
        default = "; default: all that have no other role" if side == "x" else ""
        parser.add_argument(f"--{side}", help=f"{side.upper()}'s columns{default}", **_COLUMNS)


def _add_output(parser: ArgumentParser, purpose: str) -> None:
    parser.add_argument("--format", choices=("table", "csv", "json"), default="table")
    parser.add_argument("--out", type=Path, metavar="DIR", help=purpose)
    _add_figure(parser)


def _add_figure(parser: ArgumentParser) -> None:
    meaning = "a figure's key, such as size=3.3, formats=svg, font=serif or title=TEXT"
    parser.add_argument(
        "--figure", type=_assignment, action="append", metavar="KEY=VALUE", help=meaning
    )


def _add_kernel(parser: ArgumentParser, default: str, standardize: bool) -> Any:
    add = parser.add_argument_group("kernel").add_argument
    meaning = f"{', '.join(KERNELS)}, or your own as FILE.py:FUNCTION; default: {default}"
    add("--kernel", type=_kernel, metavar="NAME", help=meaning)
    add("--parameter", type=_assignment, action="append", metavar="NAME=VALUE", help="for your own")
    add(
        "--bandwidth",
        choices=RULES,
        help="the rule for sigma; default: median, and a test pools many",
    )
    add("--percent", type=float, help="use each row's neighbour this far through the data")
    add("--convention", choices=CONVENTIONS, help="default: distance")
    add("--per-dimension", action="store_true", help="a sigma for each column")
    add("--sigma", type=float, help="a given sigma, in the units after any standardising")
    for name, key in PARAMETERS.items():
        usual = "" if key.default is None else f"; default: {key.default}"
        add(f"--{name}", type=key.type, help=f"for {', '.join(takers(name))}{usual}")
    usual = "on, but disregarding outliers" if standardize else "off"
    meaning = f"give each column mean 0 and deviation 1; default: {usual}"
    add("--standardize", action=BooleanOptionalAction, help=meaning)
    add("--seed", type=int, help="default: 0")
    add("--device", type=_device, metavar="NAME", help="cuda for a GPU; default: cpu")
    return add


def _add_approximation(add: Any) -> None:
    add("--approximation", choices=APPROXIMATIONS, help="for many rows; default: exact")
    add("--features", type=_count, metavar="M", help="the approximation's size; default: 1000")


def _add_test(parser: ArgumentParser, usual: str) -> None:
    group = parser.add_argument_group("test")
    add = group.add_argument
    add("--permutations", type=int, metavar="N", help=f"default: {usual}; 0 for no test")
    add("--given", help="confounders: only what they leave unexplained counts", **_COLUMNS)
    add("--groups", metavar="COLUMN", help="subjects or strata: the relation within each")
    add("--difference", action="store_true", help="use each row's change, as two trends need")
    add = group.add_mutually_exclusive_group().add_argument
    add("--shift", action="store_true", help="the rows are a series, whatever they look like")
    add(
        "--exchangeable",
        action="store_true",
        help="the rows are independent, whatever they look like",
    )


def _add_reading(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--id", metavar="COLUMN", help="names each row; two files are joined on it")
    add("--label", metavar="COLUMN", help="each row's class; never a feature")
    add("--label-file", type=Path, metavar="FILE", help="labels in a file of their own")
    add("--exclude", help="columns to leave out", **_COLUMNS)
    add("--categorical", help="columns that are categories, whatever they look like", **_COLUMNS)
    add("--drop-missing", action="store_true", help="drop rows with a missing value")
    meaning = "a number or word that marks a missing value; COLUMN=CODE for one column; or `none`"
    add("--missing", help=meaning, type=_names, action="extend", metavar="CODE")
    add("--transpose", action="store_true", help="the samples are in the columns")
    add(
        "--transpose-only",
        dest="transpose",
        choices=("x", "y"),
        help="only in the first file, or the second",
    )
    add("--mask", metavar="NAME", help="the array that marks real tokens; default: attention_mask")
    add("--sheet", help="the sheet of a workbook")
    add("--delimiter", help="one character, `tab` or `space`")
    add("--decimal", choices=(".", ","), metavar="MARK", help="`.` or `,`")
    add("--header", action=BooleanOptionalAction, help="whether the first row holds names")
    add("--divide-by", type=float, metavar="N", help="divide X by this: 255 for pixels")
    add("--samples", type=_count, metavar="N", help="use a seeded random sample of the rows")


def _names(text: str) -> list[str]:
    """Split at commas. A name that holds one goes in double quotes."""
    return [name for name in next(csv.reader([text], skipinitialspace=True), []) if name]


def _kernel(text: str) -> str:
    if text not in KERNELS and ".py" not in text:
        raise ArgumentTypeError(f"no kernel {text!r}; {suggest(text, KERNELS)}")
    return text


def _device(text: str) -> str:
    try:
        return require_device(text)
    except ValueError as error:
        raise ArgumentTypeError(error) from None


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name, value


def _count(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


_count.__name__ = "positive whole number"  # argparse's message quotes it.
_COLUMNS: dict[str, Any] = {"type": _names, "action": "extend", "metavar": "A,B"}
