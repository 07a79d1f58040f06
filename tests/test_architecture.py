import ast
import runpy
from collections import Counter

import numpy as np
import pytest

import reference
from workspace import ROOT, Workspace, clone_to

PACKAGE = ROOT / "workflow" / "kernelsweep"
MODULES = [path for path in PACKAGE.rglob("*.py") if not path.name.startswith("__")]
MAY_IMPORT = {
    "common": set(),
    "backends": set(),
    "kernels": {"backends"},
    "features": {"backends", "kernels"},
    "dependence": {"backends", "kernels", "features"},
    "data": set(),
    "kpca": {"backends", "kernels", "features", "data"},
    "networks": {"kernels", "data"},
    "plotting": {"kernels", "dependence", "data"},
    "config": {"kernels", "dependence", "data"},
    "runner": {"backends", "data"},
    "analyses": {"backends", "kernels", "features", "dependence", "data", "kpca"}
    | {"plotting", "config", "runner"},
    "project": {"backends", "data", "config", "runner", "analyses", "__version__"},
    "answers": {
        "backends",
        "kernels",
        "dependence",
        "data",
        "config",
        "runner",
        "analyses",
        "project",
    },
    "cli": {"kernels", "features", "dependence", "data", "kpca", "plotting", "config"}
    | {"runner", "analyses", "project", "answers", "__version__"},
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path}: fingerprints follow absolute imports only"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_run_one_way(layer):
    paths = list((PACKAGE / layer).rglob("*.py"))
    assert paths
    for path in paths:
        for top, *rest in (name.split(".") for name in imports(path)):
            assert not top.startswith("snakemake") or path == PACKAGE / "cli" / "run.py", path
            assert top != "numba" or "loops" in path.parts or path.name == "jit.py", path
            assert top != "triton" or "gpu" in path.parts, path
            if top == "kernelsweep":
                assert rest[0] in {layer, "common", *MAY_IMPORT[layer]}, path
                assert rest[:2] != ["backends", "cpu"] or layer == "backends", path


def test_every_layer_is_listed():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(MAY_IMPORT)


def test_packages_hold_no_code_since_fingerprints_do_not_read_them():
    for path in PACKAGE.glob("*/**/__init__.py"):
        assert len(ast.parse(path.read_bytes()).body) == 1, path


def test_no_two_modules_or_classes_share_a_name():
    nodes = (node for path in MODULES for node in ast.parse(path.read_bytes()).body)
    classes = [node.name for node in nodes if isinstance(node, ast.ClassDef)]
    names = Counter([*classes, *(path.name for path in MODULES)])
    assert [name for name, count in names.items() if count > 1] == []


def test_the_conda_environment_follows_the_lock():
    expected = runpy.run_path(str(ROOT / "envs" / "pin_conda.py"))["environment"]()
    assert (ROOT / "envs" / "environment.yaml").read_text() == expected


ADDITIONS = {
    "kernels/catalogue.py": """
@built_in
class Steep(Radial):
    name, base, label = "steep", Base.DISTANCE, "steep"
    slope: Annotated[float, Key(label="How steep.", above=0)] = 1

    def profile(self, unit, columns):
        return decay(self.slope * self.in_sigmas(unit))
""",
    "dependence/measures.py": """
MEASURES["angle"] = Measure(CENTRED, lambda *sums: math.acos(_cosine(*sums)), label="Angle")
""",
    "data/generators.py": '''
@generator(label="Powers", columns=lambda point: [1, 1])
def powers(seed, samples: Samples = 20, exponent: Annotated[int, Key(label="Of Y.")] = 2):
    """A grid, and a power of it."""
    return Sample(x := np.linspace(0, 1, samples)[:, None], x**exponent)
''',
}


def test_a_kernel_a_measure_and_a_generator_each_take_one_edit(tmp_path):
    snakefile = clone_to(tmp_path / "clone")
    for name, code in ADDITIONS.items():
        with (tmp_path / "clone/workflow/kernelsweep" / name).open("a") as source:
            source.write(code)
    analysis = {"kind": "dependence", "data": "d", "standardize": False, "measure": "angle"}
    analysis["kernel"] = {"name": "steep", "slope": [1, 3], "sigma": 2}
    analysis["figures"] = {"f": {"plot": "curves", "x": "exponent", "hue": "slope"}}
    datasets = {"d": {"generator": "powers", "exponent": [2, 5]}}
    space = Workspace(tmp_path / "work", {"datasets": datasets, "analyses": {"a": analysis}})
    space.run(snakefile=snakefile)
    table, x = space.table("a"), np.linspace(0, 1, 20)
    assert len(table) == 4
    for row in table.itertuples():
        K, L = (np.exp(-row.slope * abs(z - z[:, None]) / 2) for z in (x, x**row.exponent))
        assert row.score == pytest.approx(np.arccos(reference.scores(K, L)["cka"]))
