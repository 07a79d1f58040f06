"""What we read and set on Snakemake's `workflow` object is there, and means what we take it to."""

import ast
import inspect
import json

import pytest

from kernelsweep.project import bundles, snakemake_view, steering
from steered import found_attributes
from workspace import SNAKEMAKE, Workspace

SNAKEFILE = """\
import json, operator
from kernelsweep.project.snakemake_view import SnakemakeView

view = SnakemakeView(workflow, workflow.snakefile)

def look(wildcards):
    operator.attrgetter(*{attributes!r})(workflow)  # Setting one that is gone would raise nothing.
    seen = {{name: getattr(view, name) for name in dir(view) if not name.startswith("_")}}
    Path("seen.json").write_text(json.dumps(seen, default=lambda x: getattr(x, "name", None)))
    return []

rule only:
    input: look
    output: touch("done")
"""
USUAL = {
    **dict.fromkeys(["is_head", "is_ours", "is_working", "is_local"], True),
    **dict.fromkeys(["in_conda", "is_forcing", "may_stop_short"], False),
    **{"cores": 1, "snakefile": "Snakefile", "config_files": [], "overrides": {}},
}


def attributes():
    """Each chain of attributes that the source hangs on `workflow`."""
    nodes = ast.walk(ast.parse(inspect.getsource(snakemake_view)))
    chains = (ast.unparse(node) for node in nodes if isinstance(node, ast.Attribute))
    return sorted({chain.partition("workflow.")[2] for chain in chains if "workflow." in chain})


@pytest.mark.parametrize(
    ("flags", "changes"),
    [
        ("", {}),
        ("--dry-run --until only", {"is_working": False, "may_stop_short": True}),
        (
            "--forcerun only --configfile c.json --config seed=3",
            {"is_forcing": True, "config_files": ["c.json"], "overrides": {"seed": 3}},
        ),
    ],
)
def test_it_sees_the_flags(tmp_path, flags, changes):
    assert {"dag.ignore_incomplete", "persistence.lock", "dag.forcefiles"} < set(attributes())
    (tmp_path / "Snakefile").write_text(SNAKEFILE.format(attributes=attributes()))
    (tmp_path / "c.json").write_text("{}")
    Workspace(tmp_path).call("--cores", 1, *flags.split(), program=SNAKEMAKE[:-2])
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert {name: value for name, value in seen.items() if value is not None} == USUAL | changes


def test_the_scheduler_has_all_that_we_steer(tmp_path):
    flags = "--executor", "cluster-generic", "--cluster-generic-submit-cmd", "sh"
    found = found_attributes(tmp_path, [bundles, steering], *flags)
    assert {"scheduler._toerror", "executor.run_jobs", "job._scheduler_resources"} < found
