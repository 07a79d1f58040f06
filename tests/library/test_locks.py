import errno
import fcntl
import time

import pytest

from kernelsweep.common import locks
from kernelsweep.common.locks import PathLock


def refuse_flock(monkeypatch, number):
    def flock(*_):
        raise OSError(number, "no locks here")

    monkeypatch.setattr(fcntl, "flock", flock)


@pytest.mark.parametrize("number", [None, errno.ENOLCK, 524])
def test_it_has_one_holder_at_a_time(tmp_path, monkeypatch, number):
    if number:
        refuse_flock(monkeypatch, number)
    for _ in range(2):
        with PathLock(tmp_path / "lock", wait=False), pytest.raises(TimeoutError):
            PathLock(tmp_path / "lock", wait=False)


def test_a_marker_is_taken_over_only_once_its_holder_stops_touching_it(tmp_path, monkeypatch):
    refuse_flock(monkeypatch, errno.ENOLCK)
    monkeypatch.setattr(locks, "STALE_SECONDS", 0.6)
    (marker := tmp_path / "lock.held").write_text("1\nanother-host\n")
    started = time.monotonic()
    with PathLock(tmp_path / "lock"):
        assert 0.5 < time.monotonic() - started < 10
        time.sleep(1)
        with pytest.raises(TimeoutError):
            PathLock(tmp_path / "lock", wait=False)
    assert not marker.exists()


def test_another_error_is_not_taken_for_a_lack_of_flock(tmp_path, monkeypatch):
    refuse_flock(monkeypatch, errno.EIO)
    with pytest.raises(OSError, match="no locks here"):
        PathLock(tmp_path / "lock")
