"""A process that loads the libraries once, and forks for each local job.

A small job spends nine tenths of its time importing Numba or matplotlib. Jobs ask for a fork in
`bootstrap`, and run by themselves where there is no such process: on a cluster, or under conda.
"""

import atexit
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from kernelsweep.runner import bootstrap, worker


def start() -> None:
    """Start one for the jobs of this process. It ends when this one does, however that happens."""
    if sys.platform != "linux" or bootstrap.WARM_VARIABLE in os.environ:  # macOS forks unsafely.
        return
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        folder = tempfile.mkdtemp(prefix="kernelsweep-", dir="/tmp")  # A socket's path is short.
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        listener.bind(address := f"{folder}/socket")
        listener.listen(4096)
        command = [sys.executable, "-P", bootstrap.__file__, "serve", str(listener.fileno())]
        # In a session of its own, so that Ctrl-C cannot catch it in the middle of an import.
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()], start_new_session=True
        )
        atexit.register(process.communicate)
        os.environ[bootstrap.WARM_VARIABLE] = address


def serve(descriptor: int, loaded: worker.Stamps) -> NoReturn:
    listener = socket.socket(fileno=descriptor)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as caller, caller.makefile("rb") as request, suppress(OSError):
            words = bytes.fromhex(request.readline().decode()).split(b"\0")
            arguments = list(map(os.fsdecode, words))
            _load_for(arguments)
            if not os.fork():
                try:
                    threading.Thread(target=_die_with, args=[caller], daemon=True).start()
                    status = worker.work(loaded, *arguments)
                    sys.stdout.flush()
                    caller.sendall(bytes([status]))
                finally:
                    os._exit(0)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    shutil.rmtree(Path(listener.getsockname()).parent, ignore_errors=True)
    os._exit(0)


def _load_for(arguments: list[str]) -> None:
    """Runs before the fork, so what it imports is there for every later job."""
    with suppress(Exception):  # The job will meet the same error, and report it.
        plan = worker.plan_in(arguments[0])
        for key in worker.job_of(plan, arguments[3]).code:
            for module in plan.code[key].imports:
                with suppress(ImportError):  # It may be a name within a module.
                    import_module(module)
        if host := sys.modules.get("kernelsweep.backends.host"):
            host.buffer(1, 1, 1)  # Numba imports half of itself on the first call.


def _die_with(caller: socket.socket) -> None:
    """Killing the process that Snakemake knows must stop the work too."""
    with suppress(OSError):
        caller.recv(1)
    os.kill(os.getpid(), signal.SIGKILL)
