"""The whole study, timed against the original's loop and against a careful NumPy script.

    python benchmarks/study.py EMPTY_FOLDER

The two baselines would take days and hours, so each runs on one data set of every size and width,
on one core, and its total is extrapolated.
"""

import re
import subprocess
import sys
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform
from sklearn.gaussian_process.kernels import RBF
from sklearn.preprocessing import KernelCenterer
from threadpoolctl import threadpool_limits

from kernelsweep.common.threads import thread_count
from kernelsweep.data import generators

SIZES = list(product([50, 100, 500, 1000, 5000], [2, 3, 10, 50, 100]))
DRAWS_PER_SIZE = 100
PERCENTS = range(10, 100, 10)
RULES = [("scott", 0), ("silverman", 0), *(("median", percent) for percent in PERCENTS)]
MEASURES = ["hsic", "cka", "ka"]
SETTING = ["standardize", "bandwidth", "percent", "shared", "per_dimension", "measure"]


def size_rule(name, n, d):
    return (n if name == "scott" else n * (d + 2) / 4) ** (-1 / (d + 4))


def loop_score(X, Y, rule, percent, shared, per_dimension, measure):
    """One score as the original gets it: nothing is kept from one score to the next."""

    def sigma(data):
        if not percent:
            return size_rule(rule, *data.shape)
        ordered = np.sort(squareform(pdist(data, "sqeuclidean")))
        return np.median(ordered[:, percent * len(data) // 100])

    sigmas = [
        [sigma(c[:, None]) for c in side.T] if per_dimension else sigma(side) for side in (X, Y)
    ]
    sigmas = [np.mean(sigmas)] * 2 if shared else sigmas
    K, L = RBF(sigmas[0])(X), RBF(sigmas[1])(Y)
    if measure != "ka":
        K, L = KernelCenterer().fit_transform(K), KernelCenterer().fit_transform(L)
    scale = len(X) ** 2 if measure == "hsic" else np.linalg.norm(K) * np.linalg.norm(L)
    return np.sum(K * L) / scale


def loop_seconds(index, sides, ours):
    """One draw's 264 scores, from one score of each kind. The other settings take turns."""
    seconds = 0
    for turn, (by_percent, per_dimension) in enumerate(product([False, True], repeat=2), index):
        rule = RULES[2 + turn % 9] if by_percent else RULES[turn % 2]
        standardize, shared, measure = index % 2 == 0, index % 4 < 2, MEASURES[turn % 3]
        start = time.perf_counter()
        score = loop_score(*sides[standardize], *rule, shared, per_dimension, measure)
        seconds += (time.perf_counter() - start) * (9 if by_percent else 2) * 2 * 2 * 3
        np.testing.assert_allclose(
            ours[standardize, *rule, shared, per_dimension, measure], score, 1e-8
        )
    return seconds


def squared_distances(X, out):
    """One matrix product, with the norms folded into it."""
    norms, ones = np.square(X).sum(axis=1, keepdims=True), np.ones((len(X), 1))
    np.matmul(np.hstack([X, norms, ones]), np.hstack([-2 * X, ones, norms]).T, out=out)
    np.fill_diagonal(out, 0)
    return out


def column_sigma(ordered, k):
    """The median squared distance to the k-th neighbour, from a sorted column."""
    starts = np.searchsorted((ordered[:-k] + ordered[k:]) / 2, ordered)
    windows = np.clip([starts - 1, starts], 0, len(ordered) - k - 1)
    reach = np.maximum(ordered - ordered[windows], ordered[windows + k] - ordered)
    return np.median(reach.min(axis=0) ** 2)


def careful_sigmas(X, scratch):
    (n, d), columns = X.shape, np.sort(X.T)
    squared_distances(X, scratch).sort()
    sigmas = {}
    for rule, percent in RULES:
        k = percent * n // 100
        sigmas[rule, percent, False] = np.median(scratch[:, k]) if k else size_rule(rule, n, d)
        each = [column_sigma(c, k) if k else size_rule(rule, n, 1) for c in columns]
        sigmas[rule, percent, True] = np.array(each)
    return sigmas


def inner_products(matrices):
    return [np.vdot(matrices[a], matrices[b]) for a, b in ((0, 0), (0, 1), (1, 1))]


def careful_scores(sides):
    """Each sigma once, each pair of kernels once, and everything in place."""
    n = len(sides[False][0])
    matrices, scores = np.empty((2, n, n)), {}
    for standardize, pair in sides.items():
        found = [careful_sigmas(side, matrices[0]) for side in pair]
        for (rule, percent, per_dimension), shared in product(found[0], [False, True]):
            sigmas = [side[rule, percent, per_dimension] for side in found]
            sigmas = [np.mean(sigmas)] * 2 if shared else sigmas
            for side, sigma, K in zip(pair, sigmas, matrices, strict=True):
                squared_distances(side / (sigma * np.sqrt(2)), K)
                np.exp(np.negative(K, out=K), out=K)
            raw = inner_products(matrices)
            for K in matrices:  # Centring by algebra on the raw sums would lose up to five digits.
                means = K @ np.full(n, 1 / n)
                means -= means.mean() / 2
                K -= means
                K -= means[:, None]
            centred = inner_products(matrices)
            cosines = [form[1] / np.sqrt(form[0] * form[2]) for form in (centred, raw)]
            for measure, score in zip(MEASURES, [centred[1] / n**2, *cosines], strict=True):
                scores[standardize, rule, percent, shared, per_dimension, measure] = score
    return scores


def baselines(table):
    """Each one's extrapolated seconds. The loop's scores must equal ours."""
    loop = careful = 0
    gaps = []
    for index, (n, d) in enumerate(SIZES):
        name, axis = [("gaussian", "std"), ("student_t", "nu")][index % 2]
        point = {axis: 2 + index % 8, "samples": n, "dimensions": d, "trial": 1 + index % 5}
        draw = getattr(generators, name)(**point, seed=0)[:2]
        sides = {False: draw, True: [(side - side.mean(0)) / side.std(0) for side in draw]}
        rows = table[(table[list(point)] == pd.Series(point)).all(axis=1)]
        ours = dict(zip(map(tuple, rows[SETTING].to_numpy()), rows["score"], strict=True))

        loop += DRAWS_PER_SIZE * loop_seconds(index, sides, ours)
        start = time.perf_counter()
        scores = careful_scores(sides)
        careful += DRAWS_PER_SIZE * (time.perf_counter() - start)
        gaps += [abs(score - ours[key]) for key, score in scores.items()]
    print(
        f"largest gap between the careful script's {len(gaps):,} scores and ours: {max(gaps):.1e}"
    )
    return loop, careful


def main(folder):
    folder.mkdir(exist_ok=True)
    if any(folder.iterdir()):
        sys.exit(f"{folder} must be empty")
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "kernelsweep", "run", "study"], cwd=folder, check=True)
    wall = time.perf_counter() - start
    ours = wall * thread_count()

    logs = {
        path: re.findall(r"[\d.]+", path.read_text()) for path in folder.glob("results/logs/*/*")
    }
    jobs = pd.DataFrame(
        [(p.parent.name, *map(float, used)) for p, used in logs.items()],
        columns=["stage", "seconds", "MB"],
    )
    print(jobs.groupby("stage").agg({"seconds": "sum", "MB": "max"}))
    disk = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(f"{wall:.0f} s on {thread_count()} cores, with {disk / 1e9:.2f} GB of disk")
    print(
        f"outside the jobs' own work, idle cores included: {1 - jobs['seconds'].sum() / ours:.1%}"
    )

    with threadpool_limits(1):
        loop, careful = baselines(
            pd.read_csv(folder / "results/study/scores.csv").fillna({"percent": 0})
        )
    for name, seconds in ("the original's loop", loop), ("careful NumPy", careful):
        print(f"{name}: {seconds / 3600:.1f} CPU-hours, {seconds / ours:,.1f} times ours")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
