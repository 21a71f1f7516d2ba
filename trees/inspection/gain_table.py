"""The candidates that the search compared at each node, as a table."""

from numbers import Integral

import numpy as np
import pandas as pd

from trees.errors import InputError
from trees.growth.settings import Growth
from trees.inspection import strings, wording
from trees.inspection.outcomes import is_given
from trees.kernels.criteria import CRITERIA
from trees.kernels.records import (
    BY_POLICY,
    CUTS,
    LEAF_SIZE,
    MONOTONIC,
    Array,
    concatenate,
    spans,
)
from trees.tree.tree import Tree

POLICIES = {"own_branch": "own branch", "fractional": "divided"}
RULED_OUT = {
    0: "",
    LEAF_SIZE: "a branch would have fewer rows than min_samples_leaf",
    MONOTONIC: "it would break the monotonic constraint",
    CUTS: "no allowed cut parts the rows",
}


def check_node(tree: Tree, node: int) -> None:
    if not isinstance(node, Integral) or not 0 <= node < len(tree):
        raise InputError(f"There is no node {node!r}: this tree has nodes 0 to {len(tree) - 1}.")


class Candidates:
    """The candidates at some nodes, one node after another.

    A given split comes before the columns' own best. Where those were not kept, the split stands alone.
    """

    def __init__(self, tree: Tree, nodes: Array) -> None:
        records, inner = tree.nodes.take(nodes), ~tree.is_leaf[nodes]
        n_kept = records["gain_stop"] - records["gain_start"]
        added = inner & ((n_kept == 0) | is_given(tree, nodes))
        self.count = n_kept + added
        self.starts = np.cumsum(self.count) - self.count

        if added.any():
            # One pool holds the added splits and then the gains, so that a single pass gathers them.
            splits = tree.tests.take(records["test_start"][added])
            places = spans(records["gain_start"] - added, records["gain_stop"]) + len(splits)
            places[self.starts[added]] = np.arange(len(splits))
            self.tests = concatenate([splits, tree.gains]).take(places)
        elif np.array_equal(records["gain_start"], self.starts):
            self.tests = tree.gains[: n_kept.sum()]
        else:
            self.tests = tree.gains.take(spans(records["gain_start"], records["gain_stop"]))

        winner = np.full(len(nodes), -1)
        winner[inner & ~added] = tree.tests["feature"][records["test_start"][inner & ~added]]
        self.chosen = self.tests["feature"] == self.of_node(winner)
        self.chosen[self.starts[added]] = True
        self.gain, info = self.tests["gain"] - self.tests["penalty"], self.tests["split_info"]
        self.ratio = np.divide(self.gain, info, out=np.zeros(len(info)), where=info > 0)
        self.score = self.ratio if CRITERIA[tree.criterion].by_ratio else self.gain

    def of_node(self, values: Array) -> Array:
        """A value of each node, for each of its candidates."""
        return np.repeat(values, self.count)

    def best(self) -> Array:
        """For each candidate, the highest score at its node among those not ruled out; at least 0."""
        allowed, some = np.where(self.tests["ruled_out"], 0.0, self.score), self.count > 0
        return np.repeat(np.maximum.reduceat(allowed, self.starts[some]).clip(0), self.count[some])


def gain_table(tree: Tree, node: int | None, settings: Growth) -> pd.DataFrame:
    """A row for each candidate, at one node or at all."""
    if node is not None:
        check_node(tree, node)
    searched = ~tree.is_leaf | (tree.nodes["gain_stop"] > tree.nodes["gain_start"])
    nodes = np.flatnonzero(searched) if node is None else np.array([node])
    found = Candidates(tree, nodes)
    tests, impurity = found.tests, found.of_node(tree.nodes["impurity"][nodes])
    policy = POLICIES.get(
        settings.missing, "larger branch" if settings.surrogates == "none" else "surrogates"
    )
    routes = strings.of([policy, "", "left", "right"])  # from BY_POLICY up
    return pd.DataFrame(
        {
            "node": found.of_node(nodes),
            "feature": _text(strings.of(tree.schema.names).take(tests["feature"])),
            "split": _text(wording.describe_all(tree, tests)),
            "n": found.of_node(tree.nodes["size"][nodes]),
            "impurity": impurity,
            "impurity_after": (impurity - tests["gain"]).clip(0),
            "gain": found.gain,
            "split_info": tests["split_info"].copy(),
            "gain_ratio": found.ratio,
            "chosen": found.chosen,
            "missing": _text(routes.take(tests["missing"] - BY_POLICY)),
            "given": tests["given"].copy(),
            "cost": (found.best() - found.score).clip(0),
            "ruled_out": _text(strings.each(RULED_OUT.__getitem__, tests["ruled_out"])),
        },
        copy=False,
    )


def _text(words: strings.Strings) -> pd.api.extensions.ExtensionArray:
    return pd.array(words, dtype="str")
