"""How a tree's size was chosen, with settings that give the very same tree again."""

from decimal import ROUND_CEILING, Context

import numpy as np

import trees
from runner.artifacts.figures import amount, count

ERRORS = {
    "squared_error": "mean squared error",
    "absolute_error": "mean absolute error",
    "poisson": "Poisson loss",
}


def loss_name(model: trees.TreeModel) -> str:
    """What the pruning path's errors measure."""
    tree = model.tree_
    return ERRORS.get(tree.criterion, "error rate" if tree.costs is None else "mean cost")


def searches_for_alpha(model: trees.TreeModel) -> bool:
    """Lookahead grows a tree to suit its alpha, so any other alpha gives other splits."""
    return bool(model.check_params().effort)


def alpha_text(alphas: np.ndarray, step: int) -> str:
    """A step's alpha, rounded up but not so far as the next step's, so that it still gives this step."""
    exact = trees.wording.number(alphas[step])
    following = alphas[alphas > alphas[step]].min(initial=np.inf)
    for digits in range(4, 16):
        rounded = float(Context(digits, ROUND_CEILING).create_decimal(exact))
        if rounded * (1 + 1e-8) < following:
            return trees.wording.number(rounded)
    return exact


def selection(model: trees.TreeModel) -> list[str]:
    """Nothing, unless the tree was pruned by cost and complexity."""
    path, pruner = model.path_, model.pruner()
    if path is None or model.alpha_ is None or len(path["alpha"]) == 1:
        return []
    if not isinstance(pruner, trees.CostComplexity):
        return []
    chosen = int(np.argmax(path["chosen"]))
    kept = f"{amount(path['n_leaves'][chosen])} of {count(path['n_leaves'][0], 'leaf', 'leaves')}"
    if pruner.alpha is not None:
        return [f"The given alpha, {trees.wording.number(pruner.alpha)}, keeps {kept}."]
    searched = searches_for_alpha(model)
    alpha = trees.wording.number(model.alpha_) if searched else alpha_text(path["alpha"], chosen)
    judge = "inner cross-validation" + " of greedy trees" * searched
    settings = [f"prune=ccp prune.alpha={alpha}"]
    if pruner.cost != "error":
        settings.append(f"prune.cost={pruner.cost}")
    if model.shrinkage_:
        settings.append(f"algo.shrinkage={trees.wording.number(model.shrinkage_)}")
    return [
        f"Pruning kept {kept}, by the {loss_name(model)} in {judge}.",
        f"For the same tree, add: {' '.join(settings)}",
    ]
