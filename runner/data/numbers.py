"""Numbers as people write them: decimal commas, grouped thousands, currency, per cent, 万 and 亿, units."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.data.cells import has_non_ascii, matches


def _pattern(mark: str, group: str) -> str:
    whole = rf"[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}|\d+"
    return rf"[+-]?(?:(?:(?:{whole})(?:{mark}\d*)?|{mark}\d+)(?:[eE][+-]?\d+)?|(?i:inf|infinity))"


NUMBER = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}
BARE = r"[+-]?\d+(?:\.\d*)?(?:[eE][+-]?\d+)?"
CLOCK = r"(?:(?P<d>\d+) days?,? )?(?P<h>\d+):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d(?:\.\d+)?))?(?i: ?[ap]m)?"
POWERS = {"[万萬][亿億]": 12, "[亿億]": 8, "千[万萬]": 7, "百[万萬]": 6, "[万萬]": 4, "千": 3}
CHINESE = {
    r"\s*元(\)?)$": r"\1",
    **{rf"(\d)\s*{word}(\)?)$": rf"\1e{power}\2" for word, power in POWERS.items()},
}
ORNAMENTS = {
    r"\s*[$€£¥]\s*": "",
    "−": "-",
    r"^\((.*\d)\)$|^(.*\d)-$": r"-\1\2",  # negatives, as accountants write them
    r"\s*%$": "e-2",
    r"[ '’](\d{3})\b": r"\1",
}


def plain_floats(text: pa.Array) -> pa.Array | None:
    """The cells' numbers, if none has any ornament. This is the quick way."""
    with suppress(pa.ArrowInvalid):
        return text.cast(pa.float64())
    return None


def read_numbers(text: pa.Array, mark: str = ".") -> np.ndarray:
    """Each cell's number, or NaN."""
    if mark == ",":  # swap the marks, and go on as for a decimal point
        for old, new in ((",", "\0"), (".", ","), ("\0", ".")):
            text = pc.replace_substring(text, old, new)
    if (plain := plain_floats(text)) is not None:
        return np.asarray(plain)
    bare = matches(text, BARE)
    values = _cast(pc.if_else(bare, text, None)).copy()
    rest = _undecorated(text.filter(pc.invert(bare)))
    rest = pc.if_else(matches(rest, NUMBER["."]), pc.replace_substring(rest, ",", ""), None)
    values[~np.asarray(bare)] = _cast(rest)
    return values


def is_number(text: pa.Array) -> np.ndarray:
    return np.asarray(matches(_undecorated(text), f"{NUMBER['.']}|{NUMBER[',']}"))


def decimal_mark(text: pa.Array) -> str | None:
    """The mark that the cells give away; None if they read either way, as 12 and 1,234 do."""
    text = _undecorated(text)
    point, comma = (matches(text, pattern).true_count for pattern in NUMBER.values())
    return None if point == comma else "." if point > comma else ","


def unit_of(text: pa.Array) -> str:
    """The word that follows the number in most cells, as in 12 kg, 25岁 or 1.2万人."""
    pattern = r"^[+-]?[\d.,]*\d\s*(?:[百千]?[万萬亿億]+\s*)?(?P<unit>[\pL°][^\d]{0,7})$"
    if matches(text, r"0\d.*|\d+[xX]{2,}").true_count or matches(text, r"\d{3,}[xX]").false_count == 0:
        return ""  # codes, such as 017A or the masked 941xx
    units = pc.struct_field(pc.extract_regex(text, pattern), 0)
    counts = pc.value_counts(units.drop_null()).to_pylist()
    return next((entry["values"] for entry in counts if entry["counts"] > 0.8 * len(text)), "")


def is_clock(text: pa.Array) -> bool:
    """Whether the cells are times of day or durations, written alike: 59:30 beside 1:02:03 is no 59 hours."""
    return (
        matches(text, CLOCK).true_count > 0.9 * len(text) and len(pc.unique(matches(text, ".*:.*:.*"))) == 1
    )


def read_seconds(text: pa.Array) -> np.ndarray:
    parts = pc.extract_regex(text, f"^{CLOCK}$")
    days, hours, minutes, seconds = (_cast(pc.utf8_lpad(pc.struct_field(parts, i), 1, "0")) for i in range(4))
    am, pm = (np.asarray(matches(text, f"(?i:.*{half})")) for half in ("am", "pm"))
    return ((days * 24 + np.where(am | pm, hours % 12 + 12 * pm, hours)) * 60 + minutes) * 60 + seconds


def _undecorated(text: pa.Array) -> pa.Array:
    text = pc.utf8_normalize(text, "NFKC")  # full-width digits, no-break spaces
    chinese = CHINESE if has_non_ascii(text, "[元千万萬亿億]") else {}
    for pattern, replacement in (chinese | ORNAMENTS).items():
        text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def _cast(text: pa.Array) -> np.ndarray:
    return np.asarray(text.cast(pa.float64()))
