"""CART against rpart, under rpart's controls."""

from functools import cache

import numpy as np
import pytest
from pytest import approx

import trees
from tests.trees import reference
from trees.kernels.records import SUBSET


@cache
def fitted(folder, name):
    X, y = reference.table(folder, name)
    known = X.notna().any(axis=1)
    estimator = trees.CARTRegressor if name in reference.names(folder, "regression") else trees.CARTClassifier
    controls = {"min_samples_split": 20, "min_samples_leaf": 7, "max_depth": 30, "surrogates": "always"}
    return estimator(variant="textbook", prune=trees.CostComplexity(alpha=0), **controls).fit(
        X[known], y[known]
    )


def with_a_split(folder):
    for name in reference.names(folder):
        answer = reference.answers(folder, name)["rpart_cp0"]
        if answer["leaves"] > 1:
            yield name, fitted(folder, name).tree_, answer


def assert_same_test(test, theirs):
    if test.kind == SUBSET:
        assert {frozenset(group) for group in test.groups} == {
            frozenset(theirs["left"]),
            frozenset(theirs["right"]),
        }
    else:
        assert test.threshold == approx(theirs["threshold"])


def test_root_split_and_competitors(shared_data):
    for name, tree, answer in with_a_split(shared_data):
        root = tree.nodes[0]
        scale = 1 / root["impurity"] if tree.classes is None else root["weight"]
        ours = {test.feature.name: test for test in tree.candidates(0) if not test.ruled_out}
        theirs = [answer["root"], *answer["competitors"]]
        assert tree.split(0).test.feature.name == answer["root"]["attribute"], name
        ranked = sorted((test.gain * scale for test in ours.values()), reverse=True)
        assert ranked[: len(theirs)] == approx([split["improve"] for split in theirs]), name
        for split in theirs:
            assert ours[split["attribute"]].gain * scale == approx(split["improve"]), name
            assert_same_test(ours[split["attribute"]], split)


def test_root_surrogates(shared_data):
    compared = 0
    for name, tree, answer in with_a_split(shared_data):
        known = reference.table(shared_data, name)[0][answer["root"]["attribute"]].notna().sum()
        # rpart drops a categorical surrogate that disagrees on fewer than two rows.
        ours = [
            test for test in tree.split(0).surrogates if test.kind != SUBSET or (1 - test.gain) * known > 1.5
        ]
        theirs = answer["surrogates"][: len(ours) if len(tree.split(0).surrogates) == 5 else None]
        assert [test.feature.name for test in ours] == [split["attribute"] for split in theirs], name
        for test, split in zip(ours, theirs, strict=True):
            assert test.gain == approx(split["agree"]), name
            assert_same_test(test, split)
        compared += len(ours)
    assert compared > 40


def test_pruning_sequence_where_rparts_is_exact(shared_data):
    compared = 0
    for name, tree, answer in with_a_split(shared_data):
        assert tree.n_leaves[0] == answer["leaves"], name
        if reference.answers(shared_data, name)["rpart_cptable_is_exact"]:
            path = fitted(shared_data, name).pruning_path().drop_duplicates("alpha", keep="last")[::-1]
            root_risk = path["train_error"].iloc[0]
            ours = np.column_stack(
                [path["alpha"] / root_risk, path["n_leaves"] - 1, path["train_error"] / root_risk]
            )
            theirs = np.array(answer["cptable"], float)
            theirs[:-1, 0] = -np.diff(theirs[:, 2]) / np.diff(theirs[:, 1])  # its own CP can be approximate
            np.testing.assert_allclose(ours, theirs, rtol=1e-7, atol=1e-12, err_msg=name)
            compared += 1
    assert compared >= 18


@pytest.mark.integration
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_default_cart_scores_as_well_as_rpart(shared_data, task):
    peer = reference.peer_scores(shared_data, "rpart_min")["score"]
    peer = peer[peer.index.isin(reference.names(shared_data, task))]
    ours = []
    for name in peer.index:
        X, y = reference.table(shared_data, name)
        table, y, scores = trees.Table(X), y.to_numpy(), []
        for train, test in reference.folds(shared_data, name):
            model = trees.CARTRegressor() if task == "regression" else trees.CARTClassifier()
            predicted = model.fit(table.take(train), y[train]).predict(table.take(test))
            scores.append(
                np.mean((predicted - y[test]) ** 2) ** 0.5
                if task == "regression"
                else np.mean(predicted == y[test])
            )
        ours.append(np.mean(scores))
    assert np.mean(ours / peer) <= 1 if task == "regression" else np.mean(ours) >= peer.mean()
