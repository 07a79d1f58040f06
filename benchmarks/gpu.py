"""The GPU back end against plain PyTorch in float64 on whole matrices, side by side.

    python benchmarks/gpu.py [--device cuda] [--shrink 1]

It first checks that the device agrees with the CPU on the hard cases. A row fails unless both
sides agree. The data starts on the device, and the sigmas are given. The full sizes need an 80 GB
card; `--shrink 4` divides the rows by 4, and `--device torch` runs it all on the CPU.
"""

import argparse
import statistics
import sys
import time
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import torch

import kernelsweep as ks
from kernelsweep.common.wording import as_size

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import reference

TOLERANCE = 1e-9
KERNELS = ["rbf", "matern", "laplacian", "distance", "linear", "cosine", "poly", "sigmoid"]


def hard_cases(rows):
    for kind, columns in product(reference.HARD_KINDS, [3, 140]):
        X, Y = reference.hard_data(kind, rows, columns)
        for kernel in KERNELS[:5] if kind == "offset" else KERNELS:
            yield f"{kernel} CKA, {kind}", partial(ks.cka, X, Y, kernel=kernel, unbiased=True)
        yield f"neighbours, {kind}", partial(ks.estimate_sigma, X, percent=5)
        yield f"interval, {kind}", partial(ks.cka_interval, X, Y)
        yield f"layers, {kind}", partial(ks.cka_matrix, (X, Y, np.cos(X)), kernel="rbf")
        yield f"test, {kind}", partial(null_of, X, Y)
        yield f"kernel PCA, {kind}", partial(eigenvalues_of, X)


def null_of(X, Y, device):
    return ks.independence_test(X, Y, sigma_x="median", permutations=9, device=device).null


def eigenvalues_of(X, device, **options):
    return ks.KernelPCA(3, device=device, **options).fit(X).eigenvalues_


def gap(ours, theirs):
    """Relative, where the numbers are above 1."""
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    return float(np.abs(ours - theirs).max() / max(np.abs(theirs).max(), 1))


def centre(K):
    means = K.mean(0)
    means -= means.mean() / 2
    return K.sub_(means).sub_(means[:, None])


def whole_rbf(X, sigma):
    X = X / sigma
    halves = X.square().sum(1) / 2
    return centre((X @ X.T).sub_(halves).sub_(halves[:, None]).exp_())


def whole_cka(X, Y, sigma):
    K, L = (whole_rbf(side, sigma).ravel() for side in (X, Y))
    return (K @ L / (K @ K).sqrt() / (L @ L).sqrt()).item()


def whole_layers(layers):
    matrices = layers.new_empty(len(layers), layers.shape[1], layers.shape[1])
    for layer, K in zip(layers - layers.mean(1, keepdim=True), matrices, strict=True):
        torch.matmul(layer, layer.T, out=K)
    products = matrices.flatten(1) @ matrices.flatten(1).T
    return (products / products.diag().sqrt().outer(products.diag().sqrt())).cpu().numpy()


def contests(device, shrink):
    """(work, the ratio aimed at, ours, theirs)"""
    place = "cpu" if device == "torch" else device
    noise = partial(torch.randn, dtype=torch.float64, device=place)

    def pair(rows, columns):
        X = noise(rows // shrink, 10) * 0.8 ** torch.arange(10, device=place) @ noise(10, columns)
        X = X / X.std() + 0.1 * noise(X.shape)
        return X, X.sin() + noise(X.shape), columns**0.5

    def cka(X, Y, sigma):
        return ks.cka(X, Y, sigma_x=sigma, sigma_y=sigma, device=device)

    for columns, aim in (10, "15×"), (784, "3×"):
        inputs = pair(40_000, columns)
        work = f"RBF CKA, n = {len(inputs[0]):,}, d = {columns}"
        yield work, aim, partial(cka, *inputs), partial(whole_cka, *inputs)
    X, _, sigma = inputs
    yield (
        f"Exact kernel PCA, n = {len(X):,}, d = 784, against `torch.lobpcg`",
        "2×",
        lambda: eigenvalues_of(X, device, sigma=sigma),
        lambda: torch.lobpcg(whole_rbf(X, sigma), k=3)[0].cpu().numpy(),
    )
    layers = noise(24, 10_000 // shrink, 768).cumsum(0)
    yield (
        f"24 × 24 linear layers, n = {layers.shape[1]:,}, d = 768",
        "1.5×, in a fifth of its memory",
        lambda: ks.cka_matrix(tuple(layers), unbiased=False, device=device),
        lambda: whole_layers(layers),
    )
    inputs = pair(1_000_000, 10)
    yield f"Exact RBF CKA, n = {len(inputs[0]):,}, d = 10", "under 5 s", partial(cka, *inputs), None


def measured(call, device):
    """The answer, the median seconds of warm runs, and the most that they add on the card.

    Each call ends by fetching its answer, so the card has finished when it returns.
    """
    call()
    if on_card := device != "torch":
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
    seconds = []
    while len(seconds) < 3 or sum(seconds) < 1:
        start, answer = time.perf_counter(), call()
        seconds.append(time.perf_counter() - start)
    memory = as_size(torch.cuda.max_memory_allocated(device) - before) if on_card else "–"
    return answer, statistics.median(seconds), memory


def main(device, shrink):
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    cases = hard_cases(max(3000 // shrink, 100))
    worst, case = max((gap(call(device=device), call(device="cpu")), name) for name, call in cases)
    print("on", "the CPU" if device == "torch" else torch.cuda.get_device_name(device))
    print(f"largest gap from the CPU's back end on the hard cases: {worst:.1e} ({case})\n")
    faults = [case] * (not worst <= TOLERANCE)
    print(
        "| work | aim | ours | PyTorch | ratio | our memory | its memory | gap |\n"
        + "|---" * 8
        + "|"
    )
    for work, aim, ours, theirs in contests(device, shrink):
        answer, seconds, memory = measured(ours, device)
        cells = ["no room", "", memory, "", ""]
        if theirs:
            expected, peer, peer_memory = measured(theirs, device)
            cells = [f"{peer:.3g} s", f"{peer / seconds:.1f}×", memory, peer_memory]
            cells.append(f"{gap(answer, expected):.0e}")
            faults += [work] * (not gap(answer, expected) <= TOLERANCE)
        print(f"| {work} | {aim} | {seconds:.3g} s | {' | '.join(cells)} |", flush=True)
    if faults:
        sys.exit(f"the answers differ: {'; '.join(faults)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--shrink", type=int, default=1)
    try:
        main(**vars(parser.parse_args()))
    except ValueError as error:
        sys.exit(f"error: {error}")
