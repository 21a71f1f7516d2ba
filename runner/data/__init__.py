"""From a `dataset` config to a table ready for fitting."""

from runner.config.dataset import DatasetConfig
from runner.data.dataset import Dataset, load_dataset
from runner.data.rows import Rows, read_rows

__all__ = ["Dataset", "DatasetConfig", "Rows", "load_dataset", "read_rows"]
