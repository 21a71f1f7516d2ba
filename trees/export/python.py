"""The tree as a Python module: the walker in standalone.py, followed by the tree as literals.

Tables rather than nested `if`s, because Python stops at 100 levels of indentation and because a
row with a missing value may follow several branches at once.
"""

from importlib.resources import files

import numpy as np

from trees.inspection import wording
from trees.inspection.outcomes import ends_at
from trees.kernels.records import KNOWN, REVERSED, SPREAD, STOP, THRESHOLD
from trees.tree.split import Test
from trees.tree.tree import VOTE_TOLERANCE, Tree

_WAYS = {STOP: "STOP", SPREAD: "SPREAD"}


def to_python(tree: Tree) -> str:
    """Source that defines `predict(row: dict)`. Users' text appears only inside string literals."""
    used = [tree.schema.features[column] for column in tree.used_columns]
    lines = [
        files(__package__).joinpath("standalone.py").read_text(encoding="utf-8"),
        "",
        f"COLUMNS = { {feature.name: feature.kind for feature in used}!r}",
        f"CLASSES = {None if tree.classes is None else tree.classes.tolist()!r}",
        f"COSTS = {None if tree.costs is None else (tree.costs / tree.costs.max()).tolist()!r}",
        f"CUT_OFF = {None if tree.threshold is None else (tree.positive, float(tree.threshold))!r}",
        f"TOLERANCE = {VOTE_TOLERANCE!r}",
        "SPLITS = {",
        *(_split(tree, node) for node in np.flatnonzero(~tree.is_leaf).tolist()),
        "}",
        "ANSWERS = {",
        *(f"    {node}: {answer!r}," for node, answer in _answers(tree).items()),
        "}",
        *_formulas(tree),
    ]
    return "\n".join(lines) + "\n"


def _split(tree: Tree, node: int) -> str:
    split = tree.split(node)
    tests = tuple(map(_test, (split.test, *split.surrogates)))
    missing, unseen = (_WAYS.get(way, way) for way in (split.missing, split.unseen))
    first, stop = split.children.start, split.children.stop
    shares = tuple(tree.share[first:stop].tolist()) if split.missing == SPREAD else None
    return f"    {node}: ({tests!r}, {missing}, {unseen}, {first}, {shares!r}),"


def _test(test: Test) -> tuple:
    if test.kind in (THRESHOLD, REVERSED):
        return test.feature.name, wording.relation(test, 0), test.threshold
    if test.kind == KNOWN:
        return test.feature.name, "known", None
    return test.feature.name, "in", {level: b for b, group in enumerate(test.groups) for level in group}


def _answers(tree: Tree) -> dict[int, dict[int, float]]:
    nodes = ends_at(tree)
    answers: dict[int, dict[int, float]] = {node: {} for node in nodes.tolist()}
    estimate = tree.estimate[nodes]
    row, k = np.nonzero(estimate)
    for node, index, value in zip(nodes[row].tolist(), k.tolist(), estimate[row, k].tolist(), strict=True):
        answers[node][index] = value
    return answers


def _formulas(tree: Tree) -> list[str]:
    if tree.formulas is None:
        return []
    lines = []
    for node in ends_at(tree).tolist():
        intercept, terms, low, high = tree.formulas.at(node)
        named = [(tree.schema.names[term.column], *term[1:]) for term in terms]
        lines.append(f"    {node}: {(intercept, named, low, high)!r},")
    return ["FORMULAS = {", *lines, "}"]
