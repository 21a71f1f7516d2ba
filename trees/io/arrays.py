"""A tree's arrays as JSON columns, and back, with every check that the kernels rely on.

The file holds counts where memory holds offsets, so spans can neither overlap nor leave gaps.
"""

from typing import Any

import numpy as np

from trees.data.schema import Feature, Schema
from trees.errors import MAX_CLASSES, InputError, check_limit
from trees.kernels.criteria import CRITERIA
from trees.kernels.records import (
    BY_POLICY,
    CUTS,
    KNOWN,
    LEVEL,
    MULTIWAY,
    NO_SPLIT,
    NODE,
    REVERSED,
    SPREAD,
    STOP,
    SUBSET,
    TEST,
    THRESHOLD,
    Array,
    concatenate,
    spans,
)
from trees.tree.formulas import Formulas
from trees.tree.tree import Tree

_NODE_FIELDS = ("n_children", "missing", "unseen", "size", "weight", "impurity")
_SCORES = ("gain", "penalty", "split_info")
_TEST_FIELDS = ("feature", "kind", "threshold", "gap", *_SCORES, "missing", "given", "ruled_out")
_LAST_SECOND = 9e12  # the dates that whole microseconds can hold


def require(holds: Any, fault: str) -> None:
    if not np.asarray(holds).all():
        raise InputError(fault)


def write_tree(tree: Tree) -> dict[str, Any]:
    records = concatenate([tree.nodes])
    for field, blank in ("missing", STOP), ("unseen", STOP), ("test_start", 0), ("test_stop", 0):
        records[field][tree.is_leaf] = blank  # a leaf may keep the split that a limit denied it
    nodes = _write_columns(records, _NODE_FIELDS)
    content = {
        "target": tree.target,
        "criterion": tree.criterion,
        "classes": None if tree.classes is None else tree.classes.tolist(),
        "class_type": None if tree.classes is None else tree.classes.dtype.str[1:],
        "costs": None if tree.costs is None else tree.costs.tolist(),
        "shrinkage": float(tree.shrinkage),
        "class_weight": None if tree.class_weight is None else tree.class_weight.tolist(),
        "positive": tree.positive,
        "threshold": tree.threshold,
        "monotonic": None if tree.monotonic is None else tree.monotonic.tolist(),
        "named": tree.schema.named,
        "features": [
            {"name": f.name, "kind": f.kind, "levels": f.levels, "ordered": f.ordered}
            for f in tree.schema.features
        ],
        "taught": None if tree.taught is None else _write_numbers(tree.taught.ravel()),
        "formulas": None if tree.formulas is None else tree.formulas.to_json(),
        "nodes": nodes,
        "value": _write_numbers(tree.value.ravel()),
    }
    for name, pool in ("test", tree.tests), ("gain", tree.gains):
        nodes[f"n_{name}s"], tests = _write_spans(records, name, pool)
        counts, levels = _write_spans(tests, "level", tree.levels)
        columns = _write_columns(tests, _TEST_FIELDS) | {"n_levels": counts}
        content[f"{name}s"] = columns | _write_columns(levels, ("level", "branch"))
    return content


def _write_spans(owners: Array, name: str, pool: Array) -> tuple[Array, Array]:
    start, stop = owners[f"{name}_start"], owners[f"{name}_stop"]
    return stop - start, pool.take(spans(start, stop))


def _write_columns(records: Array, fields: tuple[str, ...]) -> dict[str, Array]:
    return {field: _write_numbers(records[field]) for field in fields}


def _write_numbers(values: Array) -> Array:
    """Counts are written as integers, which is shorter and faster."""
    require(np.isfinite(values), "The tree holds a number that is not finite, so it cannot be saved.")
    whole = values.dtype.kind != "f" or ((np.abs(values) < 2**53).all() and (values == np.rint(values)).all())
    return np.ascontiguousarray(values, np.int64 if whole else np.float64)


def read_tree(content: dict[str, Any]) -> Tree:
    features = tuple(map(_read_feature, content["features"]))
    classes, costs = _read_classes(content), content["costs"]
    nodes = _read_columns(content["nodes"], NODE, _NODE_FIELDS)
    tests, test_levels = _read_tests(content, "test", nodes, features, 0)
    gains, gain_levels = _read_tests(content, "gain", nodes, features, len(test_levels))
    _link(nodes, tests, test_levels)

    width = 1 if classes is None else len(classes)
    value = _read_numbers(content["value"], "value", "f8", len(nodes) * width).reshape(-1, width)
    if classes is not None:
        total = value.sum(axis=1)
        require(
            (value >= 0).all() & (total > 0) & (total < np.inf), "a node's class weights are not positive"
        )
    else:
        require(nodes["missing"] != SPREAD, "a regression tree divides rows among branches")
    if costs is not None:
        costs = np.array(costs, float)
        require(classes is not None and costs.shape == (width, width), "the costs do not match the classes")
        require(0 < costs.max() < np.inf and costs.min() >= 0, "the costs are not positive")
    require(0 <= content["shrinkage"] < np.inf, "the shrinkage is out of range")
    require([isinstance(content[key], str) for key in ("target", "criterion")], "a name is not text")
    require(content["criterion"] in CRITERIA, f"{content['criterion']!r} is no criterion")
    schema = Schema(features, bool(content["named"]))
    tree = Tree(
        schema=schema,
        target=content["target"],
        classes=classes,
        criterion=content["criterion"],
        nodes=nodes,
        tests=tests,
        gains=gains,
        levels=concatenate([test_levels, gain_levels]),
        value=value,
        costs=costs,
        shrinkage=float(content["shrinkage"]),
        **_read_decision(content, classes),
        **_read_estimates(content, schema, value.shape),
    )
    if tree.monotonic is not None:
        splits = tests[nodes["test_start"][~tree.is_leaf]]
        bounded = (tree.monotonic[splits["feature"]] != 0) & (splits["kind"] != KNOWN)
        require(nodes["n_children"][~tree.is_leaf][bounded] >= 2, "a monotonic split lacks a branch")
    return tree


def _read_decision(content: dict[str, Any], classes: Array | None) -> dict[str, Any]:
    """The class weights, the class of interest and its cut-off."""
    n_classes = 0 if classes is None else len(classes)
    weight, positive, threshold = content["class_weight"], content["positive"], content["threshold"]
    if weight is not None:
        weight = _read_numbers(weight, "class_weight", "f8", n_classes)
        require(weight > 0, "a class has no weight")
    require(
        positive is None or (type(positive) is int and 0 <= positive < n_classes), "'positive' is no class"
    )
    if threshold is not None:
        require(n_classes == 2 and positive is not None and 0 <= threshold <= 1, "the cut-off is not valid")
    return {"class_weight": weight, "positive": positive, "threshold": threshold}


def _read_estimates(content: dict[str, Any], schema: Schema, shape: tuple[int, ...]) -> dict[str, Any]:
    """What bounds or replaces the nodes' own estimates."""
    monotonic, taught, formulas = content["monotonic"], content["taught"], content["formulas"]
    if monotonic is not None:
        monotonic = _read_numbers(monotonic, "monotonic", "i1", len(schema.features))
        suits = content["classes"] is None or (shape[1] == 2 and content["positive"] is not None)
        require(suits and (abs(monotonic) <= 1).all(), "the monotonic directions are not valid")
    if taught is not None:
        taught = _read_numbers(taught, "taught", "f8", shape[0] * shape[1]).reshape(shape)
        shares = (taught >= 0).all() and np.allclose(taught.sum(axis=1), 1, atol=1e-4)
        require(content["classes"] is None or shares, "the teacher's probabilities are not valid")
    if formulas is not None:
        require(content["classes"] is None, "a tree of classes has formulas")
        formulas = Formulas.from_json(formulas, shape[0], schema)
    return {"monotonic": monotonic, "taught": taught, "formulas": formulas}


def _distinct_scalars(values: Any) -> bool:
    plain = isinstance(values, list) and set(map(type, values)) <= {str, int, float, bool}
    return plain and len(set(values)) == len(values)


def _read_feature(content: dict[str, Any]) -> Feature:
    name, kind, levels = content["name"], content["kind"], content["levels"]
    require(
        isinstance(name, str) and kind in ("number", "date", "category"), f"feature {name!r} is not valid"
    )
    require(_distinct_scalars(levels), f"the levels of {name!r} are not distinct values")
    return Feature(name, kind, tuple(levels), bool(content["ordered"]))


def _read_classes(content: dict[str, Any]) -> Array | None:
    labels, code = content["classes"], content["class_type"]
    if labels is None:
        return None
    require(_distinct_scalars(labels) and len(labels) > 0, "the classes are not distinct labels")
    check_limit(len(labels), MAX_CLASSES, "classes")
    require(isinstance(code, str) and code[:1] in tuple("biufUO"), f"{code!r} is no type of label")
    classes = np.array(labels, str if code[0] == "U" else np.dtype(code))
    require(classes.tolist() == labels, "the classes do not have their stated type")
    return classes


def _read_numbers(values: Any, name: str, dtype: Any, length: int) -> Array:
    found = np.array(values)
    require(found.shape == (length,), f"{name!r} should list {length} numbers")
    require(found.dtype.kind in "if" and np.isfinite(found).all(), f"{name!r} holds more than finite numbers")
    if np.dtype(dtype).kind == "i":
        require(
            (np.abs(found) <= min(np.iinfo(dtype).max, 2**31 - 1)) & (found == np.rint(found)),
            f"{name!r} holds more than indices",
        )
    return found.astype(dtype)


def _read_columns(columns: dict[str, list], dtype: np.dtype, fields: tuple[str, ...]) -> Array:
    records = np.zeros(len(columns[fields[0]]), dtype)
    for field in fields:
        records[field] = _read_numbers(columns[field], field, dtype[field], len(records))
    return records


def _read_spans(owners: Array, name: str, counts: list, total: int, offset: int = 0) -> Array:
    count = _read_numbers(counts, f"n_{name}s", "i8", len(owners))
    require((count >= 0).all() and count.sum() == total, f"'n_{name}s' does not add up to the {name}s listed")
    owners[f"{name}_stop"] = offset + np.cumsum(count)
    owners[f"{name}_start"] = owners[f"{name}_stop"] - count
    return count


def _read_tests(
    content: dict[str, Any], name: str, nodes: Array, features: tuple[Feature, ...], offset: int
) -> tuple[Array, Array]:
    """The tests or the gains, and their levels, which will start at `offset` among all levels."""
    columns = content[f"{name}s"]
    tests, levels = (
        _read_columns(columns, TEST, _TEST_FIELDS),
        _read_columns(columns, LEVEL, ("level", "branch")),
    )
    _read_spans(nodes, name, content["nodes"][f"n_{name}s"], len(tests))
    count = _read_spans(tests, "level", columns["n_levels"], len(levels), offset)

    column, kind = tests["feature"], tests["kind"]
    require((column >= 0) & (column < len(features)), "a test names a feature that is not there")
    holds = np.array([feature.kind for feature in features], str)[column]
    by_level, by_threshold = np.isin(kind, (SUBSET, MULTIWAY)), np.isin(kind, (THRESHOLD, REVERSED))
    suits = np.where(holds == "category", by_level, by_threshold) | (kind == KNOWN)
    suits |= (kind == NO_SPLIT) & (tests["ruled_out"] > 0) & (name == "gain")
    require((tests["missing"] >= BY_POLICY) & (tests["missing"] <= 1), "missing values have no such branch")
    require((tests["ruled_out"] >= 0) & (tests["ruled_out"] <= CUTS), "a test is ruled out by no limit")
    require(suits & (by_level == (count > 0)), "a test does not suit its feature")
    require(np.abs(tests["threshold"][holds == "date"]) < _LAST_SECOND, "a date is out of range")

    owner = np.repeat(np.arange(len(tests)), count)
    n_levels = np.array([len(feature.levels) for feature in features], np.int64)[column[owner]]
    require((levels["level"] >= 0) & (levels["level"] < n_levels), "a test names a level that is not there")
    require((np.diff(levels["level"]) > 0) | (np.diff(owner) > 0), "a test's levels are out of order")
    require((levels["branch"] >= 0) & (levels["branch"] < count[owner] + 1), "a level's branch is not there")
    return tests, levels


def _link(nodes: Array, tests: Array, levels: Array) -> None:
    """Find each node's children, and check that every way out of a node leads to one of them."""
    n_children, n_tests = nodes["n_children"], nodes["test_stop"] - nodes["test_start"]
    reach, inner = 1 + np.cumsum(n_children, dtype=np.int64), n_children > 0
    whole = len(nodes) > 0 and (n_children >= 0).all() and reach[-1] == len(nodes)
    require(whole and (reach[:-1] > np.arange(1, len(nodes))).all(), "the nodes do not form a tree")
    nodes["first_child"] = np.where(inner, reach - n_children, 0)
    require((nodes["size"] > 0) & (nodes["weight"] > 0), "a node has no weight")
    require(inner == (n_tests > 0), "a split has no test, or a leaf has one")
    require(tests["kind"][nodes["test_start"][inner]] != REVERSED, "a split is reversed")
    branches = np.repeat(n_children, n_tests)
    for way, least in (nodes["missing"], SPREAD), (nodes["unseen"], STOP):
        require((way >= least) & (way < n_children), "a missing or unseen value has no branch to follow")
    require(branches[np.isin(tests["kind"], (THRESHOLD, REVERSED))] >= 2, "a threshold lacks a branch")
    n_levels = tests["level_stop"] - tests["level_start"]
    require(levels["branch"] < np.repeat(branches, n_levels), "a level's branch is not there")
