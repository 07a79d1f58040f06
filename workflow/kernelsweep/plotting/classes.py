"""Which class each point belongs to, and the legend or colour bar that says so."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from kernelsweep.plotting import scales
from kernelsweep.plotting.facets import Indices, group
from kernelsweep.plotting.labels import heading
from kernelsweep.plotting.lettering import number
from kernelsweep.plotting.points import Look, distinct_looks
from kernelsweep.plotting.shading import color_scale, colorbar, colormap
from kernelsweep.plotting.sheet import Sheet
from kernelsweep.plotting.style import MOST_LOOKS

_MOST_CLASSES = 20
_COMMONEST = 10
_SHADES = 32
_OTHER = Look("#c4c4c4", background=True)
_UNLABELLED = Look("#969696", "X", background=True)


@dataclass(frozen=True)
class Classes:
    """Each point's index into `looks`. Named looks go in a legend; a scale makes a colour bar."""

    codes: Indices
    looks: list[Look]
    names: dict[int, str]
    title: str = ""
    scale: scales.Scale | None = None

    def explain(self, sheet: Sheet, indent: float = 0.0) -> None:
        if self.scale:
            colorbar(sheet.corner, self.scale, self.title, indent)
        if self.names:
            handles = [Line2D([], [], **self.looks[code].line(5.5)) for code in self.names]
            sheet.legend(handles, list(self.names.values()), "" if self.scale else self.title)


def by_columns(table: pd.DataFrame, columns: Sequence[str]) -> Classes:
    """A class for each combination of settings."""
    groups = group(table, columns)
    names = dict(enumerate(groups.names())) if any(groups.phrases) else {}
    return Classes(groups.codes, distinct_looks(len(groups)), names, heading(*columns))


def by_either(
    labels: ArrayLike | None,
    groups: ArrayLike | None,
    count: int,
    color_by: str | None,
    title: str = "",
) -> Classes:
    """By default, by the labels where there are any. `title` names the groups."""
    if color_by and {"label": labels, "group": groups}[color_by] is None:
        raise ValueError(f"`color_by` is {color_by}, but the data has no {color_by}s")
    if groups is not None and (labels is None or color_by == "group"):
        return by_group(groups, count, title)
    return by_label(labels, count)


def by_label(labels: ArrayLike | None, count: int) -> Classes:
    """A class for each of a user's labels, as far as the eye can tell them apart."""
    codes, distinct = pd.factorize(np.asarray([] if labels is None else labels, dtype=object))
    if not distinct.size:
        return Classes(np.zeros(count, dtype=np.intp), distinct_looks(1), {})
    if len(codes) != count:
        raise ValueError(f"There are {len(codes)} labels for {count} points")
    values = np.asarray(pd.to_numeric(list(map(str, distinct)), errors="coerce"), dtype=float)
    numeric = np.isfinite(values).all()
    scale, names = None, {}
    if numeric and len(distinct) > _MOST_CLASSES:
        scale = color_scale(values, scales.tailed(values))
        shares = np.asarray(scale.norm()(np.clip(values, scale.low, scale.high)))
        places = np.minimum(shares * _SHADES, _SHADES - 1).astype(np.intp)
        looks = [Look(tuple(shade)) for shade in colormap()((np.arange(_SHADES) + 0.5) / _SHADES)]
    else:
        shown = np.argsort(values, kind="stable") if numeric else _commonest(codes)
        places = np.full(len(distinct), len(shown))
        places[shown] = np.arange(len(shown))
        looks, names = distinct_looks(len(shown)), dict(enumerate(map(_name, distinct[shown])))
        if rest := len(distinct) - len(shown):
            names[len(looks)] = f"other ({rest} classes)"
            looks.append(_OTHER)
    if (codes < 0).any():
        names[len(looks)] = "no label"
    codes = np.where(codes < 0, len(looks), places[codes])
    return Classes(codes, [*looks, _UNLABELLED], names, "Label" if scale else "Class", scale)


def by_group(groups: ArrayLike, count: int, title: str = "") -> Classes:
    """Every group gets a look, though many get no legend. Their numbers are only names."""
    codes, distinct = pd.factorize(np.asarray(groups, dtype=object), use_na_sentinel=False)
    if len(distinct) <= _MOST_CLASSES or len(codes) != count:
        return replace(by_label(groups, count), title=title or "Group")
    looks = distinct_looks(min(len(distinct), MOST_LOOKS))
    names = dict(enumerate(map(_name, distinct[:_COMMONEST])))
    title = f"{title or 'Group'} ({_COMMONEST} of {len(distinct):,})"
    return Classes(codes % len(looks), looks, names, title)


def _commonest(codes: Indices) -> Indices:
    counts = np.bincount(codes[codes >= 0])
    if len(counts) <= _MOST_CLASSES:
        return np.arange(len(counts))
    return np.argsort(-counts, kind="stable")[:_COMMONEST]


def _name(label: object) -> str:
    return number(label, 12) if isinstance(label, float) else str(label)
