"""The model in a few sentences: its size, its cut-off, and what is particular to its kind."""

import numpy as np

import trees
from runner.artifacts.figures import amount, count, percent, score
from runner.artifacts.results import Results
from runner.evaluation.metrics import metric_named

TAUGHT = (
    "A teacher's answers on real and synthetic rows chose the splits, so gains cannot be checked by hand. "
    "All counts and rates are of real rows."
)


def describe_model(results: Results) -> list[str]:
    """For the top of a report."""
    sentence = f"Predicts {trees.wording.plain(results.target)}"
    if results.model is not None:
        sentence += f" with {count(results.model.get_n_leaves(), 'leaf', 'leaves')}"
        sentence += f", to a depth of {results.model.get_depth()}"
    lines = [f"{sentence}."]
    if results.training is not None:
        rows, columns = results.training[0].shape
        lines[0] += (
            f" Fitted on {count(rows, 'row')} and {count(columns, 'column')}; {training_score(results)}."
        )
    return lines + particulars(results)


def training_score(results: Results) -> str:
    name = next(name for name in results.metrics if name.startswith("train_"))
    return f"training {metric_named(name.removeprefix('train_')).title} {score(results.metrics[name], 4)}"


def particulars(results: Results) -> list[str]:
    if results.model is None:
        return []
    tree, lines = results.model.tree_, []
    if tree.threshold is not None:
        label = trees.wording.plain(results.model.classes_[tree.positive])
        lines.append(
            f"It predicts {label} at a probability of {trees.wording.number(tree.threshold)} or more."
        )
    if tree.formulas is not None:
        terms = [len(tree.formulas.at(leaf).terms) for leaf in np.flatnonzero(tree.is_leaf).tolist()]
        spread = f" in all, and at most {amount(max(terms))} in one" if len(terms) > 1 else ""
        lines.append(f"Each leaf predicts by a linear formula: {count(sum(terms), 'term')}{spread}.")
    if results.segments is not None and results.training is not None:
        grown_on, rows = tree.nodes["size"][0], results.segments["n"].sum()
        if grown_on < rows * (1 - 1e-9):
            lines.append(
                f"The counts in the tree and its rules are of the {count(grown_on, 'row')} that it was grown "
                f"on; the other {amount(rows - grown_on)} judged its pruning. Segments count all rows."
            )
    if tree.taught is not None:
        lines.append(TAUGHT)
    if "agreement" in results.metrics:
        lines.append(_agreement(results))
    return lines


def _agreement(results: Results) -> str:
    agreement = results.metrics["agreement"]
    if results.classes is None:
        return f"On held-out rows it explains its teacher's predictions with an R² of {score(agreement)}."
    return f"It agrees with its teacher on {percent(agreement)} of held-out rows."
