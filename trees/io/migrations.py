"""Bring the content of an earlier version of model.json up to the present one."""

from typing import Any

import numpy as np

from trees.data.targets import default_positive
from trees.io.arrays import require
from trees.kernels.records import BY_POLICY, NONE_MISSING


def from_version_1(model: dict[str, Any]) -> None:
    """Version 1's CART is the textbook variant, and its trees have none of the later parts."""
    params, tree = model["params"], model["tree"]
    if model["estimator"].startswith("CART"):
        params["variant"] = "textbook"
    limited = params["max_depth"] is not None or params["max_leaf_nodes"] is not None
    if model["estimator"].startswith("Lookahead") and params["prune"] == "auto" and limited:
        params["prune"] = None
    if params["prune"] == "pre":  # it limited the leaves of multiway splits too
        params["min_samples_leaf"] = params["min_samples_leaf"] or 5
    model["selection"] = None if model["path"] is None else _selection(params, tree, model["path"])
    tree |= dict.fromkeys(["class_weight", "positive", "threshold", "monotonic", "taught", "formulas"])
    for feature in tree["features"]:
        feature["ordered"] = False
    for tests in (tree["tests"], tree["gains"]):
        count = len(tests["feature"])
        tests |= {"missing": [NONE_MISSING] * count, "given": [0] * count, "ruled_out": [0] * count}
    _mark_missing(tree)
    if tree["classes"] is not None:
        value = np.array(tree["value"], float).reshape(-1, len(tree["classes"]))
        class_weight = _class_weight(value, np.array(tree["nodes"]["size"], float))
        tree["class_weight"] = None if class_weight is None else class_weight.tolist()
        tree["positive"] = default_positive(tree["classes"], value[0] / (tree["class_weight"] or 1))


def _selection(params: dict[str, Any], tree: dict[str, Any], path: dict[str, list]) -> dict[str, Any]:
    cost = params["prune"]["options"]["cost"] if isinstance(params["prune"], dict) else "error"
    if None in path["cv_error"]:
        return {"cost": cost}
    loss = tree["criterion"].replace("_", " ")
    if tree["classes"] is not None:
        loss = "error rate" if tree["costs"] is None else "mean cost"
    return {"cost": cost, "loss": loss, "on": "inner folds"}


def _mark_missing(tree: dict[str, Any]) -> None:
    """A split's information counts missing rows as a branch, so it exceeds that of the children alone."""
    nodes, tests = tree["nodes"], tree["tests"]
    first_child, first_test = 1, 0
    for n_children, n_tests in zip(nodes["n_children"], nodes["n_tests"], strict=True):
        if n_children and n_tests:
            weight = np.array(nodes["weight"][first_child : first_child + n_children], float)
            share = (weight / weight.sum()).clip(1e-300)
            if abs(tests["split_info"][first_test] + share @ np.log2(share)) > 1e-9:
                tests["missing"][first_test] = BY_POLICY
        first_child, first_test = first_child + n_children, first_test + n_tests


def _class_weight(value: np.ndarray, size: np.ndarray) -> np.ndarray | None:
    """Each node's size is its class weights over their multipliers, which can be solved for."""
    require(np.isfinite(value).all() and ((size > 1e-200) & (size < np.inf)).all(), "a node has no weight")
    if np.allclose(value.sum(axis=1), size, rtol=1e-9):
        return None
    unit = np.linalg.lstsq(value, size)[0]
    return 1 / unit if (unit > 0).all() else None
