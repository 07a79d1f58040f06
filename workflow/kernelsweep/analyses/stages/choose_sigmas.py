"""The sigma stage: each rule's bandwidth for each variable of each draw."""

from collections.abc import Iterable

import numpy as np

from kernelsweep.analyses.stages.draw_view import (
    Draws,
    DrawView,
    Setting,
    for_draws,
    rule_key,
    rule_of,
)
from kernelsweep.analyses.stages.parts import ChosenSigmas
from kernelsweep.kernels.bandwidth import estimate_sigmas


def run(draws: Draws, rules: list[Setting]) -> Iterable[ChosenSigmas]:
    def of_draw(view: DrawView) -> ChosenSigmas:
        if view.has_gaps:  # Each pair will choose from its own rows.
            return ChosenSigmas([], np.empty(0))
        rows: list[list[np.ndarray]] = [[] for _ in rules]
        for standardized in {cell["standardize"] for cell in rules}:
            own = {
                k: rule
                for k, cell in enumerate(rules)
                if cell["standardize"] == standardized and (rule := rule_of(cell))
            }
            for variable in (each for side in view.variables(standardized) for each in side):
                found = estimate_sigmas(variable.values, list(own.values()), view.seed)
                for k, sigma in zip(own, found, strict=True):
                    rows[k].append(np.broadcast_to(sigma, variable.values.shape[1]))
        return ChosenSigmas(list(map(rule_key, rules)), np.array(list(map(np.concatenate, rows))))

    return for_draws(draws, of_draw)
