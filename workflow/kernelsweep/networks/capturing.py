"""`capture`. PyTorch is imported only when it is called."""

from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from kernelsweep.common.atomic import atomic_write
from kernelsweep.common.named_layers import Layers
from kernelsweep.kernels.keywords import public
from kernelsweep.networks.layer_store import LayerWriter, load_layers


@public
def capture(
    model: Any,
    batches: Iterable[Any],
    path: str | PathLike[str],
    layers: str | Sequence[str] | None = None,
    *,
    mask: str | Callable[[Any], Any] | None = None,
    reduce: Callable[[Any], Any] | None = None,
    labels: str | PathLike[str] | None = None,
    forward: Callable[[Any, Any], Any] | None = None,
) -> Layers:
    """Run a PyTorch model, and write its layers' outputs to a file, a batch at a time.

    The model runs in evaluation mode, without gradients, and is left as it was.

    Parameters
    ----------
    model : torch.nn.Module
        On any device. Each batch is moved there.
    batches : iterable
        Such as a DataLoader that does not shuffle. A batch is a tensor, a tokenizer's dict of
        keywords, or either of these with its labels.
    path : str or Path
        The .npz file to write.
    layers : str or list
        Names from `model.named_modules()`, in which `*` stands for any text without a dot. By
        default, the model's own parts, with each stack of blocks taken apart.
    mask : str or function
        The batch's key for its real tokens, or a function of the batch; by default,
        "attention_mask". Sequences are stored as their mean over the real tokens.
    reduce : function
        Applied to each layer's tensor first, such as `lambda t: t[:, 0]` for the first token.
    labels : str or Path
        A .npy file to write the batches' labels to, for `--label-file`.
    forward : function
        `forward(model, batch)` runs a model that takes its batch in some other way.

    Returns
    -------
    dict
        As `load_layers` gives it: memory-mapped arrays, in the order in which the layers ran. A
        module that runs twice gives `name` and `name#2`.

    Examples
    --------
    >>> import torch
    >>> model = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.ReLU())
    >>> ks.capture(model, torch.ones(100, 4).split(32), "net.npz")
    Layers('net', {'0': (100, 8), '1': (100, 8)})
    """
    if not hasattr(model, "named_modules"):
        raise ValueError(f"model must be a torch.nn.Module, not {type(model).__name__}")
    for name, file, suffix in ("path", path, ".npz"), ("labels", labels, ".npy"):
        if file is not None and Path(file).suffix != suffix:
            raise ValueError(f"{name} must end in {suffix}, and {str(file)!r} does not")
    _require_fixed_order(batches)
    from kernelsweep.networks.recording import Recorder, labels_of

    names, classes, count = [layers] if isinstance(layers, str) else layers, [], 0
    with LayerWriter(Path(path)) as writer:
        recorder = Recorder(model, names, writer.append, mask, reduce, forward)
        with recorder.attached():
            for batch in batches:
                classes += [labels_of(batch)] if labels else []
                recorder.run(batch)
                count += 1
        if not count:
            raise ValueError("there are no batches; an iterator serves only one model")
        writer.finish(recorder.notes())
    if labels:
        with atomic_write(Path(labels)) as stream:
            np.save(stream, np.concatenate(classes), allow_pickle=False)
    return load_layers(path)


def _require_fixed_order(batches: Any) -> None:
    if hasattr(batches, "shape") or hasattr(batches, "keys"):
        raise ValueError("this is one batch; give a list of them, or a DataLoader")
    sampler = getattr(batches, "sampler", None)
    sampler = getattr(getattr(batches, "batch_sampler", None), "sampler", sampler)
    if "Random" in type(sampler).__name__:
        raise ValueError(
            "this loader shuffles, so the rows of two captures would not be the same samples; "
            "make it with shuffle=False, or give `list(loader)` to every model"
        )
