"""Teach a tree: grow it on a teacher's lesson, count the real rows in it, and choose its size."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trees.data.sample import Sample
from trees.errors import InputError
from trees.fitting.distilled.lesson import Lesson, as_sample, prepare
from trees.fitting.distilled.real_rows import class_impurity, moments, recount, totals, without_small_nodes
from trees.fitting.distilled.settings import DistilledSettings
from trees.fitting.distilled.teacher import fit_teacher
from trees.fitting.result import Fit, Selection
from trees.fitting.settings import Settings
from trees.growth.grow import grow
from trees.kernels.records import Array
from trees.pruning import CostComplexity
from trees.pruning.weakest_link import Path, weakest_links
from trees.tree.losses import loss_changes
from trees.tree.routing import main_nodes
from trees.tree.tree import Tree

LEAF_ROWS, SPLIT_ROWS = (
    0.5,
    2.0,
)  # the least weight of the lesson in a leaf and in a split, in average real rows
NOISE_PRICE = 0.5  # a leaf must remove this many real rows' worth of noise
CLASS_PRICE = 0.01  # e times the leaves must remove this share of the root's impurity
NUMBER_PRICE = 0.015
UNIT = 100.0  # what an average real row weighs in growth, where limits of one row or less mean none


@dataclass
class Distilled(Fit):
    teacher: Any = None


def distil(sample: Sample, settings: Settings) -> Distilled:
    assert isinstance(settings, DistilledSettings)
    random, notes, threads = _generator(settings.seed), list[str](), settings.threads
    teacher = fit_teacher(settings.teacher, sample, int(random.integers(2**31)), threads, notes)
    lesson = prepare(teacher, sample, settings.synthetic_rows, random, threads)

    row = sample.size / len(sample)
    split, leaf = least_rows(settings, sample.size)
    grown_on = as_sample(lesson, sample, UNIT / row, random, threads)
    limits = replace(
        settings,
        min_samples_split=UNIT * max(split / row, SPLIT_ROWS),
        min_samples_leaf=UNIT * max(leaf / row, LEAF_ROWS),
        max_leaf_nodes=None,
    )
    tree = without_small_nodes(grow(grown_on, limits), sample, leaf, split)
    leaves = main_nodes(tree, grown_on.table.take(np.arange(len(lesson.weight))), threads)
    taught, risk, noise = _assess(tree, leaves, lesson, sample)
    path = weakest_links(replace(recount(tree, sample), taught=taught), risk)
    steps, selection = _choose_size(path, risk, noise, sample, settings)
    table = path.table(steps)
    alpha = None if selection is None else float(table["alpha"][steps])
    return Distilled(path.subtree(steps), path.tree, table, alpha, selection, notes=notes, teacher=teacher)


def _generator(seed: Any) -> np.random.Generator:
    return np.random.default_rng(int(seed.choice(2**31)) if hasattr(seed, "permutation") else seed)


def least_rows(settings: Settings, size: float) -> tuple[float, float]:
    """The user's limits on the rows of a split and of a leaf, or 0 where there is none."""
    limits = settings.min_samples_split, settings.min_samples_leaf
    split, leaf = (np.ceil(n * size) if n < 1 else n for n in limits)
    return split if split > 2 else 0, leaf if leaf > 1 else 0


def _assess(tree: Tree, leaves: Array, lesson: Lesson, real: Sample) -> tuple[Array, Array, float]:
    """The teacher's estimate at each node, R(t) by its answers, and the impurity that no tree can remove."""
    if real.classes is None:
        answers, weight = lesson.answers[:, 0], lesson.weight
        noise = np.average((answers[: len(real)] - real.y[real.rows]) ** 2, weights=real.weight[real.rows])
        taught, impurity = moments(tree, leaves, weight, answers)
        impurity += noise
    else:
        by_class = lesson.answers * real.class_weight
        weight = lesson.weight * by_class.sum(axis=1)
        by_class /= by_class.sum(axis=1, keepdims=True)
        noise = np.average(class_impurity(by_class, tree.criterion), weights=weight)
        taught = np.column_stack([totals(tree, leaves, weight * shares) for shares in by_class.T])
        taught /= taught.sum(axis=1, keepdims=True)
        impurity = class_impurity(taught, tree.criterion)
    return taught, impurity * totals(tree, leaves, weight / weight.sum()), float(noise)


def _choose_size(
    path: Path, risk: Array, noise: float, real: Sample, settings: Settings
) -> tuple[int, Selection | None]:
    """The step of the path at which further leaves stop paying."""
    pruner, cap = settings.pruner, settings.max_leaf_nodes
    leaves = np.append(path.tree.n_leaves[0], path.n_leaves)
    first = 0 if cap is None else int(np.count_nonzero(leaves > cap))
    if first == len(leaves):
        raise InputError(f"start has {leaves[-1]} leaves, which contradicts max_leaf_nodes={cap}.")
    if not isinstance(pruner, CostComplexity):
        return first, None
    if pruner.alpha is not None:
        return max(first, int(path.steps_at(pruner.alpha))), Selection(pruner.cost)

    name = "squared error" if real.classes is None else "log loss"
    if real.validation is None:
        weight = real.weight[real.rows]
        effective_rows = weight.sum() ** 2 / (weight**2).sum()
        loss = path.leaf_totals(risk) + NOISE_PRICE * noise * leaves / effective_rows
        selection = Selection(pruner.cost, name, "the teacher's answers")
    else:
        loss = path.totals(loss_changes(path.tree, real.validation, path.step, [0.0]))[0, 0]
        selection = Selection(pruner.cost, name, "validation rows")
    loss = loss / (loss[-1] or 1)
    if real.classes is None:
        loss = np.sqrt(loss)
    if cap is None:
        loss += (NUMBER_PRICE if real.classes is None else CLASS_PRICE) * np.log(leaves)
    return first + int(np.flatnonzero(loss[first:] == loss[first:].min())[-1]), selection
