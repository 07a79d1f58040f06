"""A process that loads the libraries once, and forks for each local job.

A small job spends nine tenths of its time importing Numba or matplotlib. Jobs ask for a fork in
`bootstrap`, and run by themselves where there is no such process: on a cluster, or under conda.
"""

import json
import os
import signal
import socket
import socketserver
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from kernelsweep.pipeline import worker
from kernelsweep.study.jobs import Plan


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children = request_queue_size = 4096  # Snakemake decides how many jobs run at once.

    def __init__(self, address: str, frozen_plan: str) -> None:
        super().__init__(address, socketserver.BaseRequestHandler)
        self._frozen, self._head = frozen_plan, os.getppid()
        self._plan = Plan.from_json(Path(frozen_plan).read_bytes())

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """Runs before the fork, so what it imports is there for every later job."""
        with request.makefile("rb") as stream:
            self._arguments = json.loads(stream.readline())
        _, action, target, *_ = self._arguments
        if action == "make":
            with suppress(Exception):  # The job will meet the same error, and report it.
                for module in worker.job_of(self._plan, target).modules:
                    import_module(module)
                if layout := sys.modules.get("kernelsweep.backends.cpu.loops.padding"):
                    layout.buffer(1, 1, 1)  # Numba imports half of itself on the first call.
        return True

    def finish_request(self, request: Any, client_address: Any) -> None:
        threading.Thread(target=_die_with, args=[request], daemon=True).start()
        request.sendall(bytes([worker.work(self._frozen, *self._arguments, plan=self._plan)]))

    def service_actions(self) -> None:
        super().service_actions()
        if os.getppid() != self._head:
            raise KeyboardInterrupt


def serve(frozen_plan: str, address: str) -> None:
    """Until the run that started it ends, however that happens."""
    try:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        worker.prepare()
        server = _Server(address, frozen_plan)
        with suppress(KeyboardInterrupt):
            server.serve_forever(0.1)
        server.collect_children()
    finally:
        Path(address).unlink(missing_ok=True)
        Path(address).parent.rmdir()
        os._exit(0)


def _die_with(caller: socket.socket) -> None:
    """Killing the process that Snakemake knows must stop the work too."""
    with suppress(OSError):
        caller.recv(1)
    os._exit(1)
