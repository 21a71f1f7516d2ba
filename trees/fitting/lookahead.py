"""Size a lookahead tree: choose the price of a leaf, search at it, and keep greedy's tree if no worse."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from trees.data.sample import Sample
from trees.fitting.result import Fit
from trees.fitting.settings import Settings
from trees.fitting.size import choose_size, prune_at
from trees.growth.grow import assemble, grow
from trees.growth.lookahead.search import Effort, first_subtree, improve
from trees.growth.lookahead.workspace import Workspace
from trees.pruning import CostComplexity
from trees.pruning.knapsack import best_pruning
from trees.pruning.weakest_link import weakest_links
from trees.tree.routing import predictions
from trees.tree.tree import Tree

REPEATED_ROWS = 10_000  # the folds of a small table are repeated until about this many rows are tested
LEAST_PRICE = 0.9  # errors: a search can always find two leaves that put one row right
DISCOUNT = 0.85  # its leaves earn more than greedy ones, so their best price is lower
TINY = 1e-10  # the price of a leaf when only the loss counts, as a share of the root's loss
SMALL_DEPTH, SMALL_CAP = 5, 32  # trees this small are cheap to try, so they are searched more widely
LARGE_BY_IMPURITY, LARGE_BY_ERRORS = 200_000, 2_000_000  # cells; past this, a wider search gains little
PRICES = 3  # tried in pursuit of a number of leaves


CAUTION = 7.0  # prices that a split must earn in a search by impurity
DEAREST_SHARE, DEAREST_ROWS = 0.1, 60  # but never more than this much of the root's impurity


def fit_at_alpha(sample: Sample, settings: Settings, pruner: CostComplexity) -> Fit:
    """Search for one alpha. Unless it is given, greedy trees, which are far cheaper, choose it."""
    notes: list[str] = []
    greedy = None
    if pruner.alpha is None:
        repeats = min(5, REPEATED_ROWS // len(sample))
        greedy = choose_size(
            sample, replace(settings, gain_tables=False, owns_table=False), pruner, notes, repeats
        )
    alpha = (pruner.alpha or 0.0) if greedy is None else _price(sample, settings, greedy, pruner)
    fitted = prune_at(search(sample, settings, notes, alpha, pruner.cost), replace(pruner, alpha=alpha))
    fitted.notes = notes
    if greedy is not None:
        fitted.tree, fitted.trials = replace(fitted.tree, shrinkage=greedy.tree.shrinkage), greedy.trials
    return fitted


def _price(sample: Sample, settings: Settings, greedy: Fit, pruner: CostComplexity) -> float:
    assert greedy.path is not None and greedy.grown is not None
    typical = weakest_links(greedy.grown, pruner.cost).typical_alphas()
    alpha = float(min(typical[greedy.path["chosen"]][0], greedy.path["alpha"][-1]))
    if sample.classes is None or pruner.cost == "impurity":
        return alpha
    mistake = 1.0 if sample.costs is None else sample.costs[sample.costs > 0].min()
    return max(DISCOUNT * alpha, LEAST_PRICE * mistake / sample.size)


def search(
    sample: Sample, settings: Settings, notes: list[str], price: float = 0.0, cost: str = "error"
) -> Tree:
    """The tree with the least loss plus `price` for each leaf that the search can find."""
    settings, cap = replace(settings, owns_table=False), settings.max_leaf_nodes
    workspace, effort = Workspace(sample, settings, cost == "impurity"), _effort(sample, settings, cost)
    if settings.max_depth and workspace.counts_errors:
        workspace.rules["errors_at"] = settings.max_depth - 1
    root = assemble(sample, settings, workspace.grower.result())
    least, weight = max(price, TINY * root.risk(cost)[0]), root.nodes["weight"][0]

    def search_at(alpha: float, cautiously: bool = False) -> tuple[Tree, int]:
        """Search, and then grow on greedily, at alpha. Also count the searched leaves."""
        alpha = max(alpha, least)
        workspace.set_price((_cautious(alpha, root) if cautiously else alpha) * weight)
        best = [improve(workspace, job, first_subtree(workspace, job), effort) for job in workspace.roots]
        n_leaves = workspace.n_given_leaves + sum(workspace.n_leaves(subtree) - 1 for subtree in best)
        workspace.set_price(alpha * weight)
        return assemble(sample, settings, workspace.regrow(best)), n_leaves

    if cost == "impurity" and cap is None:
        return search_at(least, cautiously=True)[0]
    found = [grow(sample, settings)]
    if not found[0].prunable.any():
        return found[0]
    if cap is None:
        found.append(search_at(least)[0])
    else:
        workspace.rules["max_depth"] = min(workspace.rules["max_depth"], cap - 1)
        found += _pursue_cap(search_at, _alpha_for(sample, settings, cap, cost), least, cap, cost)
    return _cheapest(found, sample, price, cost, notes)


def _pursue_cap(
    search_at: Callable[[float], tuple[Tree, int]], alpha: float, least: float, cap: int, cost: str
) -> Iterator[Tree]:
    """Search at a few prices that close in on `cap` leaves, and cut each tree down to that."""
    too_low, too_high = 0.0, np.inf
    for _ in range(PRICES):
        tree, leaves = search_at(alpha)
        yield best_pruning(_pruned(tree, alpha / 100, cost), cap, cost)
        if leaves == cap or not alpha or (leaves < cap and alpha <= least):
            return
        too_low, too_high = (alpha, too_high) if leaves > cap else (too_low, alpha)
        guess = alpha * np.clip((leaves / cap) ** 1.5, 0.4, 2.5)
        alpha = np.sqrt(too_low) * np.sqrt(too_high) if too_low and too_high < np.inf else guess


def _cheapest(found: list[Tree], sample: Sample, price: float, cost: str, notes: list[str]) -> Tree:
    """The tree that costs least once pruned. The first is the greedy one."""
    pruned = [_pruned(tree, price, cost) for tree in found]
    leaf_counts = np.array([tree.n_leaves[0] for tree in pruned])
    costs = price * leaf_counts + [tree.risk(cost)[tree.is_leaf].sum() for tree in pruned]
    best = int(np.where(costs <= costs.min() * (1 + TINY), leaf_counts, np.inf).argmin())
    if price:
        return found[best]
    closer = costs[best] < costs[0] * (1 - TINY)
    if closer and sample.classes is None and not _clearly_better(sample, pruned[best], pruned[0]):
        notes.append(
            "Lookahead's tree beat the greedy one by no more than chance, so the greedy one is kept."
        )
        return pruned[0]
    return pruned[best]


def _clearly_better(sample: Sample, tree: Tree, greedy: Tree) -> bool:
    """Whether the rows' errors fall by two standard errors. A search is apt to chase a few outliers."""
    rows, power = sample.rows, 1 if tree.criterion == "absolute_error" else 2
    errors = [abs(predictions(one, sample.X, 1) - sample.y[rows]) for one in (greedy, tree)]
    saved, weight = errors[0] ** power - errors[1] ** power, sample.weight[rows]
    mean = np.average(saved, weights=weight)
    return bool(mean > 2 * np.sqrt(np.average((saved - mean) ** 2, weights=weight) / weight.sum()))


def _effort(sample: Sample, settings: Settings, cost: str) -> Effort:
    if (settings.max_depth or np.inf) <= SMALL_DEPTH or (settings.max_leaf_nodes or np.inf) <= SMALL_CAP:
        return Effort(8 * settings.effort, 2 * settings.effort)
    large = sample.n_cells > (LARGE_BY_IMPURITY if cost == "impurity" else LARGE_BY_ERRORS)
    return Effort((2 if large else 4) * settings.effort, max(1, settings.effort - 1))


def _cautious(price: float, root: Tree) -> float:
    """The price for a search by impurity, which at the price itself would fit noise.

    Where greedy trees find little, their price is high. It must not then put a real interaction out of reach.
    """
    impurity, n_rows = root.nodes["impurity"][0], root.nodes["size"][0]
    return max(price, min(CAUTION * price, impurity * max(DEAREST_SHARE, DEAREST_ROWS / n_rows)))


def _alpha_for(sample: Sample, settings: Settings, cap: int, cost: str) -> float:
    """An alpha at which a greedy tree has about `cap` leaves."""
    path = weakest_links(grow(sample, replace(settings, gain_tables=False, max_leaf_nodes=4 * cap)), cost)
    return 0.9 * float(path.alpha[path.n_leaves <= max(cap - 1, path.n_leaves[-1])][0])


def _pruned(tree: Tree, alpha: float, cost: str) -> Tree:
    risk = tree.risk(cost)
    return tree.collapse_if_no_worse(tree.drop(risk) - alpha, risk)
