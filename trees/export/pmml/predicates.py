"""Which rows take a branch, as a predicate. A comparison with a missing value is never true."""

from collections.abc import Sequence

from trees.data.schema import Level
from trees.export.pmml.elements import element, escaped
from trees.export.pmml.fields import Fields
from trees.inspection import wording
from trees.kernels.records import KNOWN, MULTIWAY, SUBSET
from trees.tree.split import Split, Test

TRUE, FALSE = "<True/>", "<False/>"
OPERATORS = {"<=": "lessOrEqual", ">": "greaterThan"}


def takes(fields: Fields, split: Split, way: int) -> str:
    """True where a split gives a row this branch, or STOP.

    PMML's own `surrogate` operator passes on only a missing value, and ours an unseen level too.
    """
    unseen = split.unseen if split.test.kind in (SUBSET, MULTIWAY) else split.missing
    if way == split.missing:
        predicate = TRUE if way == unseen else _simple(split.test, "isMissing")
    else:
        predicate = _simple(split.test, "isNotMissing") if way == unseen else FALSE
    for test in reversed((split.test, *split.surrogates)):
        if predicate != FALSE:
            predicate = _compound("and", [_undecided(fields, test), predicate])
        predicate = _compound("or", [predicate, _names(fields, test, way)])
    return predicate


def _names(fields: Fields, test: Test, branch: int) -> str:
    if not 0 <= branch < wording.named_branches(test):
        return FALSE
    if test.kind == KNOWN:
        return _simple(test, "isNotMissing")
    if test.kind in (SUBSET, MULTIWAY):
        return _among(fields, test, test.groups[branch])
    return _simple(test, OPERATORS[wording.relation(test, branch)], test.threshold)


def _undecided(fields: Fields, test: Test) -> str:
    if test.kind not in (SUBSET, MULTIWAY):
        return _simple(test, "isMissing")
    listed = [level for group in test.groups for level in group]
    return _compound("or", [_simple(test, "isMissing"), _among(fields, test, listed, negated=True)])


def _among(fields: Fields, test: Test, levels: Sequence[Level], negated: bool = False) -> str:
    """Scorers disagree on escapes in an Array, so a level that needs one is compared by itself."""
    listed: list[Level] = []
    apart: list[Level] = []
    for value in fields.values(test.column, levels):
        text = str(value)
        plain = text.isprintable() and text and '"' not in text and "\\" not in text
        (listed if plain else apart).append(value)
    if len(listed) == 1:
        apart.append(listed.pop())
    each = [_simple(test, "notEqual" if negated else "equal", value) for value in apart]
    if listed:
        is_text = isinstance(listed[0], str)
        items = " ".join(f'"{escaped(value)}"' if is_text else str(value) for value in listed)
        array = element("Array", items, n=len(listed), type="string" if is_text else "real")
        operator = "isNotIn" if negated else "isIn"
        each.append(element("SimpleSetPredicate", array, field=test.feature.name, booleanOperator=operator))
    return _compound("and" if negated else "or", each)


def _simple(test: Test, operator: str, value: Level | None = None) -> str:
    operand = "" if value is None else f' value="{escaped(value)}"'
    return f'<SimplePredicate field="{escaped(test.feature.name)}" operator="{operator}"{operand}/>'


def _compound(operator: str, predicates: list[str]) -> str:
    neutral = TRUE if operator == "and" else FALSE
    kept = [predicate for predicate in predicates if predicate != neutral]
    if len(kept) < 2:
        return kept[0] if kept else neutral
    return f'<CompoundPredicate booleanOperator="{operator}">{"".join(kept)}</CompoundPredicate>'
