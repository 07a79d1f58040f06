"""One job of a frozen plan, in a process of its own."""

import gc
import os
import resource
import sys
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from kernelsweep.common import grants
from kernelsweep.common.artifacts import Part, write_artifact
from kernelsweep.data.readers.source import digest, files_in
from kernelsweep.runner.execute import parts_of
from kernelsweep.runner.fingerprint import changed_at, fingerprint, last_install
from kernelsweep.runner.jobs import Job, Plan
from kernelsweep.runner.locations import CARDS
from kernelsweep.runner.own_source import own_fingerprint
from kernelsweep.runner.publishing import publish
from kernelsweep.runner.report_pages import write_pages
from kernelsweep.runner.store import Store

STARTED, FINISHED, FAILED = "started", "finished", "failed: "

Stamps = Mapping[str, int]  # When each of the package's files had changed, before any was loaded.


def prepare() -> None:
    """Call before NumPy loads. BLAS stays on one thread, so that the count changes no number."""
    limits = "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"
    os.environ |= dict.fromkeys(limits, "1")
    os.environ["MPLBACKEND"] = "agg"  # A user's plot may use pyplot.
    gc.set_threshold(500_000)  # Otherwise a quarter of a short job goes on collecting imports.
    warnings.formatwarning = lambda message, *_: f"warning: {message}\n"


def work(loaded: Stamps, frozen: str, log: str, action: str, *arguments: str) -> int:
    """`make OUTPUT THREADS [MEGABYTES]`, `pages OUTPUT` or `publish`.

    Returns the exit status. The log's end says how the job ended.
    """
    store = Store.of_plan(Path(frozen))
    try:
        _record(log, STARTED, "w")
        plan = plan_in(frozen)
        if action == "make":
            os.environ |= dict.fromkeys(("KERNELSWEEP_THREADS", "OMP_NUM_THREADS"), arguments[1])
            os.environ[grants.JOB_MEGABYTES] = "".join(arguments[2:])
            job = job_of(plan, arguments[0])
            write_artifact(store.folder / job.path, _checked_parts(job, plan, store, loaded))
        elif action == "pages":
            write_pages(plan, store, Path(arguments[0]))
        else:
            publish(plan, store)
        _record(log, f"{FINISHED} {_usage()}")
    except Exception as error:
        expected = isinstance(error, ValueError | OSError)
        cause = str(error) if expected else f"{type(error).__name__}: {error}"
        print(f"error: {cause}", file=sys.stderr)
        with suppress(OSError):  # A full disk takes no log either.
            _record(log, f"{traceback.format_exc()}{FAILED}{cause}")
        return 1
    return 0


def ending(log: str) -> str:
    """What a job's log says of how it ended."""
    before, failed, cause = log.rpartition(f"\n{FAILED}")
    return f"{FAILED}{cause.strip()}" if failed else (before + cause).strip().rpartition("\n")[2]


@cache
def plan_in(frozen: str) -> Plan:
    return Plan.from_json(Path(frozen).read_bytes())


def job_of(plan: Plan, output: str) -> Job:
    return plan.jobs["/".join(Path(output).parts[-3:])]


def _checked_parts(job: Job, plan: Plan, store: Store, loaded: Stamps) -> Iterator[Part]:
    """Refuses to file a result under the name of other data, or of other code.

    A file must be as planned, and must not have changed at all since before it was first read:
    an edit that was undone may still be in memory.
    """
    codes = [plan.code[key] for key in job.code]
    watched = [str(file) for path in job.files.values() for file in files_in(Path(path))]
    watched += [path for code in codes for path in code.sources]
    before = {path: loaded.get(path) or changed_at(path) for path in watched}
    for reference, path in job.files.items():
        if not reference.startswith(digest(Path(path))):
            raise ValueError(f"{path} changed during the run; run again")
    yield from parts_of(job, plan, store.artifact, store.folder / CARDS)
    upgraded = plan.installed not in (None, last_install())
    for code in codes:
        if upgraded or any(before[path] != stamp for path, stamp in code.sources.items()):
            now = (
                own_fingerprint(code.target, *code.own)
                if code.own
                else fingerprint(code.target, code.worded)
            )
            if now.digest != code.digest:
                raise ValueError(f"the code of {code.target} changed during the run; run again")
            if upgraded and now.libraries != code.libraries:
                raise ValueError("a library was upgraded during the run; run again")
    for path, stamp in before.items():
        if changed_at(path) != stamp:
            raise ValueError(f"{path} changed during the run; run again")


def _usage() -> str:
    used = resource.getrusage(resource.RUSAGE_SELF)
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    with suppress(OSError, IndexError):  # On Linux, that figure starts at the parent's.
        peak = 1024 * int(Path("/proc/self/status").read_bytes().split(b"VmHWM:")[1].split()[0])
    return f"after {used.ru_utime + used.ru_stime:.2f} s of CPU, with {peak / 1e6:.0f} MB at most"


def _record(log: str, line: str, mode: str = "a") -> None:
    with Path(log).open(mode, encoding="utf-8") as stream:
        print(line, file=stream)
