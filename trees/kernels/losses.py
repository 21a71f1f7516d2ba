"""What a prediction loses on a row, and what a node loses on many."""

import math

import numpy as np

from trees.kernels.criteria import ABSOLUTE_ERROR, LOG_LOSS, SQUARED_ERROR
from trees.kernels.impurity import class_impurity, counts_classes
from trees.kernels.jit import inline, kernel
from trees.kernels.records import Array

LEAST_PROBABILITY = 1e-15


@inline
def target_loss(criterion: int, y: float, estimate: float) -> float:
    """Squared error, absolute error or half the Poisson deviance."""
    error = y - estimate
    if criterion == SQUARED_ERROR:
        return error * error
    if criterion == ABSOLUTE_ERROR:
        return abs(error)
    if y < estimate / 2:
        return y * math.log(y / estimate) - error if y > 0 else estimate
    return y * math.log1p(error / estimate) - error if error else 0.0


@inline
def mistake(costs: Array, actual: int, predicted: int) -> float:
    """The misclassification loss."""
    return costs[actual, predicted] if len(costs) else 1.0 * (actual != predicted)


@inline
def row_loss(criterion: int, costs: Array, y: float, prediction: float) -> float:
    if counts_classes(criterion):
        return mistake(costs, int(y), int(prediction))
    return target_loss(criterion, y, prediction)


@inline
def best_class(counts: Array, costs: Array) -> tuple[int, float]:
    """The class that makes the least misclassification loss of some class weights, and that loss."""
    total = 0.0
    for k in range(len(counts)):
        total += counts[k]
    best, least = 0, np.inf
    for guess in range(len(counts)):
        loss = 0.0 if len(costs) else total - counts[guess]
        for k in range(len(costs)):
            loss += counts[k] * costs[k, guess]
        if loss < least:
            best, least = guess, loss
    return best, least


@kernel
def class_impurities(value: Array, criterion: int, table: Array, out: Array) -> None:
    for i in range(len(value)):
        out[i] = class_impurity(criterion, value[i], table)[0]


@kernel
def least_errors(value: Array, costs: Array, out: Array) -> None:
    for node in range(len(value)):
        out[node] = best_class(value[node], costs)[1]


@kernel
def loss_changes(
    parent: Array,
    slot: Array,
    said: Array,
    criterion: int,
    costs: Array,
    ends: Array,
    y: Array,
    weight: Array,
    out: Array,
) -> None:
    """Add to each node's slot how the rows' loss changes if it answers in place of its children.

    `said` has each node's prediction, or for LOG_LOSS its probabilities. out[0] sums losses and out[1]
    their squares. The last slot gets the totals of the tree as it is.
    """
    for i in range(len(ends)):
        node, at, before = ends[i], out.shape[1] - 1, 0.0
        while node >= 0:
            if criterion == LOG_LOSS:
                loss = -math.log(max(said[node, int(y[i])], LEAST_PROBABILITY))
            else:
                loss = row_loss(criterion, costs, y[i], said[node, 0])
            if loss != before:
                out[0, at] += weight[i] * (loss - before)
                out[1, at] += weight[i] * (loss * loss - before * before)
            node, before = parent[node], loss
            at = slot[node]
