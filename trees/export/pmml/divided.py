"""C4.5's divided rows, as one derived field for each node: the share of the row that comes to it.

PMML's `weightedConfidence` is meant for this, but scorers differ on it or lack it, and it knows
neither costs nor a cut-off. Every scorer can multiply and add.
"""

from trees.export import votes
from trees.export.pmml.elements import apply, derived, element, field
from trees.export.pmml.fields import Fields, output
from trees.export.pmml.predicates import OPERATORS, TRUE
from trees.inspection import wording
from trees.inspection.outcomes import ends_at
from trees.kernels.records import KNOWN, MULTIWAY, SPREAD, STOP, SUBSET, Array
from trees.tree.split import Split
from trees.tree.tree import VOTE_TOLERANCE, Tree


def voting_model(tree: Tree, fields: Fields) -> str:
    """The shares and their totals, under a TreeModel of one level that names the winning class."""
    p = fields.prefix
    transformations, shares = _shares(tree, fields)

    def total(name: str, amount: Array) -> None:
        parts = [apply("*", share, float(amount[end])) for end, share in shares.items() if amount[end]]
        transformations.append(derived(name, apply("sum", 0.0, *parts)))

    outputs = [fields.prediction_output()]
    for k, name in enumerate(fields.probabilities):
        total(f"{p}probability{k}", tree.estimate[:, k])
        outputs.append(output(name, "double", "transformedValue", field(f"{p}probability{k}")))

    classes, score = range(len(fields.classes)), f"{p}probability"
    if tree.costs is not None or tree.threshold is not None:
        score = f"{p}score"
        for k, amount in enumerate(votes.scores(tree).T):
            total(f"{score}{k}", amount)
    transformations.append(derived(f"{p}best", apply("max", *(field(f"{score}{k}") for k in classes))))
    choices = []
    for k, label in enumerate(fields.classes):
        transformations.append(derived(f"{p}lead{k}", apply("-", field(f"{score}{k}"), field(f"{p}best"))))
        wins = element(
            "SimplePredicate", field=f"{p}lead{k}", operator="greaterOrEqual", value=-VOTE_TOLERANCE
        )
        choices.append(element("Node", wins, score=label))

    transformations.append(derived(f"{p}largest", apply("max", *shares.values())))
    outputs.append(
        output(fields.node, "integer", "transformedValue", _main_node(tree, shares, f"{p}largest"))
    )
    return element(
        "TreeModel",
        fields.schema(),
        element("Output", *outputs),
        element("LocalTransformations", *transformations),
        element("Node", TRUE, *choices),
        functionName=fields.function,
    )


def _shares(tree: Tree, fields: Fields) -> tuple[list[str], dict[int, str]]:
    """The derived fields, and for each end a reference to the share of the row that ends there."""
    p, ends = fields.prefix, ends_at(tree).tolist()
    transformations = [derived(f"{p}share0", apply("+", 1.0, 0.0))]
    shares = {end: field(f"{p}share{end}") for end in ends}
    for node in (~tree.is_leaf).nonzero()[0].tolist():
        split, above = tree.split(node), field(f"{p}share{node}")
        for branch, child in enumerate(split.children):
            if_missing = float(tree.share[child] if split.missing == SPREAD else split.missing == branch)
            part = _part(fields, split, branch, if_missing)
            transformations.append(derived(f"{p}share{child}", apply("*", above, part)))
        if node in shares:
            part = _part(fields, split, STOP, float(split.missing == STOP))
            transformations.append(derived(f"{p}stop{node}", apply("*", above, part)))
            shares[node] = field(f"{p}stop{node}")
    return transformations, shares


def _part(fields: Fields, split: Split, way: int, if_missing: float) -> str:
    """The part of a row that takes a branch, or stops. C4.5's splits have no surrogates."""
    test, value = split.test, field(split.test.feature.name)
    if_known: str | float
    if test.kind in (SUBSET, MULTIWAY) and way == split.unseen:
        others = [level for b, group in enumerate(test.groups) if b != way for level in group]
        if_known = apply("-", 1.0, fields.indicator(test.column, others))
    elif not 0 <= way < wording.named_branches(test):
        if_known = 0.0
    elif test.kind == KNOWN:
        if_known = 1.0
    elif test.kind in (SUBSET, MULTIWAY):
        if_known = fields.indicator(test.column, test.groups[way])
    else:
        if_known = apply("if", apply(OPERATORS[wording.relation(test, way)], value, test.threshold), 1.0, 0.0)
    return apply("if", apply("isMissing", value), if_missing, if_known)


def _main_node(tree: Tree, shares: dict[int, str], largest: str) -> str:
    """The first end with the largest share. One number holds an end's rank and, as remainder, its node."""
    n, rank = len(tree), votes.depth_first_rank(tree).tolist()
    places = [
        apply("if", apply("greaterOrEqual", share, field(largest)), float(rank[end] * n + end), float(n * n))
        for end, share in shares.items()
    ]
    return apply("modulo", apply("min", *places), float(n))
