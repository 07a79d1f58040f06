"""Data on which a test's level, power and interval are measured."""

import numpy as np
from scipy.signal import lfilter


def autoregressive(rng, rho, shape):
    """Along the last axis, past the burn-in, with variance 1."""
    steps = rng.normal(size=(*shape[:-1], shape[-1] + 400))
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], steps)[..., 400:]


def independent(rng, design):
    X, Y = {
        "normal, 20 rows": lambda: rng.normal(size=(2, 20)),
        "normal, 1,000 rows": lambda: rng.normal(size=(2, 1000)),
        "Cauchy, 60 × 2": lambda: rng.standard_cauchy((2, 60, 2)),
        "wide, 40 × 500": lambda: rng.normal(size=(2, 40, 500)),
        "binary, 60 rows": lambda: 1.0 * (rng.random((2, 60)) < 0.3),
    }[design]()
    return {"X": X, "Y": Y}


def ordered(rng, design):
    """Two unrelated series of 200 rows, with nothing to say that they are series."""
    noise, trend = rng.normal(size=(2, 200)), np.linspace(0, 1, 200)
    X, Y = {
        "AR(0.5)": lambda: autoregressive(rng, 0.5, (2, 200)),
        "AR(0.9)": lambda: autoregressive(rng, 0.9, (2, 200)),
        "AR(0.98) under noise": lambda: (
            autoregressive(rng, 0.98, (2, 200)) + noise * [[3**0.5], [0]]
        ),
        "sorted by visit": lambda: noise + np.tile(rng.normal(size=(2, 20)), 10),
        "sorted by subject": lambda: noise + np.repeat(rng.normal(size=(2, 20)), 10, axis=1),
        "a step each": lambda: noise + 2 * (trend > rng.uniform(0.15, 0.85, (2, 1))),
        "a faint trend": lambda: noise + trend,
        "random walks": lambda: noise.cumsum(axis=1),
        "drift": lambda: (noise + 0.3).cumsum(axis=1),
    }[design]()
    return {"X": X, "Y": Y}


def grouped(rng, design, subjects):
    """200 rows, of subjects that are named. X and Y are unrelated, but for `related`."""
    shape = 2, subjects, 200 // subjects
    noise, levels = rng.normal(size=shape), rng.normal(size=(2, subjects, 1))
    # r = 0.5 within the subjects, against the opposite trend between them.
    related = [noise[0] + 2 * levels[0], noise[0] / 2 + noise[1] * 0.75**0.5 - 2 * levels[0]]
    X, Y = {
        "a level each": lambda: levels + noise,
        "AR(0.8) within": lambda: levels + autoregressive(rng, 0.8, shape),
        "a slope each": lambda: noise + levels * np.linspace(0, 9, shape[2]),
        "between": lambda: levels + noise * [[[0]], [[1]]],
        "related": lambda: related,
    }[design]()
    return {"X": X.ravel(), "Y": Y.ravel(), "groups": np.repeat(np.arange(subjects), shape[2])}


def confounded(rng, family, columns, effect, samples=400):
    """X and Y both depend on Z. With no `effect`, that is all that they share."""
    Z, (e, f, common) = rng.normal(size=(samples, columns)), rng.normal(size=(3, samples))
    s = Z.sum(axis=1) / np.sqrt(columns)
    if family == "spread":
        f = f + 0.24 * effect * (e**2 - 1)
    else:
        e, f = e + 0.4 * effect * common, f + 0.4 * effect * common
    X, Y = {
        "linear": (s + e, s + f),
        "curved": (np.sin(2 * s) + e / 2, s**2 + f / 2),
        "tangled": (np.tanh(s + e), (s + f) ** 3),
        "spread": ((1 + np.abs(s)) * e, (1 + np.abs(s)) * f),
    }[family]
    return {"X": X, "Y": Y, "given": Z}


def related(rng, strength, columns, samples):
    X, noise = rng.normal(size=(2, samples, columns))
    return X, strength * X + noise
