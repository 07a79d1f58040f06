"""A file system without `flock`, for the processes that a test starts."""

import os

REFUSAL = """\
import fcntl

def flock(*_):
    raise OSError({}, "no locks here")

fcntl.flock = flock
"""


def without_flock(folder, number):
    """The variables under which each `flock` in Python fails with this error number."""
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(REFUSAL.format(number))
    paths = [str(folder), *filter(None, [os.environ.get("PYTHONPATH")])]
    return {"PYTHONPATH": os.pathsep.join(paths)}
