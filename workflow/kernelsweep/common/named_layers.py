"""A network's layers, with what is known of where they came from."""

from collections.abc import Mapping, Sequence
from typing import Any

from kernelsweep.common.arrays import as_array
from kernelsweep.common.tokens import MASK, over_tokens
from kernelsweep.common.wording import listing

Arrays = Mapping[Any, Any] | Sequence[Any]


class Layers(dict[Any, Any]):
    """Arrays in depth order. `name` labels their side of a figure; `notes` say what was done."""

    def __init__(
        self, arrays: Mapping[Any, Any], name: str = "", notes: Sequence[str] = ()
    ) -> None:
        super().__init__(arrays)
        self.name, self.notes = name, list(notes)

    def __repr__(self) -> str:
        return f"Layers({self.name!r}, { {key: array.shape for key, array in self.items()} })"


def as_layers(given: Arrays) -> Layers:
    """A tuple's members are called by their places, as are those of a model's `hidden_states`."""
    if isinstance(given, tuple | list) and all(hasattr(each, "shape") for each in given):
        given = dict(enumerate(given))
    if not hasattr(given, "items") or not len(given):
        raise ValueError("give a dict or a tuple of at least one array, each with a row per sample")
    layers = Layers({}, given.name, given.notes) if isinstance(given, Layers) else Layers({})
    for key, array in given.items():
        is_stack = isinstance(array, tuple | list) and str(key).endswith("hidden_states")
        layers |= {f"{key}.{k}": each for k, each in enumerate(array)} if is_stack else {key: array}
    return layers


def pooled(layers: Layers, mask: Any, name: str) -> Layers:
    """With each sequence of tokens as its mean over those that the mask keeps."""
    arrays = {key: as_array(array, repr(key)) for key, array in layers.items()}
    found = over_tokens(arrays, as_array(mask, name), name)
    left_out = found.on_request | ({MASK: "it is the mask"} if MASK in layers else {})
    notes = found.notes + [f"{key!r} is left out: {why}." for key, why in left_out.items()]
    kept = {key: load() for key, load in found.loaders.items() if key not in left_out}
    # What is unchanged stays as it was given, with its index.
    kept = {key: layers[key] if array is arrays.get(key) else array for key, array in kept.items()}
    return Layers(kept, layers.name, [*layers.notes, *notes])


def sequences_in(layers: Mapping[Any, Any]) -> str:
    """A list, for a message, of those that may have an axis of tokens."""
    return listing((str(key) for key, each in layers.items() if getattr(each, "ndim", 0) == 3), 4)
