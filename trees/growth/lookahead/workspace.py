"""Trial subtrees, grown by the ordinary grower on copies of a node's rows."""

import copy
from functools import cached_property
from threading import Semaphore
from typing import Any, NamedTuple

import numpy as np

from trees.data.sample import Sample
from trees.growth.grow import make_rules
from trees.growth.grower import Grower, enlarged, x_log_x_table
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


class Bench:
    """A job is a pending node, which stands for its rows; a subtree is the number of its root.

    Subtrees are pruned as they are made, to the least loss plus `price` for each leaf.
    """

    def __init__(self, sample: Sample, settings: Growth) -> None:
        self.values, self.final_rules = sample.table.values, make_rules(sample, settings)
        self.grower = grower = Grower(sample, self.final_rules.copy())
        grower.work = grower.work._replace(
            xlogx=x_log_x_table(len(sample).bit_length())
        )  # trials may use entropy
        self.rules, self.now = grower.rules[0], grower.now
        self.rules["record_from"] = np.inf
        self.price = 0.0
        self.idle_threads = Semaphore(settings.threads - 1)
        self.verdicts = np.empty((0, 3))
        self.regret = np.empty(len(sample.klass))
        self.costs = NO_COSTS
        if sample.costs is not None:
            self.costs = sample.costs * (sample.class_weight / sample.growth_class_weight)[:, None]

    @cached_property
    def root(self) -> Record:
        return self.grower.take_pending()[0]

    def fork(self, job: Record) -> tuple["Bench", Record, int]:
        """A bench for another thread, with its own copy of a job and of the subtree that guides it."""
        other, out, job = copy.copy(self), self.grower.out, job.copy()
        other.grower = grower = self.grower.twin()
        grower.rules = grower.rules.copy()
        grower.copy_rows(self.grower, job)
        other.rules, other.now = grower.rules[0], grower.now
        other.verdicts, other.regret = np.empty((0, 3)), np.empty_like(self.regret)
        job["node"] = grower.add_node(out.nodes[job["node"]], out.value[job["node"]])
        return other, job, other.take(self, int(job["guide"]))

    def take(self, source: "Bench", subtree: int) -> int:
        """Copy a subtree from another bench."""
        theirs, (root, n_tests, n_levels) = source.grower.out, map(int, self.mark())
        nodes, origin = in_order(theirs.nodes, subtree)
        value, verdicts = theirs.value[origin], source.verdicts[origin]
        nodes["first_child"] += root
        tests = repack(nodes, "test", theirs.tests, n_tests)
        levels = repack(tests, "level", theirs.levels, n_levels)
        self.grower.reserve([len(nodes), len(nodes), len(tests), 0, len(levels), 0])
        self._make_room_for_verdicts()
        out, ends = self.grower.out, [root + len(nodes), n_tests + len(tests), n_levels + len(levels)]
        new = slice(root, ends[0])
        out.nodes[new], out.value[new], self.verdicts[new] = nodes, value, verdicts
        out.tests[n_tests : ends[1]], out.levels[n_levels : ends[2]] = tests, levels
        self.move_to(ends)
        return root

    def set_price(self, price: float) -> None:
        """A node that loses less than a leaf costs is not worth growing."""
        self.price = price
        self.rules["min_loss"] = self.final_rules[0]["min_loss"] = price / (self.costs.max(initial=0) or 1)

    def cost(self, subtree: int) -> float:
        return float(self.verdicts[subtree, judging.COST])

    def beats(self, subtree: int, other: int) -> bool:
        return self.cost(subtree) < self.cost(other) - self.price * 1e-3

    def n_leaves(self, subtree: int) -> int:
        return int(self.verdicts[subtree, judging.LEAVES])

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
        return [self.now[name] for name in _COUNTS]

    def move_to(self, mark: list[int]) -> None:
        """Set how much is in use. An earlier mark drops everything made since."""
        for name, count in zip(_COUNTS, mark, strict=True):
            self.now[name] = count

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
        self.settle(root, int(self.now["n_nodes"]))
        return root

    def _make_room_for_verdicts(self) -> None:
        if len(self.verdicts) < len(self.grower.out.nodes):
            self.verdicts = enlarged(self.verdicts, len(self.verdicts), len(self.grower.out.nodes))

    def settle(self, first: int, last: int) -> None:
        nodes, value = self.grower.out[:2]
        self._make_room_for_verdicts()
        judging.settle(
            nodes, value, first, last, self.rules["criterion"], self.costs, self.price, self.verdicts
        )

    def divide(self, job: Record, subtree: int) -> Array:
        """Split the job's rows as the subtree's root does. Each child job is guided by its subtree."""
        self._start(job, subtree)
        self.grower.call(loop.ONE_NODE)
        return self.grower.take_pending()

    def graft(self, subtree: int, onto: int) -> None:
        nodes = self.grower.out.nodes
        nodes[onto], self.verdicts[onto] = nodes[subtree], self.verdicts[subtree]

    def best_of_columns(self, job: Record, count: int, by_errors: bool = False) -> list[Candidate]:
        """The best split of each of the best columns."""
        self._start(job, copied=False)
        self.grower.call(loop.OPEN)
        self.now["recorded"] = True  # so that no column's search is cut short
        if by_errors:
            self.now["criterion"] = ERRORS
        self.grower.call(loop.SEARCH)
        return self._best_found(count)

    def best_for_children(self, job: Record, subtree: int) -> list[Candidate]:
        """The split, if any, that best sends each row to the child subtree that serves it better.

        This is a step of tree alternating optimisation. It is the search for a surrogate, with the
        rows' preferences in place of a split's branches.
        """
        grower, now, rules = self.grower, self.now, self.rules
        work, out, weighted = grower.work, grower.out, rules["weighted"]
        tree: Any = out.nodes, out.tests, out.levels, self.verdicts, int(out.nodes[subtree]["first_child"])
        rows: Any = *grower.columns[:3], work.lists[0, job["lo"] : job["hi"]], work.y, work.klass, work.weight
        loss: Any = rules["criterion"], self.costs, work.branch, self.regret
        sides = judging.preferences(*tree, *rows, *loss)
        if not min(sides):
            return []
        now["left"], now["right"] = sides
        now["lo"], now["hi"], now["primary"], now["mimicking"] = job["lo"], job["hi"], -1, True
        grower.work, rules["weighted"] = work._replace(weight=self.regret), True
        grower.call(loop.MIMIC)
        grower.work, rules["weighted"] = work, weighted
        return self._best_found(1)

    def _best_found(self, count: int) -> list[Candidate]:
        """Columns with many levels are left to greedy growth, which corrects for their luck."""
        found, levels = self.grower.work.found, self.grower.work.found_levels
        usable = ((found["kind"] != NO_SPLIT) & (found["penalty"] == 0)).nonzero()[0]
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
        for side in range(2):  # node 0 is always a leaf
            out.nodes[number + 1 + side] = out.nodes[like and out.nodes[like]["first_child"] + (side ^ flip)]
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

    def regrow(self, subtree: int) -> Output:
        """Grow a subtree of the root once more under the user's rules, and on greedily past its leaves."""
        trial_rules, self.grower.rules = self.grower.rules, self.final_rules
        root = self._start(self.root, subtree)
        self.grower.finish()
        self.grower.rules = trial_rules
        out = self.grower.result()
        return out._replace(nodes=concatenate([out.nodes[root : root + 1], out.nodes[1:]]))
