"""`kernelsweep init`: a commented config to start from, and its schema for editors."""

import json
import os
from argparse import Namespace
from importlib.resources import files
from pathlib import Path

from kernelsweep.answers.options import Settings, dataset_of, files_of, swept_files
from kernelsweep.cli.terminal import say
from kernelsweep.data.readers.source import holds_named_arrays, source_of
from kernelsweep.project.reference import json_schema
from kernelsweep.runner.ledger import update_folder

SCHEMA = "config.schema.json"
_MADE_UP: Settings = {"generator": "student_t", "nu": 7, "samples": 300, "dimensions": 2}
_MOST_COLUMNS, _MOST_EXACT_ROWS = 50, 10_000
_BY_FILE = {  # How the templates' figures show a sweep of files.
    "      joint: {plot: jointplot}\n": "",
    "rows: bandwidth,": "rows: file, columns: bandwidth,",
    "plot: similarity": "plot: similarity, panels: file",
    "embedding_grid,": "embedding_grid, rows: file,",
}


def main(args: Namespace) -> None:
    if args.config.exists():
        raise ValueError(f"{args.config} already exists; move it, or name another with --config")
    dataset, kinds, rows = _MADE_UP, ["dependence", "embedding"], 0
    by_file = False
    if args.file:
        dataset = dataset_of(args)
        by_file = bool(swept_files(dataset))
        kinds, rows = _what_fits(dataset | {"file": files_of(args.file)[0]})
        for key in dataset.keys() & {"file", "label_file"}:
            dataset[key] = os.path.relpath(
                Path(dataset[key]).resolve(), args.config.parent.resolve()
            )

    # JSON is YAML too, and quotes any name safely.
    keys = "".join(f"    {k}: {json.dumps(v, ensure_ascii=False)}\n" for k, v in dataset.items())
    text = _template("head").replace("    DATASET\n", keys) + "\n".join(map(_template, kinds))
    for old, new in _BY_FILE.items() if by_file else ():
        text = text.replace(old, new)
    if rows > _MOST_EXACT_ROWS:
        text = text.replace("# approximation: nystrom", "approximation: nystrom")
    say(update_folder(args.config.parent, {SCHEMA: json_schema().encode()}, "init"))
    with args.config.open("x", encoding="utf-8") as stream:
        stream.write(text)
    flag = "" if args.config == Path("config.yaml") else f" --config {args.config}"
    say([f"Wrote {args.config} and {SCHEMA}. Next: kernelsweep run{flag}"])


def _what_fits(dataset: Settings) -> tuple[list[str], int]:
    """The kinds of analysis that will run on this file, and its rows."""
    from kernelsweep.analyses.stages.read import read_draw
    from kernelsweep.data.readers.layers import read_layers

    path = Path(dataset["file"])
    is_network = holds_named_arrays(path) and dataset.keys() <= {"file", "mask", "transpose"}
    if is_network and len(read_layers(source_of(dataset | {"file": path})).sides[0]) > 1:
        return ["similarity"], 0
    paths = {key: Path(dataset[key]) for key in dataset.keys() & {"file", "label_file"}}
    options = {key: value for key, value in dataset.items() if key not in (*paths, "samples")}
    draw = read_draw(paths, options)
    say(draw.notes)
    rows = dataset.get("samples", draw.rows)
    variables = sum(len(side.layout) for side in draw.sides)
    few = 1 < variables <= _MOST_COLUMNS and rows <= _MOST_EXACT_ROWS // 5
    kinds = {
        "dependence": draw.y,
        "similarity": few and not holds_named_arrays(path),
        "embedding": True,
    }
    return [kind for kind, fits in kinds.items() if fits], rows


def _template(name: str) -> str:
    return (files("kernelsweep.cli") / "templates" / f"{name}.yaml").read_text("utf-8")
