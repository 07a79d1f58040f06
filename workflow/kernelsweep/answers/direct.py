"""Analyses with no config file: the pipeline's own jobs, run in this process and kept in memory."""

import warnings
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kernelsweep.answers.options import Settings, dataset_of, figure_keys
from kernelsweep.backends.choice import card_count
from kernelsweep.common.blas import serial_blas
from kernelsweep.config.paths import Place
from kernelsweep.project.loading import Keys, parse_config, parse_style
from kernelsweep.project.project import Project
from kernelsweep.project.whole_config import PLOTS
from kernelsweep.runner.execute import parts_of
from kernelsweep.runner.jobs import Plan
from kernelsweep.runner.publishing import contents

if TYPE_CHECKING:
    import pandas as pd

    from kernelsweep.data.readers.table import Table

_FLAGS = {"name": "kernel", "function": "kernel", "parameters": "parameter", "rule": "bandwidth"}


class Direct:
    """One data set, and any number of analyses of it. They share their artifacts."""

    def __init__(self, args: Namespace, held: "Table | None" = None) -> None:
        """A table that is `held` stands in for the file."""
        self.dataset, self._args, self._held = dataset_of(args), args, held
        self.dataset |= {"file": held.path.name} if held else {}
        self.writes = bool(getattr(args, "out", None))
        self._artifacts: dict[str, list[Any]] = {}
        self._style, self._device = style_of(args), str(getattr(args, "device", None) or "cpu")
        card_count(self._device)  # A missing one is refused before a large file is read.

    def plan(self, analysis: Settings, **changes: Any) -> Plan:
        """`changes` are to the data set."""
        name = Path(self.dataset["file"]).stem
        analysis = analysis | {"figures": self._styled(analysis.get("figures", {}))}
        given = {
            "seed": getattr(self._args, "seed", None) or 0,
            "device": self._device,
            "results": "/",  # Nothing is kept, so no file is one of this config's results.
            "datasets": {name: self.dataset | changes},
            "analyses": {self._args.command: analysis | {"data": name}},
        }
        place = Place(held=bool(self._held))
        config = parse_config(given, place, _keyword if self._held else _flag)
        return Project(config, place, Path(), lasting=self.writes).plan(self._args.command)

    def artifact(self, plan: Plan, path: str) -> list[Any]:
        if path not in self._artifacts:
            job = plan.jobs[path]
            inputs = {each: self.artifact(plan, each) for each in job.inputs}
            more: dict[str, Settings] = {
                "test": {"cached": False},
                "data": {"held": self._held} if self._held else {},
            }
            with serial_blas:
                self._artifacts[path] = list(
                    parts_of(job, plan, inputs.__getitem__, **more.get(job.stage, {}))
                )
        return self._artifacts[path]

    def first(self, plan: Plan, stage: str) -> Any:
        """The first part that this stage makes."""
        return self.artifact(plan, next(p for p, job in plan.jobs.items() if job.stage == stage))[0]

    def table(self, plan: Plan) -> "pd.DataFrame":
        from kernelsweep.analyses.frames import read_frame

        return read_frame(self.artifact(plan, plan.tables[0]))

    def notes(self, plan: Plan) -> list[str]:
        return list(self.first(plan, "table").notes)

    def files(self, plan: Plan) -> dict[str, bytes]:
        for path in plan.figures.values():
            for note in self.artifact(plan, path)[0].notes:
                warnings.warn(note, stacklevel=1)
        return contents(plan, lambda path: self.artifact(plan, path))[0]

    def _styled(self, figures: Settings) -> Settings:
        """A command draws several plots, and each takes the keys that it has."""
        return {
            name: figure
            | {
                k: v
                for k, v in self._style.items()
                if k in ("title", *PLOTS[figure["plot"]].style_keys)
            }
            for name, figure in figures.items()
        }


def style_of(args: Namespace) -> Settings:
    """The keys of `--figure`, checked before any work is done."""
    keys = figure_keys(args)
    title = {"title": keys.pop("title")} if "title" in keys else {}
    return title | (parse_style(keys, "--figure ") if keys else {})


def _keyword(keys: Keys) -> str:
    key = "parameters" if "parameters" in keys else [k for k in keys if isinstance(k, str)][-1]
    return "the options" if len(keys) == 2 else _FLAGS.get(key, key)


def _flag(keys: Keys) -> str:
    return _keyword(keys) if len(keys) == 2 else f"--{_keyword(keys).replace('_', '-')}"
