"""What each rule's shell command runs: this very copy of the package, with any interpreter.

Adding its folder to the path instead would leak the libraries beside it into a conda environment.
"""

import os
import signal
import socket
import sys

WARM_VARIABLE = "KERNELSWEEP_WARM"


def _ask_for_a_fork(arguments: tuple[str, ...]) -> int | None:
    """The job's exit status, or None if the run has no warm process."""
    with socket.socket(socket.AF_UNIX) as connection:
        if WARM_VARIABLE not in os.environ or connection.connect_ex(os.environ[WARM_VARIABLE]):
            return None
        try:
            connection.sendall(b"\0".join(map(os.fsencode, arguments)).hex().encode() + b"\n")
            return (connection.recv(1) or b"\1")[0]
        except ConnectionError:  # The run is ending.
            return 1


def _load_package() -> dict[str, int]:
    """Returns when each of its files had last changed, before any of them was read."""
    from importlib.util import module_from_spec, spec_from_file_location
    from pathlib import Path

    package = Path(__file__).parents[1]
    stamps = {str(path): path.stat().st_ctime_ns for path in package.rglob("*.py")}
    spec = spec_from_file_location("kernelsweep", package / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules["kernelsweep"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["kernelsweep"])
    return stamps


def _main(*arguments: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a job without a traceback.
    if arguments[0] == "serve" or (status := _ask_for_a_fork(arguments)) is None:
        stamps = _load_package()
        from kernelsweep.runner import warm, worker

        worker.prepare()
        if arguments[0] == "serve":
            warm.serve(int(arguments[1]), stamps)
        status = worker.work(stamps, *arguments)
    sys.stdout.flush()
    os._exit(status)  # All is on disk, and tearing down the libraries takes a while.


if __name__ == "__main__":
    _main(*sys.argv[1:])
