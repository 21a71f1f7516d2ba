"""Fit the formulas of one tree, judge them on other rows, and write them in the columns' own units."""

import numpy as np

from trees.data.sample import Sample
from trees.kernels import linear
from trees.kernels.records import Array, flat
from trees.tree.formulas import Formula, Formulas, Term
from trees.tree.routing import main_nodes
from trees.tree.tree import Tree


class NodeModels:
    """A formula for each node of a tree, fitted to the sample that the tree was grown on."""

    def __init__(self, tree: Tree, sample: Sample, candidates: Array, max_terms: int) -> None:
        self.tree, self.candidates, self.centre = tree, candidates, float(tree.value[0, 0])
        nodes, width = len(tree), len(candidates) + 2
        self.models = linear.Models(
            products=np.zeros((nodes, width, width)),
            low=np.full((nodes, width), np.inf),
            high=np.full((nodes, width), -np.inf),
            coefficients=np.zeros((nodes, width)),
            noise=np.zeros(nodes),
            error=np.zeros(nodes),
        )
        # Weights say which rows matter more. Their scale must not make every term look certain.
        self.unit = sample.size / len(sample)
        linear.sum_products(
            self._rows(sample), candidates, self.centre, tree.parent, self.models, np.empty(width)
        )
        if tree.nodes["impurity"][0]:
            linear.fit_formulas(
                tree.parent, self.models, max_terms, np.empty((width, width)), np.empty((4, width))
            )

    def _rows(self, sample: Sample) -> linear.Rows:
        nodes = main_nodes(self.tree, sample.X, 1)
        return linear.Rows(
            *flat(sample.table.values), sample.rows, nodes, sample.y, sample.weight / self.unit
        )

    def risk(self) -> Array:
        """R(t) as for a mean, but of the formula, and with the root's noise added for each term."""
        models = self.models
        terms = (models.coefficients[:, 1:] != 0).sum(axis=1)
        return (models.error + terms * models.noise[0]) / models.products[0, 0, 0]

    def errors(self, held_out: Sample) -> Array:
        """The squared error at each node of the rows that pass it: by its formula, and by its mean."""
        errors, raw = np.zeros((2, len(self.tree))), np.empty(len(self.candidates) + 2)
        linear.squared_errors(
            self._rows(held_out), self.candidates, self.centre, self.tree.parent, self.models, raw, errors
        )
        return errors * self.unit

    def formulas(self, nodes: Array, constant: bool) -> Formulas:
        """The formulas of these nodes, or only their means."""
        listed = []
        for node in nodes.tolist():
            intercept, terms = (self.tree.value[node, 0], ()) if constant else self._in_own_units(node)
            listed.append(Formula(intercept, terms, self.models.low[node, -1], self.models.high[node, -1]))
        return Formulas.of(listed, self.tree.schema)

    def _in_own_units(self, node: int) -> tuple[float, tuple[Term, ...]]:
        low, high, coefficients = (
            self.models.low[node],
            self.models.high[node],
            self.models.coefficients[node],
        )
        intercept, terms = self.centre + coefficients[0], []
        for j in coefficients[1:].nonzero()[0].tolist():
            column, level, centre, scale = self.candidates.item(j)
            slope = coefficients[j + 1] / scale
            intercept -= slope * centre
            if level == linear.NUMBER:
                least, most = low[j + 1], high[j + 1]
                terms.append(Term(column, slope, least, most, min(max(centre, least), most)))
            else:
                terms.append(Term(column, slope, levels=(self.tree.schema.features[column].levels[level],)))
        return intercept, tuple(terms)
