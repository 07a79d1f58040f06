"""The library leaves its host as it found it, and its threads change no bit."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import kernelsweep as ks
import reference
from kernelsweep.common.blas import serial_blas
from kernelsweep.common.blocks import shared_product
from kernelsweep.common.threads import in_order, thread_count


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.fixture
def three_blas_threads():
    ks.KernelPCA()  # SciPy's BLAS loads with it.
    with threadpool_limits(3, "blas"):
        assert blas_threads() == {3}
        yield


def test_blas_is_serial_on_a_second_thread_though_the_first_set_its_limit(three_blas_threads):
    with ThreadPoolExecutor(1) as other:
        seen = other.submit(lambda: list(in_order(lambda _: blas_threads(), range(4)))).result()
    assert seen == [{1}] * 4
    assert blas_threads() == {3}


def test_overlapping_calls_restore_it_whichever_ends_last(three_blas_threads):
    with ThreadPoolExecutor(1) as other:
        with serial_blas:
            other.submit(serial_blas.__enter__).result()
        assert blas_threads() == {1}
        other.submit(serial_blas.__exit__).result()
    assert blas_threads() == {3}


def test_the_host_s_own_threads_can_still_set_it():
    def limited():
        with threadpool_limits(3, "blas"):
            return blas_threads()

    ks.KernelPCA().fit(np.eye(5))
    with ThreadPoolExecutor(1) as other:
        assert other.submit(limited).result() == {3}


def test_a_loop_that_is_left_unfinished_holds_nothing(three_blas_threads, monkeypatch):
    monkeypatch.setenv("KERNELSWEEP_THREADS", "1")
    results = iter(in_order(str, range(9)))
    assert (next(results), blas_threads()) == ("0", {3})


def test_fits_at_once_give_the_bits_of_one_and_leave_no_thread(three_blas_threads):
    X, _ = reference.hard_data("plain", 1500, 200)
    before, alone = threading.active_count(), ks.KernelPCA(3).fit_transform(X)
    with ThreadPoolExecutor(3) as pool:
        for found in pool.map(lambda _: ks.KernelPCA(3).fit_transform(X), range(3)):
            assert np.array_equal(found, alone)
    assert (blas_threads(), threading.active_count()) == ({3}, before)


FORKS = """
import os, signal, threading, numpy as np, kernelsweep as ks
from threadpoolctl import threadpool_info, threadpool_limits
from kernelsweep.common.blas import serial_blas

X = np.random.default_rng(0).normal(size=(40, 200))
expected = ks.cka(X, X**2)
threadpool_limits(3, "blas")

def enter_and_leave():
    while True:
        with serial_blas:
            pass

threading.Thread(target=enter_and_leave, daemon=True).start()
for _ in range(40):
    if not (child := os.fork()):
        signal.alarm(20)
        counts = {each["num_threads"] for each in threadpool_info()}
        os._exit(counts != {3} or ks.cka(X, X**2) != expected)
    assert os.waitpid(child, 0)[1] == 0
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_fork_beside_a_working_thread_neither_hangs_nor_inherits_its_limit():
    subprocess.run([sys.executable, "-c", FORKS], check=True)


def test_threads_keep_to_the_cores_that_were_granted(monkeypatch):
    for name in "KERNELSWEEP_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert thread_count() == 1


def data(rows, columns):
    return reference.hard_data("heavy tails", rows, columns)


WORK = {
    "narrow": lambda: ks.cka_interval(*data(3100, 5)),
    "wide": lambda: ks.cka(*data(1300, 900)),
    "few rows": lambda: ks.cka(*data(300, 5000)),
    "neighbours": lambda: ks.estimate_sigma(data(3000, 4)[0], percent=30),
    "layers": lambda: ks.cka_matrix(tuple(np.split(data(5000, 1200)[0], 4, axis=1))),
    "test": lambda: ks.independence_test(*data(700, 3), sigma_x=1.0).null,
    "pooled test": lambda: ks.independence_test(*data(9000, 2)).null,
    "features": lambda: ks.cka(*data(2000, 9), approximation="nystrom", n_features=700),
    "exact embedding": lambda: ks.KernelPCA(20).fit_transform(data(4000, 3)[0]),
    "nystrom embedding": lambda: ks.KernelPCA(approximation="nystrom").fit_transform(
        data(9000, 9)[0]
    ),
}


@pytest.mark.parametrize("work", WORK.values(), ids=WORK)
def test_one_thread_and_sixteen_give_the_same_bits(work, monkeypatch):
    found = []
    for count in "1", "16":
        monkeypatch.setenv("KERNELSWEEP_THREADS", count)
        found.append(np.asarray(work()).tobytes())
    assert found[0] == found[1]


@pytest.mark.parametrize("shape", [(7, 90_000, 30), (3000, 300, 20), (20, 300, 3000), (3, 4, 5)])
def test_a_shared_product_is_the_product(shape):
    left, right = (np.random.default_rng(0).normal(size=size) for size in (shape[:2], shape[1:]))
    np.testing.assert_allclose(shared_product(left, right), left @ right, atol=1e-10)


def test_linear_scores_of_columns_too_many_for_partial_sums():
    X, Y = np.random.default_rng(0).normal(size=(2, 9000, 1100)).cumsum(axis=0)
    x, y = X - X.mean(axis=0), Y - Y.mean(axis=0)
    expected = np.square(x.T @ y).sum() / 9000**2
    assert ks.hsic(X, Y, kernel="linear") == pytest.approx(expected, rel=1e-11)
