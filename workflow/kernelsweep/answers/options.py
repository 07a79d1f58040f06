"""From a command's flags, or a function's keywords, to the config that says the same."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from kernelsweep.config.axes import FILE_AXES
from kernelsweep.config.own import is_own
from kernelsweep.config.paths import Place
from kernelsweep.kernels.catalogue import PARAMETERS
from kernelsweep.project.yaml_file import parse_yaml

Settings = dict[str, Any]

_READING = (
    *("file", "y_file", "x", "y", "id", "label", "label_file", "groups", "exclude", "categorical"),
    *("drop_missing", "sheet", "delimiter", "decimal", "header", "divide_by", "samples", "given"),
    *("missing", "mask", "transpose"),
)
_ANALYSIS = (
    *("standardize", "convention", "per_dimension", "shared", "kernel_y", "measure"),
    *("approximation", "features", "components", "permutations", "shift", "exchangeable"),
    *("difference", "interval"),
)
_NEGATABLE = ("standardize", "header")


def dataset_of(args: Namespace) -> Settings:
    given = _given(args, _READING)
    for path in given.values():
        if isinstance(path, Path) and not files_of(path):
            raise ValueError(f"there is no file {str(path)!r}")
    return {key: str(value) if isinstance(value, Path) else value for key, value in given.items()}


def files_of(path: Path) -> list[Path]:
    """The file, or those that match it as a glob."""
    return [Place().path(name) for name in Place().found(str(path))]


def swept_files(dataset: Settings) -> list[str]:
    """The axes that its globs make."""
    return [axis for axis in FILE_AXES if Place().is_pattern(dataset.get(axis, ""))]


def analysis_of(args: Namespace, kind: str) -> Settings:
    analysis: Settings = {"kind": kind} | _given(args, _ANALYSIS)
    if kernel := _given(args, ("kernel", *PARAMETERS)):
        name = kernel.pop("kernel", "rbf")
        analysis["kernel"] = {"function" if is_own(name) else "name": name} | kernel
    if assigned := getattr(args, "parameter", None):
        if "function" not in analysis.get("kernel", ()):
            raise ValueError("--parameter goes with --kernel FILE.py:FUNCTION")
        # In a list of its own, so that a value which is a list is no sweep.
        analysis["kernel"]["parameters"] = {name: [parse_yaml(text)] for name, text in assigned}
    if bandwidth := _given(args, ("bandwidth", "percent", "sigma", "sigma_x", "sigma_y")):
        if bandwidth.keys() & {"bandwidth", "percent"}:
            bandwidth["rule"] = bandwidth.pop("bandwidth", "median")
        analysis["bandwidth"] = bandwidth
    return analysis


def figure_keys(args: Namespace) -> Settings:
    """Those of `--figure`. A label is taken as it is typed, and a list needs no brackets."""
    keys: Settings = {}
    for key, text in getattr(args, "figure", None) or ():
        key, is_text = key.replace("-", "_"), key == "title" or key.endswith(("label", "font"))
        is_bare = "," in text and not text.startswith("[")
        keys[key] = text if is_text else parse_yaml(f"[{text}]" if is_bare else text)
    if keys and not args.out:
        raise ValueError("--figure needs --out, where the figures go")
    return keys


def _given(args: Namespace, keys: tuple[str, ...]) -> Settings:
    values = {key: getattr(args, key, None) for key in keys}
    return {
        key: value
        for key, value in values.items()
        if value is not None and (value is not False or key in _NEGATABLE)
    }
