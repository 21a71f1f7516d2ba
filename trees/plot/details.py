"""What the page says about a node when it is clicked: its rule, its routing and its gain table."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from trees.inspection import wording
from trees.kernels.records import SPREAD, STOP
from trees.plot.cards import Scene
from trees.plot.key import counted
from trees.plot.lettering import clip
from trees.tree.split import Split, Test
from trees.tree.tree import Tree

FULL_TABLES = 40  # the most telling splits get long gain tables, the rest short ones
LONG_TABLE, SHORT_TABLE = 50, 5
LISTED_LEVELS = 60


def details(scene: Scene) -> Iterator[dict[str, Any]]:
    """One entry for each drawn node. A rule is sent as the one condition that each branch changes."""
    tree = scene.tree
    opened = dict.fromkeys(tree.parent[[node for node in scene.shown if node >= 0][1:]].tolist())
    long = {scene.top, *list(opened)[:FULL_TABLES]}
    asked: dict[int, dict[int, wording.Condition]] = {}
    for node in scene.shown:
        if node < 0:
            yield {}
            continue
        above = asked.get(int(tree.parent[node]), {})
        steps = _steps_to(tree, node) if node == scene.top else [scene.branch(node)]
        changed: dict[int, wording.Condition] = {}
        for split, branch in steps:
            column = split.test.column
            before = changed.get(column) or above.get(column, wording.Condition())
            changed[column] = before.narrowed(split, branch)
        if node in scene.splits:
            asked[node] = above | changed
        entry = {
            "conditions": [(column, _words(tree, column, changed[column])) for column in changed],
            "answer": clip(scene.key.answer(node)),
        }
        if scene.fitted:
            entry["rows"] = counted(tree.nodes["size"][node], "row")
            entry["facts"] = [(colour, clip(name), figure) for colour, name, figure in scene.key.facts(node)]
        if scene.fitted and (node in scene.splits or node == scene.top):
            entry |= _gain_table(tree, node, LONG_TABLE if node in long else SHORT_TABLE)
        if node in scene.splits:
            entry["routing"] = _routing(scene.splits[node])
        yield entry


def _steps_to(tree: Tree, node: int) -> list[tuple[Split, int]]:
    steps = []
    while node:
        split = tree.split(int(tree.parent[node]))
        steps.append((split, node - split.children.start))
        node = int(tree.parent[node])
    return steps[::-1]


def _words(tree: Tree, column: int, condition: wording.Condition) -> str:
    words = condition.words(
        tree.schema.features[column], True, lambda group: wording.level_set(group, len(group) > LISTED_LEVELS)
    )
    return clip(words, 1000)


def _gain_table(tree: Tree, node: int, limit: int) -> dict[str, Any]:
    """The chosen split and its strongest rivals, best first by the score that the search compared."""
    record = tree.nodes[node]
    found = tree.gains[record["gain_start"] : record["gain_stop"]]
    split = tree.tests[record["test_start"] : record["test_stop"]][:1]
    found = found if len(found) else split
    chosen = found["feature"] == (split["feature"][0] if len(split) else -1)
    gain = found["gain"] - found["penalty"]
    score = gain
    if tree.criterion == "gain_ratio":
        score = np.divide(gain, found["split_info"], out=np.zeros(len(gain)), where=found["split_info"] > 0)
    order = np.lexsort((~chosen, -score))
    strength = (score.clip(0) / (score.max(initial=0) or 1)).round(2).tolist()
    rows = []
    for i in order[(np.arange(len(order)) < limit) | chosen[order]].tolist():
        test = Test.read(found[i], tree.levels, tree.schema.features)
        figures = [gain[i]] if score is gain else [gain[i], test.split_info, score[i]]
        rows.append(
            (
                clip(wording.plain(test.feature.name)),
                clip(wording.describe(test, short=True), 240),
                bool(chosen[i]),
                strength[i],
                [wording.rounded(float(figure), 4) for figure in figures],
            )
        )
    return {
        "impurity": wording.rounded(record["impurity"], 4),
        "gains": rows,
        "penalised": bool(found["penalty"].any()),
        "weaker": len(found) - len(rows),
    }


def _routing(split: Split) -> list[str]:
    """Where rows go that the split's own test leaves undecided."""

    def route(branch: int) -> str:
        if branch == STOP:
            return "stops here and gets this node's answer"
        if branch == SPREAD:
            return "follows every branch, in proportion to their rows"
        return f'takes the branch "{clip(wording.branch_label(split, branch, short=True))}"'

    notes = [
        f"Surrogate: {clip(wording.plain(test.feature.name))} {clip(wording.answer(test, 0, short=True))} "
        f"stands in for the first branch ({test.gain:.0%} agreement)."
        for test in split.surrogates
    ]
    undecided = " that no surrogate decides" if notes else ""
    notes.append(f"A missing value{undecided} {route(split.missing)}.")
    if split.test.groups:
        notes.append(f"A level not listed{undecided} {route(split.unseen)}.")
    return notes
