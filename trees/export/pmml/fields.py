"""A document's inputs and outputs, and the questions that can be asked of the inputs."""

from collections.abc import Iterable, Sequence

from trees.data.schema import Feature, Level
from trees.export.columns import check_spellings, column_type, free_name, free_prefix
from trees.export.pmml.elements import apply, element
from trees.tree.tree import Tree

_LABEL_TYPES = {bool: "boolean", int: "integer", float: "double"}
_BOOLEANS = {True: ("true", "True", "TRUE", "1"), False: ("false", "False", "FALSE", "0")}


class Fields:
    """Inputs are doubles or strings: some scorers read a missing boolean as false, and lose a dateTime."""

    def __init__(self, tree: Tree) -> None:
        names = tree.schema.names
        self.features = {j: tree.schema.features[j] for j in tree.used_columns.tolist()}
        self.types = {j: column_type(feature) for j, feature in self.features.items()}
        self.classes = [] if tree.classes is None else tree.classes.tolist()
        self.target = free_name(tree.target, names)
        self.target_type = _LABEL_TYPES.get(type(self.classes[0]), "string") if self.classes else "double"
        self.function = "classification" if self.classes else "regression"
        taken = [*names, self.target]
        self.predicted, self.node = free_name(f"predicted_{self.target}", taken), free_name("node_id", taken)
        self.probabilities = [free_name(f"probability_{label}", taken) for label in self.classes]
        self.prefix = free_prefix("t_", taken)  # of derived fields

    def dictionary(self) -> str:
        fields = [self._data_field(feature, self.types[j]) for j, feature in self.features.items()]
        labels = [element("Value", value=label) for label in self.classes]
        fields.append(element("DataField", *labels, name=self.target, **self._target_attributes()))
        return element("DataDictionary", *fields, numberOfFields=len(fields))

    def _data_field(self, feature: Feature, held: str) -> str:
        """Levels are not listed, since that would make an unseen one invalid."""
        check_spellings(feature)
        attributes = {"optype": "categorical", "dataType": "string"}
        if held in ("number", "date"):  # levels that are numbers too: pypmml matches no categorical double
            attributes = {"optype": "continuous", "dataType": "double"}
        if held == "date":
            attributes["displayName"] = f"{feature.name}, in seconds since 1970 (UTC)"
        return element("DataField", name=feature.name, **attributes)

    def _target_attributes(self) -> dict[str, str]:
        return {"optype": "categorical" if self.classes else "continuous", "dataType": self.target_type}

    def schema(self, columns: Iterable[int] | None = None, target: bool = True, also: str = "") -> str:
        """The fields that a model reads: by default every column, and `also` an earlier model's output."""
        used = self.features if columns is None else columns
        fields = [element("MiningField", name=self.features[j].name) for j in used]
        if also:
            fields.append(element("MiningField", name=also))
        if target:
            fields.append(element("MiningField", name=self.target, usageType="target"))
        return element("MiningSchema", *fields)

    def prediction_output(self) -> str:
        return element(
            "OutputField", name=self.predicted, **self._target_attributes(), feature="predictedValue"
        )

    def values(self, column: int, levels: Sequence[Level]) -> list[Level]:
        """Every way in which some levels may be spelt in a field."""
        if self.types[column] == "boolean":
            return [spelling for level in levels for spelling in _BOOLEANS[bool(level)]]
        return [float(level) if self.types[column] == "number" else str(level) for level in levels]

    def indicator(self, column: int, levels: Sequence[Level]) -> str:
        """An expression that is 1 where a category is one of `levels`, and else 0."""
        name = self.features[column].name
        each = [
            element("NormDiscrete", field=name, value=v, mapMissingTo=0) for v in self.values(column, levels)
        ]
        return each[0] if len(each) == 1 else apply("sum", 0.0, *each)


def output(name: str, data_type: str, feature: str, *expression: str, **attributes: object) -> str:
    optype = "continuous" if data_type == "double" else "categorical"
    return element(
        "OutputField",
        *expression,
        name=name,
        optype=optype,
        dataType=data_type,
        feature=feature,
        **attributes,
    )
