"""The commands `compare` and `matrix`, for a table that is already in Python."""

import warnings
from argparse import Namespace
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import pandas as pd

from kernelsweep.answers.comparing import Comparing, Comparison
from kernelsweep.answers.direct import Direct
from kernelsweep.answers.options import analysis_of
from kernelsweep.backends.choice import Device
from kernelsweep.common.errors import CollapsedKernelWarning, DoubtfulTestWarning
from kernelsweep.data.readers.typed_tables import frame_table
from kernelsweep.kernels.keywords import public

Frame = pd.DataFrame | Mapping[Any, Any]
Columns = Hashable | Iterable[Hashable] | None

_LISTS = ("x", "y", "given", "exclude", "categorical", "missing")


@public
def compare(
    table: Frame,
    x: Columns = None,
    y: Columns = None,
    *,
    given: Columns = None,
    groups: Hashable | None = None,
    drop_missing: bool = False,
    missing: Columns = None,
    exclude: Columns = None,
    categorical: Columns = None,
    difference: bool = False,
    shift: bool = False,
    exchangeable: bool = False,
    permutations: int = 999,
    standardize: bool | None = None,
    kernel: str = "rbf",
    kernel_y: str | None = None,
    bandwidth: str | float | None = None,
    percent: float | None = None,
    approximation: str | None = None,
    features: int | None = None,
    seed: int = 0,
    device: Device = None,
    **parameters: float | None,
) -> Comparison:
    """Is X related to Y? The command `compare`, for columns of a DataFrame.

    Parameters
    ----------
    given : column or list
        Confounders. Only the relation that they do not explain counts.
    groups : column
        Each row's subject or stratum. Only the relation within them counts.
    kernel : str
        A built-in kernel's name, or your own as "FILE.py:FUNCTION".
    x : column or list
        X's columns; by default, all that have no other role.
    y : column or list
        Y's columns; by default, those that `x` leaves.
    permutations : int
        How many draws of the null; 0 for no test.
    standardize : bool
        By default each column is standardised without regard to its outliers. True uses the plain
        mean and deviation, and False leaves the columns as they are.
    features : int
        The size of the approximation.
    ...

    Returns
    -------
    Comparison

    Examples
    --------
    >>> heat, noise, more = np.random.default_rng(0).normal(size=(3, 300))
    >>> table = {"heat": heat, "ices": heat + noise, "swims": heat + more}
    >>> ks.compare(table, "ices", "swims").pvalue
    0.001
    >>> ks.compare(table, "ices", "swims", given="heat").pvalue > 0.05
    True
    """
    args, direct = _direct("compare", locals())
    comparing = Comparing(args, direct)
    answer = comparing.answer()
    _warn(direct.table(comparing.headline))
    return answer


@public
def screen(
    table: Frame,
    target: Columns = None,
    *,
    x: Columns = None,
    given: Columns = None,
    groups: Hashable | None = None,
    drop_missing: bool = False,
    missing: Columns = None,
    exclude: Columns = None,
    categorical: Columns = None,
    difference: bool = False,
    shift: bool = False,
    exchangeable: bool = False,
    permutations: int | None = None,
    interval: bool = False,
    measure: str = "cka_unbiased",
    kernel: str = "rbf",
    bandwidth: str | float | None = None,
    percent: float | None = None,
    seed: int = 0,
    device: Device = None,
    **parameters: float | None,
) -> pd.DataFrame:
    """Which columns are related? The command `matrix`, for a DataFrame.

    Parameters
    ----------
    given : column or list
        Confounders. Only the relation that they do not explain counts.
    groups : column
        Each row's subject or stratum. Only the relation within them counts.
    kernel : str
        A built-in kernel's name, or your own as "FILE.py:FUNCTION".
    target : column or list
        Score the other columns against these; by default, each against every other.
    x : column or list
        The columns to score; by default, all that have no other role.
    permutations : int
        Draws of the null for each pair; by default, as many as its adjusted p-value needs.
    interval : bool
        Add each score's 95% interval, as `low` and `high`.
    measure : str
        Such as "cka" or "hsic".
    ...

    Returns
    -------
    DataFrame
        A row for each pair, in the table's order, with `x`, `y`, `score`, `pvalue`,
        `adjusted_pvalue`, `note` and `method`. `.attrs["notes"]` has what the command would say.

    Examples
    --------
    >>> a, b, noise = np.random.default_rng(0).normal(size=(3, 200))
    >>> found = ks.screen({"a": a, "b": b, "y": a**2 + noise}, target="y")
    >>> found.query("adjusted_pvalue < 0.05")["x"].tolist()
    ['a']
    """
    args, direct = _direct("matrix", locals() | {"y": target})
    plan = direct.plan(analysis_of(args, "similarity"))
    found = direct.table(plan).loc[:, "x":].astype({"measure": "str"})
    found.attrs = {"notes": direct.notes(plan), "kernel": kernel}
    _warn(found)
    return found


def _direct(command: str, keywords: dict[str, Any]) -> tuple[Namespace, Direct]:
    """The keywords as the command's flags would give them."""
    table, kernel, bandwidth = keywords["table"], keywords["kernel"], keywords["bandwidth"]
    if not isinstance(table, pd.DataFrame | Mapping):
        raise ValueError(
            f"table must be a DataFrame or a dict of columns, not {type(table).__name__}; "
            "for arrays, use independence_test"
        )
    if callable(kernel):
        raise ValueError("name your own kernel as FILE.py:FUNCTION, or use independence_test")
    flags = keywords | keywords["parameters"] | {key: _names(keywords[key]) for key in _LISTS}
    flags["groups"] = None if keywords["groups"] is None else str(keywords["groups"])
    if not isinstance(bandwidth, str):
        flags |= {"bandwidth": None, "sigma": bandwidth}
    args = Namespace(command=command, **flags)
    return args, Direct(args, frame_table(pd.DataFrame(table)))


def _names(columns: Columns) -> list[str] | None:
    if columns is None:
        return None
    return list(map(str, columns if pd.api.types.is_list_like(columns) else [columns]))  # type: ignore[arg-type]


def _warn(table: pd.DataFrame) -> None:
    """A result's notes are easily missed, where a command's are not."""
    notes = table.loc[table["score"].notna(), "note"].unique()
    for note in list(filter(None, notes))[:3]:
        kind = CollapsedKernelWarning if "has collapsed" in note else DoubtfulTestWarning
        warnings.warn(note, kind, stacklevel=4)
