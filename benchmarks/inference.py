"""The tests and layer-by-layer CKA, against their peers."""

from functools import partial

import numpy as np
from scipy.spatial.distance import pdist, squareform

import kernelsweep as ks
from harness import Comparison, Contest, gap

TEST = "Test of one bandwidth, 1,000 permutations, n = 1,000"
LAYERS = "12 × 12 layers, n = 5,000, d = 512"
PERMUTATIONS = 1000


def weakly_dependent():
    X, noise = np.random.default_rng(0).normal(size=(2, 1000, 10))
    return X, 0.07 * X + noise


def result_gap(ours, theirs):
    """The statistics' gap; infinite if the p-values differ by more than their draws explain."""
    statistic, pvalue = theirs
    return gap(ours.statistic, statistic) if gap(ours.pvalue, pvalue) < 0.08 else np.inf


def against_hyppo():
    from hyppo.independence import Hsic

    X, Y = weakly_dependent()

    def ours():
        sigma = ks.estimate_sigma(X)  # hyppo gives Y the bandwidth of X.
        return ks.independence_test(X, Y, permutations=PERMUTATIONS, sigma_x=sigma, sigma_y=sigma)

    # The statistic that its test reports differs from this by a term from the diagonal.
    statistic = Hsic().statistic(X, Y)

    def theirs(reps):
        return statistic, Hsic().test(X, Y, reps=reps, workers=-1, auto=False).pvalue

    return Contest(ours, partial(theirs, PERMUTATIONS), result_gap, warm_theirs=partial(theirs, 20))


def verdicts_differ(ours, pvalue):
    """Different tests need agree only on whether there is a relation."""
    return (ours.pvalue <= 0.01) != (pvalue <= 0.01)


def default_test(columns):
    from hyppo.independence import Hsic

    X, noise = np.random.default_rng(0).normal(size=(2, 1000, columns))
    Y = 0.3 * X + noise

    def theirs(reps):
        return Hsic().test(X, Y, reps=reps, workers=-1, auto=False).pvalue

    ours = partial(ks.independence_test, X, Y)
    return Contest(ours, partial(theirs, 999), verdicts_differ, warm_theirs=partial(theirs, 20))


def given_test(method, rows):
    from causallearn.utils.cit import CIT

    rng = np.random.default_rng(0)
    Z, (e, f, common) = rng.normal(size=(rows, 3)), rng.normal(size=(3, rows))
    x, y = Z.sum(axis=1) + np.array([e, f]) + common
    table = np.column_stack([x, y, Z])

    def theirs(count):
        return CIT(table[:count], method)(0, 1, [2, 3, 4])

    ours = partial(ks.independence_test, x, y, given=Z)
    return Contest(ours, partial(theirs, rows), verdicts_differ, warm_theirs=partial(theirs, 200))


def unit_u_centred(K):
    n = len(K)
    np.fill_diagonal(K, 0)
    means = K.sum(axis=1) / (n - 2)
    means -= means.sum() / (2 * n - 2)
    K -= means
    K -= means[:, None]
    np.fill_diagonal(K, 0)
    K /= np.linalg.norm(K)
    return K


def against_indexing():
    X, Y = weakly_dependent()
    K, L = (
        unit_u_centred(np.exp(-(squareform(distances / np.median(distances)) ** 2) / 2))
        for distances in (pdist(X), pdist(Y))
    )

    by_rows, by_both = np.empty_like(L), np.empty_like(L)

    def reordered(order):
        """Two unchecked takes into standing buffers beat `np.ix_`."""
        return L.take(order, 0, by_rows, "clip").take(order, 1, by_both, "clip")

    def theirs():
        rng, observed = np.random.default_rng(0), np.vdot(K, L)
        orders = (rng.permutation(len(K)) for _ in range(PERMUTATIONS))
        reached = sum(np.vdot(K, reordered(order)) >= observed for order in orders)
        return observed, (1 + reached) / (1 + PERMUTATIONS)

    return Contest(
        partial(ks.independence_test, X, Y, permutations=PERMUTATIONS, sigma_x="median"),
        theirs,
        result_gap,
    )


def networks(rows=5000, width=512, depth=12):
    """The float32 activations of two random networks on the same inputs."""
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((rows, width), dtype=np.float32)

    def network():
        layers = [inputs]
        for _ in range(depth):
            weights = rng.standard_normal((width, width), dtype=np.float32) / width**0.5
            layers.append(np.tanh(layers[-1] @ weights))
        return layers[1:]

    return network(), network()


def layers_contest(kernel, peer, tolerance, corner=12):
    """The peer scores the first `corner` layers of each network."""
    xs, ys = networks()
    return Contest(
        partial(ks.cka_matrix, dict(enumerate(xs)), dict(enumerate(ys)), kernel=kernel),
        partial(peer, xs[:corner], ys[:corner]),
        lambda ours, theirs: np.abs(ours.to_numpy()[:corner, :corner] - np.asarray(theirs)).max(),
        tolerance,
        warm_theirs=partial(peer, xs[:1], ys[:1]),
        peer_share=corner**2 / 144,
    )


def cached_numpy(kernel, xs, ys):
    """Each kernel built once and in place, then one matrix product for all the pairs."""
    n = len(xs[0])
    upper = np.triu(np.ones((n, n), dtype=bool), 1)
    kernels = np.empty((len(xs) + len(ys), n, n))
    for K, layer in zip(kernels, xs + ys, strict=True):
        X = layer.astype(np.float64)
        np.matmul(X, X.T, out=K)
        if kernel == "rbf":
            halves = K.diagonal() / 2
            K -= halves
            K -= halves[:, None]
            K /= -2 * np.median(K[upper], overwrite_input=True)
            np.exp(K, out=K)
        unit_u_centred(K)
    flat = kernels.reshape(len(kernels), -1)
    return flat[: len(xs)] @ flat[len(xs) :].T


def against_cached_numpy(kernel):
    return layers_contest(kernel, partial(cached_numpy, kernel), 1e-9)


def against_pytorch_cka():
    """It has the linear kernel only, and works in the activations' float32."""
    import torch
    from cka import cka_from_features

    def peer(xs, ys):
        return cka_from_features(*([torch.from_numpy(x) for x in side] for side in (xs, ys)))

    return layers_contest("linear", peer, 1e-3)


def against_ckatorch(kernel):
    """It scores a pair at a time. Its median includes the diagonal, which moves sigma a little."""
    import torch
    from ckatorch import cka_base

    def peer(xs, ys):
        left, right = ([torch.from_numpy(x).double() for x in side] for side in (xs, ys))
        return [[float(cka_base(x, y, kernel, unbiased=True)) for y in right] for x in left]

    return layers_contest(kernel, peer, 1e-5, corner=2)


CKATORCH = "ckatorch (4 of the 144 pairs timed)"
CACHED = "NumPy with each kernel cached"
COMPARISONS = [
    *(
        Comparison(
            f"The default test, n = 1,000, d = {d}",
            "hyppo's `Hsic().test(auto=False)`",
            partial(default_test, d),
        )
        for d in (1, 10)
    ),
    *(
        Comparison(
            f"Test given 3 columns, n = {rows:,}",
            f"causal-learn's {method.upper()}",
            partial(given_test, method, rows),
        )
        for method, rows in (("kci", 2000), ("rcit", 2000), ("rcit", 50_000))
    ),
    Comparison(TEST, "hyppo's `Hsic().test(auto=False)`", against_hyppo),
    Comparison(TEST, "NumPy indexing on prebuilt kernels", against_indexing),
    Comparison(f"{LAYERS}, linear", "pytorch-cka, in float32", against_pytorch_cka),
    Comparison(f"{LAYERS}, linear", CKATORCH, partial(against_ckatorch, "linear")),
    Comparison(f"{LAYERS}, linear", CACHED, partial(against_cached_numpy, "linear")),
    Comparison(f"{LAYERS}, RBF", CKATORCH, partial(against_ckatorch, "rbf")),
    Comparison(f"{LAYERS}, RBF", CACHED, partial(against_cached_numpy, "rbf")),
]
