"""Kernel dependence measures and kernel PCA.

Each name loads its module on first use, so that planning a run imports no numeric library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kernelsweep import plots
    from kernelsweep.answers.of_frames import compare, screen
    from kernelsweep.dependence.inference.independence import cka_interval, independence_test
    from kernelsweep.dependence.score_matrix import cka_matrix
    from kernelsweep.dependence.scores import cka, hsic, ka
    from kernelsweep.kernels.bandwidth import estimate_sigma
    from kernelsweep.kernels.whole_matrix import kernel_matrix
    from kernelsweep.kpca.estimator import KernelPCA
    from kernelsweep.kpca.saved_model import load_model, save_model
    from kernelsweep.networks.capturing import capture
    from kernelsweep.networks.layer_store import load_layers
    from kernelsweep.runner.locations import SNAKEFILE

__version__ = "0.1.0"
__all__ = [
    "SNAKEFILE",
    "KernelPCA",
    "capture",
    "cka",
    "cka_interval",
    "cka_matrix",
    "compare",
    "estimate_sigma",
    "hsic",
    "independence_test",
    "ka",
    "kernel_matrix",
    "load_layers",
    "load_model",
    "plots",
    "save_model",
    "screen",
]

_HOMES = {
    "KernelPCA": "kpca.estimator",
    "SNAKEFILE": "runner.locations",
    "capture": "networks.capturing",
    "cka": "dependence.scores",
    "cka_interval": "dependence.inference.independence",
    "cka_matrix": "dependence.score_matrix",
    "compare": "answers.of_frames",
    "estimate_sigma": "kernels.bandwidth",
    "hsic": "dependence.scores",
    "independence_test": "dependence.inference.independence",
    "ka": "dependence.scores",
    "kernel_matrix": "kernels.whole_matrix",
    "load_layers": "networks.layer_store",
    "load_model": "kpca.saved_model",
    "save_model": "kpca.saved_model",
    "screen": "answers.of_frames",
}


def __getattr__(name: str) -> Any:
    if name == "plots":
        return import_module("kernelsweep.plots")
    if name not in _HOMES:
        raise AttributeError(f"module 'kernelsweep' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"kernelsweep.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
