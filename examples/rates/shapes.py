"""The dependent simulations of hyppo, with their noise. This file needs `pip install hyppo`."""

import inspect

from hyppo.tools import SIMULATIONS


def draw(rng, shape, samples, columns):
    """hyppo draws from NumPy's global generator, which the pipeline has seeded."""
    simulate = SIMULATIONS[shape]
    noise = {"noise": True} if "noise" in inspect.signature(simulate).parameters else {}
    return simulate(samples, columns, **noise)
