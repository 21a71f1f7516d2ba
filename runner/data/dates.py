"""Dates in text. pandas parses them; what is settled here is whether the day or the month comes first."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from runner.data.cells import has_non_ascii, matches

TIME = r"(?:(?:T|,? +| *[上下]午 *)\d{1,2}:\d\d.*)?"
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
YEAR_FIRST = r"\d{4}(?:[-/.年]\d\d?[-/.月]\d\d?日?|-\d\d|年\d\d?月)"
YEAR_LAST = r"(?:\d\d?[-/]\d\d?[-/](?:\d\d){1,2}|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d)"
NAMED_MONTH = rf"(?:\d\d?[- ]{MONTH}|{MONTH} \d\d?),?[- ](?:\d\d){{1,2}}"
HALF_DAYS = {
    r" *(\d\d?:[\d:]+) *([上下]午)$": r" \2\1",
    r" *(?:上午 *(00?:)|下午 *((?:1[3-9]|2\d):))": r" \1\2",  # already on the 24-hour clock
    r" *上午 *(.*)": r" \1 AM",
    r" *下午 *(.*)": r" \1 PM",
}
TO_ISO = {
    r"^(\d\d?[-/.]\d\d?[-/.])([0-6]\d)\b": r"\120\2",
    r"^(\d\d?[-/.]\d\d?[-/.])([7-9]\d)\b": r"\119\2",
    r"^(\d{4})[/.年](\d\d?)[/.月](\d\d?)日?": r"\1-\2-\3",
    r"^(\d{4})年(\d\d?)月": r"\1-\2",
}


def is_date(text: pa.Array) -> np.ndarray:
    return np.asarray(matches(text, f"(?:{YEAR_FIRST}|{YEAR_LAST}|{NAMED_MONTH}){TIME}"))


def year_last(text: pa.Array) -> pa.Array:
    """The cells, such as 01/02/2024, whose meaning depends on the order of day and month."""
    return text.filter(matches(text, YEAR_LAST + TIME))


def day_is_first(text: pa.Array) -> bool | None:
    """The order that `year_last` cells give away, or None."""
    over_twelve = r"(?:1[3-9]|2\d|3[01])"
    days = matches(text, rf"{over_twelve}[-/.].*").true_count
    months = matches(text, rf"\d+[-/.]{over_twelve}[-/.].*").true_count
    if days != months:
        return days > months
    return True if matches(text, r"\d+\..*").true_count else None  # points go with the day first


def read_dates(text: pa.Array, day_first: bool | None = None, pattern: str | None = None) -> np.ndarray:
    """Each cell's moment in UTC, or NaT."""
    distinct = pc.unique(text)
    iso = pc.if_else(is_date(distinct), distinct, None)
    reorder = {r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})": r"\3-\2-\1" if day_first else r"\3-\1-\2"}
    half_days = HALF_DAYS if has_non_ascii(iso, "午") else {}
    for old, new in (half_days | TO_ISO | reorder).items():
        iso = pc.replace_substring_regex(iso, old, new)
    attempts = [(iso, "ISO8601"), (iso, "%Y-%m-%d %I:%M %p"), (iso, "%Y-%m-%d %I:%M:%S %p")]
    attempts.append((pc.if_else(matches(iso, NAMED_MONTH + TIME), iso, None), "mixed"))  # slow, so last
    if pattern:  # other formats, such as JSON, give the same dates in ISO form
        attempts = [(distinct, pattern), (pc.if_else(matches(distinct, r"\d{4}-.*"), iso, None), "ISO8601")]
    moments = np.full(len(distinct), "NaT", "datetime64[us]")
    for cells, form in attempts:
        rest = np.isnat(moments) & np.asarray(cells.is_valid())
        moments[rest] = _parse(cells.filter(rest), form)
    return moments[np.asarray(pc.index_in(text, distinct))]


def _parse(text: pa.Array, pattern: str) -> np.ndarray:
    moments = pd.to_datetime(text.to_pandas(), format=pattern, errors="coerce", utc=True, cache=False)
    return moments.dt.tz_localize(None).to_numpy("datetime64[us]")
