"""The Triton programs: on a GPU if there is one, and otherwise in Triton's interpreter."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import kernelsweep as ks
import reference
from kernelsweep.backends.choice import using
from kernelsweep.backends.gpu import card, panes
from kernelsweep.dependence.exact import walk_over
from kernelsweep.kernels.catalogue import Rbf
from kernelsweep.kernels.resolver import Operand

HAS_GPU = torch.cuda.is_available()
os.environ["TRITON_INTERPRET"] = str(int(not HAS_GPU))
fused = pytest.importorskip("kernelsweep.backends.gpu.fused")

pytestmark = pytest.mark.filterwarnings("ignore::kernelsweep.common.errors.CollapsedKernelWarning")
DEVICE = "cuda" if HAS_GPU else "torch"


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """So that a few rows cross the edges of blocks and of panes."""
    monkeypatch.setattr(card.card_named(DEVICE), "_steps", fused)
    monkeypatch.setattr(fused, "PAIR_PANE", (66, 66))
    monkeypatch.setattr(fused, "_PAIR_COLUMNS", 48)
    monkeypatch.setattr(panes, "most_values", lambda device: 1)


def assert_as_on_the_cpu(call):
    np.testing.assert_allclose(call(DEVICE), call("cpu"), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("kind", reference.HARD_KINDS)
def test_the_walk_of_narrow_rows(kind):
    X, Y = reference.hard_data(kind, 75)
    assert_as_on_the_cpu(lambda device: ks.cka(X, Y, unbiased=True, device=device))


@pytest.mark.parametrize("kind", reference.HARD_KINDS)
@pytest.mark.parametrize("width", [1e8, 0.2])
def test_the_walk_of_wide_rows(kind, width):
    X, Y = reference.hard_data(kind, 140, 70)
    sigmas = {"sigma_x": width * reference.sigma(X, "median"), "sigma_y": "mean"}
    assert_as_on_the_cpu(lambda device: ks.cka(X, Y, **sigmas, device=device))


KERNELS = [
    {"kernel": "matern", "kernel_y": "laplacian", "smoothness": 2.5},
    {"kernel": "matern", "kernel_y": "distance", "sigma_x": 3e3},
    {"kernel": "poly", "kernel_y": "sigmoid", "coef0": 0.3},
    {"kernel": "linear", "kernel_y": "cosine"},
    {"kernel": "poly", "kernel_y": "delta", "coef0": 0},
]


@pytest.mark.parametrize("columns", [3, 70])
@pytest.mark.parametrize("options", KERNELS, ids=str)
def test_every_formula(options, columns):
    X, Y = reference.hard_data("ties", 30, columns)
    assert_as_on_the_cpu(lambda device: ks.hsic(X, Y, **options, device=device))


@pytest.mark.parametrize("columns", [3, 70])
@pytest.mark.parametrize("percent", [None, 0.5])
def test_distances_between_near_copies_do_not_cancel(columns, percent):
    X, _ = reference.hard_data("near copies", 40, columns)
    found = ks.estimate_sigma(X, percent=percent, device=DEVICE)
    assert found == pytest.approx(reference.sigma(X, "median", percent), rel=1e-9, abs=0)


def test_many_layers_an_interval_and_an_embedding():
    X, Y = reference.hard_data("plain", 170, 20)
    layers = {k: np.tanh(X[:40, k:] * (k + 1)) for k in range(7)}
    assert_as_on_the_cpu(lambda device: ks.cka_matrix(layers, device=device))
    assert_as_on_the_cpu(lambda device: ks.cka_interval(X[:40], Y[:40], device=device))
    assert_as_on_the_cpu(lambda device: ks.KernelPCA(2, device=device).fit(X).transform(X[:5] + 1))


def test_permutations():
    X, Y = reference.hard_data("plain", 25)
    options = {"sigma_x": 1.0, "permutations": 4}
    assert_as_on_the_cpu(lambda device: ks.independence_test(X, Y, **options, device=device).null)


@pytest.mark.parametrize("columns", [3, 70])
def test_shards_add_up(columns):
    pair = [Operand("", side, Rbf(5.0)) for side in reference.hard_data("plain", 80, columns)]

    def products(device):
        with using(device):
            walk, _ = walk_over([pair], [(0, 1)])
            return walk.products(
                tuple(map(sum, zip(*(walk.sums(k, 3) for k in range(3)), strict=True)))
            )

    assert_as_on_the_cpu(products)


def test_they_compile_for_an_h100_in_float64_and_within_its_registers():
    script = Path(__file__).with_name("compile_for_a_gpu.py")
    environment = os.environ | {"TRITON_INTERPRET": "0"}
    lines = subprocess.check_output([sys.executable, script], env=environment).splitlines()
    programs = list(map(json.loads, lines))
    assert {each["name"] for each in programs} == {"fill_pane", "walk_pair", "gather_item"}
    assert [each for each in programs if each["float32"] or each["spilled"]] == []
