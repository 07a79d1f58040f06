# data → sigma → kernel → score or embed → table → figure, as the config asks.

import sys

from snakemake.utils import min_version

min_version("9.27")
sys.path.insert(0, f"{workflow.current_basedir}/workflow")

from kernelsweep.project.workflow_run import Run

sweep = Run(workflow, workflow.snakefile, config, logger)


rule all:
    """The default analyses."""
    input:
        sweep.published(*sweep.analyses),


include: "workflow/rules/artifacts.smk"
include: "workflow/rules/publish.smk"
include: "workflow/rules/report.smk"


onstart:
    sweep.start()


onsuccess:
    sweep.succeed()


onerror:
    sweep.fail()
