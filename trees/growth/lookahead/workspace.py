"""Trial subtrees, grown by the ordinary grower on copies of a node's rows."""

import copy
from threading import Semaphore
from typing import Any, NamedTuple

import numpy as np

from trees.data.sample import Sample
from trees.growth.grow import start_growing
from trees.growth.grower import enlarged, x_log_x_table
from trees.growth.settings import Growth
from trees.kernels import loop
from trees.kernels import subtrees as judging
from trees.kernels.criteria import ERRORS
from trees.kernels.records import NO_COSTS, NO_SPLIT, REVERSED, THRESHOLD, Array, Record, concatenate
from trees.kernels.state import Output
from trees.tree.tree import in_order, repack

_COUNTS = ("n_nodes", "n_tests", "n_levels")


class Candidate(NamedTuple):
    test: Record
    levels: Array

    @classmethod
    def read(cls, test: Record, levels: Array) -> "Candidate":
        return cls(test.copy(), levels[test["level_start"] : test["level_stop"]].copy())

    @property
    def key(self) -> tuple[int, float, bytes]:
        return self.test["feature"], self.test["threshold"], self.levels.tobytes()


class Workspace:
    """A job is a pending node, which stands for its rows; a subtree is the number of its root.

    Subtrees are pruned as they are made, to the least loss plus `price` for each leaf. The loss of
    classes is their errors, or with `by_impurity` their impurity. `roots` are the jobs to start from.
    """

    def __init__(self, sample: Sample, settings: Growth, by_impurity: bool) -> None:
        self.values, self.by_impurity = sample.table.values, by_impurity
        self.grower = grower = start_growing(sample, settings, copies=True)
        self.counts_errors = sample.classes is not None and not by_impurity
        self.final_rules, self.roots = grower.rules.copy(), grower.take_pending()
        self.n_given_leaves = int(np.count_nonzero(grower.result().nodes["n_children"] == 0))
        grower.work = grower.work._replace(
            xlogx=x_log_x_table(len(sample).bit_length())
        )  # trials may use entropy
        self.rules, self.current = grower.rules[0], grower.current
        self.rules["record_from"] = np.inf
        self.price = 0.0
        self.idle_threads = Semaphore(settings.threads - 1)
        self.pruned = np.empty((0, 3))
        self.regret = np.empty(len(sample.klass))
        self.costs = NO_COSTS
        if sample.costs is not None:
            self.costs = sample.costs * (sample.class_weight / sample.growth_class_weight)[:, None]

    def fork(self, job: Record) -> tuple["Workspace", Record, int]:
        """A workspace for another thread, with its own copy of a job and of the subtree that guides it."""
        other, out, job = copy.copy(self), self.grower.out, job.copy()
        other.grower = grower = self.grower.twin()
        grower.rules = grower.rules.copy()
        grower.copy_rows(self.grower, job)
        other.rules, other.current = grower.rules[0], grower.current
        other.pruned, other.regret = np.empty((0, 3)), np.empty_like(self.regret)
        job["node"] = grower.add_node(out.nodes[job["node"]], out.value[job["node"]])
        return other, job, other.take(self, int(job["guide"]))

    def take(self, source: "Workspace", subtree: int) -> int:
        """Copy a subtree from another workspace."""
        theirs, (root, n_tests, n_levels) = source.grower.out, map(int, self.mark())
        nodes, origin = in_order(theirs.nodes, subtree)
        value, pruned = theirs.value[origin], source.pruned[origin]
        nodes["first_child"] += root
        tests = repack(nodes, "test", theirs.tests, n_tests)
        levels = repack(tests, "level", theirs.levels, n_levels)
        self.grower.reserve([len(nodes), len(nodes), len(tests), 0, len(levels), 0])
        self._make_room_for_pruned()
        out, ends = self.grower.out, [root + len(nodes), n_tests + len(tests), n_levels + len(levels)]
        new = slice(root, ends[0])
        out.nodes[new], out.value[new], self.pruned[new] = nodes, value, pruned
        out.tests[n_tests : ends[1]], out.levels[n_levels : ends[2]] = tests, levels
        self.move_to(ends)
        return root

    def set_price(self, price: float) -> None:
        """A node that loses less than a leaf costs is not worth growing."""
        self.price = price
        limit = "min_impurity" if self.by_impurity else "min_loss"
        self.rules[limit] = self.final_rules[0][limit] = price / (self.costs.max(initial=0) or 1)

    def cost(self, subtree: int) -> float:
        return float(self.pruned[subtree, judging.COST])

    def beats(self, subtree: int, other: int) -> bool:
        return self.cost(subtree) < self.cost(other) - self.price * 1e-3

    def n_leaves(self, subtree: int) -> int:
        return int(self.pruned[subtree, judging.LEAVES])

    def is_split(self, subtree: int) -> bool:
        return self.n_leaves(subtree) > 1

    def splits(self, subtree: int, count: int) -> list[Candidate]:
        """A subtree's first splits, breadth first."""
        out, queue = self.grower.out, [subtree]
        found: list[Candidate] = []
        for node in (out.nodes[number] for number in queue):
            if node["n_children"] and len(found) < count:
                found.append(Candidate.read(out.tests[node["test_start"]], out.levels))
                queue += [node["first_child"], node["first_child"] + 1]
        return found

    def distinct_values(self, job: Record, column: int) -> Array:
        values = np.unique(self.values[:, column][self.grower.work.lists[0, job["lo"] : job["hi"]]])
        return values[: values.searchsorted(np.nan)]

    def mark(self) -> list[int]:
        return [self.current[name] for name in _COUNTS]

    def move_to(self, mark: list[int]) -> None:
        """Set how much is in use. An earlier mark drops everything made since."""
        for name, count in zip(_COUNTS, mark, strict=True):
            self.current[name] = count

    def _start(self, job: Record, guide: int = 0, copied: bool = True) -> int:
        """Push a new node for the job's rows."""
        grower = self.grower
        number = grower.add_node(grower.out.nodes[job["node"]], grower.out.value[job["node"]])
        grower.push(job)
        pushed = grower.out.pending[0]
        pushed["node"], pushed["guide"], pushed["share"], pushed["floor"] = number, guide, copied, job["top"]
        return number

    def complete(self, job: Record, guide: int = 0) -> int:
        """Copy the guide's splits as far as they go, and grow on greedily."""
        root = self._start(job, guide)
        self.grower.finish()
        self.prune_subtree(root, int(self.current["n_nodes"]))
        return root

    def _make_room_for_pruned(self) -> None:
        if len(self.pruned) < len(self.grower.out.nodes):
            self.pruned = enlarged(self.pruned, len(self.pruned), len(self.grower.out.nodes))

    def prune_subtree(self, first: int, last: int) -> None:
        nodes, value = self.grower.out[:2]
        self._make_room_for_pruned()
        judging.prune_subtree(
            nodes, value, first, last, not self.counts_errors, self.costs, self.price, self.pruned
        )

    def divide(self, job: Record, subtree: int) -> Array:
        """Split the job's rows as the subtree's root does. Each child job is guided by its subtree."""
        self._start(job, subtree)
        self.grower.call(loop.ONE_NODE)
        return self.grower.take_pending()

    def graft(self, subtree: int, onto: int) -> None:
        nodes = self.grower.out.nodes
        nodes[onto], self.pruned[onto] = nodes[subtree], self.pruned[subtree]

    def best_of_columns(self, job: Record, count: int, by_errors: bool = False) -> list[Candidate]:
        """The best split of each of the best columns."""
        self._start(job, copied=False)
        self.grower.call(loop.OPEN)
        self.current["recorded"] = True  # so that no column's search is cut short
        if by_errors:
            self.current["criterion"] = ERRORS
        self.grower.call(loop.SEARCH)
        return self._best_found(count)

    def best_for_children(self, job: Record, subtree: int) -> list[Candidate]:
        """The split, if any, that best sends each row to the child subtree that serves it better.

        This is a step of tree alternating optimisation. It is the search for a surrogate, with the
        rows' preferences in place of a split's branches.
        """
        grower, current, rules = self.grower, self.current, self.rules
        work, out, weighted = grower.work, grower.out, rules["weighted"]
        tree: Any = out.nodes, out.tests, out.levels, self.pruned, int(out.nodes[subtree]["first_child"])
        rows: Any = *grower.columns[:3], work.lists[0, job["lo"] : job["hi"]], work.y, work.klass, work.weight
        loss: Any = rules["criterion"], self.by_impurity, out.value, self.costs, work.branch, self.regret
        sides = judging.preferences(*tree, *rows, *loss)
        if not min(sides):
            return []
        current["left"], current["right"] = sides
        current["lo"], current["hi"], current["primary"], current["seeks_surrogates"] = (
            job["lo"],
            job["hi"],
            -1,
            True,
        )
        grower.work, rules["weighted"] = work._replace(weight=self.regret), True
        grower.call(loop.SURROGATES)
        grower.work, rules["weighted"] = work, weighted
        return self._best_found(1)

    def _best_found(self, count: int) -> list[Candidate]:
        """Columns with many levels are left to greedy growth, which corrects for their luck."""
        found, levels = self.grower.work.found, self.grower.work.found_levels
        usable = (
            (found["kind"] != NO_SPLIT) & (found["ruled_out"] == 0) & (found["penalty"] == 0)
        ).nonzero()[0]
        gain = found["gain"][usable]
        order = (gain / -(gain.max(initial=0) or 1)).round(9).argsort(kind="stable")
        return [Candidate.read(found[column], levels) for column in usable[order[:count]]]

    def guide(self, candidate: Candidate, like: int = 0) -> int:
        """A guide with this split, whose children are leaves or else those of the subtree `like`."""
        number, at, level = map(int, self.mark())
        self.grower.reserve([3, 3, 1, 0, len(candidate.levels), 0])
        out, flip, stop = (
            self.grower.out,
            int(candidate.test["kind"] == REVERSED),
            level + len(candidate.levels),
        )
        for side in range(2):
            out.nodes[number + 1 + side] = out.nodes[
                out.nodes[like]["first_child"] + (side ^ flip) if like else 0
            ]
        if not like:
            out.nodes["n_children"][number + 1 : number + 3] = 0
        out.tests[at], out.levels[level:stop] = candidate
        node, test = out.nodes[number], out.tests[at]
        node["first_child"], node["n_children"], node["test_start"] = number + 1, 2, at
        test["level_start"], test["level_stop"], test["kind"] = (
            level,
            stop,
            THRESHOLD if flip else test["kind"],
        )
        self.move_to([number + 3, at + 1, stop])
        return number

    def regrow(self, subtrees: list[int]) -> Output:
        """Grow the roots' subtrees once more under the user's rules, and on greedily past their leaves."""
        trial_rules, self.grower.rules, grown = self.grower.rules, self.final_rules, []
        for job, subtree in zip(self.roots, subtrees, strict=True):
            grown.append(self._start(job, subtree))
            self.grower.finish()
        self.grower.rules = trial_rules
        out = self.grower.result()
        nodes = concatenate([out.nodes])
        nodes[self.roots["node"]] = nodes[grown]
        return out._replace(nodes=nodes, tests=concatenate([out.tests]), gains=concatenate([out.gains]))
