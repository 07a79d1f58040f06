"""A config, its results folder, and the plan of each of its analyses."""

import os
import platform
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from kernelsweep import __version__
from kernelsweep.analyses.analysis import Analysis
from kernelsweep.analyses.planner import Planner
from kernelsweep.analyses.sources import Sources
from kernelsweep.common.wording import suggest
from kernelsweep.config.paths import Place
from kernelsweep.data.readers.source import digest as file_digest
from kernelsweep.project.loading import ConfigError, config_in, parse_config, spelled
from kernelsweep.project.whole_config import Config
from kernelsweep.runner.builder import Builder
from kernelsweep.runner.fingerprint import last_install
from kernelsweep.runner.jobs import Job, Plan, needed
from kernelsweep.runner.locations import BUILT_IN_CONFIG, CONDA_ENVIRONMENT
from kernelsweep.runner.store import Store

_version = cache(version)
_AS_JSON: dict[str, Any] = {
    "mode": "json",
    "exclude_none": True,
    "warnings": False,
    "serialize_as_any": True,
}


class Project:
    def __init__(
        self,
        config: Config,
        place: Place,
        origin: Path,
        in_conda: bool = False,
        lasting: bool = True,
    ) -> None:
        """`origin` is the file that the config came from. `lasting` is whether results are kept."""
        self.config, self.place, self.origin = config, place, origin
        self.store = Store(Path(os.path.relpath(place.path(config.results).resolve())))
        self._installed = None if in_conda else last_install()
        environment = file_digest(CONDA_ENVIRONMENT) if in_conda else None
        self._builder = Builder(environment, lasting)
        self._sources = Sources(self._builder, place, config.seed, lambda name: self._planner(name))
        self._planner: Callable[[str], Planner] = cache(
            lambda name: Planner(
                config.analyses[name], config.datasets, self._sources, config.device
            )
        )
        self.plan = cache(self._plan)

    @classmethod
    def open(
        cls,
        path: Path,
        overrides: Mapping[str, Any] = {},
        in_conda: bool = False,
        hosted: Any = None,
    ) -> Self:
        """`hosted` is the config itself, where another workflow has already read it."""
        beside = Path() if hosted or path == BUILT_IN_CONFIG else path.parent
        place, given = Place(beside, bool(hosted)), config_in(path, hosted) | dict(overrides)
        config = parse_config(given, place, lambda keys: f"{path}: {spelled(keys)}")
        project = cls(config, place, path, in_conda)
        if {"{", "}"} & set(str(folder := project.store.folder)):
            raise ConfigError(
                f"{path}: results: Snakemake reads the braces in {folder} as wildcards"
            )
        if folder.exists() and not folder.is_dir():
            raise ConfigError(f"{path}: results: {folder} is a file, and must be a folder")
        return project

    @property
    def owner(self) -> str:
        """Tells this config from others that share its results, wherever they are all moved."""
        if self.origin == BUILT_IN_CONFIG and not self.origin.parent.samefile(Path()):
            return ""
        return os.path.relpath(self.origin.resolve(), self.store.folder.resolve())

    def chosen(self, names: Iterable[str]) -> list[str]:
        """The named analyses, or the config's default ones."""
        chosen, known = list(dict.fromkeys(names)), self.config.analyses
        for name in chosen:
            if name not in known:
                raise ValueError(f"no analysis {name!r}; {suggest(name, known)}")
        return chosen or (sorted(known) if self.config.run is None else self.config.run)

    def done_message(self) -> str:
        return f"Done. The results are in {self.store.folder.resolve()}"

    def _plan(self, name: str) -> Plan:
        analysis, planner = self.config.analyses[name], self._planner(name)
        tables = [
            planner.table.path,
            *([planner.summary(analysis.summary).path] if analysis.summary else []),
        ]
        figures = {own: planner.figure(each).path for own, each in sorted(analysis.figures.items())}
        jobs = needed(self._builder.jobs, [*tables, *figures.values()])
        return Plan(
            analysis=name,
            owner=self.owner,
            jobs={job.path: job for job in jobs},
            code={key: self._builder.code[key] for job in jobs for key in job.code},
            tables=tables,
            figures=figures,
            files=self.config.published(name),
            rows=len(planner.points) * len(planner.cells) * max(len(analysis.measures()), 1),
            provenance=self._provenance(name, jobs),
            memory_factor=self.config.memory_factor,
            installed=self._installed,
        )

    def _provenance(self, name: str, jobs: list[Job]) -> dict[str, Any]:
        analyses, datasets = self.config.behind(name)
        resolved = {
            "seed": self.config.seed,
            "device": self.config.device,
            "datasets": {
                each: self.config.datasets[each].model_dump(**_AS_JSON) for each in datasets
            },
            "analyses": {each: _resolved(self.config.analyses[each]) for each in analyses},
        }
        code = {
            key: self._builder.code[key] for key in sorted({k for job in jobs for k in job.code})
        }
        files = sorted({reference.partition(" ")[::-2] for job in jobs for reference in job.files})
        return {
            "config": resolved,
            "inputs": [{"file": file, "sha256": sha256} for file, sha256 in files],
            "versions": {
                "python": platform.python_version(),
                "kernelsweep": __version__,
                "snakemake": _version("snakemake"),
                **dict(sorted(pair for each in code.values() for pair in each.libraries.items())),
            },
            "code": {key: each.digest[:12] for key, each in code.items()},
            "artifacts": sorted(job.path for job in jobs),
        }


def _resolved(analysis: Analysis) -> dict[str, Any]:
    """With its defaults, but not those of its figures, most of which belong to other plots."""
    figures = {
        name: each.model_dump(exclude_unset=True, **_AS_JSON)
        for name, each in analysis.figures.items()
    }
    return analysis.model_dump(**_AS_JSON) | {"figures": figures}
