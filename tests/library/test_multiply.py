import numpy as np
import pytest

from kernelsweep.backends.cpu import multiply
from kernelsweep.backends.cpu.multiply import product


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("rows", "depth", "columns"), [(3, 5, 2), (133, 300, 129), (67, 2100, 31), (2000, 2049, 1)]
)
def test_products_of_any_layout_are_exact_on_whole_numbers(
    dtype, rows, depth, columns, monkeypatch
):
    # Our own loop must run here, whatever the processor and however small the product.
    for name, value in {"_HAS_REGISTERS": True, "_LEAST_ROWS": 0, "_LEAST_WORK": 0}.items():
        monkeypatch.setattr(multiply, name, value)
    random = np.random.default_rng(0)
    left = random.integers(-9, 9, (rows, depth + 1)).astype(dtype)[:, 1:]
    right = random.integers(-9, 9, (depth, columns)).astype(dtype)
    for a, b in ((left, right), (np.asfortranarray(left), np.asfortranarray(right))):
        assert product(a, b).dtype == dtype
        np.testing.assert_array_equal(product(a, b), left @ right)
    np.testing.assert_array_equal(product(left[:133], left[:133].T), left[:133] @ left[:133].T)
