"""Make overrides mean what was typed.

Hydra's grammar rejects Chinese, brackets and `=` in a value, reads `1.50` as a number and runs `${x}`.
So the values of text keys, such as paths and column names, are quoted before it sees them.
"""

import re
from typing import Any, get_type_hints

from hydra.core.override_parser.types import Quote, QuotedString

from runner.config.dataset import DatasetConfig
from trees import InputError

_DATASET = {f"dataset.{key}": hint for key, hint in get_type_hints(DatasetConfig).items()}
LISTS = {key for key, hint in _DATASET.items() if hint is Any}
TEXTS = LISTS | {key for key, hint in _DATASET.items() if hint in (str, str | None)} | {"cv.column", "name"}
LOCATIONS = {"dataset.path", "hydra.run.dir", "hydra.sweep.dir", "tracking.uri", "tracking.experiment"}
SWEEP_FUNCTION = r"(choice|range|interval|glob|sort|shuffle|tag|int|float)\(.*\)"
QUOTED = r"""'[^']*'|"[^"]*\""""


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def as_typed(override: str, sweeping: bool) -> str:
    """The override in Hydra's grammar. Commas separate a text key's values only in a sweep."""
    prefix, equals, value = override.partition("=")
    key = key_of(override)
    if not equals and not prefix.startswith("~"):
        raise InputError(f"'{override}' is not key=value. Put quotes around a value that has spaces.")
    if key == "experiment":
        prefix = prefix.lstrip("+")
    if not equals or re.fullmatch(r"choice\(.*\)" if key in TEXTS else SWEEP_FUNCTION, value):
        return override
    whole = key in TEXTS | LOCATIONS and not (sweeping and key.startswith(("dataset.", "cv.")))
    values = [value] if whole or not value.strip(",") else _split(value)
    if key in LISTS and not sweeping and not value.startswith("["):
        values = [f"[{value}]"]
    return f"{prefix}={','.join(_value(key, text) for text in values)}"


def _split(text: str) -> list[str]:
    """Split at the commas outside quotes and brackets."""
    parts, depth = [""], 0
    for token in re.findall(rf"(?:^|(?<=[,\[ ]))(?:{QUOTED})|.", text, re.DOTALL):
        depth += (token in ("[", "{", "(")) - (token in ("]", "}", ")"))
        if token == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def _value(key: str, text: str) -> str:
    if text == "null":
        return text
    if key in LISTS:
        inside = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        return f"[{','.join(_quote(key, item.strip()) for item in _split(inside) if item)}]"
    labels = key == "algo.class_weight" and text.startswith("{")  # Hydra cannot quote a dict's keys
    return _quote(key, text) if key in TEXTS | LOCATIONS or labels or not text.isascii() else text


def _quote(key: str, text: str) -> str:
    if re.fullmatch(QUOTED, text):
        text = text[1:-1]
    opening = r"\$\{(?![\w.]+:)" if key == "dataset.path" else r"\$\{"
    if key not in LOCATIONS - {"dataset.path"}:
        text = re.sub(rf"(\\*)({opening})", r"\1\1\\\2", text)
    return QuotedString(text, Quote.single).with_quotes()
