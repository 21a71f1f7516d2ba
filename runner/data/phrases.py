"""Counts, short lists and suggestions for messages about data."""

import difflib
from collections.abc import Sequence


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}" + ("" if n == 1 else "es" if noun.endswith("s") else "s")


def some(items: Sequence[object], limit: int = 8) -> str:
    shown = ", ".join(str(item)[:60] for item in items[:limit])
    return shown + (f" and {len(items) - limit:,} more" if len(items) > limit else "")


def suggestion(wanted: str, choices: Sequence[str]) -> str:
    folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(wanted.casefold(), folded, n=1)
    return f" Did you mean {folded[close[0]]!r}?" if close else ""
