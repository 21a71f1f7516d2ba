"""Cost-complexity pruning step by step, with every inner node's alpha."""

import numpy as np

from trees.errors import check_number
from trees.fitting.result import Fit
from trees.inspection.wording import number, rounded
from trees.inspection.working.impurity import figure
from trees.inspection.working.validation import validation_working
from trees.kernels.records import Array
from trees.pruning import CostComplexity, Pruner
from trees.pruning.weakest_link import TIE, weakest_links
from trees.tree.tree import Tree


def pruning_working(fitted: Fit, pruner: Pruner | None, max_steps: int = 50, max_nodes: int = 30) -> str:
    """The first `max_steps` steps, each with its `max_nodes` weakest links; or a validating pruner's own."""
    check_number("max_steps", max_steps, 1, whole=True)
    check_number("max_nodes", max_nodes, 1, whole=True)
    if pruner and fitted.grown and fitted.decisions:
        return validation_working(fitted.grown, fitted.decisions, pruner, max_steps)
    if fitted.tree.taught is not None:
        return "A distilled tree is pruned on rows that its teacher labelled. They are not kept.\n"
    ccp = pruner if isinstance(pruner, CostComplexity) else None
    tree = fitted.grown if ccp and fitted.grown else fitted.tree
    cost = fitted.selection.cost if fitted.selection else ccp.cost if ccp else "error"
    risk = tree.risk(cost)
    links, total = weakest_links(tree, cost), float(tree.nodes["weight"][0])
    # R(subtree) is kept as R(t) less this rise, which a cut takes from all the node's ancestors.
    rise, leaves = risk - tree.leaf_sum(risk), tree.n_leaves.copy()

    which = "fitted tree" if tree is fitted.tree else "tree before pruning"
    lines = [
        "alpha(t) = (R(t) - R(subtree)) / (leaves - 1)",
        f"R is {_meaning(tree, cost)}, over all {rounded(total, 7)} rows.",
        "The least alpha is cut first; on a tie, the larger subtree.",
        f"Node numbers are those of the {which}, which has {_leaves(leaves[0])}.",
    ]
    if ccp and fitted.grown is None:
        lines.append("A saved model keeps only the pruned tree, so the steps start from that.")
    if fitted.tree.formulas is not None:
        lines.append("R is that of the nodes' means. The step to stop at is judged by their formulas.")
    for step, cut in enumerate(links.node[:max_steps].tolist()):
        inner = np.flatnonzero(tree.prunable & (links.step >= step))
        alpha = rise[inner] / (leaves[inner] - 1)
        alpha[alpha <= TIE * risk[inner] / leaves[inner]] = 0
        shown = _weakest(np.where(inner == cut, -1, alpha), max_nodes)
        lines += ["", f"Step {step + 1}"]
        for node, strength in zip(inner[shown].tolist(), alpha[shown].tolist(), strict=True):
            below = risk[node] - rise[node] if rise[node] < (1 - TIE) * risk[node] else 0
            own, subtree = (f"{rounded(r * total, 7)}/{rounded(total, 7)}" for r in (risk[node], below))
            lines.append(f"  node {node}: ({own} - {subtree}) / ({leaves[node]} - 1) = {figure(strength)}")
        if len(inner) > len(shown):
            lines.append(f"  and {len(inner) - len(shown):,} more, none with a lower alpha")
        tied = np.count_nonzero(alpha <= links.alpha[step] * (1 + TIE))
        why = f" ({tied:,} nodes tie, and none has a larger subtree)" if tied > 1 else ""
        left = _leaves(links.n_leaves[step])
        lines.append(f"  Cut node {cut} at alpha {figure(links.alpha[step])}{why}: {left} left.")
        node, gone, lost = cut, leaves[cut] - 1, rise[cut]
        while (node := tree.parent[node]) >= 0:
            rise[node] -= lost
            leaves[node] -= gone
    if len(links.node) > max_steps:
        lines += ["", f"{len(links.node) - max_steps:,} more steps follow; pruning_path() lists them all."]
    if ccp and fitted.alpha is not None:
        on = fitted.selection.on if fitted.selection and fitted.selection.on else "inner folds"
        how = "was given" if ccp.alpha is not None else f"was chosen on {on} (rule {ccp.rule})"
        # Rounded, the alpha could give another tree.
        alpha_words = (
            figure(fitted.alpha) if float(figure(fitted.alpha)) == fitted.alpha else number(fitted.alpha)
        )
        lines += ["", f"Alpha {alpha_words} {how}: the model has {_leaves(fitted.tree.n_leaves[0])}."]
    return "\n".join(lines) + "\n"


def _weakest(alpha: Array, count: int) -> Array:
    """The positions of the least alphas, in the order of their nodes."""
    return np.sort(alpha.argsort(kind="stable")[:count])


def _leaves(count: int) -> str:
    return "1 leaf" if count == 1 else f"{count:,} leaves"


def _meaning(tree: Tree, cost: str) -> str:
    if tree.classes is None or cost == "impurity":
        return f"the summed impurity ({tree.criterion})"
    return "the misclassified rows" if tree.costs is None else "the cost of the misclassified rows"
