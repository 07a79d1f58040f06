"""Running a PyTorch model on batches, and keeping what its modules give."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import nn

from kernelsweep.common.arrays import Rows, as_array
from kernelsweep.common.tokens import MASK, as_mask, by_token, pooling_note, token_means
from kernelsweep.common.wording import listing
from kernelsweep.networks.module_choice import blocks, named, unwrapped

_LABELS = "labels", "label"


class Recorder:
    """Hands each layer's rows to `keep` as soon as they exist, before anything overwrites them."""

    def __init__(
        self,
        model: nn.Module,
        layers: Sequence[str] | None,
        keep: Callable[[str, Rows], None],
        mask: str | Callable[[Any], Any] | None,
        reduce: Callable[[Any], Any] | None,
        forward: Callable[[Any, Any], Any] | None,
    ) -> None:
        self._model = unwrapped(model)
        self._is_named = layers is not None
        self._modules = dict(blocks(self._model) if layers is None else named(self._model, layers))
        self._keep, self._mask, self._reduce = keep, mask, reduce
        self._forward = forward or _forward
        self._calls, self._first_calls = Counter[str](), Counter[str]()
        self._is_kept, self._pooled = dict[str, bool](), dict[str, None]()
        self._size = 0
        self._real: Rows | None = None

    @contextmanager
    def attached(self) -> Iterator[None]:
        """Afterwards the model is as it was, with each module in its own mode."""
        with ExitStack() as stack, torch.no_grad():
            for module in self._model.modules():
                stack.callback(setattr, module, "training", module.training)
            self._model.eval()
            for name, module in self._modules.items():
                stack.callback(module.register_forward_hook(partial(self._record, name)).remove)
            yield

    def run(self, batch: Any) -> None:
        own = next(chain(self._model.parameters(), self._model.buffers()), None)
        batch = batch if own is None else _moved(batch, own.device)
        self._real, first = self._real_tokens(batch), _first_tensor(batch)
        if self._real is None and first is None:
            raise ValueError(
                f"a batch must hold a tensor, and this {type(batch).__name__} has none"
            )
        self._size, self._calls = len(first if self._real is None else self._real), Counter()
        self._forward(self._model, batch)
        self._first_calls = self._first_calls or self._calls
        if uneven := (self._calls - self._first_calls) + (self._first_calls - self._calls):
            raise ValueError(
                f"{listing(uneven)} ran more often for some batches; leave it out of `layers`"
            )
        if self._is_named and (idle := [name for name in self._modules if name not in self._calls]):
            raise ValueError(
                f"{listing(idle)} did not run. For the members of a list, name `{idle[0]}.*`"
            )
        if not any(self._is_kept.values()):
            raise ValueError("no module gave a row for each sample; name some in `layers`")

    def notes(self) -> list[str]:
        mask = self._mask if isinstance(self._mask, str) else "mask" if self._mask else MASK
        notes = [pooling_note(list(self._pooled), mask)] if self._pooled else []
        if skipped := [name for name, is_kept in self._is_kept.items() if not is_kept]:
            notes.append(f"not captured, for want of a row for each sample: {listing(skipped, 4)}.")
        return notes

    def _real_tokens(self, batch: Any) -> Rows | None:
        if callable(self._mask):
            return as_mask(as_array(self._mask(batch)), "mask")
        if isinstance(batch, tuple | list) and isinstance(batch[0], Mapping):
            batch = batch[0]
        if isinstance(batch, Mapping) and (key := self._mask or MASK) in batch:
            return as_mask(as_array(batch[key]), key)
        if self._mask:
            raise ValueError(
                f"a batch has no {self._mask!r}; `mask` is a key of it, or a function of it"
            )
        return None

    def _record(self, module_name: str, module: nn.Module, inputs: Any, output: Any) -> None:
        self._calls[module_name] += 1
        name = module_name + (f"#{count}" if (count := self._calls[module_name]) > 1 else "")
        if not self._is_kept.get(name, True):
            return
        tensor = _first_tensor(output)
        rows = (
            np.empty(())
            if tensor is None
            else as_array(self._reduce(tensor) if self._reduce else tensor)
        )
        if self._real is not None and (tokens := by_token(rows, self._real.shape)) is not None:
            rows = token_means(tokens, self._real).astype(np.result_type(rows, np.float32))
            self._pooled[name] = None
        fits = rows.shape[:1] == (self._size,)
        if not fits and (self._is_named or name in self._is_kept):
            raise ValueError(
                f"{name!r} gives the shape {rows.shape} for a batch of {self._size}, so it has no "
                "row for each sample. Put the samples first with `reduce`, or leave it out"
            )
        if self._is_kept.setdefault(name, fits):
            self._keep(name, rows)


def labels_of(batch: Any) -> Rows:
    if isinstance(batch, Mapping):
        found = [batch[key] for key in _LABELS if key in batch]
    else:
        found = list(batch[1:]) if isinstance(batch, tuple | list) else []
    if not found:
        raise ValueError(
            "for `labels`, each batch must be (inputs, labels), or have a key `labels`"
        )
    return np.array(as_array(found[0]))


def _forward(model: nn.Module, batch: Any) -> None:
    inputs = batch[0] if isinstance(batch, tuple | list) else batch
    if isinstance(inputs, Mapping):
        model(**{key: value for key, value in inputs.items() if key not in _LABELS})
    else:
        model(inputs)


def _first_tensor(value: Any) -> Any:
    if isinstance(value, Mapping | tuple | list):
        members = value.values() if isinstance(value, Mapping) else value
        return next((each for each in map(_first_tensor, members) if each is not None), None)
    return value if isinstance(value, torch.Tensor) else None


def _moved(value: Any, device: torch.device) -> Any:
    if hasattr(value, "to"):
        return value.to(device)
    if isinstance(value, Mapping):
        return {key: _moved(each, device) for key, each in value.items()}
    if type(value) in (tuple, list):
        return type(value)(_moved(each, device) for each in value)
    return value
