"""The error for input that the library refuses, and the limits past which it does."""

MAX_ROWS = 200_000_000
MAX_COLUMNS = 200_000
MAX_CELLS = 2_000_000_000
MAX_CLASSES = 2_000
MAX_LEVELS = 1_000_000
MAX_CLASS_CELLS = 1_000_000_000  # classes times rows, and classes times the levels of all columns


class InputError(ValueError):
    """Data, a parameter or a file that cannot be used. The message names the cause."""


def check_limit(count: int, limit: int, what: str, advice: str = "") -> None:
    if count > limit:
        raise InputError(f"{count:,} {what} is past the limit of {limit:,}. {advice}".strip())
