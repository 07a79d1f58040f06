"""Against finite differences of the plain score, and against PyTorch on whole matrices."""

import numpy as np
import pytest
import torch

import kernelsweep as ks
import reference
from kernelsweep.backends.gpu import panes

pytestmark = [
    pytest.mark.every_device,
    pytest.mark.filterwarnings("ignore::kernelsweep.common.errors.CollapsedKernelWarning"),
]


@pytest.fixture
def tensors(device, monkeypatch):
    monkeypatch.setattr(panes, "most_values", lambda device: 1000)  # Several bands.
    place = "cuda" if device == "cuda" else "cpu"
    return lambda *arrays: [torch.tensor(a, device=place, requires_grad=True) for a in arrays]


def assert_is_the_slope(score, tensors, *arrays, step=1e-6):
    given = tensors(*arrays)
    found = score(*given)
    assert found.item() == pytest.approx(score(*arrays), rel=1e-9)
    (3 * found).backward()
    for k, tensor in enumerate(given):
        direction = np.random.default_rng(k).normal(size=tensor.shape)
        ends = [[*arrays[:k], arrays[k] + s * direction, *arrays[k + 1 :]] for s in (step, -step)]
        slope = (score(*ends[0]) - score(*ends[1])) / (2 * step)
        along = (tensor.grad.cpu().numpy() * direction).sum() / 3
        assert along == pytest.approx(slope, rel=2e-5, abs=1e-9 * abs(found.item()) / step * 1e-6)


SCORES = {
    "hsic": ks.hsic,
    "cka": ks.cka,
    "ka": ks.ka,
    "hsic_unbiased": lambda *pair, **options: ks.hsic(*pair, unbiased=True, **options),
    "cka_unbiased": lambda *pair, **options: ks.cka(*pair, unbiased=True, **options),
}
KERNELS = ["rbf", "linear", "poly", "matern", "laplacian", "distance", "sigmoid", "cosine"]


@pytest.mark.parametrize("measure", SCORES)
@pytest.mark.parametrize("kernel", KERNELS)
def test_every_measure_and_kernel(measure, kernel, tensors):
    pair = reference.hard_data("plain", 30)
    assert_is_the_slope(lambda X, Y: SCORES[measure](X, Y, kernel=kernel), tensors, *pair)


RULES = [
    {"sigma_x": "mean", "sigma_y": "scott"},
    {"sigma_x": "mean", "percent": 30},
    {"percent": 10, "convention": "half"},
    {"sigma_y": "silverman", "convention": "notebook"},
    {"per_dimension": True},
    {"per_dimension": True, "shared": True, "percent": 50},
    {"shared": True, "sigma_y": 2.0},
    {"gamma": 0.2},
    {"sigma_x": 1e4, "sigma_y": 0.1},
]


@pytest.mark.parametrize("rows", [30, 31])
@pytest.mark.parametrize("options", RULES, ids=str)
def test_it_follows_the_rule_s_sigma(options, rows, tensors):
    pair = reference.hard_data("plain", rows)
    assert_is_the_slope(lambda X, Y: ks.cka(X, Y, unbiased=True, **options), tensors, *pair)


@pytest.mark.parametrize("shape", [(), (3,), (30, 1)])
def test_a_sigma_can_be_learnt(shape, tensors):
    X, Y = reference.hard_data("plain", 30)
    sigma = np.asarray(np.random.default_rng(0).uniform(1, 2, shape))
    assert_is_the_slope(lambda s: ks.hsic(X, Y, sigma_x=s), tensors, sigma)
    assert_is_the_slope(lambda X, s: ks.hsic(X, Y, sigma_x=s), tensors, X, sigma)


def test_images_against_labels_one_column_and_extreme_units(tensors):
    images = np.random.default_rng(0).normal(size=(30, 2, 9, 9))
    labels = np.arange(30) % 3
    assert_is_the_slope(lambda X: ks.cka(X, labels, kernel_y="delta"), tensors, images)
    assert_is_the_slope(ks.hsic, tensors, images[:, 0, 0, 0], images[:, 0, 0, 0] ** 2)
    X, Y = reference.hard_data("plain", 30)
    assert_is_the_slope(lambda X: ks.hsic(X * 1e60, Y, kernel="linear"), tensors, X)


@pytest.mark.parametrize("kind", reference.HARD_KINDS)
def test_hard_data_as_pytorch_has_it_on_whole_matrices(kind, tensors):
    def centred(Z):
        K = torch.exp(-(Z[:, None] - Z).square().sum(2) / 8)
        return K - K.mean(0) - K.mean(1, keepdim=True) + K.mean()

    X, Y = tensors(*reference.hard_data(kind, 60))
    expected = torch.autograd.grad((centred(X) * centred(Y)).mean(), [X, Y])
    found = torch.autograd.grad(ks.hsic(X, Y, sigma_x=2.0, sigma_y=2.0), [X, Y])
    for ours, theirs in zip(found, expected, strict=True):
        torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-7 * theirs.abs().max().item())
    assert all(
        g.isfinite().all() for g in torch.autograd.grad(ks.cka(X, Y, kernel="matern"), [X, Y])
    )


def test_a_precomputed_kernel_passes_it_on(tensors):
    X, Y = reference.hard_data("plain", 30)
    assert_is_the_slope(lambda X: ks.cka(X @ X.T, Y @ Y.T, kernel="precomputed"), tensors, X)


def test_a_penalty_trains():
    torch.manual_seed(0)
    X = torch.randn(100, 4)
    layer = torch.nn.Linear(4, 2)
    optimiser, penalties = torch.optim.Adam(layer.parameters(), lr=0.05), []
    for _ in range(40):
        penalties.append(ks.cka(layer(X), X[:, 0]))
        optimiser.zero_grad()
        penalties[-1].backward()
        optimiser.step()
    assert penalties[0].dtype == torch.float32
    assert penalties[-1] < penalties[0] / 3


def test_where_there_is_none_it_is_never_silent(tensors):
    X, Y = tensors(*reference.hard_data("plain", 30))
    with pytest.raises(ValueError, match=r"approximate score has no gradient.*detach"):
        ks.hsic(X, Y, approximation="nystrom")
    with pytest.raises(ValueError, match="own kernel function has no gradient"):
        ks.hsic(X, Y, kernel=lambda A, B: A @ B.T)
    with pytest.raises(RuntimeError, match="no second"):
        torch.autograd.grad(ks.hsic(X, Y), X, create_graph=True)
    with torch.no_grad():
        assert type(ks.hsic(X, Y)) is float
