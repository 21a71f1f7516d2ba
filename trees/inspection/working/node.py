"""One node's calculation: its impurity, and the gain of each column's best split.

The candidates are the search's own. Their figures are worked out again from the rows, by the
textbook formulas, and the text says so wherever that does not give what the search recorded.
"""

import math
from typing import Any

import numpy as np

from trees.data.sample import Sample
from trees.data.table import Table
from trees.errors import InputError
from trees.fitting.settings import Settings
from trees.inspection import strings, wording
from trees.inspection.gain_table import RULED_OUT, Candidates, check_node
from trees.inspection.outcomes import outcomes
from trees.inspection.wording.branches import growth_weights
from trees.inspection.working.cuts import MAX_ROWS, TIE, every_cut
from trees.inspection.working.impurity import FORMULAS, figure
from trees.inspection.working.sheet import Sheet
from trees.kernels.records import NO_SPLIT
from trees.tree.routing import decision_path
from trees.tree.split import Test
from trees.tree.tree import Tree


def working(tree: Tree, settings: Settings, sample: Sample, X: Any, node: int = 0) -> str:
    """`sample` is made from X, the rows that the tree was fitted on."""
    check_node(tree, node)
    if not np.array_equal(sample.classes, tree.classes):  # type: ignore[arg-type]
        raise InputError("y does not have the model's classes. Pass the data that the model was fitted on.")
    lines = [f"Node {node}: {' AND '.join(wording.rule(tree, node)) or 'all rows'}"]
    if settings.criterion.formula not in FORMULAS:
        return f"{lines[0]}\nThe {tree.criterion} criterion has no formula to write out.\n"
    if (sample.growth_class_weight != 1).any():
        pairs = zip(sample.classes, sample.growth_class_weight, strict=True)  # type: ignore[arg-type]
        weights = ", ".join(f"{wording.plain(label)} {wording.rounded(w)}" for label, w in pairs)
        lines.append(f"Rows are counted with their class's weight: {weights}")
    sheet, found, agrees = _sheet(tree, settings, sample, X, node), Candidates(tree, np.array([node])), True
    lines += sheet.heading()
    cuts = {sample.table.schema.names[column]: allowed for column, allowed in sample.cuts.items()}
    for i, record in enumerate(found.tests):
        test = Test.read(record, tree.levels, tree.schema.features)
        described = wording.describe(test, short=bool(test.groups)) or "no split"
        lines += ["", f"{wording.plain(test.feature.name)}: {described}{' (given)' * test.given}"]
        if test.kind != NO_SPLIT:
            branch = sheet.partition(test, found.tests[i : i + 1])
            steps, gain = sheet.candidate(test, branch)
            if len(sample) <= MAX_ROWS and tree.taught is None and not (test.given or test.ruled_out):
                steps = every_cut(sheet, test, branch, cuts.get(test.feature.name)) + steps
            lines += [f"  {step}" for step in steps]
            agrees &= math.isclose(gain, test.gain, rel_tol=1e-6, abs_tol=1e-8 * sheet.before.value)
        if test.ruled_out:
            lines.append(f"  Ruled out: {RULED_OUT[test.ruled_out]}.")
    lines += ["", _verdict(tree, node, found, settings)]
    if not agrees:
        why = "Reduced-error pruning sets rows aside, and subtree raising brings a node new ones"
        why = why if tree.taught is None else "A distilled tree is grown on rows that its teacher labelled"
        lines.append(
            "These figures differ from the gain table, because the split was chosen on other rows than "
            f"these. {why}."
        )
    return "\n".join(lines) + "\n"


def _sheet(tree: Tree, settings: Settings, sample: Sample, X: Any, node: int) -> Sheet:
    """The rows of the sample that reach a node, each with the share of it that does."""
    if isinstance(X, Table):
        table = X.whole()
    else:  # the candidates' columns are needed too, even where no split uses them
        table = Table.encoded(X, tree.schema, np.union1d(tree.used_columns, tree.gains["feature"]))
    rows, share = sample.rows, np.ones(len(sample))
    if node:
        # Cutting a node and all later ones leaves the earlier ones their numbers.
        above = tree.collapse(np.arange(node, len(tree)))
        above.nodes["weight"] = growth_weights(above)
        steps = decision_path(above, table.take(rows))
        rows, share = rows[steps.row[steps.child == node]], steps.share[steps.child == node]
    if not len(rows):
        raise InputError(f"No row reaches node {node}. Pass the data that the model was fitted on.")
    y = (sample.y if tree.classes is None else sample.klass)[rows]
    size = share if sample.sample_weight is None else share * sample.sample_weight[rows]
    return Sheet(tree, settings, table.take(rows), y, sample.growth_weight[rows] * share, size)


def _verdict(tree: Tree, node: int, found: Candidates, settings: Settings) -> str:
    if tree.is_leaf[node]:
        return f"This node is a leaf. It predicts {strings.to_text(outcomes(tree, np.array([node])))}."
    names = [wording.plain(tree.schema.names[column]) for column in found.tests["feature"].tolist()]
    chosen, measure = int(found.chosen.argmax()), "gain ratio" if settings.criterion.by_ratio else "gain"
    if found.tests["given"][chosen]:
        cost = max(found.best()[chosen] - found.score[chosen], 0)
        price = f"Against the best split, it costs {figure(cost)} in {measure}."
        return f"Chosen: {names[chosen]}, which was given. {price}"
    if settings.effort:
        return f"Chosen: {names[chosen]}, which lookahead found to lead to the best subtree."
    reason = f"which has the highest {measure}"
    if tree.taught is not None:
        reason += " on the rows that the teacher labelled"
    if found.tests["ruled_out"].any():
        reason += " of those not ruled out"
    if settings.quinlan:
        reason += " among the columns with at least the average gain, less 0.001"
    if tree.nodes["gain_start"][node] == tree.nodes["gain_stop"][node]:
        reason += ". On a table this large, small nodes do not keep the other columns' splits"
    slack = TIE * (1 if settings.criterion.by_ratio else tree.nodes["impurity"][node])
    tied = (
        (np.abs(found.score - found.score[chosen]) <= slack) & ~found.chosen & (found.tests["ruled_out"] == 0)
    )
    if tied.any():
        reason += f". It ties with {', '.join(names[i] for i in np.flatnonzero(tied))}"
        reason += ", and a tie goes to the first column" * int(tied.argmax() > chosen)
    return f"Chosen: {names[chosen]}, {reason}."
