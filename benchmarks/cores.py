"""How the work scales with cores.

    python benchmarks/cores.py [PATTERN]

It times each row on 1, 2, 4… threads, up to this machine's, and checks that no bit changes. Under
Python 3.11 it also watches a run on one thread from another core, for the share of the time that
more cores cannot shorten: outside the threads' pieces, or within them but holding the GIL.
"""

import ctypes
import heapq
import os
import re
import statistics
import sys
import threading
import time
from unittest import mock

import numba
import numpy as np

import kernelsweep as ks
from kernelsweep.common import threads
from kernelsweep.common.blas import serial_blas

NODE = 16


def data(rows, columns):
    """Of a few factors, as real data is, so that its leading components stand apart."""
    random = np.random.default_rng(0)
    factors = random.normal(size=(rows, min(columns, 12))) * 0.8 ** np.arange(min(columns, 12))
    X = factors @ random.normal(size=(factors.shape[1], columns))
    X += 0.3 * random.normal(size=X.shape)
    return X, np.sin(X) + random.normal(size=X.shape)


def layers(X, Y):
    return ks.cka_matrix(*({k: side[k] for k in range(8)} for side in (X, Y))).to_numpy()


def stacked(rows, columns):
    return [np.tanh(side * np.arange(1, 9)[:, None, None] / 8) for side in data(rows, columns)]


def embed(**options):
    return lambda X, _: ks.KernelPCA(3, **options).fit_transform(X)


WORK = {
    "CKA, n 40,000, d 10": (ks.cka, data, 40_000, 10),
    "Median sigma, n 20,000, d 10": (lambda X, _: ks.estimate_sigma(X), data, 20_000, 10),
    "CKA, n 5,000, d 784": (ks.cka, data, 5000, 784),
    "Test of one bandwidth, n 2,000, d 10": (
        lambda X, Y: ks.independence_test(X, Y, sigma_x="median").null,
        *(data, 2000, 10),
    ),
    "The default test, n 2,000, d 10": (lambda *xy: ks.independence_test(*xy).null, data, 2000, 10),
    "Exact kernel PCA, n 10,000, d 3": (embed(), data, 10_000, 3),
    "Exact kernel PCA, n 10,000, d 784": (embed(), data, 10_000, 784),
    "Nyström kernel PCA, 30,000 × 784": (
        embed(approximation="nystrom", n_features=2000),
        *(data, 30_000, 784),
    ),
    "8 × 8 linear layers, n 5,000, d 512": (layers, stacked, 5000, 512),
}


def timed(call, count):
    os.environ["KERNELSWEEP_THREADS"], seconds = str(count), []
    for _ in range(4):
        start, answer = time.perf_counter(), call()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:]), np.asarray(answer).tobytes()


@numba.njit(nogil=True)
def sample(holder, state, counts):
    """Counts the looks that found (outside or inside a piece) × (the GIL free or held)."""
    while state[0] >= 0:
        counts[max(state[0], 0), int(holder() != 0)] += 1


def watched(call):
    """The shares that are serial and that hold the GIL, and the gain that they leave a node."""
    state, counts, regions = np.zeros(1, np.int64), np.zeros((2, 2), np.int64), []

    def spread(work, pieces, _):
        is_shared = len(pieces) > 1 and not state[0]
        regions.append(own := [])
        for piece in pieces:
            state[0] += is_shared
            start = time.perf_counter()
            with serial_blas:
                result = work(piece)
            own += [time.perf_counter() - start] * is_shared
            state[0] -= is_shared
            yield result

    address = ctypes.cast(ctypes.pythonapi._PyThreadState_UncheckedGet, ctypes.c_void_p).value
    holder = ctypes.CFUNCTYPE(ctypes.c_size_t)(address)
    sample(holder, state - 1, counts)
    sampler = threading.Thread(target=sample, args=(holder, state, counts))
    with mock.patch.object(threads, "_spread", spread):
        sampler.start()
        start = time.perf_counter()
        call()
        seconds, state[0] = time.perf_counter() - start, -1
    sampler.join()
    serial = 1 - sum(map(sum, regions)) / seconds
    held = (1 - serial) * counts[1, 1] / max(counts[1].sum(), 1)
    return serial, held, 1 / (serial + max(held, sum(map(makespan, regions)) / seconds))


def makespan(pieces):
    cores = [0.0] * NODE
    for seconds in pieces:
        heapq.heapreplace(cores, cores[0] + seconds)
    return max(cores)


def main(pattern=""):
    most = threads.thread_count()
    counts = sorted({most, *(2**k for k in range(most.bit_length()))})
    watches = sys.version_info[:2] == (3, 11) and most > 1  # Later ones hide the GIL's holder.
    more = ["serial", "holding the GIL", f"bound on {NODE} cores"] * watches
    print("| work |", " | ".join([*map(str, counts), "gain", *more]), "|")
    for name, (work, make, *shape) in WORK.items():
        if not re.search(pattern, name):
            continue
        inputs = make(*shape)

        def call(work=work, inputs=inputs):
            return work(*inputs)

        seconds, answers = zip(*(timed(call, count) for count in counts), strict=True)
        if len(set(answers)) > 1:
            sys.exit(f"{name}: the number of threads changed the answer")
        cells = [*(f"{each:.3f} s" for each in seconds), f"{seconds[0] / seconds[-1]:.2f}×"]
        if watches:
            os.environ["KERNELSWEEP_THREADS"] = str(NODE)  # The pieces that a node would get.
            serial, held, bound = np.median([watched(call) for _ in range(3)], axis=0)
            cells += [f"{serial:.1%}", f"{held:.1%}", f"{bound:.1f}×"]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
