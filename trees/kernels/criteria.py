"""One record for each criterion. The formulas that the records name are compiled in impurity.py."""

from typing import NamedTuple

GINI, ENTROPY, SQUARED_ERROR, ABSOLUTE_ERROR, POISSON = range(5)
ERRORS, LOG_LOSS = 62, 63  # losses of classes that no criterion is named for


class Criterion(NamedTuple):
    """How splits are scored. Less impurity is better."""

    name: str
    task: str
    formula: int
    title: str  # of the impurity
    by_ratio: bool = False  # the gain is divided by the split information


CRITERIA = {
    criterion.name: criterion
    for criterion in (
        Criterion("gini", "classification", GINI, "Gini"),
        Criterion("entropy", "classification", ENTROPY, "Entropy"),
        Criterion("gain_ratio", "classification", ENTROPY, "Entropy", by_ratio=True),
        Criterion("squared_error", "regression", SQUARED_ERROR, "Variance"),
        Criterion("absolute_error", "regression", ABSOLUTE_ERROR, "Mean absolute error"),
        Criterion("poisson", "regression", POISSON, "Poisson deviance"),
    )
}

# A bit for each formula of a numeric target.
NUMERIC_FORMULAS = sum({1 << c.formula for c in CRITERIA.values() if c.task == "regression"})
