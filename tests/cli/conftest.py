import gc
import json
import signal
import sys

import pytest

from kernelsweep.cli.main import main
from kernelsweep.common.threads import watcher


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Calls the entry point in this process, which saves a second of imports on each call."""
    monkeypatch.chdir(tmp_path)
    threshold, on_sigterm = gc.get_threshold(), signal.getsignal(signal.SIGTERM)

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["kernelsweep", *map(str, words)])
        main()
        return capsys.readouterr()

    yield call
    gc.unfreeze()
    gc.set_threshold(*threshold)
    watcher.set(None)
    signal.signal(signal.SIGTERM, on_sigterm)


@pytest.fixture
def compare(command):
    return lambda *words: json.loads(command("compare", *words, "--format", "json").out)
