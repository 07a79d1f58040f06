"""Compiles every Triton program for an H100, with the arguments that real calls pass. Runs none.

Prints each one's name, and what the assembler and its intermediate form say of it.
"""

import json
import re
import subprocess
import tempfile
from types import SimpleNamespace

import numpy as np
import torch
import triton
from triton.backends.compiler import GPUTarget

from kernelsweep.backends.gpu import eager, fused, residents
from kernelsweep.kernels.catalogue import Laplacian, Linear, Matern, Poly, Rbf, Sigmoid

CASES = [
    (Rbf(1.0), 10),
    (Rbf(1.0), 784),
    (Matern(1.0), 16),
    (Laplacian(), 32),
    (Linear(), 768),
    (Poly(), 1),
    (Sigmoid(), 3),
]
launch = triton.JITFunction.run


def compile_only(program, *arguments, warmup, **options):
    compiled = launch(program, *arguments, warmup=True, **options)
    with tempfile.NamedTemporaryFile() as binary:
        binary.write(compiled.asm["cubin"])
        binary.flush()
        command = [triton.knobs.nvidia.cuobjdump.path, "--dump-resource-usage", binary.name]
        usage = dict(re.findall(r"(REG|STACK):(\d+)", subprocess.check_output(command, text=True)))
    found = {"name": compiled.name, "float32": "f32" in compiled.asm["ttir"]}
    print(json.dumps(found | {"registers": int(usage["REG"]), "spilled": int(usage["STACK"])}))


if __name__ == "__main__":
    triton.JITFunction.run = compile_only
    triton.runtime.driver.set_active(
        SimpleNamespace(
            get_current_device=lambda: 0,
            get_current_stream=lambda device: 0,
            get_current_target=lambda: GPUTarget("cuda", 90, 32),
        )
    )
    rows = slice(0, 100)
    for kernel, columns in CASES:
        X = np.random.default_rng(0).normal(size=(100, columns))
        placed = residents.place(X, kernel.geometry(), True, torch.device("cpu"))
        profile = kernel.profile(1.0, columns)
        residual = eager.Residual(placed, profile.shifted(), placed.lift())
        fused.values(placed, profile, placed.points, rows)
        fused.pane_sums([residual], (rows, rows))
        if fused.suits_pair(placed, placed):
            fused.pair_sums(residual, residual, (rows, rows))
    band, items = torch.zeros(1, 4, 4, dtype=float), torch.zeros(1, 3, dtype=int)
    fused.gathered_sums(band, band, 0, torch.zeros(1, 4, dtype=torch.int32), items)
