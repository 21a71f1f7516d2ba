"""What the page says about a node when it is clicked: its rule, its routing and its gain table.

Each part is a table by columns. Where a node has several rows, `owner` is its position among the boxes.
"""

from typing import Any

import numpy as np
import pandas as pd

from trees.inspection import outcomes, strings, wording
from trees.inspection.gain_table import RULED_OUT, Candidates
from trees.inspection.strings import Strings
from trees.kernels.criteria import CRITERIA
from trees.kernels.records import SPREAD, STOP, Array, spans
from trees.plot.key import counted
from trees.plot.scene import Scene
from trees.tree.tree import Tree

FULL_TABLES, SHORT_TABLES = 40, 500  # so many of the most telling splits list their rivals
LONG_TABLE, SHORT_TABLE = 50, 5
LISTED_LEVELS = 60
SIDES = {0: ", missing left", 1: ", missing right"}
Columns = dict[str, Any]


def rules(scene: Scene) -> tuple[Columns, list[tuple[int, str]]]:
    """For each node, the one condition that its branch changes. Then all the conditions of the top."""
    tree = scene.tree
    found = wording.Conditions(
        tree, scene.nodes, True, lambda group: wording.level_set(group, len(group) > LISTED_LEVELS)
    )
    words, below = _clipped(found.words, 1000), np.searchsorted(found.branches.nodes, scene.nodes[1:])
    above = np.flatnonzero(found.branches.nodes <= scene.top)
    columns = {
        "key": np.append(0, found.keys[below]),
        "condition": strings.concatenate([""], words.take(below)),
    }
    return columns, list(zip(found.keys[above].tolist(), strings.to_list(words.take(above)), strict=True))


def summaries(scene: Scene) -> Columns:
    tree, nodes = scene.tree, scene.nodes
    columns = {"answer": _clipped(outcomes.outcomes(tree, nodes), 2000)}
    if tree.formulas is not None:
        columns["limits"] = strings.each(lambda node: wording.formula_limits(tree, node), nodes)
    if scene.is_counted:
        columns["rows"] = strings.each(lambda size: counted(size, "row"), tree.nodes["size"][nodes])
    return columns


def gain_tables(scene: Scene) -> Columns:
    """Each split and its strongest rivals, best first by the score that the search compared."""
    tree = scene.tree
    # Boxes come in the order in which their parents deserve to open.
    nodes = pd.unique(np.append(scene.top, scene.parents[1:])) if scene.is_counted else scene.nodes[:0]
    found = Candidates(tree, nodes)
    merit, best = found.of_node(np.arange(len(nodes))), found.best()
    listed = _strongest(found, merit)
    tests, merit = found.tests.take(listed), merit[listed]
    figures = [found.gain[listed]]
    if CRITERIA[tree.criterion].by_ratio:
        figures += [tests["split_info"], found.ratio[listed]]
    reasons = strings.each(RULED_OUT.__getitem__, tests["ruled_out"])
    sides = strings.each(lambda side: SIDES.get(side, ""), tests["missing"])
    remarks = strings.join(sides, strings.after("; ruled out: ", reasons))
    cost = (best - found.score)[listed].clip(0)
    return {
        "owner": _positions(scene, nodes)[merit],
        "column": _clipped(wording.column_names(tree, tests["feature"]), 120),
        "split": strings.join(_clipped(wording.describe_all(tree, tests, short=True), 240), remarks),
        "chosen": found.chosen[listed] * 1,
        "strength": (found.score[listed] / best[listed].clip(1e-300)).clip(0, 1).round(2),
        **{f"figure{i}": _figures(values) for i, values in enumerate(figures)},
        "cost": strings.where(tests["given"], _figures(cost * tests["given"])),
        "impurity": _figures(tree.nodes["impurity"][nodes]).take(merit),
        "penalised": (tests["penalty"] != 0) * 1,
        "candidates": found.count[merit],
    }


def _strongest(found: Candidates, merit: Array) -> Array:
    """The candidates that there is room for, in order. `merit` is the rank of each one's node."""
    limit = np.select([merit < FULL_TABLES, merit < SHORT_TABLES], [LONG_TABLE, SHORT_TABLE], 0)
    order = np.flatnonzero((limit > 0) | found.chosen)
    keys = ~found.chosen, -found.score, found.tests["ruled_out"] > 0, merit
    order = order[np.lexsort([key[order] for key in keys])]
    rank = np.arange(len(order)) - np.searchsorted(merit[order], merit[order])
    return order[(rank < limit[order]) | found.chosen[order]]


def routes(scene: Scene) -> Columns:
    """Where rows go that a split's own test leaves undecided."""
    tree, nodes = scene.tree, scene.opened
    records, owner = tree.nodes.take(nodes), np.flatnonzero(scene.is_open)
    tests = tree.tests.take(records["test_start"])
    n_surrogates = records["test_stop"] - records["test_start"] - 1
    surrogates = tree.tests.take(spans(records["test_start"] + 1, records["test_stop"]))
    stand_ins = strings.join(
        "Surrogate: ",
        _clipped(wording.column_names(tree, surrogates["feature"]), 120),
        " ",
        _clipped(wording.describe_all(tree, surrogates, short=True), 240),
        strings.each(
            lambda share: f" stands in for the branches in order ({share:.0%} agreement).",
            surrogates["gain"].round(2),
        ),
    )
    undecided = strings.where(n_surrogates > 0, " that no surrogate decides")
    why = strings.where(tests["missing"] >= 0, ", as in training.", ".")
    missing = strings.join("A missing value", undecided, _route(tree, nodes, records["missing"]), why)
    by_level = tests["level_stop"] > tests["level_start"]
    unseen = _route(tree, nodes[by_level], records["unseen"][by_level])
    return {
        "owner": np.concatenate([np.repeat(owner, n_surrogates), owner, owner[by_level]]),
        "words": strings.concatenate(
            stand_ins, missing, strings.join("A level not listed", undecided.filter(by_level), unseen, ".")
        ),
    }


def _route(tree: Tree, nodes: Array, route: Array) -> Strings:
    rules = {
        STOP: " stops here and gets this node's answer",
        SPREAD: " follows every branch, in proportion to their rows",
    }
    is_branch, is_binary = route >= 0, tree.nodes["n_children"][nodes] == 2
    sides = strings.each(lambda branch: (" goes left", " goes right")[branch > 0], route)
    wide = is_branch & ~is_binary
    labels = wording.Branches(tree, (tree.nodes["first_child"][nodes] + route)[wide], short=True).answers()
    words = strings.replace(sides, wide, strings.join(' takes the branch "', _clipped(labels, 120), '"'))
    return strings.replace(words, ~is_branch, strings.each(rules.__getitem__, route[~is_branch]))


def _positions(scene: Scene, nodes: Array) -> Array:
    position = np.empty(len(scene.tree), np.int64)
    position[scene.nodes] = np.arange(len(scene.nodes))
    return position[nodes]


def _figures(values: Array) -> Strings:
    return strings.each(lambda value: wording.rounded(value, 4), values)


def _clipped(words: Strings, limit: int) -> Strings:
    long = strings.lengths(words) > limit
    return strings.replace(
        words, long, strings.each(lambda text: wording.clip(text, limit), words.filter(long))
    )
