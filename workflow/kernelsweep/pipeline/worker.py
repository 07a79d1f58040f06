"""One job of a frozen plan, in a process of its own."""

import gc
import os
import resource
import sys
import traceback
import warnings
from contextlib import suppress
from pathlib import Path

from kernelsweep.common.archives import Bundle, write_bundle
from kernelsweep.data.readers.source import digest
from kernelsweep.pipeline.execute import members_of
from kernelsweep.pipeline.exhibit import write_exhibit
from kernelsweep.pipeline.layout import results_of
from kernelsweep.pipeline.publish import publish_from_disk
from kernelsweep.stages.task import Members
from kernelsweep.study.fingerprint import fingerprint, stamps
from kernelsweep.study.jobs import Job, Plan

STARTED, FINISHED, FAILED = "started", "finished", "failed: "


def prepare() -> None:
    """Call before NumPy loads. BLAS stays on one thread, so that the count changes no number."""
    limits = "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"
    os.environ |= dict.fromkeys(limits, "1")
    gc.set_threshold(500_000)  # Otherwise a quarter of a short job goes on collecting imports.
    warnings.formatwarning = lambda message, *_: f"warning: {message}\n"


def work(frozen_plan: str, log: str, action: str, *arguments: str, plan: Plan | None = None) -> int:
    """`make OUTPUT THREADS`, `exhibit ANALYSIS OUTPUT` or `publish ANALYSIS...`.

    Returns the exit status. The log's last line says how the job ended.
    """
    results = results_of(Path(frozen_plan))
    try:
        _record(log, STARTED, "w")
        plan = plan or Plan.from_json(Path(frozen_plan).read_bytes())
        if action == "make":
            _make(plan, results, *arguments)
        elif action == "exhibit":
            write_exhibit(plan, results, *arguments)
        else:
            publish_from_disk(plan, results, arguments)
        _record(log, f"{FINISHED} {_usage()}")
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        expected = isinstance(error, ValueError | OSError)
        cause = str(error) if expected else f"{type(error).__name__}: {error}"
        print(f"error: {cause}", file=sys.stderr)
        with suppress(OSError):  # A full disk takes no log either.
            _record(log, f"{traceback.format_exc()}{FAILED}{' '.join(cause.splitlines())}")
        return 1
    return 0


def job_of(plan: Plan, output: str) -> Job:
    return plan.jobs["/".join(Path(output).parts[-3:])]


def _make(plan: Plan, results: Path, output: str, threads: str) -> None:
    os.environ |= dict.fromkeys(("KERNELSWEEP_THREADS", "OMP_NUM_THREADS"), threads)
    job = job_of(plan, output)

    def checked() -> Members:
        _require_files_unchanged(job)
        yield from members_of(job, [Bundle(results / path) for path in job.inputs])
        _require_files_unchanged(job)
        _require_code_unchanged(job, plan)

    write_bundle(results / job.path, checked())


def _require_files_unchanged(job: Job) -> None:
    for key, path in job.files.items():
        if digest(Path(path)) != job.settings["digests"][key]:
            raise ValueError(f"{path} changed during the run; run again")


def _require_code_unchanged(job: Job, plan: Plan) -> None:
    """Otherwise new code's result would be filed under the old code's name."""
    edited, installed = (then != now for then, now in zip(plan.stamps, stamps(), strict=True))
    if edited and fingerprint(*job.modules).code != job.code:
        raise ValueError("kernelsweep's code changed during the run; run again")
    if installed and not plan.in_conda and fingerprint(*job.modules).libraries != job.libraries:
        raise ValueError("a library was upgraded during the run; run again")


def _usage() -> str:
    used = resource.getrusage(resource.RUSAGE_SELF)
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"after {used.ru_utime + used.ru_stime:.2f} s of CPU, with {peak / 1e6:.0f} MB at most"


def _record(log: str, line: str, mode: str = "a") -> None:
    with Path(log).open(mode, encoding="utf-8") as stream:
        print(line, file=stream)
