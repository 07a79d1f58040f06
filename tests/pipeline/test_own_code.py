"""A generator, a kernel and a plot from a file beside the config."""

import os
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import reference
from kernelsweep.project.loading import ConfigError
from kernelsweep.project.project import Project
from workspace import Workspace

MINE = '''\
import numpy as np
from helpers.shapes import bend

def draw(rng, noise, rows=40):
    """A docstring."""
    x = rng.normal(size=(rows, 2))
    return x, bend(x[:, 0]) + noise * rng.normal(size=rows)

def cauchy(A, B, width):
    return 1 / (1 + ((A[:, None] - B) ** 2).sum(axis=2) / width)

def plot(table, colour):
    import matplotlib.pyplot as plt
    figure, axes = plt.subplots()
    axes.plot(table["noise"], table["score"], ".", color=colour)
    return figure
'''
CONFIG = {
    "datasets": {
        "bent": {"generator": "mine.py:draw", "parameters": {"noise": [0.5, 3]}, "seed": [1, 2, 3]}
    },
    "analyses": {
        "own": {
            "kind": "dependence",
            "data": "bent",
            "standardize": False,
            "kernel": ["linear", {"function": "mine.py:cauchy", "parameters": {"width": [1, 4]}}],
            "measure": "cka",
            "permutations": 99,
            "batch": ["seed", "noise"],
            "summary": {"over": "seed", "level": 0.9, "alpha": 0.1},
            "figures": {"dots": {"plot": "mine.py:plot", "parameters": {"colour": "red"}}},
        }
    },
}


def written(folder):
    space = Workspace(folder, CONFIG)
    (folder / "helpers").mkdir()
    (folder / "helpers/shapes.py").write_text("def bend(x):\n    return x**2\n")
    (folder / "mine.py").write_text(MINE)
    return space


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    space = written(tmp_path_factory.mktemp("own code"))
    space.run()
    return space


@pytest.fixture
def space(finished, tmp_path):
    shutil.copytree(finished.folder, tmp_path / "copy")
    return Workspace(tmp_path / "copy")


def edit(space, name, old, new):
    """As an editor within one tick of the clock would: the file's time stays."""
    path = space.folder / name
    before, text = path.stat(), path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def pending(space):
    project = Project.open(space.folder / "config.yaml")
    stages = [job.stage for job in project.store.pending([project.plan("own")])]
    return {stage: stages.count(stage) for stage in stages}


def expected_score(row, power=2):
    rng = np.random.default_rng(row.seed)
    x = rng.normal(size=(40, 2))
    y = (x[:, 0] ** power + row.noise * rng.normal(size=40))[:, None]
    if row.kernel == "linear":
        return reference.scores(x @ x.T, y @ y.T)["cka"]
    K, L = (1 / (1 + reference.squared_distances(z) / row.width) for z in (x, y))
    return reference.scores(K, L)["cka"]


def test_each_parameter_is_a_column_and_each_score_is_right(finished):
    table = finished.table("own")
    assert len(table) == 2 * 3 * 3
    assert table["score"].tolist() == pytest.approx(list(map(expected_score, table.itertuples())))
    assert (finished.results / "own/figures/dots.pdf").read_bytes().startswith(b"%PDF")


def test_the_summary_is_that_of_pandas_and_scipy(finished):
    groups = finished.table("own").groupby(["noise", "kernel", "width"], dropna=False, sort=False)
    summary = finished.table("own", "summary")
    assert len(summary) == 6
    for row, (key, own) in zip(summary.itertuples(), groups, strict=True):
        assert pd.Series([row.noise, row.kernel, row.width]).equals(pd.Series(key))
        rejected = stats.binomtest(int((own["pvalue"] <= 0.1).sum()), 3)
        expected = (
            *(3, own["score"].mean(), own["score"].std()),
            *stats.ttest_1samp(own["score"], 0).confidence_interval(0.9),
            *(3, rejected.statistic, *rejected.proportion_ci(0.9, "wilson")),
        )
        assert row[-9:] == pytest.approx(expected)
    latex = (finished.results / "own/summary.tex").read_text()
    assert "90\\% interval" in latex
    assert f"${summary['mean'][1]:#.3g}$" in latex


OF_KERNEL = {"kernel": 2, "score": 2, "test": 2, "table": 2, "figure": 1}
OF_DATA = {"data": 1, "kernel": 3, "score": 3, "test": 3, "table": 2, "figure": 1}


@pytest.mark.parametrize(
    ("name", "old", "new", "jobs"),
    [
        ("mine.py", "A docstring.", "Another.", {}),
        ("mine.py", "def cauchy", "# A comment.\n\ndef unused(): ...\n\ndef cauchy", {}),
        ("mine.py", '"."', '"x"', {"figure": 1}),
        ("mine.py", "1 / (1 +", "2 / (1 +", OF_KERNEL),
        ("mine.py", "rows=40", "rows=50", OF_DATA),
        ("helpers/shapes.py", "x**2", "x**3", OF_DATA),
        ("config.yaml", '"red"', '"blue"', {"figure": 1}),
    ],
)
def test_an_edit_reruns_exactly_what_depends_on_it(space, name, old, new, jobs):
    edit(space, name, old, new)
    assert pending(space) == jobs


def test_an_edit_that_keeps_size_and_time_gives_the_new_result(space):
    space.env["PYTHONDONTWRITEBYTECODE"] = ""
    space.call("-c", "import mine", program=[sys.executable])  # Leaves bytecode behind.
    edit(space, "helpers/shapes.py", "x**2", "x**3")
    assert space.run() == OF_DATA
    table = space.table("own")
    assert table["score"].tolist() == pytest.approx(
        [expected_score(r, 3) for r in table.itertuples()]
    )


def test_a_file_that_the_code_names_counts(space):
    edit(space, "mine.py", "rows=40", "rows=np.loadtxt('rows.txt', int)")
    paths = set()
    for rows in "30", "50":
        (space.folder / "rows.txt").write_text(rows)
        paths.add(Project.open(space.folder / "config.yaml").plan("own").tables[0])
    assert len(paths) == 2


def test_a_file_is_read_only_where_an_edit_would_be_noticed(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "def computed(rng, site): return tuple(np.load(f'{site}.npy'))\n"
        "def given(rng, path): return tuple(np.load(path))\n"
    )
    np.save(tmp_path / "north.npy", np.random.default_rng(0).normal(size=(2, 30)))
    datasets = {
        "computed": {"generator": "mine.py:computed", "parameters": {"site": "north"}},
        "given": {"generator": "mine.py:given", "parameters": {"path": "north.npy"}},
    }
    analyses = {name: {"kind": "dependence", "data": name} for name in datasets}
    space = Workspace(tmp_path, {"datasets": datasets, "analyses": analyses})
    assert "edits to north.npy would go unnoticed" in space.call("run", status=1).stderr
    assert len(space.table("given")) == 5
    np.save(tmp_path / "north.npy", np.arange(60.0).reshape(2, 30))
    space.run("given")
    assert space.table("given").set_index("measure")["score"]["cka"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "old", "new", "shown"),
    [
        (
            "helpers/shapes.py",
            "x**2",
            "x**power",
            "mine.py, line 7, in draw: return x, bend(x[:, 0]) + noise * rng.normal(size=rows)\n"
            "  at helpers/shapes.py, line 2, in bend: return x**power",
        ),
        ("mine.py", "/ width)", "/ width[0])", "mine.py, line 10, in cauchy: return 1 /"),
        ("mine.py", '["noise"]', '["nois"]', "KeyError: 'nois'\n  at mine.py, line 15, in plot"),
    ],
    ids=["generator", "kernel", "plot"],
)
def test_an_error_shows_the_user_s_line(space, name, old, new, shown):
    edit(space, name, old, new)
    assert shown in space.call("run", status=1).stderr


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("mine.py", "def cauchy(A, B, width):", "def cauchy(A, B width):", "mine.py, line 9"),
        ("config.yaml", "mine.py:draw", "mine.py:drew", "did you mean 'draw'"),
        ("config.yaml", "mine.py:draw", "mien.py:draw", "did you mean 'mine.py'"),
        ("config.yaml", "mine.py:draw", "mine.py", "FILE.py:FUNCTION"),
        ("config.yaml", '"width"', '"widht"', "did you mean 'width'"),
        ("mine.py", "rows=40", "rows", "needs a value for 'rows'"),
    ],
)
def test_a_slip_is_caught_before_anything_runs(space, name, old, new, message):
    edit(space, name, old, new)
    with pytest.raises(ConfigError, match=message):
        pending(space)


def test_global_random_state_and_familiar_parameter_names(tmp_path):
    """Y's RBF kernel must not take the `gamma` of X's function."""
    (tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "def draw(rng): return np.random.normal(size=30), np.arange(30.0)\n"
        "def scaled(A, B, gamma): return gamma * A @ B.T\n"
    )
    kernel = {"function": "mine.py:scaled", "parameters": {"gamma": [1, 9]}}
    analysis = {"kind": "dependence", "data": "d", "kernel": kernel, "kernel_y": "rbf"}
    datasets = {"d": {"generator": "mine.py:draw", "seed": [1, 2, 3]}}
    space = Workspace(tmp_path, {"datasets": datasets, "analyses": {"a": analysis}})
    space.run()
    scores = (
        space.table("a").query("measure == 'cka'").pivot(index="seed", columns="gamma")["score"]
    )
    assert scores[1].nunique() == 3
    np.testing.assert_allclose(scores[1], scores[9])
