"""How columns look to a format in which each has one type."""

from collections.abc import Iterable

from trees.data.schema import Feature
from trees.errors import InputError

EXACT_INTEGERS = 2**53  # a float64 holds every whole number below this


def column_type(feature: Feature) -> str:
    """One of "number", "date", "boolean", "code" (whole numbers too long for a float) and "text"."""
    if feature.kind != "category":
        return feature.kind
    numbers = [level for level in feature.levels if not isinstance(level, str)]
    if not numbers or len(numbers) < len(feature.levels):
        return "text"
    if all(isinstance(level, bool) for level in numbers):
        return "boolean"
    return "number" if max(map(abs, numbers)) < EXACT_INTEGERS else "code"


def check_spellings(feature: Feature) -> None:
    """Refuse a column whose levels would run together when it is stored as text."""
    for level in feature.levels:
        if not isinstance(level, str) and str(level) in feature.position:
            raise InputError(
                f"Column {feature.name!r} has both the number {level} and the text '{level}' as levels, "
                "and a column of one type cannot tell them apart. Export to Python instead."
            )


def free_prefix(prefix: str, names: Iterable[str]) -> str:
    """A start for an export's own names, lengthened until none of `names` has it."""
    folded = [name.lower() for name in names]
    while any(name.startswith(prefix) for name in folded):
        prefix = prefix[0] + prefix
    return prefix


def free_name(name: str, names: list[str]) -> str:
    """An output's name, with underscores added until it is none of `names`."""
    while name in names:
        name += "_"
    return name
