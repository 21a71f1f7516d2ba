"""The tree: immutable flat arrays, multiway and binary alike."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from trees.data.schema import Schema
from trees.kernels.descent import HOP, make_hops
from trees.kernels.estimates import bound, shrink
from trees.kernels.losses import least_errors
from trees.kernels.records import KNOWN, NO_COSTS, STOP, Array, concatenate, spans
from trees.kernels.walks import breadth_first, cut_upward, sum_upward
from trees.tree.formulas import Formulas
from trees.tree.split import Split, Test

VOTE_TOLERANCE = 1e-9  # classes whose scores are this close tie, and the first of them wins


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes are numbered breadth-first: the root is 0 and a child comes after its parent."""

    schema: Schema
    target: str
    classes: Array | None  # None for regression
    criterion: str
    nodes: Array  # NODE records
    tests: Array  # TEST records: splits and surrogates
    gains: Array  # TEST records: the candidates the search compared
    levels: Array  # LEVEL records for both
    value: Array  # (nodes, classes) class weights, or (nodes, 1) the mean or median
    costs: Array | None = None  # costs[true class, predicted class]
    shrinkage: float = 0.0
    class_weight: Array | None = None  # the multipliers in `value`, unless all are 1
    positive: int | None = None  # the position of the class of interest
    threshold: float | None = None  # it is predicted from this probability on
    monotonic: Array | None = None  # for each column 1, -1 or 0: the way that estimates may move along it
    taught: Array | None = None  # like `estimate`: a teacher's, used in place of the nodes' own
    formulas: Formulas | None = None  # in a model tree, what a node answers in place of its estimate

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, object]) -> None:
        """Own the arrays: a read-only memory map, as joblib may pass, would compile the kernels anew."""
        vars(self).update(
            {name: np.array(item) if isinstance(item, np.ndarray) else item for name, item in state.items()}
        )

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def is_leaf(self) -> Array:
        return self.nodes["n_children"] == 0

    @cached_property
    def prunable(self) -> Array:
        """The inner nodes, but for those whose split the user gave."""
        prunable = ~self.is_leaf
        prunable[prunable] = ~self.tests["given"][self.nodes["test_start"][prunable]]
        return prunable

    @cached_property
    def parent(self) -> Array:
        """Each node's parent; -1 for the root."""
        return np.concatenate([[-1], np.repeat(np.arange(len(self)), self.nodes["n_children"])])

    @cached_property
    def generations(self) -> list[slice]:
        """The nodes at each depth."""
        reach = 1 + np.cumsum(self.nodes["n_children"])
        found = [slice(0, 1)]
        while found[-1].stop < len(self):
            found.append(slice(found[-1].stop, int(reach[found[-1].stop - 1])))
        return found

    @cached_property
    def depth(self) -> Array:
        return np.repeat(np.arange(len(self.generations)), [g.stop - g.start for g in self.generations])

    @cached_property
    def n_leaves(self) -> Array:
        """The number of leaves at or below each node."""
        return self.leaf_sum(np.ones(len(self))).astype(np.int64)

    @cached_property
    def share(self) -> Array:
        """The part of a spread row that each node receives from its parent."""
        weight = self.nodes["weight"]
        return np.concatenate([[1.0], weight[1:] / weight[self.parent[1:]]])

    @cached_property
    def counts(self) -> Array:
        """Each node's rows by class, with their sample weights but without class weights."""
        return self.value if self.class_weight is None else self.value / self.class_weight

    @cached_property
    def own_estimate(self) -> Array:
        """Each node's class shares or number, before shrinkage and bounds."""
        if self.taught is not None:
            return self.taught
        return self.value if self.classes is None else self.value / self.value.sum(axis=1, keepdims=True)

    @cached_property
    def estimate(self) -> Array:
        """Each node's answer: class probabilities, or one column with the predicted number."""
        return self.estimate_at(self.shrinkage)

    def estimate_at(self, shrinkage: float) -> Array:
        """The estimates with this strength of shrinkage, within the monotonic bounds."""
        estimate = self.own_estimate
        if shrinkage:
            own, estimate = estimate, np.empty_like(estimate)
            limits = (-np.inf, np.inf) if self.classes is None else (0.0, 1.0)
            shrink(self.parent, self.nodes["size"].copy(), own, float(shrinkage), *limits, estimate)
        if self.monotonic is None:
            return estimate
        bounded = estimate[:, self.positive or 0].copy()
        bound(self.nodes, self._directions, bounded, np.empty(len(self)), np.empty(len(self)))
        if self.classes is None:
            return bounded[:, None]
        return np.column_stack([1 - bounded, bounded] if self.positive else [bounded, 1 - bounded])

    @cached_property
    def _directions(self) -> Array:
        """For each node, the way that its split must move the estimate; 0 for any."""
        assert self.monotonic is not None
        splits = self.nodes["test_start"][~self.is_leaf]
        direction = np.zeros(len(self), np.int8)
        by_value = self.tests["kind"][splits] != KNOWN
        direction[~self.is_leaf] = self.monotonic[self.tests["feature"][splits]] * by_value
        return direction

    @cached_property
    def prediction(self) -> Array:
        """Each node's class index or number."""
        return self.decide(self.estimate)

    @cached_property
    def answer(self) -> Array:
        """Each node's class label or number."""
        return self.prediction if self.classes is None else self.classes.take(self.prediction)

    @cached_property
    def hops(self) -> Array:
        """The nodes in the compact form that prediction walks."""
        hops = np.empty(len(self), HOP)
        make_hops(self.nodes, self.tests, hops)
        return hops

    @cached_property
    def used_columns(self) -> Array:
        """The columns that some split, surrogate or formula asks about."""
        inner = self.nodes[~self.is_leaf]
        asked = np.unique(self.tests["feature"][spans(inner["test_start"], inner["test_stop"])])
        return asked if self.formulas is None else np.union1d(asked, self.formulas.columns)

    def decide(self, estimates: Array) -> Array:
        """Turn estimates into numbers, or into the index of a class: by the cut-off, cost or likelihood."""
        if self.classes is None:
            return estimates[:, 0]
        if self.threshold is not None and self.positive is not None:
            reached = estimates[:, self.positive] >= self.threshold - VOTE_TOLERANCE
            return np.where(reached, self.positive, 1 - self.positive)
        score = estimates if self.costs is None else -estimates @ (self.costs / self.costs.max())
        if score.shape[1] == 2:  # NumPy is slow along so short an axis
            return (score[:, 0] < score[:, 1] - VOTE_TOLERANCE).astype(np.intp)
        return (score >= score.max(axis=1, keepdims=True) - VOTE_TOLERANCE).argmax(axis=1)

    def risk(self, cost: str = "error") -> Array:
        """R(t): each node's loss as a leaf, as a share of all the training weight.

        For classes `error` is the weight, or the cost, of the misclassified. Otherwise it is the impurity.
        """
        weight = self.nodes["weight"]
        if cost == "impurity" or self.classes is None:
            return self.nodes["impurity"] * weight / weight[0]
        return self.errors / weight[0]

    @cached_property
    def errors(self) -> Array:
        """The weight, or the cost, of the training rows that each node's best class gets wrong."""
        errors = np.empty(len(self))
        least_errors(self.value, NO_COSTS if self.costs is None else self.costs, errors)
        return errors

    def leaf_sum(self, amount: Array) -> Array:
        """For each node, the total of `amount` over the leaves at or below it."""
        return sum_upward(self.parent, np.where(self.is_leaf, amount, 0.0))

    def drop(self, amount: Array) -> Array:
        """For each inner node, its `amount` less the total of its children's; 0 for a leaf."""
        return np.where(self.is_leaf, 0.0, amount - np.bincount(self.parent[1:], amount[1:], len(self)))

    def children(self, node: int) -> range:
        first = int(self.nodes["first_child"][node])
        return range(first, first + int(self.nodes["n_children"][node]))

    def split(self, node: int) -> Split:
        """The split of an inner node."""
        first, count, start, stop, _, _, missing, unseen, *_ = self.nodes.item(node)
        test, *surrogates = self._read(self.tests, start, stop)
        return Split(test, tuple(surrogates), range(first, first + count), missing, unseen)

    def candidates(self, node: int) -> list[Test]:
        """Each column's best split at a node, or only the chosen one where the rest were not kept."""
        record = self.nodes[node]
        kept = self._read(self.gains, record["gain_start"], record["gain_stop"])
        return kept if kept or self.is_leaf[node] else [self.split(node).test]

    def _read(self, pool: Array, start: int, stop: int) -> list[Test]:
        return [Test.read(pool[i], self.levels, self.schema.features) for i in range(start, stop)]

    def no_worse_as_leaves(self, change: Array, scale: Array) -> tuple[Array, Array]:
        """The nodes that cost no more as a leaf than as their pruned subtree, and each node's difference.

        `change` is each node's cost as a leaf less its children's, and `scale` the size of such costs.
        """
        cut, change = np.empty(len(self), bool), np.where(self.is_leaf, 0.0, change)
        cut_upward(self.parent, change, 1e-10 * scale, cut)
        return cut, change

    def collapse_if_no_worse(self, change: Array, scale: Array) -> "Tree":
        return self.collapse(self.no_worse_as_leaves(change, scale)[0])

    def collapse(self, cut: Array) -> "Tree":
        """A new tree in which the marked nodes are leaves, unless the user gave their split.

        `cut` is a mask or a list of nodes. The root keeps its candidates.
        """
        nodes = concatenate([self.nodes])
        nodes["n_children"][cut] *= ~self.prunable[cut]
        nodes, origin = in_order(nodes)
        leaf = nodes["n_children"] == 0
        for field in ("first_child", "test_start", "test_stop"):
            nodes[field][leaf] = 0
        nodes["missing"][leaf] = nodes["unseen"][leaf] = STOP
        leaf[0] = False
        nodes["gain_stop"][leaf] = nodes["gain_start"][leaf]
        tests = repack(nodes, "test", self.tests)
        gains = repack(nodes, "gain", self.gains)
        levels = repack(tests, "level", self.levels)
        levels = concatenate([levels, repack(gains, "level", self.levels, offset=len(levels))])
        return replace(
            self,
            nodes=nodes,
            tests=tests,
            gains=gains,
            levels=levels,
            value=self.value.take(origin, axis=0),
            taught=None if self.taught is None else self.taught.take(origin, axis=0),
            formulas=None if self.formulas is None else self.formulas.take(origin),
        )


def in_order(nodes: Array, root: int = 0) -> tuple[Array, Array]:
    """The nodes that the root reaches, renumbered breadth-first, and the number that each had."""
    ordered, origin = np.empty_like(nodes), np.empty(len(nodes), np.int64)
    count = breadth_first(nodes, root, ordered, origin)
    return ordered[:count], origin[:count]


def repack(owners: Array, name: str, pool: Array, offset: int = 0) -> Array:
    """Keep the part of `pool` that `owners` point at, in their order, and repoint them."""
    start, stop = owners[f"{name}_start"], owners[f"{name}_stop"]
    kept = pool.take(spans(start, stop))
    length = stop - start
    stop[:] = np.cumsum(length) + offset
    start[:] = stop - length
    return kept
