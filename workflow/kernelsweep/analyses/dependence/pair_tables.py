"""The table stage of a dependence analysis: scores.csv and sigmas.csv."""

import numpy as np
import pandas as pd

from kernelsweep.analyses.frames import SweepLayout, as_csv, as_frame, as_text, with_axes
from kernelsweep.analyses.score_rows import ScoreBlock, notes_on, score_rows, scored_draws
from kernelsweep.runner.output import Output


def run(sweep: SweepLayout, blocks: list[ScoreBlock]) -> list[Output]:
    draws, each = scored_draws(blocks), len(sweep["measures"])
    sigmas = pd.DataFrame(
        (
            (draw.point, cell, *pair, used, about.mutual_information)
            for draw in draws
            for about in [draw.scored.about]
            for cell, pair, used in zip(draw.cells, about.sigmas, about.rows_used, strict=True)
        ),
        columns=["point", "cell", "sigma_x", "sigma_y", "rows_used", "mutual_information"],
    ).astype({"rows_used": "Int64"})
    scores = score_rows(draws, sweep["measures"])
    scores = scores.drop(columns="adjusted_pvalue", errors="ignore")
    information = sigmas.pop("mutual_information").to_numpy()
    scores.insert(list(scores).index("note"), "mutual_information", np.repeat(information, each))
    many = [
        side for side in "yx" if any(type(c.get(f"sigma_{side}")) is dict for c in sweep["cells"])
    ]
    for side in many:  # Their values are only in sigmas.csv, so both tables also name them.
        given = (cell.get(f"sigma_{side}") for cell in sweep["cells"])
        names = {k: as_text(sigma) for k, sigma in enumerate(given) if isinstance(sigma, dict)}
        for table in scores, sigmas:
            table.insert(2, f"sigmas_{side}", table["cell"].map(names))
    for side in "sigma_y", "sigma_x":
        lone = [
            float(text) if text and " " not in text else np.nan for text in sigmas[side].tolist()
        ]
        scores.insert(2 + len(many), side, np.repeat(lone, each))
    absent = [
        name for name in ("error_estimate", "mutual_information") if scores[name].isna().all()
    ]
    table = with_axes(sweep, [scores.drop(columns=absent)])
    frame = as_frame(table, notes_on(draws, table))
    return [frame, as_csv("scores", table), as_csv("sigmas", with_axes(sweep, [sigmas]))]
