"""C4.5 and ID3 against Weka's J48 and Id3."""

import pytest

import trees
from tests.trees import reference

PRUNING = {"j48_default": "auto", "j48_unpruned": None, "j48_no_raising": trees.ErrorBased(raising=False)}


def summary(model, X, y):
    return model.get_n_leaves(), model.tree_.split(0).test.feature.name, int((model.predict(X) != y).sum())


def theirs(answer):
    return answer["leaves"] - answer["empty_leaves"], answer["root"]["attribute"], answer["errors"]


@pytest.mark.parametrize("option", PRUNING)
def test_c45_is_j48(shared_data, option):
    for name in reference.names(shared_data, "classification"):
        X, y = reference.table(shared_data, name)
        answer, model = (
            reference.answers(shared_data, name)[option],
            trees.C45Classifier(prune=PRUNING[option]).fit(X, y),
        )
        assert summary(model, X, y) == theirs(answer), name
        test, root = model.tree_.split(0).test, answer["root"]
        assert test.threshold == pytest.approx(root["threshold"] or 0), name
        if option == "j48_unpruned":
            gain = test.gain - test.penalty
            assert (gain, gain / test.split_info) == pytest.approx((root["gain"], root["gain_ratio"])), name


def test_id3_is_wekas(shared_data):
    compared = {}
    for name in reference.names(shared_data, "classification"):
        if answer := reference.answers(shared_data, name)["id3"]:
            X, y = reference.table(shared_data, name)
            compared[name] = summary(trees.ID3Classifier().fit(X, y), X, y), theirs(answer)
    assert len(compared) == 7
    assert {name: pair for name, pair in compared.items() if pair[0] != pair[1]} == {}
