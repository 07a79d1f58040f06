"""Holding the modules that steer a run to the installed scheduler and executors."""

import ast
import inspect
import re

from workspace import SNAKEMAKE, Workspace

STEERED = """\
import operator
from kernelsweep.project.snakemake_view import SnakemakeView

def look(scheduler):
    dag = workflow.dag
    [job] = dag.jobs
    bundle = dag.group_job_factory.new("name", [job], workflow.global_resources)
    objects = dict(scheduler=scheduler, executor=scheduler._executor, workflow=workflow)
    objects |= dict(job=job, bundle=bundle)
    for name, _, chain in (each.partition(".") for each in {chains!r}):
        operator.attrgetter(chain)(objects[name])
    Path("seen").touch()
    os._exit(0)

SnakemakeView(workflow, workflow.snakefile).before_scheduling(look)

rule only:
    output: "done"
    shell: "false"
"""


def found_attributes(folder, modules, *flags):
    """Those that the modules name, each of which has been read on the real object."""
    nodes = (node for each in modules for node in ast.walk(ast.parse(inspect.getsource(each))))
    texts = (ast.unparse(n).removeprefix("self._") for n in nodes if isinstance(n, ast.Attribute))
    pattern = r"(scheduler|executor|workflow|job|bundle)(\.\w+)+"
    chains = {text for text in texts if re.fullmatch(pattern, text)}
    (folder / "Snakefile").write_text(STEERED.format(chains=chains))
    Workspace(folder).call("--jobs", 1, *flags, program=SNAKEMAKE[:-2])
    assert (folder / "seen").exists()
    return chains
