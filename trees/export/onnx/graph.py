"""Write an ONNX graph as nested calls."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from trees.errors import InputError

try:
    from onnx import helper, numpy_helper
except ImportError as error:
    raise InputError("The ONNX export needs the extra `onnx`: pip install 'gaintree[onnx]'") from error

MAX_BYTES = 2_000_000_000  # of a protocol buffer


class Graph:
    """A value is a name. Wherever one is expected, a number or an array becomes a constant."""

    def __init__(self, names: Iterator[str], outer: "Graph | None" = None) -> None:
        self.names, self.outer = names, outer
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.size = 0

    def constant(self, value: Any) -> str:
        if self.outer is not None:
            return self.outer.constant(value)
        array = np.asarray(value)
        self.size += array.nbytes
        if self.size > MAX_BYTES:
            raise InputError("This tree needs more than the 2 GB that an ONNX file can hold.")
        self.constants.append(numpy_helper.from_array(array, next(self.names)))
        return self.constants[-1].name

    def several(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        """An operator with `count` outputs."""
        named = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        outputs = [next(self.names) for _ in range(count)]
        self.nodes.append(helper.make_node(operator, named, outputs, **attributes))
        return outputs

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def cast(self, value: str, dtype: type) -> str:
        return self("Cast", value, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def filled(self, shape: str, value: float) -> str:
        return self("ConstantOfShape", shape, value=numpy_helper.from_array(np.array([value])))

    def look_up(self, key: str, table: dict[Any, int], dtype: type) -> str:
        """Each key's number in a hash table, or -1."""
        return self(
            "LabelEncoder",
            key,
            domain="ai.onnx.ml",
            keys_tensor=numpy_helper.from_array(np.array(list(table), dtype)),
            values_tensor=numpy_helper.from_array(np.array(list(table.values()), np.int64)),
            default_tensor=numpy_helper.from_array(np.array([-1], np.int64)),
        )

    def finish(self, name: str, inputs: list[Any], outputs: dict[str, Any]) -> Any:
        """`inputs` are declarations, and `outputs` pairs each declaration's name with its value."""
        for declared, (value, _) in outputs.items():
            self.nodes.append(helper.make_node("Identity", [value], [declared]))
        declarations = [declare(declared, *form) for declared, (_, form) in outputs.items()]
        return helper.make_graph(self.nodes, name, inputs, declarations, self.constants)


def declare(name: str, dtype: Any, shape: list[int | str | None], meaning: str = "") -> Any:
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape, meaning
    )


def serialized(graph: Any, metadata: dict[str, str]) -> bytes:
    """The oldest operator sets that have hash tables of doubles, so that the most runtimes open it."""
    operators = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 4)]
    model = helper.make_model(graph, opset_imports=operators, ir_version=9, producer_name="gaintree")
    helper.set_model_props(model, metadata)
    return bytes(model.SerializeToString())
