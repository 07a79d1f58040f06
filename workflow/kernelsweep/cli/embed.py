"""`kernelsweep embed`: kernel PCA of a file, or its rows placed by a saved model."""

from argparse import Namespace
from pathlib import Path

from kernelsweep.cli.columns import print_columns, say
from kernelsweep.cli.direct import Direct, write_results
from kernelsweep.cli.options import analysis_of, dataset_of
from kernelsweep.files.spreadsheet import csv_bytes
from kernelsweep.kpca.saved_model import load_model
from kernelsweep.stages.coordinates import coordinate_table
from kernelsweep.stages.drawing import drawn
from kernelsweep.stages.read import read_record
from kernelsweep.stages.task import Task


def main(args: Namespace) -> None:
    if args.model:
        _project(args)
        return
    direct = Direct(args, dataset_of(args))
    figures = {"embedding": {"plot": _plot(args.components or 2)}}
    publication = direct.plan(
        analysis_of(args, "embedding") | {"save_model": True, "figures": figures}
    )
    files = direct.files(publication)
    fit = direct.stage(publication, "embed")["0/0/about"]
    ratios = (f"{ratio:.2%}" for ratio in fit["explained_variance_ratio"])
    rows = zip(range(1, len(fit["eigenvalue"]) + 1), fit["eigenvalue"], ratios, strict=True)
    print_columns([("component", "eigenvalue", "explained variance"), *rows])
    if fit["error_estimate"] is not None:
        print(f"\nApproximate, to about {fit['error_estimate']:.2g} of their size.")
    say(direct.notes(publication))
    write_results(args, files)


def _project(args: Namespace) -> None:
    options = dataset_of(args)
    fixed = [*analysis_of(args, ""), *options.keys() & {"x", "divide_by", "samples"}][1:]
    if fixed:
        raise ValueError(
            f"--{fixed[0].replace('_', '-')} does not go with --model, which is already fitted"
        )
    model = load_model(args.model)
    paths: dict[str, Path] = {
        key: Path(options.pop(key)) for key in ("file", "label_file") if key in options
    }
    record, notes = read_record(paths, options, model.layout)
    coordinates = model.transform(record.x.values)
    table = coordinate_table(coordinates, record.texts)
    plot = _plot(coordinates.shape[1])
    task = Task({"plot": plot, "options": {"title": None}}, [], {})
    axes = {"columns": ()} | ({"rows": ()} if plot == "embedding_grid" else {})
    files = {f"figures/projected.{suffix}": image for suffix, image in drawn(task, table, **axes)}
    print(f"Projected {record.rows:,} rows to {coordinates.shape[1]} components.")
    say(notes)
    # An owner of its own, so that projecting into the model's folder leaves the model there.
    write_results(args, files | {"projected.csv": csv_bytes(table)}, "project")


def _plot(components: int) -> str:
    return "embedding_3d" if components >= 3 else "embedding_grid"
