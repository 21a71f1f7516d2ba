"""Make overrides mean what was typed.

Hydra's grammar rejects Chinese, brackets and `=` in a value, reads `1.50` as a number, runs `${x}` and cannot
quote a dict's keys. So text, lists and dicts are quoted before it sees them, and `value_of` reads them back.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, get_type_hints

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from omegaconf import OmegaConf

from runner.config.dataset import DatasetConfig
from runner.config.errors import explained
from trees import InputError

_DATASET = {f"dataset.{key}": hint for key, hint in get_type_hints(DatasetConfig).items()}
LISTS = {key for key, hint in _DATASET.items() if hint is Any} - {"dataset.ordered"}
TEXTS = LISTS | {key for key, hint in _DATASET.items() if hint in (str, str | None)} | {"cv.column", "name"}
INPUTS = {"dataset.path", "dataset.test", "dataset.validation", "dataset.uri"}  # may use ${oc.env:NAME}
LOCATIONS = {"hydra.run.dir", "hydra.sweep.dir", "tracking.uri", "tracking.experiment"}  # may use any ${...}
SWEEP_FUNCTION = r"(choice|range|interval|glob|sort|shuffle|tag|int|float)\(.*\)"
QUOTED = r"""'[^']*'|"[^"]*\""""
WORDS = {"null": None, "true": True, "false": False}


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def parsed(overrides: Sequence[str]) -> list[Override]:
    return [_parse(override) for override in overrides]


@cache
def _parse(override: str) -> Override:
    with explained():
        return OverridesParser.create().parse_overrides([override])[0]


def verbatim(overrides: Any) -> list[str]:
    """A list of overrides in a config. Reading it the usual way would run the `${...}` in them."""
    return [str(line) for line in OmegaConf.to_container(overrides, resolve=False) or []]


def as_typed(override: str, sweeping: bool) -> str:
    """The override in Hydra's grammar. Commas separate a text key's values only in a sweep."""
    prefix, equals, value = override.partition("=")
    key = key_of(override)
    if not equals and not prefix.startswith("~"):
        raise InputError(f"'{override}' is not key=value. Put quotes around a value that has spaces.")
    if key == "experiment":
        prefix = prefix.lstrip("+")
    is_text = key in TEXTS or key == "algo.start"
    if not equals or re.fullmatch(r"choice\(.*\)" if is_text else SWEEP_FUNCTION, value):
        return override
    may_vary = sweeping and key.startswith(("dataset.", "cv.", "algo.")) and key != "dataset.query"
    whole = (is_text or key in LOCATIONS) and not may_vary
    values = [value] if whole or not value.strip(",") else _split(value)
    if key in LISTS and not sweeping and not value.startswith("["):
        values = [f"[{value}]"]
    return f"{prefix}={','.join(_value(key, text, is_text) for text in values)}"


def _split(text: str, separator: str = ",") -> list[str]:
    """Split at the separators outside quotes and brackets."""
    parts, depth = [""], 0
    for token in re.findall(rf"(?:^|(?<=[,:\[{{ ]))(?:{QUOTED})|.", text, re.DOTALL):
        depth += (token in ("[", "{", "(")) - (token in ("]", "}", ")"))
        if token == separator and depth <= 0:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def _value(key: str, text: str, is_text: bool) -> str:
    if text == "null":
        return text
    if key in LISTS:
        inside = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        return f"[{','.join(quoted(key, _bare(item.strip())) for item in _split(inside) if item)}]"
    is_structure = text.startswith(("{", "[")) and not key.startswith("hydra")
    needs_quotes = is_text or is_structure or key in LOCATIONS or not text.isascii()
    return quoted(key, _bare(text)) if needs_quotes else text


def _bare(text: str) -> str:
    return text[1:-1] if re.fullmatch(QUOTED, text) else text


def quoted(key: str, text: str) -> str:
    if key not in LOCATIONS:
        text = escaped(text, r"\$\{(?![\w.]+:)" if key in INPUTS else r"\$\{")
    return QuotedString(text, Quote.single).with_quotes()


def escaped(value: Any, opening: str = r"\$\{") -> Any:
    """A value in which OmegaConf finds no interpolation."""
    if isinstance(value, dict):
        return {key: escaped(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [escaped(entry) for entry in value]
    return re.sub(rf"(\\*)({opening})", r"\1\1\\\2", value) if isinstance(value, str) else value


def value_of(override: Override) -> Any:
    """The value that an override sets, with a quoted list or dict read."""
    key, value = override.key_or_group, override.value()
    if key in TEXTS or not isinstance(value, str) or not value.startswith(("{", "[")):
        return value
    if key == "algo.start" and value.startswith("["):
        return value
    text = OmegaConf.create({"text": value}).text
    return escaped(_structure(key, text, levels=key.startswith("dataset.ordered")))


def _structure(key: str, text: str, levels: bool) -> Any:
    """Read `{a b:[1,2],c:x}`. A dict's keys are text, and so is everything if it lists `levels`."""
    text = text.strip()
    if not text.startswith(("{", "[")) or (levels and text.endswith(")")):
        return _bare(text) if levels else _scalar(text)
    if text[0] + text[-1] not in ("{}", "[]"):
        raise InputError(f"In {key}, the brackets of {text} do not match. Put quotes around such a name.")
    entries = [entry for entry in _split(text[1:-1]) if entry.strip()]
    if text.startswith("["):
        return [_structure(key, entry, levels) for entry in entries]
    found = {}
    for entry in entries:
        *name, value = _split(entry, ":")
        if not name:
            raise InputError(f"Write {key} as {{name:value,name:value}}. There is no colon in {entry}.")
        found[_bare(":".join(name).strip())] = _structure(key, value, levels)
    return found


def _scalar(text: str) -> Any:
    if re.fullmatch(r"[-+]?(0|[1-9]\d*)", text):
        return int(text)
    if re.fullmatch(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?", text):
        return float(text)
    return WORDS.get(text.lower(), _bare(text))
