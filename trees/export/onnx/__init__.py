"""The tree as an ONNX model, in float64 throughout."""

import json
from itertools import count
from typing import Any

import numpy as np

from trees.export import votes
from trees.export.columns import free_name, free_prefix
from trees.export.onnx.descent import descend
from trees.export.onnx.graph import Graph, serialized
from trees.export.onnx.inputs import Inputs
from trees.kernels.records import Array
from trees.tree.formulas import Formulas, Term
from trees.tree.tree import VOTE_TOLERANCE, Tree


def to_onnx(tree: Tree, missing: str = "") -> bytes:
    """A model with an input for each column used. In a column of text, `missing` stands for no value."""
    prefix = free_prefix("t_", tree.schema.names)
    graph = Graph(f"{prefix}{i}" for i in count())
    inputs = Inputs(graph, tree, missing)
    row, node, share = descend(graph, tree, inputs)
    if votes.divides_rows(tree):
        ends = _Divided(graph, inputs, row, node, share)
        node, estimate, predicted = ends.main_node(tree), ends.total(tree.estimate), ends.vote(tree)
    else:
        estimate = "" if tree.classes is None else graph("Gather", tree.estimate, node)
        if tree.formulas is None:
            predicted = graph("Gather", tree.prediction, node)
        else:
            predicted = _formula(graph, inputs, tree, tree.formulas, node)

    outputs: dict[str, Any] = {"prediction": (predicted, (np.float64, ["rows"]))}
    metadata = {"target": tree.target, "missing": missing}
    if tree.classes is not None:
        labels = np.array(tree.classes.tolist())
        if labels.dtype.kind not in "biuf":
            labels = np.array([str(label) for label in tree.classes], object)
        outputs["prediction"] = graph("Gather", labels, predicted), (labels.dtype, ["rows"])
        outputs["probabilities"] = estimate, (np.float64, ["rows", len(labels)])
        metadata["classes"] = json.dumps(labels.tolist(), ensure_ascii=False)
    outputs["node"] = node, (np.int64, ["rows"])
    outputs = {free_name(name, tree.schema.names): output for name, output in outputs.items()}
    return serialized(graph.finish("tree", inputs.declarations, outputs), metadata)


class _Divided:
    """Answers for rows that end at several nodes."""

    def __init__(self, graph: Graph, inputs: Inputs, row: str, node: str, share: str) -> None:
        self.graph, self.count, self.row, self.node, self.share = graph, inputs.count, row, node, share

    def total(self, amounts: Array) -> str:
        """For each row, the sum of its ends' `amounts` times its shares."""
        graph = self.graph
        parts = graph("Mul", graph("Gather", amounts, self.node), graph("Unsqueeze", self.share, [1]))
        rows = graph("Expand", graph("Unsqueeze", self.row, [1]), graph("Shape", parts))
        zeros = graph.filled(graph("Concat", self.count, [amounts.shape[1]], axis=0), 0.0)
        return graph("ScatterElements", zeros, rows, parts, reduction="add")

    def vote(self, tree: Tree) -> str:
        """The index of each row's class."""
        graph, scores = self.graph, self.total(votes.scores(tree))
        enough = graph("Sub", graph("ReduceMax", scores, [1]), VOTE_TOLERANCE)
        is_enough = graph.cast(graph("GreaterOrEqual", scores, enough), np.int32)
        return graph("ArgMax", is_enough, axis=1, keepdims=0)

    def main_node(self, tree: Tree) -> str:
        """The first end with the largest share."""
        graph, rank = self.graph, votes.depth_first_rank(tree)
        largest = graph(
            "ScatterElements", graph.filled(self.count, 0.0), self.row, self.share, reduction="max"
        )
        is_largest = graph("GreaterOrEqual", self.share, graph("Gather", largest, self.row))
        ranks = graph("Where", is_largest, graph("Gather", rank, self.node), len(tree))
        first = graph(
            "ScatterElements", graph.filled(self.count, len(tree)), self.row, ranks, reduction="min"
        )
        return graph("Gather", rank.argsort(), first)


def _formula(graph: Graph, inputs: Inputs, tree: Tree, formulas: Formulas, node: str) -> str:
    """Add the k-th term of every row's formula at once. A shorter formula adds zeros."""
    each = [formulas.at(at) for at in range(len(tree))]

    def own(numbers: Any) -> str:
        """Each row's entry of a list with one for each node."""
        return graph("Gather", np.array(numbers), node)

    def clip(value: str, low: Any, high: Any) -> str:
        return graph("Min", graph("Max", value, own(low)), own(high))

    total = own([formula.intercept for formula in each])
    for k in range(max(len(formula.terms) for formula in each)):
        terms = [formula.terms[k] if k < len(formula.terms) else Term(0, 0.0) for formula in each]
        column, coefficient, low, high, fill, levels = zip(*terms, strict=True)
        value = inputs.value(graph, inputs.rows, own(inputs.place[list(column)]))
        number = clip(graph("Where", graph("IsNaN", value), own(fill), value), low, high)
        listed = {
            inputs.key(at, tree.schema.features[term.column].position[level]): 0
            for at, term in enumerate(terms)
            for level in term.levels
        }
        if listed:
            is_listed = graph("Equal", graph.look_up(inputs.keys(graph, node, value), listed, np.int64), 0)
            number = graph("Where", own(list(map(bool, levels))), graph.cast(is_listed, np.float64), number)
        total = graph("Add", total, graph("Mul", own(coefficient), number))
    return clip(total, [formula.low for formula in each], [formula.high for formula in each])
