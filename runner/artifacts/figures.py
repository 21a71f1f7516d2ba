"""Numbers as the report and the terminal print them."""

import math

import trees

UNKNOWN = "–"


def is_known(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def figure(value: float) -> str:
    return trees.wording.rounded(value, 4) if is_known(value) else UNKNOWN


def score(value: float, decimals: int = 3) -> str:
    """So many decimals, or more where they would hide a small value or round a score up to 1."""
    if not is_known(value):
        return UNKNOWN
    if abs(value) >= 1000:
        return f"{value:,.0f}" if abs(value) < 1e12 else f"{value:.3e}"
    if 0 < abs(value) < 1e-4:
        return f"{value:.2e}"
    gap = min(abs(value), 1 - value) if 0 < value < 1 else abs(value)
    if 1e-12 < gap < 0.01:
        decimals = max(decimals, 1 - math.floor(math.log10(gap)))
    return f"{value:.{decimals}f}"


def amount(rows: float) -> str:
    return f"{rows:,.0f}" if rows >= 100 else trees.wording.amount(rows)


def percent(share: float) -> str:
    return trees.wording.percent(share) if is_known(share) else UNKNOWN


def multiple(value: float) -> str:
    return f"{value:.2f}" if is_known(value) else UNKNOWN


def count(n: float, noun: str, plural: str = "") -> str:
    return f"{amount(n)} {noun if n == 1 else plural or noun + 's'}"
