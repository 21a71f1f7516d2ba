import pytest

from runner.data import DatasetConfig, load_dataset


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and load it."""

    def read(content, name="table.csv", aside=(), **keys):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_dataset(DatasetConfig(path=str(path), **keys), 0, aside)

    return read


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a file of some kilobytes span many blocks."""
    monkeypatch.setattr("runner.data.delimited.BLOCK", 2000)
    monkeypatch.setattr("runner.data.delimited.BLOCK_PER_COLUMN", 1)
