"""What a tree knows about the columns it was trained on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

Level: TypeAlias = str | int | float | bool


@dataclass(frozen=True)
class Feature:
    """One input column.

    Kernels see every column as float64 with NaN for missing: a number as itself, a date as seconds
    since 1970 (UTC), a category as its position in `levels` (-1 when it is not there).
    """

    name: str
    kind: Literal["number", "date", "category"] = "number"
    levels: tuple[Level, ...] = ()
    ordered: bool = False  # the levels are in the user's order, and splits keep to it

    @cached_property
    def position(self) -> dict[Level, int]:
        return {level: i for i, level in enumerate(self.levels)}


@dataclass(frozen=True)
class Schema:
    features: tuple[Feature, ...]
    named: bool  # columns came with names, so later tables are matched by name rather than position

    @cached_property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @cached_property
    def any_ordered(self) -> bool:
        return any(feature.ordered for feature in self.features)

    @cached_property
    def numeric(self) -> bool:
        return all(feature.kind == "number" for feature in self.features)
