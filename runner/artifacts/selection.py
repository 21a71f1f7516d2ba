"""How a tree's size was chosen, with settings that give the very same tree again."""

from decimal import ROUND_CEILING, Context
from typing import Any

import numpy as np

import trees
from runner.artifacts.figures import amount, count

ERRORS = {"squared_error": "squared error", "absolute_error": "absolute error", "poisson": "Poisson deviance"}


def training_loss(tree: trees.Tree) -> str:
    """What a pruning path's `train_error` measures."""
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


def selection(model: trees.TreeModel, tuned: bool = False) -> list[str]:
    """Nothing, unless the tree was pruned by cost and complexity."""
    path, how = model.path_, model.selection_
    if path is None or len(path["alpha"]) == 1:
        return []
    chosen = int(np.argmax(path["chosen"]))
    kept = f"{amount(path['n_leaves'][chosen])} of {count(path['n_leaves'][0], 'leaf', 'leaves')}"
    if (given := getattr(model.pruner(), "alpha", None)) is not None:
        return [f"The given alpha, {trees.wording.number(given)}, keeps {kept}."]
    if how is None:  # a model tree, which no alpha gives again
        return [f"Pruning kept {kept}, by the error of their formulas on held-out rows."]
    account = f"Pruning kept {kept}"
    if how["loss"]:
        account += (
            f", by the {how['loss']} on the {how['on'].removeprefix('the ')}"
            + ", with shrinkage" * bool(model.shrinkage_)
        )
    elif searches_for_alpha(model):
        account += ", at an alpha chosen by cross-validation of greedy trees"
    instead = " to the tuned values, without tune.grid" * tuned
    return [f"{account}.", f"For the same tree, add{instead}: {_settings(model, chosen)}"]


def _settings(model: Any, step: int) -> str:
    """All that held-out rows chose, as overrides."""
    number = trees.wording.number
    alpha = number(model.alpha_) if searches_for_alpha(model) else alpha_text(model.path_["alpha"], step)
    settings = [f"prune=ccp prune.alpha={alpha}"]
    # A numeric target's error is its impurity, yet lookahead searches otherwise for each.
    if (model.tree_.classes is not None or searches_for_alpha(model)) and model.tree_.taught is None:
        settings.append(f"prune.cost={model.selection_['cost']}")
    if model.shrinkage_ or model.shrinkage == "cv":
        settings.append(f"algo.shrinkage={number(model.shrinkage_)}")
    if isinstance(getattr(model, "threshold", None), str):
        settings.append(f"algo.threshold={number(model.threshold_)}")
    return " ".join(settings)
