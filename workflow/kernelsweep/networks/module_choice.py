"""Which of a PyTorch model's modules count as its layers."""

import re
from collections.abc import Iterator, Sequence

from torch import nn

from kernelsweep.common.wording import listing

_CONTAINERS = nn.Sequential, nn.ModuleList, nn.ModuleDict
_WRAPPERS = nn.DataParallel, nn.parallel.DistributedDataParallel


def unwrapped(model: nn.Module) -> nn.Module:
    """Replicas would run the hooks out of order, and compiled code not at all."""
    inner = model.module if isinstance(model, _WRAPPERS) else getattr(model, "_orig_mod", None)
    return model if inner is None else unwrapped(inner)


def blocks(model: nn.Module, prefix: str = "") -> Iterator[tuple[str, nn.Module]]:
    """The model's own parts, with each stack of blocks taken apart."""
    for name, child in model.named_children():
        holds_stack = any(isinstance(each, nn.ModuleList) for each in child.modules())
        if isinstance(child, _CONTAINERS) or (holds_stack and not isinstance(model, nn.ModuleList)):
            yield from blocks(child, f"{prefix}{name}.")
        elif not isinstance(child, nn.Dropout | nn.Identity | nn.Flatten):  # They repeat a layer.
            yield prefix + name, child


def named(model: nn.Module, patterns: Sequence[str]) -> Iterator[tuple[str, nn.Module]]:
    """A star stands for any text without a dot."""
    modules = {name: module for name, module in model.named_modules() if name}
    for pattern in patterns:
        matches = re.compile(re.escape(pattern).replace(r"\*", "[^.]*")).fullmatch
        if not (found := list(filter(matches, modules))):
            raise ValueError(
                f"the model has no module {pattern!r}; it has {listing(dict(blocks(model)))}"
            )
        yield from ((name, modules[name]) for name in found)
