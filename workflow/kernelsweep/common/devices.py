"""The names of devices. It loads no library, so that a config can be checked anywhere."""

import re

ENGINE = "backends.gpu.card"
NO_TORCH = 'needs PyTorch; install it with the extra, as in pip install ".[gpu]"'
MEANING = (
    '"cpu"; "cuda" or "cuda:1" for a GPU; or "torch", which runs the GPU\'s back end on the CPU'
)


def require_device(name: str) -> str:
    if not re.fullmatch(r"cpu|torch|cuda(:\d+)?", name):
        raise ValueError(f"there is no device {name!r}; use {MEANING}")
    return name
