"""Configs, files and messages hold addresses without their credentials.

The full addresses stay in the environment, which a launcher's workers inherit without a file being written.
"""

import json
import os
import re

from trees import InputError

KEYS = ("tracking.uri", "dataset.uri")
VARIABLE = "GAINTREE_ADDRESSES"


def conceal(uri: str) -> str:
    """The address without its user, password or options. `reveal` gives them back."""
    if uri.startswith("sqlite:///"):
        return uri
    public = re.sub(r"(?s)(?<=://).*@", "", re.split(r"\?[\w.-]+=", uri)[0]).partition("?")[0]
    if public != uri:
        os.environ[VARIABLE] = json.dumps(_full() | {public: uri})
    return public


def reveal(uri: str) -> str:
    """The full form of an address that this command was given, or that MLFLOW_TRACKING_URI holds."""
    if uri not in _full():
        conceal(os.environ.get("MLFLOW_TRACKING_URI", ""))
    return _full().get(uri, uri)


def addresses(value: str) -> list[str]:
    """The addresses of a sweep. A password may hold a comma too."""
    return [uri.strip("'\"") for uri in re.split(r""",(?=['"]?[\w+]+://)""", value)]


def conceal_override(override: str) -> str:
    key, _, value = override.partition("=")
    if key.lstrip("+") not in KEYS:
        return override
    given = addresses(re.sub(r"(?s)^choice\((.*)\)$", r"\1", value))
    public = [conceal(uri) for uri in given]
    if len(set(public)) < len(set(given)):
        raise InputError(f"The values of {key} differ only in credentials or options. Run them separately.")
    return f"{key}={','.join(public)}"


def _full() -> dict[str, str]:
    return json.loads(os.environ.get(VARIABLE, "{}"))
