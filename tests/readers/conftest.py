import pytest

from kernelsweep.data.readers.dataset import load
from kernelsweep.data.readers.source import FileSource


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(write):
    """Load a file that has the given content."""
    return lambda content, like=None, **options: load(FileSource(write(content), **options), like)
