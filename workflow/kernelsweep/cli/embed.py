"""`kernelsweep embed`: kernel PCA of a file, or its rows placed by a saved model."""

from argparse import Namespace
from functools import partial
from pathlib import Path

import pandas as pd

from kernelsweep.analyses.embedding import embedding_3d, embedding_grid
from kernelsweep.analyses.embedding.fitted import Coordinates, Fit
from kernelsweep.analyses.spreadsheet import csv_bytes
from kernelsweep.analyses.stages.read import read_draw
from kernelsweep.cli.answer_folder import AnswerFolder
from kernelsweep.cli.direct import Direct
from kernelsweep.cli.options import analysis_of, dataset_of
from kernelsweep.cli.terminal import print_columns, say
from kernelsweep.kpca.saved_model import load_model
from kernelsweep.plotting.export import render


def main(args: Namespace) -> None:
    folder = AnswerFolder(args)
    folder.write(_placed(args) if args.model else _fitted(args, folder))


def _fitted(args: Namespace, folder: AnswerFolder) -> dict[str, bytes]:
    direct = Direct(args, dataset_of(args))
    figure = {"plot": "embedding_3d" if (args.components or 2) >= 3 else "embedding_grid"}
    extras = {"save_model": True, "figures": {"embedding": figure}}
    plan = direct.plan(analysis_of(args, "embedding") | extras)
    folder.require_room_for(plan.files)
    files = direct.files(plan)
    fit: Fit = direct.first(plan, "embed")
    ratios = (f"{ratio:.2%}" for ratio in fit.explained_variance_ratio)
    rows = zip(range(1, len(fit.eigenvalues) + 1), fit.eigenvalues, ratios, strict=True)
    print_columns([("component", "eigenvalue", "explained variance"), *rows])
    if fit.error_estimate is not None:
        print(f"\nApproximate, to about {fit.error_estimate:.2g} of their size.")
    say(direct.notes(plan))
    return files


def _placed(args: Namespace) -> dict[str, bytes]:
    options = dataset_of(args)
    if fixed := [*analysis_of(args, ""), *options.keys() & {"x", "divide_by", "samples"}][1:]:
        flag = fixed[0].replace("_", "-")
        raise ValueError(f"--{flag} does not go with --model, which is already fitted")
    model = load_model(args.model)
    paths = {key: Path(options.pop(key)) for key in options.keys() & {"file", "label_file"}}
    draw = read_draw(paths, options, model.layout)
    coordinates = model.transform(draw.x.values)
    table, count = pd.DataFrame(Coordinates.of(coordinates, draw).columns()), coordinates.shape[1]
    plot = embedding_3d.draw if count >= 3 else partial(embedding_grid.draw, rows=())
    images = render(plot(table, columns=()))
    print(f"Projected {draw.rows:,} rows to {count} components.")
    say(draw.notes)
    figures = {f"figures/projected.{suffix}": image for suffix, image in images.items()}
    return figures | {"projected.csv": csv_bytes(table)}
