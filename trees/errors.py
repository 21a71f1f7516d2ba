"""The error for input that the library refuses, and the limits past which it does."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

MAX_ROWS = 200_000_000
MAX_COLUMNS = 200_000
MAX_CELLS = 2_000_000_000
MAX_CLASSES = 2_000
MAX_LEVELS = 1_000_000
MAX_CLASS_CELLS = 1_000_000_000  # classes times rows, and classes times the levels of all columns


class InputError(ValueError):
    """Data, a parameter or a file that cannot be used. The message names the cause."""


class Meaningless(InputError):
    """Settings that are each valid but have no meaning together."""


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if not any(value == choice for choice in choices):
        raise InputError(f"{name} cannot be {value!r}. Choose from: {', '.join(map(str, choices))}.")


def check_number(name: str, value: Any, low: float, high: float = math.inf, whole: bool = False) -> None:
    """Refuse anything but a finite number from `low` to `high`."""
    kind = (int, Integral) if whole else (int, float, Real)  # the abstract ones are slow to check
    if (
        isinstance(value, bool)
        or not isinstance(value, kind)
        or not (low <= float(value) <= high and float(value) < math.inf)
    ):
        span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be a {'whole ' * whole}number {span}, not {value!r}.")


def check_limit(count: int, limit: int, what: str, advice: str = "") -> None:
    if count > limit:
        raise InputError(f"{count:,} {what} is past the limit of {limit:,}. {advice}".strip())
