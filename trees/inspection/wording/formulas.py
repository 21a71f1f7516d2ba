"""A model tree's formulas in words, in the columns' own units."""

import math

from trees.inspection.wording.splits import among
from trees.inspection.wording.values import level_set, plain, rounded
from trees.tree.formulas import Formula, Term
from trees.tree.tree import Tree


def formula(tree: Tree, node: int, short: bool = False) -> str:
    """`12.3 + 0.52 * size - 4 * [colour = red]`, where a condition in brackets is 1 if it holds, else 0."""
    return " ".join(formula_parts(tree, node, short))


def formula_parts(tree: Tree, node: int, short: bool = False) -> list[str]:
    """The intercept, then each term with its sign."""
    found, digits = _read(tree, node, short)
    return [
        rounded(found.intercept, digits),
        *(
            f"{'-' if term.coefficient < 0 else '+'} {rounded(abs(term.coefficient), digits)} * "
            + _factor(tree, term, short)
            for term in found.terms
        ),
    ]


def formula_limits(tree: Tree, node: int) -> str:
    """The ranges that inputs and result are held within, and what a missing number counts as."""
    found, digits = _read(tree, node, False)

    def within(name: str, low: float, high: float) -> str:
        return f"{plain(name)} within {rounded(low, digits)} to {rounded(high, digits)}"

    inputs = [
        within(tree.schema.names[term.column], term.low, term.high)
        + f", {rounded(term.fill, digits)} if missing"
        for term in found.terms
        if not term.levels
    ]
    return "; ".join([*inputs, within(tree.target, found.low, found.high)]) if found.terms else ""


def _read(tree: Tree, node: int, short: bool) -> tuple[Formula, int]:
    """A node's formula, and the digits that it needs: more where large terms all but cancel."""
    assert tree.formulas is not None
    found = tree.formulas.at(node)
    sizes = [abs(term.coefficient) * max(abs(term.low), abs(term.high)) for term in found.terms]
    largest, extent = max([abs(found.intercept), *sizes]), found.high - found.low
    cancelled = int(math.log10(largest / extent)) if 0 < extent < largest else 0
    return found, min((4 if short else 6) + cancelled, 17)


def _factor(tree: Tree, term: Term, short: bool) -> str:
    name = plain(tree.schema.names[term.column])
    return f"[{name} {among(term.levels, lambda levels: level_set(levels, short))}]" if term.levels else name
