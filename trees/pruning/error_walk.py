"""Run the kernel of error-based pruning, `trees.kernels.raising`, and make a tree of what it leaves."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from trees.data.sample import Sample
from trees.kernels import raising
from trees.kernels.criteria import CRITERIA
from trees.kernels.records import LEVEL, NODE, Array, concatenate
from trees.threads import checkpoint
from trees.tree.tree import Tree


def prune_by_error(tree: Tree, sample: Sample, confidence: float, raises: bool) -> Tree:
    room = 4
    while (pruned := _walk(tree, sample, confidence, raises, room)) is None:
        room *= 4
    formula, no_table = CRITERIA[tree.criterion].formula, np.empty(0)
    raising.refresh_nodes(pruned.nodes, pruned.value, formula, 1 / sample.class_weight, no_table)
    return pruned


def _walk(tree: Tree, sample: Sample, confidence: float, raises: bool, room: int) -> Tree | None:
    """The pruned tree, or None if `room` times the usual space is not enough."""
    n_rows, width = len(sample.rows), sample.most_levels + 4
    entries = np.empty(2 * room * n_rows, raising.ENTRY)
    entries["row"][:n_rows], entries["weight"][:n_rows] = sample.rows, sample.weight[sample.rows]
    jobs = np.zeros(room * (64 + width), raising.JOB)
    jobs[0]["hi"] = jobs[0]["top"] = n_rows
    tree = replace(tree, nodes=concatenate([tree.nodes]), value=tree.value.copy())
    data = *sample.table.columns[:3], sample.klass
    space = entries, jobs, np.zeros((3, width), np.int64), np.empty(width)
    walk = raising.Walk(tree.nodes, tree.value, tree.tests, tree.levels, *data, *space)
    progress, notes = np.array([1, 0, 0]), np.zeros(len(tree), raising.NOTE)
    log = np.empty((room * (len(tree) + width), 3 + sample.n_classes))
    rules = confidence, NormalDist().inv_cdf(1 - confidence), raises
    while progress[0]:
        checkpoint()
        if not raising.prune_by_error(walk, progress, notes, np.empty(sample.n_classes), log, *rules):
            return None
    log = log[: progress[2]]
    parent = log[:, 0].astype(int)
    lasting = (log[:, 1] == notes["visit"][parent]) & (tree.nodes["n_children"][parent] > 0)
    return _add_leaves(tree, log[lasting]).collapse(np.empty(0, int))


def _add_leaves(tree: Tree, log: Array) -> Tree:
    """Give nodes the new leaves that raising brought them, keeping branches in order of level."""
    if not len(log):
        return tree
    log = log[log[:, 0].argsort(kind="stable")]
    parents, starts = np.unique(log[:, 0].astype(int), return_index=True)
    nodes = concatenate([tree.nodes, np.zeros(len(log), NODE)])
    value = np.concatenate([tree.value, log[:, 3:]])
    tests, levels, n_levels = [tree.tests], [tree.levels], len(tree.levels)
    copies: list[int] = []  # the nodes that make up the new blocks of children
    for i, (parent, mine) in enumerate(zip(parents, np.split(np.arange(len(log)), starts[1:]), strict=True)):
        node, old = nodes[parent], tree.children(parent)
        test = tree.tests[node["test_start"] : node["test_stop"]].copy()
        child = {
            level: old[branch]
            for level, branch in tree.levels[test["level_start"][0] : test["level_stop"][0]].tolist()
        }
        child |= {int(log[line, 2]): len(tree) + int(line) for line in mine}
        missing = [child.pop(-1)] if -1 in child else [old[node["missing"]]] if node["missing"] >= 0 else []
        block = [child[level] for level in sorted(child)] or list(old)
        levels.append(np.array([(level, branch) for branch, level in enumerate(sorted(child))], LEVEL))
        test["level_start"], test["level_stop"] = n_levels, n_levels + len(child)
        n_levels += len(child)
        tests.append(test)
        node["test_start"], node["test_stop"] = len(tree.tests) + i, len(tree.tests) + i + 1
        node["first_child"], node["n_children"] = len(nodes) + len(copies), len(block + missing)
        node["missing"] = len(block) if missing else node["missing"]
        copies += block + missing
    nodes, value = concatenate([nodes, nodes[copies]]), np.concatenate([value, value[copies]])
    return replace(tree, nodes=nodes, value=value, tests=concatenate(tests), levels=concatenate(levels))
