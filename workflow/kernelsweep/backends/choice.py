"""Which back end does the work: `active.get()`, within `using(device)`."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from kernelsweep.backends.cpu import engine
from kernelsweep.backends.protocol import Backend
from kernelsweep.common.devices import ENGINE, NO_TORCH, require_device
from kernelsweep.common.tensors import resident

Device = Any  # A name such as "cuda", a `torch.device`, or None.

active: ContextVar[Backend] = ContextVar("backend", default=engine)


def using(device: Device, *inputs: object) -> AbstractContextManager[None]:
    """Without a `device`, the work follows the first of the `inputs` that is on a GPU."""
    if device is None and sys.modules.get("torch"):
        device = next((each.device for each in inputs if _is_on_gpu(each)), None)  # type: ignore[attr-defined]
    return nullcontext() if device is None else _on(str(device))


def _is_on_gpu(data: object) -> bool:
    return isinstance(data, sys.modules["torch"].Tensor) and data.is_cuda


def card_count(name: str) -> int:
    """How many GPUs work on this device may choose from. It refuses one that is not there."""
    return int(_gpu(name).card_count(name)) if name != "cpu" else 0


def _gpu(name: str) -> Any:
    require_device(name)
    if not find_spec("torch"):
        raise ValueError(f"device {name!r} {NO_TORCH}")
    # By name, so that work on the CPU is not recomputed when PyTorch is installed or upgraded.
    return import_module(f"kernelsweep.{ENGINE}")


@contextmanager
def _on(name: str) -> Iterator[None]:
    card = None if name == "cpu" else _gpu(name).card_named(name)
    tokens = active.set(card or engine), resident.set(card and card.device)
    try:
        with card.at_work() if card else nullcontext():
            yield
    finally:
        active.reset(tokens[0])
        resident.reset(tokens[1])
