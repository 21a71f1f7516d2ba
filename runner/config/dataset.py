"""The keys of the `dataset` group. A key left at None is worked out from the data."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class DatasetConfig:
    source: str = "file"  # file, sql, openml, synthetic or a built-in table
    name: str | None = None  # shown in runs; for openml, the name to fetch
    path: str | None = None
    test: str | None = None  # a file of rows that are only scored
    validation: str | None = None  # a file of rows that pruning is judged on

    # A column is given by name or by position from 0. A key that takes a list also takes one value.
    target: str | None = None
    task: str | None = None  # classification or regression
    positive: str | None = None  # the class of interest
    weight: str | None = None
    categorical: Any = field(default_factory=list)
    numeric: Any = field(default_factory=list)
    dates: Any = field(default_factory=list)
    ordered: dict[str, Any] | None = None  # {column: [levels, lowest first]}
    drop: Any = field(default_factory=list)
    keep: Any = field(default_factory=list)  # columns to use although they look like identifiers

    format: str | None = None  # text, excel, parquet, json, stata, spss, sas, arff, c45 or libsvm
    encoding: str | None = None
    separator: str | None = None  # one character, or comma, semicolon, tab, pipe, whitespace, aligned
    sheet: str | None = None
    skip_rows: int | None = None  # rows above the table
    header: bool | None = None
    header_rows: int | None = None  # the names, and the rows of types or units below them
    names: Any = field(default_factory=list)  # replace the column names
    missing: Any = field(default_factory=list)  # further cells that mean missing
    usual_missing: bool = True  # ? and #N/A mean missing, and so do NA and the like among numbers
    decimal: str | None = None  # point or comma
    day_first: bool | None = None
    date_format: str | None = None  # a strptime pattern, for spellings that are not recognised

    uri: str | None = None  # sql
    query: str | None = None

    id: int | None = None  # openml
    version: int | None = None

    n_rows: int = 10_000  # synthetic
    n_features: int = 20
    n_categorical: int = 0  # how many of the features are categories
    n_levels: int = 8
    n_classes: int = 2
    noise: float = 0.1  # the share of targets that are shuffled
    missing_rate: float = 0.0


def listed(value: Any) -> list[str]:
    """The entries of a key that takes one value or a list."""
    if value is None:
        return []
    return [str(entry) for entry in ([value] if isinstance(value, str | int | float) else value)]
