"""Deal rows into folds."""

import numpy as np
from numpy.typing import NDArray


def stratified_order(strata: NDArray[np.integer], random: np.random.Generator) -> NDArray[np.int64]:
    """The rows shuffled, then grouped by stratum. Any evenly spaced sample of this order is stratified."""
    rows = random.permutation(len(strata))
    return rows[strata[rows].argsort(kind="stable")]
