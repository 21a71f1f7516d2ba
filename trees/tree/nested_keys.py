"""One split of a nested dict, {"column": {key: subtree}}, as `from_dict` and `start` both read it.

A key is a level, or words for anything else: "<= 2.5", "> 2.5", 'in ["a", "b"]', "is known", "is missing".
One key of a split may end in " or missing": its branch also takes the rows without a value.
"""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from trees.data.schema import Feature, Level
from trees.errors import InputError
from trees.kernels.records import KNOWN, MULTIWAY, SUBSET, THRESHOLD

IS_MISSING, IS_KNOWN, OR_MISSING = "is missing", "is known", " or missing"
_BOUND = re.compile(r"(<=|>) ?(.+)", re.DOTALL)
_NUMBER = re.compile(r"-?\.?\d[-+.:\d eE]*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class NestedSplit(NamedTuple):
    name: str
    kind: int  # THRESHOLD, SUBSET, MULTIWAY or KNOWN
    holds: str | None  # the kind of column that the keys imply; None for KNOWN
    threshold: float
    groups: tuple[tuple[Level, ...], ...]  # for SUBSET and MULTIWAY, the levels of each branch
    missing: int | None  # the branch for missing values, if a key names one. Their own comes last
    below: list[Any]  # the subtree of each branch


def read_split(subtree: Mapping, features: Mapping[str, Feature] | None = None) -> NestedSplit:
    """The top split of `subtree`. With `features`, it is checked against its column and uses its levels."""
    name, branches = next(iter(subtree.items())) if len(subtree) == 1 else (None, None)
    if not isinstance(branches, Mapping) or not branches.keys() - {IS_MISSING}:
        raise InputError(
            'A subtree must be {"feature": {value: subtree or label}}; '
            f"one has the keys {{{_some(list(subtree))}}}."
        )
    name = str(name)
    if features is not None and name not in features:
        raise InputError(f"There is no column {name!r} to split on. The columns: {_some(list(features))}.")
    feature = None if features is None else features[name]

    written = [scalar(key, "level") for key in branches if key != IS_MISSING]
    keys = [key.removesuffix(OR_MISSING) if isinstance(key, str) else key for key in written]
    kind, holds, threshold, groups, order = _read_test(name, keys, feature)
    if feature and holds and holds != feature.kind:
        raise InputError(f"{name!r} is a {feature.kind}, but its keys, {_some(keys)}, are for a {holds}.")

    below = [branches[written[i]] for i in order]
    missing = [branch for branch, i in enumerate(order) if written[i] != keys[i]]
    if IS_MISSING in branches:
        missing.append(len(below))
        below.append(branches[IS_MISSING])
    if len(missing) > 1:
        raise InputError(f"A split on {name!r} sends missing values down more than one branch.")
    return NestedSplit(name, kind, holds, threshold, groups, missing[0] if missing else None, below)


def _read_test(
    name: str, keys: list[Level], feature: Feature | None
) -> tuple[int, str | None, float, tuple[tuple[Level, ...], ...], list[int]]:
    """The test's kind, its column's, the threshold, the groups, and which key names each branch."""
    if keys == [IS_KNOWN]:
        return KNOWN, None, 0.0, (), [0]
    are_levels = feature is not None and all(key in feature.position for key in keys)
    if not are_levels and (bound := _bound(keys)):
        text, order = bound
        if feature and feature.kind == "category":
            if not feature.ordered:
                raise InputError(f"The levels of {name!r} have no order, so it cannot be split at <= {text}.")
            cut = feature.position[_levels([text], feature)[0]] + 1
            if cut == len(feature.levels):
                raise InputError(f"No level of {name!r} is above {text}.")
            return SUBSET, "category", 0.0, (feature.levels[:cut], feature.levels[cut:]), order
        if number := _threshold(text):
            return THRESHOLD, *number, (), order
    groups = tuple(_levels(_listed(key) or [key], feature) for key in keys)
    listed = [level for group in groups for level in group]
    if len(set(listed)) < len(listed):
        raise InputError(f"A split on {name!r} lists a level twice.")
    kind = SUBSET if len(groups) == 2 < len(listed) else MULTIWAY
    return kind, "category", 0.0, groups, list(range(len(keys)))


def _levels(written: list[Level], feature: Feature | None) -> tuple[Level, ...]:
    """The column's own levels for those written. YAML may have made text of a number, or the reverse."""
    levels = [scalar(level, "level") for level in written]
    if feature is None or feature.kind != "category":
        return tuple(levels)
    position = feature.position
    if not all(level in position for level in levels):
        spelt = {str(level): level for level in feature.levels}
        levels = [level if level in position else spelt.get(str(level), level) for level in levels]
    for level in levels:
        if level not in position:
            raise InputError(f"{feature.name!r} has no level {level!r}. Its levels: {_some(feature.levels)}.")
    return tuple(feature.levels[position[level]] for level in levels)


def _bound(keys: Sequence[Level]) -> tuple[str, list[int]] | None:
    """If the keys are "<= t" and "> t": t, and their positions in that order."""
    found = [_BOUND.fullmatch(str(key)) for key in keys] if len(keys) == 2 else [None, None]
    first, second = found
    if not (first and second) or first[1] == second[1] or first[2] != second[2]:
        return None
    return first[2], [0, 1] if first[1] == "<=" else [1, 0]


def _threshold(text: str) -> tuple[str, float] | None:
    """The kind of column that a bound suits, and its value."""
    if not _NUMBER.fullmatch(text):
        return None
    try:
        if _DATE.match(text):
            return "date", int(np.datetime64(text, "us").astype(np.int64)) / 1e6
        return ("number", float(text)) if math.isfinite(float(text)) else None
    except ValueError:
        return None


def _listed(key: Level) -> list[Level] | None:
    """The levels of a key such as 'in ["a", "b"]'."""
    try:
        return json.loads(key[3:]) if isinstance(key, str) and key.startswith("in [") else None
    except ValueError:
        return None


def level_keys(groups: Sequence[Sequence[Level]], missing: int | None) -> list[Level]:
    """The keys that read back as these groups. A lone level is its own key, unless it could be misread."""
    like_bounds = _bound([group[0] for group in groups]) is not None
    keys: list[Level] = []
    for branch, group in enumerate(groups):
        key = group[0]
        if isinstance(key, str):
            misread = key in (IS_KNOWN, IS_MISSING) or key.endswith(OR_MISSING) or bool(_listed(key))
        else:
            misread = branch == missing  # the suffix would turn a number into text
        if len(group) > 1 or like_bounds or misread:
            key = "in " + json.dumps(group, ensure_ascii=False)
        keys.append(f"{key}{OR_MISSING}" if branch == missing else key)
    return keys


def scalar(value: Any, what: str) -> Level:
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float) or (isinstance(value, float) and not math.isfinite(value)):
        hint = f" Write {IS_MISSING!r} for missing values." if what == "level" else ""
        raise InputError(f"A {what} must be text, a finite number or a boolean, not {value!r}.{hint}")
    return value


def _some(values: Sequence[Any]) -> str:
    return ", ".join(map(str, values[:12])) + (", ..." if len(values) > 12 else "")
