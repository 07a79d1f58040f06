"""The pipeline's plots, as functions that return a matplotlib `Figure`.

Each takes `title`, and the style keys that its plot has in a config, such as `size` and `font`.
A table is one that the pipeline or a command wrote, read with `pandas.read_csv`.
"""

import warnings
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from kernelsweep.common.arrays import as_array, as_rows
from kernelsweep.common.indexes import require_aligned
from kernelsweep.common.wording import require_choice, suggest
from kernelsweep.config.figures import AXIS_LISTS
from kernelsweep.dependence.inference.independence import IndependenceResult
from kernelsweep.plotting.bandwidth_names import with_bandwidth_names
from kernelsweep.plotting.style import Style, styled
from kernelsweep.project.loading import parse_style
from kernelsweep.project.whole_config import PLOTS

__all__ = [
    *("similarity", "strongest", "heatmap", "curves", "sigma_grid", "information", "agreement"),
    *("ranking", "embedding_grid", "embedding_3d", "jointplot", "scatter", "histograms"),
    *("kernel_matrix", "null_distribution"),
]

Axes = str | Sequence[str]


def similarity(scores: pd.DataFrame, *, panels: Axes = (), **style: Any) -> Figure:
    """The score of each pair: from `cka_matrix`, `screen`, or a similarity analysis's table."""
    return _of_table("similarity", _pairs(scores), style, panels=panels)


def strongest(scores: pd.DataFrame, *, panels: Axes = (), **style: Any) -> Figure:
    """The pairs with the highest scores, ranked. It takes what `similarity` does."""
    return _of_table("strongest", _pairs(scores), style, panels=panels)


def heatmap(
    table: pd.DataFrame, *, rows: Axes = (), columns: Axes = (), panels: Axes = (), **style: Any
) -> Figure:
    """Scores by setting. Those that fall in one cell are averaged."""
    return _of_table("heatmap", table, style, rows=rows, columns=columns, panels=panels)


def curves(
    table: pd.DataFrame,
    x: str,
    *,
    y: str = "score",
    hue: Axes = (),
    rows: Axes = (),
    columns: Axes = (),
    band: str | None = None,
    alpha: float = 0.05,
    **style: Any,
) -> Figure:
    """The mean score along column `x`; or, with `y="rejected"`, the share of tests that reject."""
    require_choice("y", y, ("score", "rejected"))
    require_choice("band", band or "none", ("deviation", "interval", "none"))
    options = {"x": x, "y": y, "band": band, "alpha": alpha}
    return _of_table("curves", table, style, hue=hue, rows=rows, columns=columns, **options)


def sigma_grid(table: pd.DataFrame, *, panels: Axes = (), **style: Any) -> Figure:
    """The score over given sigmas, with each rule's choice marked."""
    return _of_table("sigma_grid", table, style, panels=panels)


def information(
    table: pd.DataFrame, *, hue: Axes = (), rows: Axes = (), columns: Axes = (), **style: Any
) -> Figure:
    """The score against exact mutual information."""
    return _of_table("information", table, style, hue=hue, rows=rows, columns=columns)


def agreement(
    table: pd.DataFrame, *, hue: Axes = (), rows: Axes = (), columns: Axes = (), **style: Any
) -> Figure:
    """The score against 1 − exp(−2·MI), with correlations."""
    return _of_table("agreement", table, style, hue=hue, rows=rows, columns=columns)


def ranking(
    table: pd.DataFrame, *, rows: Axes = (), columns: Axes = (), panels: Axes = (), **style: Any
) -> Figure:
    """Spearman's correlation of score and mutual information, for each setting."""
    return _of_table("ranking", table, style, rows=rows, columns=columns, panels=panels)


def embedding_grid(
    points: pd.DataFrame | ArrayLike,
    *,
    labels: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    rows: Axes = (),
    columns: Axes = (),
    **style: Any,
) -> Figure:
    """The first two components: from `KernelPCA`, or an embedding analysis's table."""
    table, color_by = _embedded(points, labels, groups)
    return _of_table("embedding_grid", table, style, rows=rows, columns=columns, color_by=color_by)


def embedding_3d(
    points: pd.DataFrame | ArrayLike,
    *,
    labels: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    columns: Axes = (),
    **style: Any,
) -> Figure:
    """The first three components. It takes what `embedding_grid` does."""
    table, color_by = _embedded(points, labels, groups)
    return _of_table("embedding_3d", table, style, columns=columns, color_by=color_by)


def jointplot(
    x: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None, **style: Any
) -> Figure:
    """Two columns, with their histograms. A Series gives its name to its axis."""
    return _drawn("jointplot", style, *_columns(x, y), groups=groups, **_names(x, y, groups))


def scatter(
    x: ArrayLike,
    y: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    **style: Any,
) -> Figure:
    """Two columns, coloured by their labels, or else their groups."""
    return _drawn(
        "scatter", style, *_columns(x, y), labels=labels, groups=groups, **_names(x, y, groups)
    )


def histograms(columns: pd.DataFrame | Mapping[str, ArrayLike], **style: Any) -> Figure:
    """The distribution of each column."""
    return _drawn(
        "histograms", style, {str(name): as_array(each) for name, each in columns.items()}
    )


def kernel_matrix(matrices: Mapping[str, ArrayLike] | ArrayLike, **style: Any) -> Figure:
    """A kernel's matrix as an image; or several, by their titles."""
    named = matrices if isinstance(matrices, Mapping) else {"": matrices}
    return _drawn("kernel_matrix", style, {name: as_array(each) for name, each in named.items()})


def null_distribution(result: IndependenceResult, **style: Any) -> Figure:
    """The statistic of `independence_test`, among its draws."""
    if np.isnan(result.pvalue) or not len(result.null):
        raise ValueError(f"there is no null distribution to draw: {result.note}")
    about = {"pvalue": result.pvalue, "statistic_name": "Unbiased CKA"}
    return _drawn("null_distribution", style, result.null, result.statistic, **about)


def _of_table(name: str, table: pd.DataFrame, style: dict[str, Any], **options: Any) -> Figure:
    for key in options.keys() & AXIS_LISTS:
        options[key] = [options[key]] if isinstance(options[key], str) else list(options[key])
    shown = {
        *PLOTS[name].shows,
        options.get("x"),
        *(a for k in AXIS_LISTS for a in options.get(k, ())),
    }
    if "measure" in table and "measure" not in shown and table["measure"].nunique() > 1:
        raise ValueError("the table has several measures; keep one, or name `measure` as an axis")
    table = with_bandwidth_names(table.reset_index(drop=True), "sigma_x" not in shown)
    return _drawn(name, style, table, **options)


def _drawn(name: str, style: dict[str, Any], *data: Any, **options: Any) -> Figure:
    plot, title = PLOTS[name], style.pop("title", None)
    keys = [key for key in plot.style_keys if key != "formats"]
    for key in style.keys() - set(keys):
        raise TypeError(f"{name}() has no keyword {key!r}; {suggest(key, [*options, *keys])}")
    module, _, function = plot.function.partition(":")
    own = parse_style(
        {key: np.asarray(value).tolist() for key, value in style.items() if value is not None}
    )
    with styled(Style(**own)):
        page = getattr(import_module(f"kernelsweep.{module}"), function)(
            *data, title=title, **options
        )
    for note in page.notes:
        warnings.warn(note, stacklevel=3)
    return page  # type: ignore[no-any-return]


def _pairs(scores: pd.DataFrame) -> pd.DataFrame:
    """A matrix, as a row for each pair."""
    about: dict[str, Any] = {k: scores.attrs[k] for k in ("measure", "kernel") if k in scores.attrs}
    if {"x", "y", "score"} <= set(scores.columns):
        return scores.assign(**about)
    x, y = np.meshgrid(*(list(map(str, names)) for names in scores.axes), indexing="ij")
    about |= dict(zip(("x_network", "y_network"), scores.attrs.get("networks", ()), strict=False))
    return pd.DataFrame(
        {"x": x.ravel(), "y": y.ravel(), "score": scores.to_numpy().ravel(), **about}
    )


def _embedded(points: Any, labels: Any, groups: Any) -> tuple[pd.DataFrame, str | None]:
    if not (isinstance(points, pd.DataFrame) and "pc1" in points):
        points = pd.DataFrame(as_rows(points, "points")).rename(columns=lambda k: f"pc{k + 1}")
    given = {k: as_array(v) for k, v in (("label", labels), ("group", groups)) if v is not None}
    return points.assign(**given), next(iter(given), None)


def _columns(x: Any, y: Any) -> list[Any]:
    require_aligned({"x": x, "y": y})
    return [as_array(x, "x"), as_array(y, "y")]


def _names(x: Any, y: Any, groups: Any) -> dict[str, str]:
    named = {"x_name": (x, "x"), "y_name": (y, "y"), "groups_name": (groups, "")}
    return {key: str(getattr(each, "name", None) or usual) for key, (each, usual) in named.items()}
