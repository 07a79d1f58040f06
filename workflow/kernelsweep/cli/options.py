"""From command-line flags to the config that says the same."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from kernelsweep.kernels.catalogue import PARAMETERS

Settings = dict[str, Any]

_READING = (
    *("file", "y_file", "x", "y", "id", "label", "label_file", "groups", "exclude", "categorical"),
    *("drop_missing", "sheet", "delimiter", "decimal", "header", "divide_by", "samples"),
)
_ANALYSIS = (
    *("standardize", "convention", "per_dimension", "shared", "kernel_y", "measure"),
    *("approximation", "features", "components", "permutations", "shift", "exchangeable"),
)
_NEGATABLE = ("standardize", "header")


def dataset_of(args: Namespace) -> Settings:
    given = _given(args, _READING)
    for path in given.values():
        if isinstance(path, Path) and not path.exists():
            raise ValueError(f"there is no file {str(path)!r}")
    return {key: str(value) if isinstance(value, Path) else value for key, value in given.items()}


def analysis_of(args: Namespace, kind: str) -> Settings:
    analysis = {"kind": kind} | _given(args, _ANALYSIS)
    if kernel := _given(args, ("kernel", *PARAMETERS)):
        analysis["kernel"] = {"name": kernel.pop("kernel", "rbf")} | kernel
    if bandwidth := _given(args, ("bandwidth", "percent", "sigma", "sigma_x", "sigma_y")):
        if bandwidth.keys() & {"bandwidth", "percent"}:
            bandwidth["rule"] = bandwidth.pop("bandwidth", "median")
        analysis["bandwidth"] = bandwidth
    return analysis


def _given(args: Namespace, keys: tuple[str, ...]) -> Settings:
    values = {key: getattr(args, key, None) for key in keys}
    return {
        key: value
        for key, value in values.items()
        if value is not None and (value is not False or key in _NEGATABLE)
    }
