import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch

import kernelsweep as ks
import reference
from kernelsweep.common import tensors

HAS_GPU = torch.cuda.is_available()
DEVICE, PLACE = ("cuda", "cuda") if HAS_GPU else ("torch", "cpu")
X, Y = reference.hard_data("plain", 400, 300)
MASK = np.arange(6) < np.arange(400)[:, None] % 6 + 1
CALLS = {
    "median": lambda x, y, **on: ks.estimate_sigma(x, **on),
    "neighbours": lambda x, y, **on: ks.estimate_sigma(x, "mean", percent=20, **on),
    "scott": lambda x, y, **on: ks.estimate_sigma(x, "scott", **on),
    "cka": lambda x, y, **on: ks.cka(x, y, **on),
    "images": lambda x, y, **on: ks.hsic(x.reshape(-1, 3, 10, 10), y, kernel="linear", **on),
    "layers": lambda x, y, **on: ks.cka_matrix((x, x * x, y), **on),
    "tokens": lambda x, y, **on: ks.cka_matrix((x.reshape(-1, 6, 50), y), mask=MASK, **on),
    "embedding": lambda x, y, **on: ks.KernelPCA(2, **on).fit(x).eigenvalues_,
    "projection": lambda x, y, **on: ks.KernelPCA(2, **on).fit(x[:50]).transform(x),
    "test": lambda x, y, **on: ks.independence_test(x, y, sigma_x=20, permutations=9, **on).null,
}


@pytest.fixture
def copied(monkeypatch):
    """The size of each piece of a user's tensor that goes to the host."""
    sizes, to_numpy = [0], tensors.to_numpy
    monkeypatch.setattr(tensors, "to_numpy", lambda t: sizes.append(t.numel()) or to_numpy(t))
    monkeypatch.setattr("kernelsweep.kpca.embedding.EXAMPLES", 50)
    return sizes


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_tensors_stay_where_they_are(call, copied):
    found = call(*(torch.tensor(side, device=PLACE) for side in (X, Y)), device=DEVICE)
    np.testing.assert_allclose(found, call(X, Y), rtol=1e-9, atol=1e-12)
    assert max(copied) < X.size / 4


def test_tall_linear_layers_stay_too(copied):
    tall = np.random.default_rng(0).normal(size=(2, 6000, 20)).cumsum(axis=0)
    found = ks.cka(*torch.tensor(tall, device=PLACE), kernel="linear", device=DEVICE)
    assert found == pytest.approx(ks.cka(*tall, kernel="linear"), abs=1e-12)
    assert max(copied) <= 6000


OTHERS = {
    "pooled test": lambda x, y, **on: ks.independence_test(x, y, **on).pvalue,
    "groups": lambda x, y, **on: ks.cka_interval(x, y, groups=np.arange(400) // 8, **on),
    "given": lambda x, y, **on: ks.cka_interval(x[:, 1:], y, given=x[:, :1], **on),
    "difference": lambda x, y, **on: ks.cka_interval(x, y, difference=True, **on),
    "columns": lambda x, y, **on: ks.cka(x, y, per_dimension=True, **on),
    "rows": lambda x, y, **on: ks.cka(x, y, sigma_x=abs(y[:, :1]) + 1, **on),
    "nystrom": lambda x, y, **on: ks.cka(x, y, approximation="nystrom", n_features=40, **on),
    "fourier": lambda x, y, **on: ks.KernelPCA(2, approximation="fourier", **on).fit_transform(x),
    "plain pca": lambda x, y, **on: ks.KernelPCA(2, kernel="cosine", **on).fit_transform(x),
    "function": lambda x, y, **on: ks.cka(x, y, kernel=lambda A, B: A @ B.T, **on),
    "labels": lambda x, y, **on: ks.cka(x, y > 0, kernel_y="delta", **on),
    "precomputed": lambda x, y, **on: ks.cka(x @ x.T, y @ y.T, kernel="precomputed", **on),
    "matrix": lambda x, y, **on: ks.kernel_matrix(x, x[:5], **on),
}


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
@pytest.mark.parametrize("call", OTHERS.values(), ids=OTHERS)
def test_every_other_route_takes_them(call, dtype):
    if dtype is torch.bfloat16 and call is OTHERS["precomputed"]:
        dtype = torch.float32
    pair = [torch.tensor(side[:, :4], dtype=dtype, device=PLACE) for side in (X, Y)]
    expected = call(*pair, device="cpu")
    np.testing.assert_allclose(call(*pair, device=DEVICE), expected, rtol=1e-5, atol=1e-7)


def test_a_gap_in_a_tensor_is_named():
    x = torch.tensor(X, device=PLACE)
    x[7, 2] = torch.nan
    with pytest.raises(ValueError, match=r"NaN.* at row 7, column 2"):
        ks.cka(x, Y, device=DEVICE)


def test_a_fitted_model_opens_with_no_pytorch(tmp_path):
    fitted = ks.KernelPCA(2, device=DEVICE).fit(x := torch.tensor(X, device=PLACE))
    expected = fitted.transform(x[:5])
    x.zero_()
    ks.save_model(fitted, tmp_path / "model.npz")
    np.testing.assert_allclose(ks.load_model(tmp_path / "model.npz").transform(X[:5]), expected)
    assert b"torch" not in pickle.dumps(fitted.set_params(device=None))
    np.testing.assert_allclose(pickle.loads(pickle.dumps(fitted)).transform(X[:5]), expected)


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
def test_tensors_on_a_gpu_choose_it(copied):
    ks.cka(torch.tensor(X, device="cuda"), Y)
    assert max(copied) < X.size / 4


def test_a_device_that_is_not_there():
    with pytest.raises(ValueError, match=r"no device 'gpu'; use .*\"cuda\""):
        ks.cka(X, Y, device="gpu")
    with pytest.raises(
        ValueError, match="last GPU here" if HAS_GPU else "needs a GPU, but PyTorch"
    ):
        ks.cka(X, Y, device=torch.device("cuda", 99))


def test_the_extra_is_needed_only_when_asked_for():
    script = """
import sys, numpy as np, kernelsweep as ks
X = np.eye(5).cumsum(0)
ks.cka(X, X, device="cpu"), ks.KernelPCA().fit(X), ks.cka_matrix((X, X)), ks.independence_test(X, X)
assert not {"torch", "triton"} & set(sys.modules)
sys.modules["torch"] = None
ks.cka(X, X), ks.cka(X, X, device="cuda")
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "ValueError: device 'cuda' needs PyTorch" in ran.stderr
