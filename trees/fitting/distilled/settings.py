"""The settings of a distilled tree."""

from dataclasses import dataclass
from typing import Any

from trees.fitting.settings import Settings


@dataclass(kw_only=True)
class DistilledSettings(Settings):
    teacher: Any
    synthetic_rows: int | None

    @property
    def truncates(self) -> bool:
        return False  # dropping a split lifts the ones below it

    def n_folds(self, n_rows: int) -> int:
        return 3  # each fits a teacher
