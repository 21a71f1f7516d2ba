"""The TreeModel, which sends a row down the tree in one piece.

A scorer takes the first child whose predicate is true, and stops at a node that has none. It
recurses, so below MAX_NESTING the largest branch of a split continues its parent's list of children.
"""

from collections.abc import Iterator

from trees.export.pmml.elements import element, escaped
from trees.export.pmml.fields import Fields
from trees.export.pmml.predicates import FALSE, TRUE, takes
from trees.kernels.records import STOP
from trees.tree.tree import Tree

MAX_NESTING = 50


def tree_model(tree: Tree, fields: Fields, schema: str, outputs: list[str]) -> str:
    return element(
        "TreeModel",
        schema,
        element("Output", *outputs),
        *_Nodes(tree, fields).nested(0, TRUE, 0),
        functionName=fields.function,
        missingValueStrategy="none",
        noTrueChildStrategy="returnLastPrediction",
    )


class _Nodes:
    def __init__(self, tree: Tree, fields: Fields) -> None:
        self.tree, self.fields = tree, fields
        self.labels = list(map(escaped, fields.classes))
        self.prediction, self.rows = tree.prediction.tolist(), tree.nodes["size"].tolist()
        self.is_leaf, self.sizes = tree.is_leaf.tolist(), tree.n_leaves.tolist()

    def nested(self, node: int, predicate: str, depth: int) -> Iterator[str]:
        if self.is_leaf[node]:
            yield self._opening(node, predicate) + "</Node>"
            return
        if depth >= MAX_NESTING:
            yield from self._listed(node, predicate, depth)
            return
        yield self._opening(node, predicate)
        split = self.tree.split(node)
        for branch, child in enumerate(split.children):
            yield from self.nested(child, takes(self.fields, split, branch), depth + 1)
        yield "</Node>"

    def _listed(self, node: int, predicate: str, depth: int) -> Iterator[str]:
        yield f'<Node id="from {node}">{predicate}'
        while not self.is_leaf[node]:
            split = self.tree.split(node)
            largest = max(split.children, key=self.sizes.__getitem__)
            for branch, child in enumerate(split.children):
                if child != largest:
                    yield from self.nested(child, takes(self.fields, split, branch), depth)
            if (stops := takes(self.fields, split, STOP)) != FALSE:
                yield self._opening(node, stops) + "</Node>"
            node = largest
        yield from self.nested(node, TRUE, depth)
        yield "</Node>"

    def _opening(self, node: int, predicate: str) -> str:
        """A node's tag, its predicate and its answer."""
        predicted = self.prediction[node]
        score = self.labels[predicted] if self.labels else predicted
        text = f'<Node id="{node}" score="{score}" recordCount="{self.rows[node]}">{predicate}'
        if self.labels:
            counts, estimate = self.tree.counts[node].tolist(), self.tree.estimate[node].tolist()
            for label, count, p in zip(self.labels, counts, estimate, strict=True):
                text += f'<ScoreDistribution value="{label}" recordCount="{count}" probability="{p}"/>'
        return text
