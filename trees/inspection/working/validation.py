"""Pruning on held-out rows, decision by decision."""

from trees.inspection import strings, wording
from trees.inspection.paths import split_columns
from trees.inspection.working.impurity import figure
from trees.kernels.criteria import CRITERIA, SQUARED_ERROR
from trees.pruning import Early, Pruner
from trees.pruning.held_out import Decisions
from trees.tree.tree import Tree


def validation_working(grown: Tree, decisions: Decisions, pruner: Pruner, max_steps: int) -> str:
    """The first `max_steps` decisions about the splits of `grown`, with the score before and after each."""
    is_early, is_accuracy = isinstance(pruner, Early), grown.classes is not None and grown.costs is None
    measure, better = _measure(grown), "higher" if is_accuracy else "lower"
    order = "From the root down, a split is made" if is_early else "From the leaves up, a subtree stays"
    lines = [
        f"{order} only if the whole tree's {measure} on the validation rows is {better} with it.",
        f"Node numbers are those of the tree before pruning, which has {grown.n_leaves[0]:,} leaves.",
    ]

    def score(loss: float) -> str:
        return wording.percent(max(round(1 - loss, 12), 0)) if is_accuracy else figure(loss)

    nodes = decisions.node[:max_steps]
    rules = strings.to_list(wording.Conditions(grown, nodes, short=True).premises())
    columns = strings.to_list(wording.column_names(grown, split_columns(grown, nodes)))
    for node, loss_with, loss_without, kept, rule, column in zip(*decisions, rules, columns, strict=False):
        if is_early:
            change = f"{score(loss_without)} before the split, {score(loss_with)} after"
            verdict = "Split" if kept else "Do not split"
        else:
            change = f"{score(loss_with)} before pruning, {score(loss_without)} after"
            verdict = "Keep the split" if kept else "Prune"
        given = "" if grown.prunable[node] else ", as it was given"
        lines += [
            "",
            f"Node {node}: {rule if node else 'all rows'}",
            f"  On {column}: {measure} {change}. {verdict}{given}.",
        ]
    if len(decisions.node) > max_steps:
        lines += ["", f"{len(decisions.node) - max_steps:,} more decisions follow."]
    return "\n".join(lines) + "\n"


def _measure(tree: Tree) -> str:
    if tree.classes is None:
        criterion = CRITERIA[tree.criterion]
        return (
            "mean squared error"
            if criterion.formula == SQUARED_ERROR
            else criterion.title.replace("Mean", "mean")
        )
    if tree.costs is not None:
        return "mean cost"
    return "accuracy" if tree.class_weight is None else "accuracy with class weights"
