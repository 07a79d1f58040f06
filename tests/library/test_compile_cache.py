import os
import subprocess
import sys

import numpy as np
import pytest

import kernelsweep as ks
from flockless import without_flock

SCRIPT = """
import kernelsweep as ks
from kernelsweep.backends.cpu.loops.ranks import ranked_gaps
print(ks.estimate_sigma([0, 1, 3]), len(ranked_gaps.stats.cache_misses))
"""
# A thread is within the compilation of `outer`, and has yet to compile `inner`.
MID_COMPILATION = """
import os, signal, threading, time
from numba.extending import overload
from kernelsweep.common.jit import loop

def pause():
    pass

@overload(pause)
def _():
    compiling.set()
    time.sleep(0.5)
    return lambda: None

@loop
def inner():
    return 1

@loop
def outer():
    pause()
    return inner() + 1

signal.alarm(30)
compiling = threading.Event()
threading.Thread(target=outer).start()
compiling.wait()
"""
FORK = """
if not os.fork():
    signal.alarm(30)
    print(inner(), outer(), flush=True)
    os._exit(0)
os.wait()
"""


def start(cache, *program, **variables):
    environment = os.environ | variables | {"NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, *(program or ["-c", SCRIPT])]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize("flock_error", [None, 524])
def test_of_jobs_that_start_at_once_only_one_compiles(tmp_path, flock_error):
    variables = without_flock(tmp_path / "site", flock_error) if flock_error else {}
    jobs = [start(tmp_path, **variables) for _ in range(4)]
    assert sorted(job.communicate()[0] for job in jobs) == ["2.0 0\n"] * 3 + ["2.0 1\n"]


def test_a_job_runs_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert start(tmp_path / "file" / "cache").communicate()[0] == "2.0 1\n"


def test_a_processor_with_narrow_vectors_gives_the_same_score(tmp_path):
    script = (
        "import numpy as np, kernelsweep as ks;"
        "from kernelsweep.backends.cpu.loops.lanes import WIDTH;"
        "print(WIDTH, ks.cka(*np.random.default_rng(0).normal(size=(2, 501, 3))))"
    )
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    generic.pop("NUMBA_CPU_FEATURES", None)
    width, score = subprocess.check_output([sys.executable, "-c", script], env=generic).split()
    assert int(width) == 8
    expected = ks.cka(*np.random.default_rng(0).normal(size=(2, 501, 3)))
    assert float(score) == pytest.approx(expected, abs=1e-13)


def test_a_truncated_cache_is_compiled_again(tmp_path):
    start(tmp_path).communicate()
    for suffix in ("nbc", "nbi"):
        for path in tmp_path.rglob(f"*.{suffix}"):
            path.write_bytes(path.read_bytes()[:40])
        assert [start(tmp_path).communicate()[0] for _ in range(2)] == ["2.0 1\n", "2.0 0\n"]


@pytest.mark.parametrize("then", ["print(inner(), outer())", FORK], ids=["call", "fork"])
def test_nothing_hangs_while_another_thread_compiles(tmp_path, then):
    (tmp_path / "script.py").write_text(MID_COMPILATION + then)
    assert start(tmp_path, tmp_path / "script.py").communicate()[0] == "1 2\n"
