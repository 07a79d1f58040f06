"""Calling a job's function, wherever its inputs are kept."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from kernelsweep.common.artifacts import TAG, Part
from kernelsweep.runner.fingerprint import Fingerprint
from kernelsweep.runner.jobs import Job, Plan
from kernelsweep.runner.own_code import load_own


def parts_of(
    job: Job, plan: Plan, artifact: Callable[[str], Sequence[Any]], **more: Any
) -> Iterable[Part]:
    openers: dict[str, Callable[[str], Any]] = {
        "artifact": artifact,
        "file": lambda name: Path(job.files[name]),
        "function": cache(lambda key: _loaded(plan.code[key])),
    }

    def opened(value: dict[str, Any]) -> Any:
        return openers[value[TAG][0]](value[TAG][1]) if TAG in value else value

    run = _loaded(plan.code[job.code[0]])
    parts: Iterable[Part] = run(**json.loads(job.arguments, object_hook=opened), **more)
    return parts


def _loaded(code: Fingerprint) -> Any:
    if code.own:
        return load_own(code)
    module, _, function = code.target.partition(":")
    return getattr(import_module(module), function)
