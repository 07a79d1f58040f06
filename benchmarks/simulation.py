"""The rates of other tests, on the draws of examples/rates, for docs/inference.md.

python benchmarks/simulation.py shapes|given

It needs hyppo and causal-learn. Rates are percentages, at the 5% level.
"""

import argparse
import runpy
import warnings
from functools import cache
from itertools import product
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML
from threadpoolctl import threadpool_limits

STUDY = Path(__file__).parents[1] / "examples/rates"
LEVEL, PERMUTATIONS = 0.05, 39
DATASETS = YAML(typ="safe").load(STUDY / "config.yaml")["kernelsweep"]["datasets"]


@cache
def generator(file, name):
    return runpy.run_path(str(STUDY / file))[name]


def mgc(shape, columns, seed):
    from scipy.stats import multiscale_graphcorr

    np.random.seed(np.random.SeedSequence(seed).spawn(1)[0].generate_state(4))
    X, Y = (1.0 * side for side in generator("shapes.py", "draw")(None, shape, 50, columns))
    with warnings.catch_warnings(action="ignore"):
        return multiscale_graphcorr(
            X, Y, reps=PERMUTATIONS, is_twosamp=False, random_state=seed
        ).pvalue


def kci(family, columns, effect, seed):
    from causallearn.utils.cit import CIT

    drawn = generator("designs.py", "confounded")(
        np.random.default_rng(seed), family, columns, effect
    )
    table = np.column_stack(list(drawn.values()))
    return CIT(table, "kci")(0, 1, list(range(2, 2 + columns)))


def shapes(pool):
    for columns in 1, 5:
        draws = product(DATASETS["shapes"]["parameters"]["shape"], [columns], range(1, 41))
        power = np.mean(np.array(pool.starmap(mgc, draws)) <= LEVEL)
        print(f"MGC, n = 50, d = {columns}: {100 * power:.1f}", flush=True)


def given(pool):
    """Power at equal level takes each test's threshold from its own draws without an effect."""
    for columns, family in product((1, 3, 6), DATASETS["confounded"]["parameters"]["family"]):
        null, related = (
            np.array(pool.starmap(kci, product([family], [columns], [effect], range(1, 201))))
            for effect in (0, 1)
        )
        rates = null <= LEVEL, related <= LEVEL, related <= np.quantile(null, LEVEL)
        print("KCI", family, columns, *(f"{100 * each.mean():.1f}" for each in rates), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=("shapes", "given"))
    study = {"shapes": shapes, "given": given}[parser.parse_args().study]
    with Pool(initializer=threadpool_limits, initargs=(1,)) as workers:
        study(workers)
