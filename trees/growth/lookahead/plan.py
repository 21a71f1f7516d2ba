"""Run the lookahead search under the user's limits, and keep the greedy tree if that is no worse."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from trees.growth.grow import assemble, grow
from trees.growth.lookahead.bench import Bench
from trees.growth.lookahead.knapsack import best_pruning
from trees.growth.lookahead.search import Effort, improve
from trees.kernels import state
from trees.pruning.cost_complexity import node_risk, weakest_links
from trees.tree.routing import predictions
from trees.tree.tree import Tree

if TYPE_CHECKING:
    from trees.growth.training import Training

TINY = 1e-10  # the price of a leaf when only the loss counts, as a share of the root's loss
SMALL_DEPTH, SMALL_CAP = 5, 32  # trees this small are cheap to try, so they are searched more widely
LARGE_TABLE = 2_000_000  # cells; past this, twice the candidates double the time and gain next to nothing
PRICES = 3  # tried in pursuit of a number of leaves


def look_ahead(training: "Training") -> Tree:
    """The tree with the least loss plus `training.alpha` for each leaf that the search can find."""
    training, settings = replace(training, single_use=False), training.settings
    greedy, bench, cap = grow(training), Bench(training), settings.max_leaf_nodes
    if len(greedy) == 1:
        return greedy
    effort = _effort(training)
    least = max(training.alpha, TINY * node_risk(greedy, "error")[0])
    if settings.max_depth and training.classes is not None:
        bench.rules["errors_at"] = settings.max_depth - 1

    def search(alpha: float) -> tuple[Tree, int]:
        bench.set_price(max(alpha, least) * greedy.nodes["weight"][0])
        best = improve(bench, bench.root, _first_subtree(bench), effort)
        return assemble(training, bench.regrow(best)), bench.n_leaves(best)

    found = [greedy]
    if cap is None:
        found.append(search(least)[0])
    else:
        bench.rules["max_depth"] = min(bench.rules["max_depth"], cap - 1)
        alpha, too_low, too_high = _alpha_for(training, cap), 0.0, np.inf
        for _ in range(PRICES):
            tree, leaves = search(alpha)
            found.append(best_pruning(_pruned(tree, alpha / 100), cap))
            if leaves == cap or not alpha or (leaves < cap and alpha <= least):
                break
            too_low, too_high = (alpha, too_high) if leaves > cap else (too_low, alpha)
            guess = alpha * np.clip((leaves / cap) ** 1.5, 0.4, 2.5)
            alpha = np.sqrt(too_low) * np.sqrt(too_high) if too_low and too_high < np.inf else guess
    pruned = [_pruned(tree, training.alpha) for tree in found]
    leaf_counts = np.array([tree.n_leaves[0] for tree in pruned])
    costs = training.alpha * leaf_counts + [node_risk(tree, "error")[tree.is_leaf].sum() for tree in pruned]
    best = int(np.where(costs <= costs.min() * (1 + TINY), leaf_counts, np.inf).argmin())
    if training.alpha:
        return found[best]
    closer = costs[best] < costs[0] * (1 - TINY)
    if closer and training.classes is None and not _clearly_better(training, pruned[best], pruned[0]):
        training.notes.append(
            "Lookahead's tree beat the greedy one by no more than chance, so the greedy one is kept."
        )
        return pruned[0]
    return pruned[best]


def _clearly_better(training: "Training", tree: Tree, greedy: Tree) -> bool:
    """Whether the rows' errors fall by two standard errors. A search is apt to chase a few outliers."""
    rows, power = training.rows, 1 if tree.criterion == "absolute_error" else 2
    errors = [
        abs(predictions(one, training.table.take(rows), 1) - training.y[rows]) for one in (greedy, tree)
    ]
    saved, weight = errors[0] ** power - errors[1] ** power, training.weight[rows]
    mean = np.average(saved, weights=weight)
    return bool(mean > 2 * np.sqrt(np.average((saved - mean) ** 2, weights=weight) / weight.sum()))


def _effort(training: "Training") -> Effort:
    settings, cells = training.settings, len(training.rows) * len(training.table.schema.features)
    if (settings.max_depth or np.inf) <= SMALL_DEPTH or (settings.max_leaf_nodes or np.inf) <= SMALL_CAP:
        return Effort(8 * settings.effort, 2 * settings.effort)
    return Effort((2 if cells > LARGE_TABLE else 4) * settings.effort, max(1, settings.effort - 1))


def _first_subtree(bench: Bench) -> int:
    """Grow greedily; for classes by both Gini and entropy, keeping the better for all later trials."""
    own = int(bench.final_rules[0]["criterion"])
    grown = {}
    for criterion in (own, state.GINI + state.ENTROPY - own) if own <= state.ENTROPY else (own,):
        bench.rules["criterion"] = criterion
        grown[criterion] = bench.complete(bench.root)
    bench.rules["criterion"] = better = criterion if bench.beats(grown[criterion], grown[own]) else own
    return grown[better]


def _alpha_for(training: "Training", cap: int) -> float:
    """An alpha at which a greedy tree has about `cap` leaves."""
    larger = grow(replace(training, final=False, settings=replace(training.settings, max_leaf_nodes=4 * cap)))
    links = weakest_links(larger, node_risk(larger, "error"))
    return 0.9 * float(links.alpha[links.n_leaves < cap][0])


def _pruned(tree: Tree, alpha: float) -> Tree:
    risk = node_risk(tree, "error")
    return tree.collapse_if_no_worse(tree.drop(risk) - alpha, risk)
