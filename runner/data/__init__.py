"""From a `dataset` config to a table ready for fitting. Importing this package loads no heavy library."""

from typing import TYPE_CHECKING, Any

from runner.config.dataset import DatasetConfig

if TYPE_CHECKING:
    from runner.data.dataset import Dataset, load_dataset
    from runner.data.rows import Rows, read_rows

__all__ = ["Dataset", "DatasetConfig", "Rows", "load_dataset", "read_rows"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    from runner.data import dataset, rows

    return getattr(rows if name in ("Rows", "read_rows") else dataset, name)
