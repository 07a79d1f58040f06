"""Naming jobs. Equal work gets an equal path, so analyses share it without knowing."""

import json
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from kernelsweep.common.artifacts import TAG
from kernelsweep.common.devices import ENGINE
from kernelsweep.data.readers import source
from kernelsweep.runner.fingerprint import Fingerprint, changed_at, digest, fingerprint
from kernelsweep.runner.jobs import WORDED_STAGES, Job, suffix_of
from kernelsweep.runner.own_source import own_fingerprint

MOST_JOBS = 100_000


@dataclass(frozen=True)
class Function:
    """As an argument of a job, it arrives as the function itself."""

    target: str  # "module:function", within this package; or a user's "file.py:function".
    own: tuple[str, ...] = ()  # As `Fingerprint.own`.


class Builder:
    def __init__(self, environment: str | None, lasting: bool = True) -> None:
        """`environment` identifies the jobs' libraries, where those are not the ones here.

        Unless the artifacts are `lasting`, their names skip our code, which is slow to read.
        """
        self.jobs: dict[str, Job] = {}
        self.code: dict[str, Fingerprint] = {}
        self._environment, self._lasting = environment, lasting

    def add(
        self,
        stage: str,
        target: str,
        label: str,
        cost: Callable[..., Any],
        draws: Job | list[list[int]] | None = None,
        /,
        device: str = "cpu",
        **arguments: Any,
    ) -> Job:
        """A job that calls `target`, a function in `analyses`, with these arguments.

        They are JSON, and anywhere within it: a `Job`, which arrives as its artifact's parts;
        a `Path`, whose bytes then count; or a `Function`.
        """
        inputs: dict[str, None] = {}
        files: dict[str, str] = {}
        code = {self._key(Function(f"analyses.{target}"), stage): None}

        def reference(value: Job | Path | Function) -> dict[str, Any]:
            if isinstance(value, Job):
                inputs[value.path] = None
                return {TAG: ["artifact", value.path]}
            if isinstance(value, Path):
                files[name := f"{_file_digest(value)} {value.name}"] = str(value)
                return {TAG: ["file", name]}
            code[key := self._key(value, stage)] = None
            return {TAG: ["function", key]}

        text = json.dumps(arguments, sort_keys=True, separators=(",", ":"), default=reference)
        if device != "cpu":  # Its last bits differ. Which of several cards it is does not matter.
            code[self._key(Function(f"{ENGINE}:card_named"), stage)] = None
        versions = [(self.code[key].digest, self.code[key].libraries) for key in code]
        identity = digest([text, versions, device.partition(":")[0]])
        path = f"artifacts/{stage}/{_slug(label)}-{identity[:12]}.{suffix_of(stage)}"
        if len(self.jobs) > MOST_JOBS:
            raise ValueError(
                f"the sweeps make more than {MOST_JOBS:,} jobs; put their finest axes in `batch`"
            )
        shapes = draws.path if isinstance(draws, Job) else draws or []
        job = Job(path, stage, text, list(inputs), files, list(code), cost.__name__, shapes, device)
        return self.jobs.setdefault(path, job)

    def _key(self, function: Function, stage: str) -> str:
        target, own = function.target, function.own
        if (key := " ".join([target, *own[1:]])) not in self.code:
            worded, whole = stage in WORDED_STAGES, f"kernelsweep.{target}"
            if own:
                found = own_fingerprint(target, *own)
            elif self._lasting:
                found = fingerprint(whole, worded)
            else:
                found = Fingerprint(whole, worded, whole, {}, {}, [])
            libraries = {"environment": self._environment} if self._environment else found.libraries
            self.code[key] = replace(found, libraries=libraries)
        return key


def _file_digest(path: Path) -> str:
    return _cached_digest(path.absolute(), *map(changed_at, [path, *source.files_in(path)]))


@cache
def _cached_digest(path: Path, *stamps: int) -> str:
    return source.digest(path)


def _slug(text: str) -> str:
    """Text that is safe in a path, a shell command and a Snakemake wildcard."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w.]+", "-", plain).strip("-.")[:150] or "unnamed"
