"""Teach a tree: grow it on a teacher's lesson, count the real rows in it, and choose its size."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trees.data.sample import Sample
from trees.errors import InputError
from trees.fitting.distilled.fidelity import Fidelity
from trees.fitting.distilled.lesson import as_sample, prepare
from trees.fitting.distilled.real_rows import recount, without_small_nodes
from trees.fitting.distilled.settings import DistilledSettings
from trees.fitting.distilled.teacher import fit_teacher
from trees.fitting.result import Fit, Selection
from trees.fitting.settings import Settings
from trees.growth.grow import grow
from trees.kernels.records import Array
from trees.pruning import CostComplexity
from trees.pruning.knapsack import best_pruning
from trees.pruning.weakest_link import Path, weakest_links
from trees.tree.losses import loss_changes
from trees.tree.tree import Tree

UNIT = 100.0  # what an average real row weighs in growth, where limits of one row or less mean none
LEAF_ROWS, SPLIT_ROWS = 0.5, 2.0  # the least of the lesson in a leaf and in a split, in average real rows
OVERGROWTH = 8  # times the cap on leaves that are grown, to choose from
ERROR_WEIGHT, CAPPED_ERROR_WEIGHT = 1.0, 8.0  # beside impurity; scarce leaves go first to the decisions
CLASS_NOISE, NUMBER_NOISE = 0.5, 1.0  # a leaf must remove this many real rows' worth of noise
CLASS_PRICE = 0.016  # e times the leaves must remove about this share of the root's risk
NUMBER_PRICE = 0.011  # or, for numbers, of its fourth root, since a small error is still worth halving


@dataclass
class Distilled(Fit):
    teacher: Any = None


def distil(sample: Sample, settings: Settings) -> Distilled:
    assert isinstance(settings, DistilledSettings)
    random, notes, threads = _generator(settings.seed), list[str](), settings.threads
    teacher = fit_teacher(settings.teacher, sample, int(random.integers(2**31)), threads, notes)
    lesson = prepare(teacher, sample, settings.synthetic_rows, random, threads)
    grown_on = as_sample(lesson, sample, UNIT * len(sample) / sample.size, random, threads)
    tree = _grow(grown_on, sample, settings)

    fidelity = Fidelity(lesson, grown_on.table.take(np.arange(len(lesson.weight))), sample, tree.criterion)
    cap = settings.max_leaf_nodes
    error_weight = 0.0 if settings.threshold is not None else CAPPED_ERROR_WEIGHT if cap else ERROR_WEIGHT
    if cap is not None:
        tree = best_pruning(tree, cap, fidelity.teach(tree, error_weight)[1])
    tree, risk = fidelity.teach(recount(tree, sample), error_weight)

    path = weakest_links(tree, risk)
    steps, selection = _choose_size(path, risk, fidelity.noise, sample, settings)
    table = path.table(steps)
    alpha = None if selection is None else float(table["alpha"][steps])
    return Distilled(path.subtree(steps), tree, table, alpha, selection, notes=notes, teacher=teacher)


def _generator(seed: Any) -> np.random.Generator:
    return np.random.default_rng(int(seed.choice(2**31)) if hasattr(seed, "permutation") else seed)


def _grow(grown_on: Sample, real: Sample, settings: Settings) -> Tree:
    """Grow on the lesson, then hold the tree to the limits on real rows."""
    size, row, cap = real.size, real.size / len(real), settings.max_leaf_nodes
    split, leaf = (
        np.ceil(n * size) if n < 1 else n for n in (settings.min_samples_split, settings.min_samples_leaf)
    )
    split, leaf = split if split > 2 else 0, leaf if leaf > 1 else 0  # one row is enough, however light
    limits = replace(
        settings,
        min_samples_split=UNIT * max(split / row, SPLIT_ROWS),
        min_samples_leaf=UNIT * max(leaf / row, LEAF_ROWS),
        max_leaf_nodes=cap and OVERGROWTH * cap,
    )
    tree = without_small_nodes(grow(grown_on, limits), real, leaf, split)
    given_leaves = 1 + np.count_nonzero(~tree.prunable & ~tree.is_leaf)
    if cap is not None and given_leaves > cap:
        raise InputError(f"start has {given_leaves} leaves, which contradicts max_leaf_nodes={cap}.")
    return tree


def _choose_size(
    path: Path, risk: Array, noise: float, real: Sample, settings: Settings
) -> tuple[int, Selection | None]:
    """The step of the path at which further leaves stop paying."""
    pruner, leaves = settings.pruner, np.append(path.tree.n_leaves[0], path.n_leaves)
    if not isinstance(pruner, CostComplexity):
        return 0, None
    if pruner.alpha is not None:
        return int(path.steps_at(pruner.alpha)), Selection(pruner.cost)

    name = "squared error" if real.classes is None else "log loss"
    if real.validation is None:
        weight = real.weight[real.rows]
        effective_rows = weight.sum() ** 2 / (weight**2).sum()
        noise *= NUMBER_NOISE if real.classes is None else CLASS_NOISE
        loss = path.leaf_totals(risk) + noise * leaves / effective_rows
        selection = Selection(pruner.cost, name, "the teacher's answers")
    else:
        loss = path.totals(loss_changes(path.tree, real.validation, path.step, [0.0]))[0, 0]
        selection = Selection(pruner.cost, name, "validation rows")
    loss = loss / (loss[-1] or 1)
    if real.classes is None:
        loss, price = loss**0.25, NUMBER_PRICE
    else:  # where little can be explained, a small gain in loss is a large one in ranking
        price = CLASS_PRICE * (1 - loss.min()) ** 0.25
    if settings.max_leaf_nodes is None:
        loss += price * np.log(leaves)
    return int(np.flatnonzero(loss == loss.min())[-1]), selection
