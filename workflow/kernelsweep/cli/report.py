"""`kernelsweep report`: run the analyses, then gather them in Snakemake's HTML report."""

import os
import subprocess
import sys
from argparse import Namespace

from kernelsweep.cli.columns import say
from kernelsweep.cli.run import snakemake_command, snakemake_environment
from kernelsweep.common.atomic import PARTIAL_SUFFIX
from kernelsweep.pipeline.layout import default_config
from kernelsweep.pipeline.project import Project


def main(args: Namespace) -> None:
    Project.open(args.config or default_config()).chosen(args.analyses)
    if args.out.suffix != ".html":
        raise ValueError(f"--out must name an .html file, not {args.out}")
    args.out.parent.mkdir(parents=True, exist_ok=True)
    partial = args.out.with_name(f".{os.getpid()}{PARTIAL_SUFFIX}.html")
    try:
        for command in (
            snakemake_command(args, "all", "exhibits"),
            snakemake_command(args, "exhibits", "--report", str(partial)),
        ):
            if status := subprocess.call(command, env=snakemake_environment(args)):
                sys.exit(status)
        partial.replace(args.out)
    finally:
        partial.unlink(missing_ok=True)
    say([f"The report is {args.out}"])
