"""From a `dataset` config to a table ready for fitting. Importing this package loads no heavy library."""

from typing import TYPE_CHECKING, Any

from runner.config.dataset import DatasetConfig

if TYPE_CHECKING:
    from runner.data.dataset import Dataset, load_dataset

__all__ = ["Dataset", "DatasetConfig", "load_dataset"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    from runner.data import dataset

    return getattr(dataset, name)
