"""What runs after each kind of change, with real runs."""

import copy
import os
import shutil

import pytest

from workspace import ROOT, Workspace, clone_to

CONFIG = {
    "datasets": {
        "made": {"generator": "gaussian", "std": [2, 9], "samples": 40},
        "mine": {"file": "mine.csv", "y": ["c"]},
    },
    "analyses": {
        "sweep": {
            "kind": "dependence",
            "data": "made",
            "measure": ["cka", "hsic"],
            "bandwidth": ["median", "scott"],
            "figures": {
                "scores": {
                    "plot": "heatmap",
                    "rows": "bandwidth",
                    "columns": "std",
                    "panels": "measure",
                },
                "data": {"plot": "histograms", "where": {"std": 2}},
            },
        },
        "own": {"kind": "dependence", "data": "mine", "measure": "cka"},
    },
}
MINE = "a,b,c\n" + "".join(f"{k * k % 7},{k * 5 % 11},{k * 3 % 8}\n" for k in range(20))


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("first"), CONFIG)
    (space.folder / "mine.csv").write_text(MINE)
    assert space.run() == {"data": 3, "sigma": 5, "kernel": 5, "score": 5, "table": 2, "figure": 2}
    return space


@pytest.fixture
def space(first_run, tmp_path):
    """The first run, moved elsewhere, with new times on every file."""
    shutil.copytree(first_run.folder, tmp_path / "it's moved", copy_function=shutil.copy)
    return Workspace(tmp_path / "it's moved")


@pytest.fixture
def config():
    return copy.deepcopy(CONFIG)


def assert_equals_a_clean_run(space):
    clean = Workspace(space.folder.with_name("clean"))
    for name in ("config.yaml", "mine.csv"):
        shutil.copy(space.folder / name, clean.folder)
    clean.run()
    assert space.published() == clean.published()


def reordered(value):
    if isinstance(value, dict):
        return {key: reordered(value[key]) for key in reversed(value)}
    return value[::-1] if isinstance(value, list) else value


def test_no_computation_after_changes_that_change_nothing(space, first_run):
    space.configure(reordered(CONFIG))
    with (space.folder / "config.yaml").open("a") as stream:
        stream.write("\n# A comment.\n")
    for path in [space.folder / "mine.csv", *space.artifacts("data")]:
        os.utime(path, (2e9, 2e9))
    assert "Nothing to compute" in space.call("plan").stdout
    assert space.run() == {}
    assert space.run(snakefile=ROOT / "Snakefile") == {}
    shutil.rmtree(space.folder / ".snakemake")
    assert space.run(snakefile=ROOT / "Snakefile") == {}
    assert space.published() == first_run.published()


def test_a_figures_setting_redraws_that_figure(space, config, first_run):
    config["analyses"]["sweep"]["figures"]["scores"]["title"] = "Another"
    space.configure(config)
    shutil.rmtree(space.folder / ".snakemake")
    assert space.run(snakefile=ROOT / "Snakefile") == {"figure": 1}
    before, after = first_run.published(), space.published()
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {"sweep/figures/scores.png", "sweep/figures/scores.pdf"}


def test_one_more_measure_needs_no_sigma_and_no_kernel(space, config):
    config["analyses"]["sweep"]["measure"].append("cka_unbiased")
    space.configure(config)
    assert space.run() == {"score": 4, "table": 1, "figure": 1}
    assert_equals_a_clean_run(space)


def test_a_value_added_then_removed(space, config, first_run):
    config["analyses"]["sweep"]["bandwidth"].append("mean")
    config["analyses"]["sweep"]["figures"]["more"] = {"plot": "scatter", "where": {"std": 9}}
    space.configure(config)
    assert space.run() == {"sigma": 2, "kernel": 2, "score": 2, "table": 1, "figure": 2}
    assert_equals_a_clean_run(space)

    space.configure(CONFIG)
    assert space.run() == {}
    assert space.published() == first_run.published()


def test_a_value_removed_leaves_no_row(space, config):
    config["datasets"]["made"]["std"] = [2]
    space.configure(config)
    assert space.run() == {"table": 1, "figure": 1}
    assert_equals_a_clean_run(space)


def test_new_bytes_under_the_same_name_size_and_time(space, first_run):
    path = space.folder / "mine.csv"
    before = path.stat()
    path.write_text(MINE.replace("1,5,3", "6,5,3"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert "the input file changed" in space.call("plan").stdout
    ran = space.run(snakefile=ROOT / "Snakefile")
    assert ran == {"data": 1, "sigma": 1, "kernel": 1, "score": 1, "table": 1}
    assert not space.table("own").equals(first_run.table("own"))
    assert_equals_a_clean_run(space)


def test_two_analyses_share_their_artifacts(space, config):
    config["datasets"]["twin"] = config["datasets"]["made"] | {"std": 9}
    config["analyses"]["again"] = config["analyses"]["sweep"] | {"data": "twin", "figures": {}}
    space.configure(config)
    assert space.run("again", snakefile=ROOT / "Snakefile") == {"table": 1}
    shared = space.table("sweep").query("std == 9")["score"]
    assert space.table("again")["score"].tolist() == shared.tolist()


def test_code_reruns_its_stage_and_what_follows(space, first_run, tmp_path):
    clone = tmp_path / "reinstalled"
    snakefile = clone_to(clone)

    def append(module, text):
        with (clone / "workflow" / "kernelsweep" / module).open("a") as stream:
            stream.write(text)

    append("backends/walk.py", "\n# A comment.\n")
    append("plotting/histograms.py", "\nEDITED = True\n")
    assert space.run(snakefile=snakefile) == {"figure": 1}
    append("dependence/measures.py", "\nEDITED = True\n")
    assert space.run(snakefile=snakefile) == {"score": 5, "table": 2, "figure": 1}
    assert space.published() == first_run.published()


def test_a_cost_a_label_or_a_message_recomputes_no_kernel(space, first_run, tmp_path):
    snakefile = clone_to(tmp_path / "clone")
    for module, old, new in [
        ("common/costs.py", "ENTRY = 1e-9", "ENTRY = 3e-9"),
        ("common/wording.py", "did you mean", "perhaps"),
        ("common/memory.py", "is available", "is free"),
        ("common/arrays.py", "an infinite value", "infinity"),
        ("kernels/catalogue.py", 'label = "RBF"', 'label = "Gaussian"'),
        ("kernels/catalogue.py", 'label="The power."', 'label="The exponent."'),
        ("kernels/resolver.py", "belongs to", "is for"),
        ("kernels/gram.py", "never form it", "do without it"),
        ("backends/cpu/summing.py", 'label="kernels"', 'label="sums"'),
        ("dependence/measures.py", 'label="KA"', 'label="Alignment"'),
        ("data/generators.py", 'label="Rows."', 'label="Samples."'),
        ("data/readers/missing.py", "no row has a value", "no row is complete"),
    ]:
        path = tmp_path / "clone" / "workflow" / "kernelsweep" / module
        assert old in path.read_text("utf-8")
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    assert space.run(snakefile=snakefile).keys() == {"score", "table", "figure"}
    assert space.published() == first_run.published()


def test_a_librarys_version_reruns_its_stages_and_what_follows(space, first_run, tmp_path):
    upgrade = tmp_path / "site" / "llvmlite-99.0.dist-info"
    upgrade.mkdir(parents=True)
    (upgrade / "METADATA").write_text("Name: llvmlite\nVersion: 99.0\n")
    space.env["PYTHONPATH"] = os.pathsep.join([str(upgrade.parent), str(ROOT / "workflow")])
    assert "the version of llvmlite changed" in space.call("plan").stdout
    # Of the data, only the file's: its reader has a compiled loop, and the generators have none.
    assert space.run() == {"data": 1, "sigma": 5, "kernel": 5, "score": 5, "table": 2, "figure": 1}
    assert space.published() == first_run.published()


def test_clean_removes_only_our_unneeded_artifacts(space, config):
    [own_kernel] = [path for path in space.artifacts("kernel") if "mine" in path.name]
    lookalike = shutil.copy(own_kernel, own_kernel.with_name("mine-0123456789ab.npz"))
    notes = space.results / "sweep" / "figures" / "notes.txt"
    notes.write_text("mine")
    del config["analyses"]["own"]
    space.configure(config)
    before = set(space.artifacts())

    assert str(own_kernel.relative_to(space.folder)) in space.call("clean", "--dry-run").stdout
    assert set(space.artifacts()) == before
    space.call("clean")
    removed = sorted(path.parent.name for path in before - set(space.artifacts()))
    assert removed == ["data", "kernel", "score", "sigma", "table"]
    assert lookalike.exists() and notes.exists() and (space.results / "own/scores.csv").exists()
    assert space.run() == {}


def test_an_edited_result_is_restored_and_the_edit_kept(space, first_run):
    (space.results / "own/scores.csv").write_text("my notes")
    assert "it is kept as" in space.call("run").stderr
    assert space.table("own").equals(first_run.table("own"))
    assert [path.read_text() for path in space.results.glob("own/replaced/*")] == ["my notes"]
