"""The tree as one SQL expression over the feature columns."""

from collections.abc import Callable
from typing import Any

from trees.errors import InputError
from trees.export import votes
from trees.export.sql.cases import Cases
from trees.export.sql.dialects import DIALECTS, PLAIN
from trees.export.sql.sums import Sums
from trees.export.sql.terms import Terms
from trees.export.sql.walk import Walk
from trees.inspection import wording
from trees.tree.tree import VOTE_TOLERANCE, Tree

OUTPUTS = ("prediction", "probability", "node")


def to_sql(
    tree: Tree, dialect: str | None = None, output: str | None = None, label: Any = None, spread: bool = True
) -> str:
    """An expression for the prediction, the probability of the class `label`, or the node's number.

    Without a `dialect` it is plain SQL, which SQLite, PostgreSQL and DuckDB all read. With
    `spread=False`, a row that C4.5 divides among branches gets NULL.
    """
    if dialect is not None and dialect not in DIALECTS:
        raise InputError(f"Unknown SQL dialect {dialect!r}. Choose from: {', '.join(DIALECTS)}.")
    if output is None:
        output = "prediction" if label is None else "probability"
    if output not in OUTPUTS:
        raise InputError(f"Unknown SQL output {output!r}. Choose from: {', '.join(OUTPUTS)}.")
    if label is not None and output != "probability":
        raise InputError(
            f"label names the class whose probability is wanted, but the output is the {output}."
        )
    klass = _class_index(tree, label) if output == "probability" else None
    terms = Terms(tree, PLAIN if dialect is None else DIALECTS[dialect])

    text = Cases(tree, terms, _answers(tree, terms, output, klass)).expression()
    if spread and votes.divides_rows(tree):
        text = f"COALESCE({text},\n{_divided(tree, terms, output, klass)})"
    if klass is not None or (output == "prediction" and tree.classes is None):
        text = terms.dialect.double.format(text)
    return text + "\n"


def _class_index(tree: Tree, label: Any) -> int:
    """The class that `label` is or spells; without one, the positive class."""
    if tree.classes is None:
        raise InputError("A regression tree has no class probabilities. Use the output 'prediction'.")
    classes = tree.classes.tolist()
    if label is None and tree.positive is not None:
        return tree.positive
    for k, name in enumerate(classes):
        spellings = [str(name), str(name).lower()] if isinstance(name, bool) else [str(name)]
        if label is not None and (label == name or str(label) in spellings):
            return k
    problem = "A probability needs a label" if label is None else f"The label {label!r} is not a class"
    raise InputError(f"{problem}. The classes: {wording.level_set(classes, short=True)}.")


def _answers(tree: Tree, terms: Terms, output: str, klass: int | None) -> Callable[[int], str]:
    """A function that writes the answer for a row that ends at a node."""
    if output == "node":
        return str
    if tree.formulas is not None:
        formulas = tree.formulas
        return lambda node: terms.formula(formulas.at(node))
    if klass is not None or tree.classes is None:
        numbers = tree.estimate[:, klass or 0].tolist()
        return lambda node: terms.real(numbers[node])
    predicted = tree.prediction.tolist()
    return lambda node: terms.labels[predicted[node]]


def _divided(tree: Tree, terms: Terms, output: str, klass: int | None) -> str:
    """The answer for a row that ends at several nodes."""
    ends = Walk(tree, terms) if terms.dialect.recursive else Sums(tree, terms)
    if output == "node":
        return ends.main_node()
    if klass is not None or tree.classes is None:
        return ends.total(tree.estimate[:, klass or 0])
    scores, labels = votes.scores(tree), terms.labels
    if len(labels) > 2:
        return ends.vote(scores, labels)
    lead = ends.total(scores[:, -1] - scores[:, 0])
    return f"CASE WHEN {lead} > {VOTE_TOLERANCE!r} THEN {labels[-1]} ELSE {labels[0]} END"
