"""The options of `cv`, with their keys and defaults. NumPy loads late, so that they are checked quickly."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from trees import InputError

if TYPE_CHECKING:
    import numpy as np

    from runner.evaluation.folds import Plan


class Splitter(ABC):
    def __post_init__(self) -> None:
        keys = vars(self)
        for key, least in (("folds", 2), ("repeats", 1)):
            if key in keys and not (type(keys[key]) is int and keys[key] >= least):
                advice = " For no folds use cv=none." if key == "folds" else ""
                raise InputError(
                    f"{key} must be a whole number of at least {least}, not {keys[key]}.{advice}"
                )

    @abstractmethod
    def plan(self, strata: np.ndarray, column: Any, seed: int) -> Plan:
        """`strata` holds each row's class, or zeros; `column` the values of `cv.column`, or None."""


@dataclass(frozen=True)
class KFold(Splitter):
    folds: int = 10
    repeats: int = 1

    def plan(self, strata: np.ndarray, column: Any, seed: int) -> Plan:
        from runner.evaluation.folds import k_fold

        return k_fold(strata, None, self.folds, self.repeats, seed)


@dataclass(frozen=True)
class ByGroup(KFold):
    column: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.column is None:
            raise InputError("cv=group needs cv.column: the column that says which rows belong together.")

    def plan(self, strata: np.ndarray, column: Any, seed: int) -> Plan:
        from runner.evaluation.folds import by_group

        return by_group(strata, column, self.folds, self.repeats, seed)


@dataclass(frozen=True)
class ByTime(Splitter):
    folds: int = 5
    column: str | None = None

    def plan(self, strata: np.ndarray, column: Any, seed: int) -> Plan:
        from runner.evaluation.folds import by_time, moments_of

        return by_time(moments_of(column, len(strata)), self.folds)


@dataclass(frozen=True)
class Holdout(Splitter):
    test_size: float = 0.25
    repeats: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.test_size, float) and 0 < self.test_size < 1):
            raise InputError(f"test_size must be between 0 and 1, not {self.test_size}.")

    def plan(self, strata: np.ndarray, column: Any, seed: int) -> Plan:
        from runner.evaluation.folds import held_out

        return held_out(strata, self.test_size, self.repeats, seed)


@dataclass(frozen=True)
class Given(Splitter):
    column: str | None = None

    def __post_init__(self) -> None:
        if self.column is None:
            raise InputError(
                "cv=given needs cv.column: the column that says in which fold each row is tested."
            )

    def plan(self, strata: np.ndarray, column: Any, seed: int) -> Plan:
        from runner.evaluation.folds import given

        return given(column)


@dataclass(frozen=True)
class LeaveOneOut(Splitter):
    def plan(self, strata: np.ndarray, column: Any, seed: int) -> Plan:
        from runner.evaluation.folds import one_by_one

        return one_by_one(len(strata))


@dataclass(frozen=True)
class NoFolds(Splitter):
    def plan(self, strata: np.ndarray, column: Any, seed: int) -> Plan:
        from runner.evaluation.folds import Plan

        return Plan([])
