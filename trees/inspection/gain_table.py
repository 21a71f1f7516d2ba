"""The candidates that the search compared at each node, as a table."""

from numbers import Integral

import numpy as np
import pandas as pd

from trees.errors import InputError
from trees.inspection import wording
from trees.kernels.records import THRESHOLD, Array, spans
from trees.tree.split import Test
from trees.tree.tree import Tree


def check_node(tree: Tree, node: int) -> None:
    if not isinstance(node, Integral) or not 0 <= node < len(tree):
        raise InputError(f"There is no node {node!r}: this tree has nodes 0 to {len(tree) - 1}.")


def gain_table(tree: Tree, node: int | None = None) -> pd.DataFrame:
    """A row for each column's best split, at one node or at all.

    A node whose candidates were not kept lists its chosen split alone.
    """
    if node is not None:
        check_node(tree, node)
    at = np.arange(len(tree)) if node is None else np.array([node])
    nodes = tree.nodes[at]
    inner = nodes["n_children"] > 0
    alone = inner & (nodes["gain_start"] == nodes["gain_stop"])
    count = nodes["gain_stop"] - nodes["gain_start"] + alone
    tests = np.empty(count.sum(), tree.gains.dtype)
    tests[np.repeat(~alone, count)] = tree.gains.take(spans(nodes["gain_start"], nodes["gain_stop"]))
    tests[np.repeat(alone, count)] = tree.tests.take(nodes["test_start"][alone])
    winner = np.full(len(at), -1)
    winner[inner] = tree.tests["feature"][nodes["test_start"][inner]]

    impurity = np.repeat(nodes["impurity"], count)
    gain, info = tests["gain"] - tests["penalty"], tests["split_info"]
    names = pd.array([feature.name for feature in tree.schema.features], dtype="str")
    return pd.DataFrame(
        {
            "node": np.repeat(at, count),
            "feature": names.take(tests["feature"]),
            "split": pd.array(_describe(tree, tests), dtype="str"),
            "n": np.repeat(nodes["size"], count),
            "impurity": impurity,
            "impurity_after": (impurity - tests["gain"]).clip(0),
            "gain": gain,
            "split_info": info,
            "gain_ratio": np.divide(gain, info, out=np.zeros(len(gain)), where=info > 0),
            "chosen": tests["feature"] == np.repeat(winner, count),
        }
    )


def _describe(tree: Tree, tests: Array) -> Array:
    """Numeric thresholds are most of a large table, and often repeat: each is written once."""
    features = tree.schema.features
    is_number = np.array([feature.kind == "number" for feature in features], bool)
    numeric = (tests["kind"] == THRESHOLD) & is_number[tests["feature"]]
    codes, thresholds = pd.factorize(tests["threshold"][numeric])
    words = np.empty(len(tests), object)
    words[numeric] = np.array([f"<= {wording.number(x)}" for x in thresholds.tolist()], object)[codes]
    words[~numeric] = [wording.describe(Test.read(test, tree.levels, features)) for test in tests[~numeric]]
    return words
