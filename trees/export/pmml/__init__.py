"""The tree as a PMML 4.4 document."""

from trees.export import votes
from trees.export.pmml.divided import voting_model
from trees.export.pmml.elements import apply, derived, element, field
from trees.export.pmml.fields import Fields, output
from trees.export.pmml.nodes import tree_model
from trees.export.pmml.predicates import TRUE
from trees.inspection.outcomes import ends_at
from trees.tree.formulas import Formula, Formulas
from trees.tree.tree import Tree


def to_pmml(tree: Tree) -> str:
    """A document whose outputs are the prediction, each class's probability and the node's number."""
    fields = Fields(tree)
    if tree.formulas is not None:
        model = _model_tree(tree, tree.formulas, fields)
    elif votes.divides_rows(tree):
        model = voting_model(tree, fields)
    else:
        outputs = [fields.prediction_output()]
        for name, label in zip(fields.probabilities, fields.classes, strict=True):
            outputs.append(output(name, "double", "probability", value=label))
        model = tree_model(
            tree, fields, fields.schema(), [*outputs, output(fields.node, "string", "entityId")]
        )
    header = element("Header", element("Application", name="gaintree"))
    document = element(
        "PMML", header, fields.dictionary(), model, xmlns="http://www.dmg.org/PMML-4_4", version="4.4"
    )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'


def _model_tree(tree: Tree, formulas: Formulas, fields: Fields) -> str:
    """A chain: the tree names a node, and that node's regression answers."""
    reached = f"{fields.prefix}node"
    router = tree_model(tree, fields, fields.schema(target=False), [output(reached, "string", "entityId")])
    regressions = []
    for node in ends_at(tree).tolist():
        here = element("SimplePredicate", field=reached, operator="equal", value=node)
        regressions.append(element("Segment", here, _regression(node, formulas.at(node), fields)))
    # pypmml takes the outputs' names from here, and their values from the regression.
    number = output(fields.node, "integer", "transformedValue", field(reached))
    answer = element(
        "MiningModel",
        fields.schema(also=reached),
        element("Output", fields.prediction_output(), number),
        element("Segmentation", *regressions, multipleModelMethod="selectFirst"),
        functionName="regression",
    )
    chain = [element("Segment", TRUE, model) for model in (router, answer)]
    segmentation = element("Segmentation", *chain, multipleModelMethod="modelChain")
    return element("MiningModel", fields.schema(), segmentation, functionName="regression")


def _regression(node: int, formula: Formula, fields: Fields) -> str:
    inputs, predictors = [], []
    for k, term in enumerate(formula.terms):
        if term.levels:
            value = fields.indicator(term.column, term.levels)
        else:
            value = field(fields.features[term.column].name)
            value = apply("if", apply("isMissing", value), term.fill, value)
            value = apply("min", apply("max", value, term.low), term.high)
        name = f"{fields.prefix}term{k}"
        inputs.append(derived(name, value))
        predictors.append(element("NumericPredictor", name=name, coefficient=term.coefficient))
    number = output(
        fields.node, "integer", "transformedValue", element("Constant", str(node), dataType="integer")
    )
    return element(
        "RegressionModel",
        fields.schema(sorted({term.column for term in formula.terms})),
        element("Output", fields.prediction_output(), number),
        element("Targets", element("Target", field=fields.target, min=formula.low, max=formula.high)),
        element("LocalTransformations", *inputs),
        element("RegressionTable", *predictors, intercept=formula.intercept),
        functionName="regression",
    )
