"""Where cells come from: a file, a query, a built-in table, the generator or OpenML."""

from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from runner.config.credentials import conceal
from runner.config.dataset import DatasetConfig
from runner.data.cells import Cells, from_frame
from runner.data.files import open_cells
from runner.data.opened import DECOMPRESSORS
from runner.data.synthetic import synthetic
from trees import InputError

TABLES = {path.stem: path for path in sorted((Path(__file__).parent / "tables").glob("*.csv"))}
BUNDLED = ("breast_cancer", "iris", "wine", "digits", "diabetes")


def open_source(config: DatasetConfig, seed: int, known: Collection[str]) -> AbstractContextManager[Cells]:
    source = config.source
    if (config.uri or config.query) and source != "sql":
        raise InputError(f"dataset.uri and dataset.query need dataset=sql; the dataset is now {source}.")
    if source == "file":
        return open_cells(config, known)
    if config.path:
        raise InputError(f"dataset.path needs dataset=file; the dataset is now {source}.")
    if source == "sql":
        from runner.data.sql import open_query

        return open_query(config)
    if source in TABLES:
        return open_cells(other_file(config, source))
    if source in BUNDLED:
        frame = _bundled(source)
    elif source == "synthetic":
        frame = synthetic(config, seed)
    elif source == "openml":
        frame = _openml(config)
    else:
        choices = ", ".join(["file", "sql", "openml", "synthetic", *BUNDLED, *TABLES])
        raise InputError(f"dataset.source={source} is unknown. Choose from: {choices}.")
    return nullcontext(Cells(list(map(str, frame)), iter([from_frame(frame)])))  # an iterator lets go of it


def other_file(config: DatasetConfig, path: str) -> DatasetConfig:
    """The keys for reading another file or built-in table. Those of the layout hold for a like file only."""
    if Path(path).suffix.lower() != Path(config.path or path).suffix.lower():
        config = replace(config, format=None, encoding=None, separator=None, sheet=None, skip_rows=None)
    if path in TABLES and config.source in TABLES:
        return replace(config, path=str(TABLES[path]), encoding="utf-8", header=True)
    return replace(config, path=path)


def describe_source(config: DatasetConfig) -> tuple[str, str]:
    """The dataset's short name, and where it comes from."""
    if config.source == "file":
        path = Path(config.path or "")
        packed = path.suffix.lower() in (*DECOMPRESSORS, ".zip")
        return config.name or (Path(path.stem) if packed else path).stem, str(config.path)
    if config.source == "sql":
        return config.name or "sql", conceal(str(config.uri))
    if config.source == "openml":
        return config.name or f"openml-{config.id}", f"OpenML {config.id or config.name}"
    return config.name or config.source, config.source


def _bundled(name: str) -> pd.DataFrame:
    from sklearn import datasets

    if name == "diabetes":
        return datasets.load_diabetes(as_frame=True, scaled=False).frame
    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    return bunch.frame.assign(target=np.asarray(bunch.target_names)[bunch.target])


def _openml(config: DatasetConfig) -> pd.DataFrame:
    from sklearn import datasets

    if config.id is None and not config.name:
        raise InputError("dataset=openml needs dataset.name=NAME or dataset.id=NUMBER.")
    version = "active" if config.version is None else config.version
    which = {"name": config.name, "version": version} if config.id is None else {"data_id": config.id}
    try:
        bunch = datasets.fetch_openml(**which, as_frame=True, n_retries=1)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot fetch {config.id or config.name} from OpenML: {error}") from error
    if len(bunch.target_names) != 1 and config.target is None:
        raise InputError("OpenML names no single target for this table. Set dataset.target.")
    return bunch.frame[[*bunch.feature_names, *bunch.target_names]]
