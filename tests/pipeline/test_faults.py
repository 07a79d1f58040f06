"""Crashes, rivals and damage, with real runs."""

import os
import resource
import shutil
import signal
import sys
from functools import partial

import pytest

from workspace import ROOT, Workspace, wait_for

DATA = {"generator": "student_t", "nu": [1, 2, 3, 4], "samples": 3000, "dimensions": 3}
SWEEP = {"kind": "dependence", "data": "made", "bandwidth": ["median", "scott"]}
CONFIG = {"datasets": {"made": DATA}, "analyses": {"sweep": SWEEP}}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("undisturbed"), CONFIG)
    space.run()
    return space


@pytest.fixture
def space(tmp_path):
    return Workspace(tmp_path, CONFIG)


@pytest.mark.parametrize(
    ("stop", "number", "stage"),
    [
        (os.killpg, signal.SIGKILL, "sigma"),
        (os.kill, signal.SIGKILL, "kernel"),
        (os.killpg, signal.SIGINT, "kernel"),
    ],
    ids=["kill -9 all", "kill -9 the head", "Ctrl-C"],
)
def test_the_same_command_finishes_an_interrupted_run(space, undisturbed, stop, number, stage):
    # A shell starts its background jobs, such as this test run, deaf to Ctrl-C.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    head = space.start("run", start_new_session=True, preexec_fn=listen)
    wait_for(lambda: list(space.results.glob(f"logs/{stage}/*")), head)
    stop(head.pid, number)
    assert head.wait(60) != 0
    assert "table" in space.run()
    assert space.published() == undisturbed.published()
    # The pipes close only when no process of that run is left.
    assert "Traceback" not in head.communicate(timeout=60)[1]


def test_a_live_run_refuses_a_rival_and_ignores_an_edit(space, undisturbed):
    head = space.start("run", start_new_session=True)
    wait_for(lambda: space.artifacts("data"), head)
    os.killpg(head.pid, signal.SIGSTOP)
    try:
        assert "another run is already working" in space.call("run", status=1).stderr
        assert "another run is already working" in space.call("clean", status=1).stderr
        space.configure(CONFIG | {"seed": 5})
    finally:
        os.killpg(head.pid, signal.SIGCONT)
    head.communicate(timeout=300)
    assert head.returncode == 0
    assert space.published() == undisturbed.published()


def test_a_full_disk_fails_and_leaves_nothing_half_written(space, undisturbed):
    def fill_at_100_kb():  # Less than a data artifact.
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert "File too large" in space.call("run", status=1, preexec_fn=fill_at_100_kb).stderr
    assert not space.artifacts() and not space.published()
    space.run()
    assert space.published() == undisturbed.published()


def test_damaged_artifacts_are_remade(space, undisturbed):
    shutil.copytree(undisturbed.results, space.results)
    shutil.rmtree(space.results / "artifacts" / "score")
    for path in space.artifacts("table") + space.artifacts("kernel")[:1]:
        path.write_bytes(path.read_bytes()[:-30])
    flipped = space.artifacts("kernel")[-1]
    content = bytearray(flipped.read_bytes())
    content[220] ^= 1  # Within the products.
    flipped.write_bytes(content)

    assert "was damaged" in space.call("run", status=1).stderr
    assert space.run(snakefile=ROOT / "Snakefile") == {"kernel": 1, "score": 1, "table": 1}
    assert space.published() == undisturbed.published()


def test_a_failure_names_its_cause_and_spares_other_work(tmp_path):
    (tmp_path / "holes.csv").write_text("a,b\n1,2\n5,\n3,9\n2,4\n7,1\n")
    config = {
        "datasets": {"holes": {"file": "holes.csv", "y": "b"}, "made": DATA | {"nu": 1}},
        "analyses": {"bad": SWEEP | {"data": "holes"}, "good": SWEEP},
    }
    space = Workspace(tmp_path, config)
    assert "line 3, column 'b': the value is missing" in space.call("run", status=1).stderr
    assert len(space.table("good")) == 10
    assert not (space.results / "bad").exists()


def test_duplicate_jobs_agree_and_a_late_one_refuses_an_edited_file(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("a,b\n1,2\n5,6\n3,9\n2,4\n7,1\n")
    config = {"datasets": {"made": {"file": "mine.csv", "y": "b"}}, "analyses": {"sweep": SWEEP}}
    space = Workspace(tmp_path, config)
    space.run()
    [plan], [data] = space.results.glob(".kernelsweep/plans/*"), space.artifacts("data")
    job = [ROOT / "workflow/kernelsweep/runner/bootstrap.py", plan, "log", "make", data, 1]
    content = data.read_bytes()

    twins = [space.start(*job, program=[sys.executable, "-P"]) for _ in range(2)]
    assert [twin.communicate()[1] for twin in twins] == ["", ""]
    assert data.read_bytes() == content

    data.unlink()
    path.write_text("a,b\n9,2\n5,6\n3,9\n2,4\n7,1\n")
    late = space.call(*job, program=[sys.executable, "-P"], status=1)
    assert "changed during the run" in late.stderr
    assert not data.exists()
