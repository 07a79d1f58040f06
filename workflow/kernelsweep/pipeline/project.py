"""A config, its plan and its results folder."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from kernelsweep.common.archives import is_whole
from kernelsweep.data.readers.source import digest as file_digest
from kernelsweep.data.readers.source import holds_named_arrays
from kernelsweep.names import suggest
from kernelsweep.pipeline.layout import BUILT_IN_CONFIG, plans_folder
from kernelsweep.study.jobs import Job, Plan


@dataclass(frozen=True)
class Project:
    plan: Plan
    results: Path  # Relative to the working folder, so that moving the project changes no path.

    @classmethod
    def open(
        cls, path: Path, overrides: Mapping[str, Any] = {}, environment: str | None = None
    ) -> Self:
        from kernelsweep.study.loading import ConfigError, beside, load_config
        from kernelsweep.study.plan import make_plan

        config = load_config(path, overrides)
        folder = Path(config.results) if path == BUILT_IN_CONFIG else beside(path, config.results)
        results = Path(os.path.relpath(folder.resolve()))
        if {"{", "}"} & set(str(results)):
            raise ConfigError(
                f"{path}: results: Snakemake reads the braces in {results} as wildcards"
            )
        if results.exists() and not results.is_dir():
            raise ConfigError(f"{path}: results: {results} is a file, and must be a folder")
        return cls(make_plan(config, path, file_digest, holds_named_arrays, environment), results)

    def chosen(self, names: Iterable[str]) -> list[str]:
        """The named analyses, or the config's default ones."""
        chosen = list(dict.fromkeys(names))
        for name in chosen:
            if name not in self.plan.analyses:
                raise ValueError(f"no analysis {name!r}; {suggest(name, self.plan.analyses)}")
        return chosen or self.plan.default

    def done(self, path: str) -> bool:
        return is_whole(self.results / path)

    def artifacts(self, analyses: Iterable[str]) -> list[str]:
        """The artifacts that the analyses publish."""
        return [path for name in analyses for path in self.plan.analyses[name].artifacts]

    def pending(self, analyses: Iterable[str]) -> list[Job]:
        return self.plan.needs(self.artifacts(analyses), self.done)

    def farewell(self) -> str:
        return f"Done. The results are in {self.results.resolve()}"

    def earlier_plans(self) -> dict[Path, Plan]:
        """The frozen plans of past runs, oldest first."""
        plans = {}
        for path in sorted(plans_folder(self.results).glob("*.json"), key=os.path.getmtime):
            try:
                plans[path] = Plan.from_json(path.read_bytes())
            except (ValueError, TypeError, KeyError):
                continue  # Damaged, or from another version: it only explains reruns.
        return plans
