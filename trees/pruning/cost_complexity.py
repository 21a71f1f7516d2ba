"""Cost-complexity pruning (Breiman et al. 1984): cut the weakest link until alpha is reached."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trees.errors import check_choice, check_number
from trees.pruning.base import Pruned, Pruner
from trees.threads import parallel_map

if TYPE_CHECKING:
    from trees.growth.training import Training
    from trees.kernels.records import Array
    from trees.tree.tree import Tree

TIE = 1e-9  # alphas or errors this close, relatively, are equal
REPEATED_ROWS = 5000  # lookahead repeats the folds of a small table until about this many rows are tested
LEAST_LOOKAHEAD_PRICE = 0.9  # errors: a search can always find two leaves that put one row right
LOOKAHEAD_DISCOUNT = 0.85  # its leaves earn more than greedy ones, so their best price is lower


class Links(NamedTuple):
    """The pruning steps in order: the node cut, its alpha, and the leaves and risk that are left."""

    node: Array
    alpha: Array
    n_leaves: Array
    risk: Array
    step: Array  # for each inner node, the step that cuts it or an ancestor

    def taken(self, alpha: Array | float) -> Array:
        """How many steps are taken at alpha."""
        return self.alpha.searchsorted(np.multiply(alpha, 1 + TIE), side="right")


def node_risk(tree: Tree, cost: str) -> Array:
    """R(t): each node's loss as a leaf, as a share of all the training weight."""
    weight = tree.nodes["weight"]
    if cost == "impurity" or tree.classes is None:
        return tree.nodes["impurity"] * weight / weight[0]
    if tree.costs is None:
        return (weight - tree.value.max(axis=1)).clip(0) / weight[0]
    return (tree.value @ tree.costs).min(axis=1) / weight[0]


def weakest_links(tree: Tree, risk: Array) -> Links:
    """alpha(t) = (R(t) - R(subtree)) / (leaves - 1). The least goes first; on a tie, the larger subtree."""
    from trees.kernels.walks import link_strengths

    rise, removed = tree.drop(risk), (tree.nodes["n_children"] - 1).clip(0).astype(np.int64)
    alpha, owner = np.zeros(len(tree)), np.empty(len(tree), np.int64)
    link_strengths(tree.parent, risk, rise, removed, alpha, owner, np.full((3, len(tree)), -1))
    node = np.flatnonzero((owner == np.arange(len(tree))) & ~tree.is_leaf)
    node = node[alpha[node].argsort()]
    rises = np.diff(alpha[node], prepend=-1.0) > TIE * alpha[node]
    tie = np.cumsum(rises) - 1
    level = alpha[node][rises][tie]
    node = node[np.lexsort((node, -removed[node], tie))]
    step = np.zeros(len(tree), np.int64)
    step[node] = np.arange(len(node))
    n_leaves = np.count_nonzero(tree.is_leaf) - np.cumsum(removed[node])
    return Links(node, level, n_leaves, risk[tree.is_leaf].sum() + np.cumsum(rise[node]), step[owner])


def along_path(tree: Tree, links: Links, whole: float, change: Array) -> Array:
    """A loss before any step and after each, given its change as each node replaces its children."""
    by_step = np.bincount(links.step[~tree.is_leaf], change[~tree.is_leaf], len(links.node))
    return (whole + np.concatenate([[0.0], np.cumsum(by_step)])).clip(0)


def unscored_path(tree: Tree, links: Links) -> dict[str, Array]:
    """The columns of the pruning path, with no cross-validation and the whole tree chosen."""
    errors, n_rows = node_risk(tree, "error"), len(links.node) + 1
    return {
        "alpha": np.concatenate([[0.0], links.alpha]),
        "n_leaves": np.concatenate([[np.count_nonzero(tree.is_leaf)], links.n_leaves]),
        "train_error": along_path(tree, links, errors[tree.is_leaf].sum(), tree.drop(errors)),
        "cv_error": np.full(n_rows, np.nan),
        "cv_se": np.full(n_rows, np.nan),
        "chosen": np.arange(n_rows) == 0,
    }


def _typical(alpha: Array) -> Array:
    """For each step, the geometric middle of the alphas at which its tree is the best."""
    following = np.append(alpha, 1.0)[alpha.searchsorted(alpha, side="right")]
    return np.where(alpha == alpha[-1], np.inf, np.sqrt(alpha) * np.sqrt(following))


class _Fold(NamedTuple):
    tree: Tree
    links: Links
    rows: Array
    losses: Array  # summed, and summed squared, along the tree's own path


@dataclass(frozen=True)
class CostComplexity(Pruner):
    """With no `alpha`, inner cross-validation picks the least error (`min`) or the smallest tree
    within one standard error of it (`1se`). `cost` is what R measures: `error` or `impurity`."""

    alpha: float | None = None
    rule: str = "min"
    cost: str = "error"
    folds: int = 10
    title = "Cost-complexity pruning"

    def __post_init__(self) -> None:
        if self.alpha is not None:
            check_number("alpha", self.alpha, 0)
        check_choice("rule", self.rule, ("min", "1se"))
        check_choice("cost", self.cost, ("error", "impurity"))
        check_number("folds", self.folds, 2, whole=True)

    def fit(self, training: Training) -> Pruned:
        splits = training.folds(self.folds) if self.alpha is None else []
        if not training.settings.effort:
            return self._fit(training, splits)
        # Lookahead searches for one alpha, so greedy trees, which are far cheaper, choose it.
        alpha, trials = self.alpha, None
        if alpha is None:
            settings = replace(training.settings, effort=0)
            repeats = 1 if training.time_ordered else min(5, REPEATED_ROWS // len(training.rows))
            splits += [fold for repeat in range(1, repeats) for fold in training.folds(self.folds, repeat)]
            greedy = self._fit(replace(training, settings=settings, final=False, single_use=False), splits)
            assert greedy.path is not None
            steps, trials = greedy.path["alpha"], greedy.trials
            alpha = min(_typical(steps)[greedy.path["chosen"]][0], steps[-1])
            if training.classes is not None:
                mistake = 1.0 if training.costs is None else training.costs[training.costs > 0].min()
                alpha = max(LOOKAHEAD_DISCOUNT * alpha, LEAST_LOOKAHEAD_PRICE * mistake / training.size)
        return replace(replace(self, alpha=alpha)._fit(replace(training, alpha=alpha), []), trials=trials)

    def _fit(self, training: Training, splits: list[tuple[Array, Array]]) -> Pruned:
        keep = training.settings.shrinkage == "cv"
        whole = training.part(training.rows, final=training.final) if splits else training
        jobs = [(whole, None), *((training.part(rows), held) for rows, held in splits)]
        (grown, links, _, _), *folds = parallel_map(lambda job: self._try(*job, keep), jobs, training.threads)

        path = unscored_path(grown, links)
        alpha = path["alpha"]
        chosen, trials = int(links.taken(self.alpha or 0.0)), None
        if folds:
            typical = _typical(alpha)
            held = np.concatenate([fold.rows for fold in folds])
            mean, square = (
                sum(fold.losses[:, fold.links.taken(typical)] for fold in folds) / training.weight[held].sum()
            )
            size = training.part(np.flatnonzero(np.bincount(held))).size
            path["cv_error"], path["cv_se"] = mean, np.sqrt((square - mean**2).clip(0) / size)
            chosen = int(np.flatnonzero(mean <= mean.min() * (1 + TIE))[-1])
            if self.rule == "1se":
                chosen = int(np.flatnonzero(mean <= (mean[chosen] + path["cv_se"][chosen]) * (1 + TIE))[-1])
            if keep:
                trials = [
                    (f.tree.collapse(f.links.node[: f.links.taken(typical[chosen])]), f.rows) for f in folds
                ]
        path["chosen"] = np.arange(len(alpha)) == chosen
        used = float(alpha[chosen] if self.alpha is None else self.alpha)
        return Pruned(grown.collapse(links.node[:chosen]), grown, path, used, trials)

    def _try(self, training: Training, held: Array | None, keep: bool) -> _Fold:
        """Grow one tree, and score all its subtrees on the held-out rows in one pass."""
        tree = training.grow()
        links = weakest_links(tree, node_risk(tree, self.cost))
        if held is None:
            return _Fold(tree, links, training.rows, np.empty(0))
        losses = [
            along_path(tree, links, change[-1], change[:-1]) for change in training.loss_changes(tree, held)
        ]
        return _Fold(tree if keep else tree.collapse(np.array([0])), links, held, np.array(losses))
