"""model.json: a fitted estimator as versioned JSON. docs/model-format.md describes it."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any
from uuid import uuid4

from trees.errors import InputError
from trees.io.estimator import read_estimator, write_estimator

FORMAT = "gaintree"
VERSION = 1
_MODEL_KEY = b',\n"model":'


def _digest(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()


def _compact(content: Any) -> bytes:
    return json.dumps(content, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()


def save(model: Any, path: str | os.PathLike) -> None:
    """Write the file whole or not at all: an earlier one stays until the new one is on disk."""
    content = write_estimator(model)
    try:
        body = _compact(content)
    except (TypeError, ValueError) as error:
        raise InputError(f"The model holds something that JSON cannot: {error}") from error
    head = _compact({"format": FORMAT, "version": VERSION, "sha256": _digest(body)})
    path = Path(path)
    partial = path.with_name(f".{uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            file.writelines([head[:-1], _MODEL_KEY, body, b"}\n"])
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def load(path: str | os.PathLike) -> Any:
    """The estimator in a model.json. Nothing in the file is run, and all of it is checked."""
    data = Path(path).read_bytes()
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is cut short or is not JSON: {error}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a gaintree model.")
    if document.get("version") != VERSION:
        raise InputError(
            f"{path} has format version {document.get('version')!r}, and this release reads version "
            f"{VERSION}. A newer file needs a newer gaintree."
        )
    try:
        # A file as it was saved holds the compact text already; a reformatted one needs it made again.
        stated, as_saved = document["sha256"], data.partition(_MODEL_KEY)[2][:-2]
        if stated != _digest(as_saved) and stated != _digest(_compact(document["model"])):
            raise InputError("it has changed since it was saved (the checksum differs)")
        return read_estimator(document["model"])
    except KeyError as error:
        raise InputError(f"{path} is damaged: it lacks {error}.") from error
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"{path} is damaged: {str(error).rstrip('.')}.") from error
