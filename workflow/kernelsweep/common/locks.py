"""A lock between processes, also on a file system that has no `flock`."""

import atexit
import errno
import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

STALE_SECONDS = 60.0
_NO_FLOCK = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, 524)  # The last is Linux's ENOTSUPP.


class PathLock:
    """Held from its making until it is released, or its process ends.

    Without `flock` it is a marker file, which a killed holder leaves behind. So a holder keeps
    touching its marker, and one that has lain still for `STALE_SECONDS` is taken over.
    """

    def __init__(self, path: Path, wait: bool = True) -> None:
        """Unless it may `wait`, it raises TimeoutError where another holds the lock."""
        self._released = threading.Event()
        self._lock: BaseFileLock = FileLock(path, thread_local=False)
        try:
            self._lock.acquire(timeout=-1 if wait else 0)
        except (OSError, NotImplementedError) as error:
            if isinstance(error, OSError) and error.errno not in _NO_FLOCK:
                raise
            self._mark(path.with_name(f"{path.name}.held"), wait)

    def release(self) -> None:
        atexit.unregister(self.release)
        self._released.set()
        self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def _mark(self, marker: Path, wait: bool) -> None:
        self._lock = SoftFileLock(marker, thread_local=False)
        while True:
            _remove_if_stale(marker)
            try:
                self._lock.acquire(timeout=0.2)
                break
            except Timeout:
                if not wait:
                    raise
        atexit.register(self.release)
        threading.Thread(target=self._keep_fresh, args=[marker], daemon=True).start()

    def _keep_fresh(self, marker: Path) -> None:
        while not self._released.wait(STALE_SECONDS / 12):
            with suppress(OSError):
                os.utime(marker)


def _remove_if_stale(marker: Path) -> None:
    with suppress(FileNotFoundError, FileExistsError):
        clock = marker.with_suffix(".now")  # The file server's time, which may not be ours.
        clock.touch()
        with marker.open("rb") as stream:  # Opening it makes NFS ask the server afresh.
            touched = os.fstat(stream.fileno()).st_mtime_ns
        if spells := max(int((clock.stat().st_mtime_ns - touched) / 1e9 / STALE_SECONDS), 0):
            # Only one of the waiters may remove it, or the next would remove a live marker.
            marker.with_suffix(f".{touched}-{spells}").touch(exist_ok=False)
            marker.unlink()
