"""`kernelsweep embed`: kernel PCA of a file, or its rows placed by a saved model."""

import io
from argparse import Namespace
from functools import partial
from pathlib import Path

import pandas as pd

from kernelsweep.analyses.embedding import embedding_3d, embedding_grid
from kernelsweep.analyses.embedding.fitted import Coordinates
from kernelsweep.analyses.spreadsheet import csv_bytes
from kernelsweep.analyses.stages.read import read_draw
from kernelsweep.analyses.stages.rendering import rendered
from kernelsweep.answers.direct import Direct, style_of
from kernelsweep.answers.options import analysis_of, dataset_of, files_of, swept_files
from kernelsweep.cli.answer_folder import AnswerFolder
from kernelsweep.cli.terminal import print_table, say
from kernelsweep.kpca.saved_model import load_model


def main(args: Namespace) -> None:
    folder = AnswerFolder(args)
    folder.write(_placed(args) if args.model else _fitted(args, folder))


def _fitted(args: Namespace, folder: AnswerFolder) -> dict[str, bytes]:
    direct = Direct(args)
    analysis, axes = analysis_of(args, "embedding"), swept_files(direct.dataset)
    plot = "embedding_3d" if (args.components or 2) >= 3 else "embedding_grid"
    is_own = "function" in analysis.get("kernel", ())
    extras = {"save_model": not is_own, "figures": {"embedding": {"plot": plot, "columns": axes}}}
    plan = direct.plan(analysis | extras)
    folder.require_room_for(plan.files)
    files = direct.files(plan)
    variance = pd.read_csv(io.BytesIO(files["variance.csv"]))
    variance["explained variance"] = variance["explained_variance_ratio"].map("{:.2%}".format)
    print_table(variance[[*axes, "component", "eigenvalue", "explained variance"]], "table")
    if (error := variance["error_estimate"].max()) >= 0:
        print(f"\nApproximate, to about {error:.2g} of their size.")
    say(["No model is saved, since a model holds no code."] if is_own else [])
    say(direct.notes(plan))
    return files


def _placed(args: Namespace) -> dict[str, bytes]:
    options, style = dataset_of(args), style_of(args)
    title = style.pop("title", None)
    if fixed := [*analysis_of(args, ""), *options.keys() & {"x", "divide_by", "samples"}][1:]:
        flag = fixed[0].replace("_", "-")
        raise ValueError(f"--{flag} does not go with --model, which is already fitted")
    model = load_model(args.model)
    axes, files, tables = swept_files(options), files_of(Path(options.pop("file"))), []
    labels = {"label_file": Path(options.pop("label_file"))} if args.label_file else {}
    for file in files:
        draw = read_draw({"file": file} | labels, options, model.layout)
        columns = Coordinates.of(
            coordinates := model.transform(draw.x.values, args.device), draw
        ).columns()
        tables.append(pd.DataFrame(dict.fromkeys(axes, str(file)) | columns))
        say(draw.notes)
    table, components = pd.concat(tables, ignore_index=True), coordinates.shape[1]
    plot = embedding_3d.draw if components >= 3 else partial(embedding_grid.draw, rows=())
    images = rendered(style, plot, table, columns=axes, title=title)
    say(images[0].notes)
    print(f"Projected {len(table):,} rows to {components} components.")
    figures = {f"figures/projected.{image.name}": image.content for image in images}
    return figures | {"projected.csv": csv_bytes(table)}
