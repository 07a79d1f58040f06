"""Three analyses of three small files, of which the second cannot be read."""

from workspace import Workspace

HOST = """\
import kernelsweep

configfile: "config.yaml"

module ks:
    snakefile: kernelsweep.SNAKEFILE
    config: config

use rule * from ks as ks_*

rule all:
    default_target: True
    input: rules.ks_all.input
"""


def some_tables(folder, **settings):
    cells = {"first": 6, "holed": "", "last": 8}
    for name, cell in cells.items():
        (folder / f"{name}.csv").write_text(f"a,b\n1,2\n5,{cell}\n3,9\n2,4\n7,1\n")
    datasets = {name: {"file": f"{name}.csv", "y": "b"} for name in cells}
    analyses = {name: {"kind": "dependence", "data": name, **settings} for name in cells}
    return Workspace(folder, {"datasets": datasets, "analyses": analyses})
