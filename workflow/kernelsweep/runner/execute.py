"""Calling a job's function, wherever its inputs are kept."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from kernelsweep.common.artifacts import TAG, Part
from kernelsweep.runner.cards import free_card
from kernelsweep.runner.fingerprint import Fingerprint
from kernelsweep.runner.jobs import Job, Plan
from kernelsweep.runner.own_code import load_own


def parts_of(
    job: Job,
    plan: Plan,
    artifact: Callable[[str], Sequence[Any]],
    cards: Path | None = None,
    **more: Any,
) -> Iterator[Part]:
    """`cards` is the folder through which jobs that run at once share out a machine's GPUs."""
    openers: dict[str, Callable[[str], Any]] = {
        "artifact": artifact,
        "file": lambda name: Path(job.files[name]),
        "function": cache(lambda key: _loaded(plan.code[key])),
    }

    def opened(value: dict[str, Any]) -> Any:
        return openers[value[TAG][0]](value[TAG][1]) if TAG in value else value

    run = _loaded(plan.code[job.code[0]])
    with _on_device(job.device, cards):
        yield from run(**json.loads(job.arguments, object_hook=opened), **more)


@contextmanager
def _on_device(name: str, cards: Path | None) -> Iterator[None]:
    if name == "cpu":
        yield
        return
    from kernelsweep.backends.choice import card_count, using

    count = card_count(name)
    with free_card(count, cards) if cards and count > 1 else nullcontext(name) as own, using(own):
        yield


def _loaded(code: Fingerprint) -> Any:
    if code.own:
        return load_own(code)
    module, _, function = code.target.partition(":")
    return getattr(import_module(module), function)
