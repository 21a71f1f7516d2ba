"""The file around a model's content: its format, version and checksum."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from trees.errors import InputError
from trees.files import replacing
from trees.io.migrations import from_version_1

FORMAT = "gaintree"
VERSION = 2
_MODEL_KEY = b',\n"model":'


def _digest(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()


def _standard(content: Any) -> bytes:
    return json.dumps(
        content, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_listed
    ).encode()


def _listed(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"{value!r} is of type {type(value).__name__}")
    return value.tolist()


def _compact(content: Any) -> bytes:
    """The same values as `_standard` gives, many times faster, though exponents are spelt otherwise."""
    try:
        return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)
    except TypeError:  # such as a whole number beyond 64 bits
        return _standard(content)


def write(path: str | os.PathLike, content: dict[str, Any]) -> None:
    try:
        _standard(content["metadata"])  # orjson would alter a NaN or a date without a word
        body = _compact(content)
    except (TypeError, ValueError) as error:
        raise InputError(f"The model holds something that JSON cannot: {error}") from error
    head = _compact({"format": FORMAT, "version": VERSION, "sha256": _digest(body)})
    with replacing(path, durable=True) as file:
        file.writelines([head[:-1], _MODEL_KEY, body, b"}\n"])


def read(path: str | os.PathLike, build: Callable[[dict[str, Any]], Any]) -> Any:
    """What `build` makes of the file's content. Any fault in that is reported as damage to the file."""
    data = Path(path).read_bytes()
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is cut short or is not JSON: {error}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a gaintree model.")
    if document.get("version") not in range(1, VERSION + 1):
        raise InputError(
            f"{path} has format version {document.get('version')!r}, and this release reads versions up "
            f"to {VERSION}. A newer file needs a newer gaintree."
        )
    try:
        # A file as it was saved holds the compact text already; a reformatted one needs it made again.
        stated, as_saved = document["sha256"], data.partition(_MODEL_KEY)[2][:-2]
        respelt = (_digest(spell(document["model"])) for spell in (_compact, _standard))
        if stated != _digest(as_saved) and stated not in respelt:
            raise InputError("it has changed since it was saved (the checksum differs)")
        if document["version"] == 1:
            from_version_1(document["model"])
        return build(document["model"])
    except KeyError as error:
        raise InputError(f"{path} is damaged: it lacks {error}.") from error
    except (TypeError, ValueError, AttributeError, OverflowError, IndexError) as error:
        raise InputError(f"{path} is damaged: {str(error).rstrip('.')}.") from error
