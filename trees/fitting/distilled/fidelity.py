"""Judge a tree by its teacher's answers."""

from dataclasses import replace

import numpy as np

from trees.data.sample import Sample
from trees.data.table import Table
from trees.fitting.distilled.lesson import Lesson
from trees.fitting.distilled.real_rows import class_impurity, moments, totals
from trees.kernels.records import Array
from trees.tree.routing import main_nodes
from trees.tree.tree import Tree


class Fidelity:
    """`X` holds the lesson's rows. `noise` is the impurity that no tree can remove, by the teacher."""

    def __init__(self, lesson: Lesson, X: Table, real: Sample, criterion: str) -> None:
        self.X, self.answers, weight = X, lesson.answers, lesson.weight
        if real.classes is None:
            missed = self.answers[: len(real), 0] - real.y[real.rows]
            self.noise = float(np.average(missed**2, weights=real.weight[real.rows]))
        else:
            by_class = self.answers * real.class_weight
            self.answers, weight = (
                by_class / by_class.sum(axis=1, keepdims=True),
                weight * by_class.sum(axis=1),
            )
            self.noise = float(np.average(class_impurity(self.answers, criterion), weights=weight))
        self.weight = weight / weight.sum()

    def teach(self, tree: Tree, error_weight: float) -> tuple[Tree, Array]:
        """The tree with the teacher's mean answer at each node, and R(t).

        R is the impurity of those answers, noise included, plus `error_weight` times the expected errors.
        """
        leaves = main_nodes(tree, self.X, 1)
        if tree.classes is None:
            taught, variance = moments(tree, leaves, self.weight, self.answers[:, 0])
            loss = variance + self.noise
        else:
            taught = np.column_stack(
                [totals(tree, leaves, self.weight * shares) for shares in self.answers.T]
            )
            taught /= taught.sum(axis=1, keepdims=True)
            if tree.costs is None:
                errors = 1 - taught.max(axis=1)
            else:
                errors = (taught @ tree.costs).min(axis=1) / tree.costs[tree.costs > 0].min()
            loss = class_impurity(taught, tree.criterion) + error_weight * errors
        return replace(tree, taught=taught), loss * totals(tree, leaves, self.weight)
