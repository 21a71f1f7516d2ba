"""The model's inputs, encoded as the tree's own prediction encodes them."""

from typing import Any

import numpy as np

from trees.data.schema import Feature
from trees.errors import InputError
from trees.export.columns import check_spellings, column_type
from trees.export.onnx.graph import Graph, declare
from trees.tree.tree import Tree

_MEANINGS = {
    "number": "NaN if missing",
    "date": "Seconds since 1970 (UTC); NaN if missing",
    "boolean": "1 or 0; NaN if missing",
}


class Inputs:
    """One matrix of doubles: a category is its level's position or -1, and a missing value NaN."""

    def __init__(self, graph: Graph, tree: Tree, missing: str) -> None:
        self.graph, schema = graph, tree.schema
        self.declarations: list[Any] = []
        if schema.numeric and not schema.named:
            columns, matrix = list(range(len(schema.features))), "X"
            self.declarations.append(declare(matrix, np.float64, ["rows", len(columns)], _MEANINGS["number"]))
        else:
            columns = tree.used_columns.tolist() or [0]  # a lone leaf still needs the number of rows
            matrix = graph("Concat", *(self._column(schema.features[j], missing) for j in columns), axis=1)
        self.place = np.zeros(len(schema.features), np.int64)  # of each feature in the matrix
        self.place[columns] = range(len(columns))
        self.width, self.cells = len(columns), graph("Reshape", matrix, [-1])
        self.count = graph("Shape", matrix, end=1)
        self.rows = graph("Range", 0, graph("Squeeze", self.count), 1)
        self.stride = 1 + max((len(schema.features[j].levels) for j in columns), default=0)

    def _column(self, feature: Feature, missing: str) -> str:
        graph, name, held = self.graph, feature.name, column_type(feature)
        if not name:
            raise InputError("An ONNX input needs a name, and one column has none. Name it, and fit again.")
        if held in _MEANINGS:
            self.declarations.append(declare(name, np.float64, ["rows", 1], _MEANINGS[held]))
            if feature.kind != "category":
                return name
            code, is_missing = graph.look_up(name, feature.position, np.float64), graph("IsNaN", name)
        else:
            check_spellings(feature)
            table = {str(level): i for level, i in feature.position.items()}
            if missing in table:
                raise InputError(
                    f"ONNX has no missing text, so {missing!r} stands for it, but that is a level of "
                    f"{name!r}. Choose other text with the option missing, such as missing='<NA>'."
                )
            self.declarations.append(declare(name, object, ["rows", 1], f"{missing!r} if missing"))
            code = graph.look_up(name, table | {missing: -2}, object)
            is_missing = graph("Equal", code, -2)
        return graph("Where", is_missing, np.nan, graph.cast(code, np.float64))

    def value(self, graph: Graph, row: str, place: str) -> str:
        return graph("Gather", self.cells, graph("Add", graph("Mul", row, self.width), place))

    def key(self, owner: int, code: int) -> int:
        """One number for a level of some test or term."""
        return owner * self.stride + code + 1

    def keys(self, graph: Graph, owner: str, value: str) -> str:
        """The same in the graph. No value, of whatever column, gives the key of another owner."""
        code = graph("Clip", graph("Where", graph("IsNaN", value), -1.0, value), -1.0, self.stride - 2.0)
        return graph("Add", graph("Mul", owner, self.stride), graph("Add", graph.cast(code, np.int64), 1))
