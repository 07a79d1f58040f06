"""A whole config, and the checks that span its parts."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from pydantic import ValidationInfo, model_validator
from pydantic_core import PydanticCustomError

from kernelsweep.analyses.analysis import Analysis
from kernelsweep.analyses.embedding.embedding_kind import EmbeddingAnalysis
from kernelsweep.analyses.kinds import KINDS, AnyAnalysis
from kernelsweep.analyses.planner import points_of
from kernelsweep.common.wording import suggest
from kernelsweep.config.axes import NAMED_AXES, Cell, axes_of
from kernelsweep.config.datasets import AnyDataset, EmbeddedDataset
from kernelsweep.config.fields import (
    DeviceName,
    Name,
    Positive,
    Section,
    Several,
    Text,
    Whole,
    problem,
)
from kernelsweep.config.figures import FigureChoice
from kernelsweep.config.own import is_own
from kernelsweep.config.paths import Place
from kernelsweep.config.summary_choice import COLUMNS
from kernelsweep.data.readers.source import holds_named_arrays, would_read
from kernelsweep.runner.locations import PROVENANCE

MOST_CELLS, MOST_CELLS_IN_ALL, MOST_ROWS = 200_000, 1_000_000, 20_000_000
RESERVED_NAMES = ("artifacts", "logs")  # Our own folders among the results.
_TABLES_ONLY = {"id", "groups", "given", "divide_by"}
PLOTS = {name: plot for kind in KINDS.values() for name, plot in kind.plots.items()}


class Config(Section):
    """The keys of the file itself."""

    seed: Whole = 0
    """The root of every random draw."""
    results: Text = "results"
    """The folder for all output, relative to the config."""
    run: Several[Text] | None = None
    """The analyses that run when none is named; by default, all."""
    memory_factor: Positive = 1
    """Multiplies the memory that each cluster job asks for."""
    device: DeviceName = "cpu"
    """Where the heavy work runs: `cpu`, or `cuda` for a [GPU](gpu.md), which its jobs then ask a
    cluster for."""
    datasets: dict[Text, AnyDataset]
    """The data sets, by name."""
    analyses: dict[Name, AnyAnalysis]
    """The analyses, by the name of their folder of results."""

    def published(self, name: str) -> dict[str, str]:
        """The files in an analysis's folder, with their captions. No data need be read for this."""
        analysis = self.analyses[name]
        files = analysis.tables(
            len(points_of(self.datasets, analysis.data)) * len(analysis.cells())
        )
        if analysis.summary:
            caption = f"Over all values of {', '.join(analysis.summary.over)}."
            files |= dict.fromkeys(("summary.csv", "summary.tex"), caption)
        for own, figure in sorted(analysis.figures.items()):
            plot = analysis.plot_of(figure)
            suffixes = *plot.suffixes, *figure.formats
            files |= {f"figures/{own}.{suffix}": figure.caption(plot) for suffix in suffixes}
        return files | {PROVENANCE: "The resolved config, seeds, input digests and versions."}

    def behind(self, name: str) -> tuple[list[str], list[str]]:
        """The analyses and the data sets that an analysis rests on, itself included."""
        analyses, datasets = [name], set[str]()
        for each in analyses:
            names = {own for names in self.analyses[each].references().values() for own in names}
            new = (self.datasets[own] for own in names - datasets)
            analyses += [own.analysis for own in new if isinstance(own, EmbeddedDataset)]
            datasets |= names
        return sorted(set(analyses)), sorted(datasets)

    def files_of(self, name: str) -> list[str]:
        return [file for each in self.behind(name)[1] for _, file in self.datasets[each].files()]

    @model_validator(mode="after")
    def _check(self, info: ValidationInfo) -> Self:
        if not self.analyses:
            raise problem("there must be at least one", "analyses")
        for name in self.run or ():
            if name not in self.analyses:
                raise problem(f"no analysis {name!r}; {suggest(name, self.analyses)}", "run")
        self._check_counts()
        for name in self.datasets:
            self._link(name)
        taken = set(RESERVED_NAMES)
        for name, analysis in self.analyses.items():
            with _within("analyses", name):
                if name.lower() in taken:
                    raise problem("another folder of the results has this name")
                taken.add(name.lower())
                self._check_analysis(analysis)
        assert isinstance(info.context, Place)
        self._check_inputs(info.context)
        self._check_layers(info.context)
        return self

    def _check_counts(self) -> None:
        """Before any sweep is spelled out."""
        total = 0
        for part, sections in ("datasets", self.datasets), ("analyses", self.analyses):
            for name, section in sections.items():
                total += (count := section.count())
                if count > MOST_CELLS:
                    raise problem(_too_many("the sweeps make", count, MOST_CELLS), part, name)
        if total > MOST_CELLS_IN_ALL:
            raise problem(_too_many("all the sweeps make", total, MOST_CELLS_IN_ALL), "analyses")

    def _link(self, name: str, through: tuple[str, ...] = ()) -> None:
        """Give a data set that is an embedding its points."""
        dataset = self.datasets.get(name)
        if not isinstance(dataset, EmbeddedDataset) or "points" in vars(dataset):
            return
        source, key = self.analyses.get(dataset.analysis), ("datasets", name, "analysis")
        if not isinstance(source, EmbeddingAnalysis):
            known = (own for own, each in self.analyses.items() if type(each) is EmbeddingAnalysis)
            hint = suggest(dataset.analysis, known)
            raise problem(f"no embedding analysis {dataset.analysis!r}; {hint}", *key)
        if name in through:
            raise problem(f"{dataset.analysis!r} rests on this very data set", *key)
        for each in (own for names in source.references().values() for own in names):
            self._link(each, (*through, name))
        points = points_of(self.datasets, [each for each in source.data if each in self.datasets])
        if (count := len(points) * len(source.cells())) > MOST_CELLS:
            raise problem(_too_many("its sweeps make", count, MOST_CELLS), *key)
        components = [f"pc{k + 1}" for k in range(min(source.components, 10_000))]
        for side, names in ("x", dataset.x), ("y", dataset.y):
            for absent in filter(re.compile(r"(?i)pc\d+$").match, set(names) - set(components)):
                complaint = f"{dataset.analysis!r} has {source.components} components, and no"
                raise problem(f"{complaint} {absent}", "datasets", name, side)
        if not dataset.x and set(components) <= set(dataset.y):
            raise problem("this leaves no component for X", "datasets", name, "y")
        dataset.follow(points, source.cells())

    def _check_analysis(self, analysis: Analysis) -> None:
        for key, names in analysis.references().items():
            for name in names:
                if name not in self.datasets:
                    raise problem(f"no data set {name!r}; {suggest(name, self.datasets)}", key)
                if key != "data" and len(self.datasets[name].points) > 1:
                    raise problem(f"{name!r} must not be a sweep", key)
        analysis.check([self.datasets[name] for name in analysis.data])
        points, cells = points_of(self.datasets, analysis.data), analysis.cells()
        if (rows := len(points) * len(cells) * max(len(analysis.measures()), 1)) > MOST_ROWS:
            raise problem(f"the sweeps make {rows:,} results, and the limit is {MOST_ROWS:,}")
        axes = [*axes_of(points), *axes_of(cells), *NAMED_AXES]
        for axis in set(analysis.batch) - set(axes):
            raise problem(f"unknown axis {axis!r}; {suggest(axis, dict.fromkeys(axes))}", "batch")
        _check_columns(analysis, set(axes_of(points)), set(axes_of(cells)))
        factors = [points, cells, [{"measure": name} for name in analysis.measures()] or [{}]]
        for name, figure in analysis.figures.items():
            with _within("figures", name):
                self._check_figure(analysis, figure, factors)
        with _within("summary"):
            if analysis.summary:
                analysis.summary.check(factors, analysis.result_axes)

    def _check_figure(
        self, analysis: Analysis, figure: FigureChoice, factors: list[list[Cell]]
    ) -> None:
        if figure.plot not in PLOTS and not is_own(figure.plot):
            raise problem(f"unknown value {figure.plot!r}; {suggest(figure.plot, PLOTS)}", "plot")
        if figure.plot in PLOTS.keys() - analysis.plots.keys():
            kinds = (f"`kind: {name}`" for name, kind in KINDS.items() if figure.plot in kind.plots)
            raise problem(f"{figure.plot} needs {' or '.join(kinds)}", "plot")
        if lack := analysis.lacks(figure, [self.datasets[name] for name in analysis.data]):
            raise problem(f"{figure.plot} needs {lack}", "plot")
        plot = analysis.plot_of(figure)
        if plot.reads in ("table", "own"):
            figure.check(plot, factors, analysis.result_axes)
        else:
            figure.check(plot, factors[: 1 if plot.reads == "data" else 2], ())

    def _check_inputs(self, place: Place) -> None:
        """A file that this config also publishes would be read before it is brought up to date."""
        results = place.path(self.results).resolve()
        for name, dataset in self.datasets.items():
            for key, file in dataset.files():
                path = place.path(file).resolve()
                maker = path.is_relative_to(results) and (path / "_").relative_to(results).parts[0]
                if maker in self.analyses and any(
                    would_read(path, Path(results, maker, own)) for own in self.published(maker)
                ):
                    raise problem(
                        f"{file} is a result of the analysis {maker!r}, so it would be one run "
                        f"behind; for its embedding, use `analysis: {maker}` in place of `file`",
                        *("datasets", name, key),
                    )

    def _check_layers(self, place: Place) -> None:
        for name in {n for each in self.analyses.values() if each.split for n in each.data}:
            dataset = self.datasets[name]
            files = (place.path(file) for key, file in dataset.files() if key == "file")
            keys = dataset.model_fields_set & _TABLES_ONLY
            if keys and not place.held and any(map(holds_named_arrays, files)):
                raise problem("this is for tables, and not for layers", "datasets", name, min(keys))


def _check_columns(analysis: Analysis, of_data: set[str], of_settings: set[str]) -> None:
    """A user's own parameters become columns, and may have any name."""
    results = {
        *analysis.result_columns(),
        "point",
        "cell",
        "measure",
        *(COLUMNS * bool(analysis.summary)),
    }
    settings = of_settings | {"bandwidth", "percent", "sigma_x", "sigma_y"}
    for name in sorted(of_data & (settings | results) | of_settings & results):
        raise problem(f"the parameter {name!r} would share its column with another; rename it")


def _too_many(what: str, count: int, limit: int) -> str:
    return f"{what} {count:,} combinations, and the limit is {limit:,}"


@contextmanager
def _within(*keys: str) -> Iterator[None]:
    try:
        yield
    except PydanticCustomError as error:
        raise problem(error.message(), *keys, *(error.context or {})["path"]) from None
