"""The terms that a model tree's formulas may use: each numeric column, and each level of a category."""

import numpy as np

from trees.data.sample import Sample
from trees.kernels.linear import CANDIDATE, NUMBER
from trees.kernels.records import Array

MOST = 128  # beyond this many, those least correlated with the target are left out
LEVEL_ROWS = 5  # a rarer level has no term


def find_candidates(sample: Sample) -> Array:
    """CANDIDATE records, in the order of the columns."""
    weight, y = sample.weight[sample.rows], sample.y[sample.rows]
    weight = weight / weight.sum()
    deviation = weight * (y - weight @ y)
    found: list[tuple[int, int, float, float]] = []
    strength: list[float] = []  # the correlation with the target, times a constant
    with np.errstate(all="ignore"):  # a column that is empty, constant or too large to square is left out
        for j, feature in enumerate(sample.table.schema.features):
            column = sample.table.values[:, j][sample.rows]
            known = column == column
            if feature.kind == "number":
                column[~known] = centre = weight[known] @ column[known] / weight[known].sum()
                scale = np.sqrt(weight @ (column - centre) ** 2)
                if 0 < scale < np.inf:
                    found.append((j, NUMBER, centre, scale))
                    strength.append(deviation @ (column - centre) / scale)
            elif feature.kind == "category":
                code = column[known].astype(np.intp)
                levels = _levels(np.bincount(code), known.all())
                share = np.bincount(code, weight[known])[levels]
                found += [(j, level, 0.0, 1.0) for level in levels.tolist()]
                strength += list(np.bincount(code, deviation[known])[levels] / np.sqrt(share * (1 - share)))
    kept = np.sort(np.argsort(-np.abs(strength), kind="stable")[:MOST])
    return np.array(found, CANDIDATE)[kept]


def _levels(counts: Array, complete: bool) -> Array:
    """The levels that get a term. Of two that cover all rows, the first is implied by the second."""
    present = counts.nonzero()[0]
    if complete and len(present) <= 2:
        present = present[1:]
    return present[counts[present] >= LEVEL_ROWS]
