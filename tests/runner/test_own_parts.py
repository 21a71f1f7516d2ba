"""Estimators, splitters and pruners that are a user's own, the baselines, and tuning."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold, cross_val_score

import trees
from runner import export
from runner.evaluation.folds import k_fold
from runner.evaluation.foreign import Encoding

QUICK = ("tracking=none", "cv.folds=2")
CODE = """
from dataclasses import dataclass
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
import trees

@dataclass
class Shallow(trees.Pruner):
    depth: int = 1
    def prune(self, tree, sample):
        return tree.collapse(tree.depth >= self.depth)

class Spy(ClassifierMixin, BaseEstimator):
    seen = []
    def __init__(self, k=0):
        self.k = k
    def fit(self, X, y):
        self.classes_, self.train_ = np.unique(y), X[:, 0]
        return self
    def predict(self, X):
        self.seen.append((self.train_, X[:, 0]))
        return np.full(len(X), self.classes_[0])
"""


@pytest.fixture
def visits(write):
    """Forty visits by eight patients, with text, dates and gaps. `x` is the row's number, halved."""
    row = np.arange(40)
    table = {"x": row / 2, "patient": row // 5, "ward": np.array(["甲", "乙", ""])[row % 3]}
    table |= {"dose": np.where(row % 7, row % 5 / 3, np.nan), "day": pd.date_range("2024-01-01", periods=40)}
    write({"visits.csv": pd.DataFrame(table | {"y": np.where(row % 3, "no", "yes")}).to_csv(index=False)})
    return "dataset.path=visits.csv"


def folds(job):
    return pd.read_csv(job["folder"] / "folds.csv")


def test_a_scikit_learn_estimator_and_splitter_score_as_in_scikit_learn(command, write):
    write({"mine/algo/forest.yaml": "_target_: sklearn.ensemble.RandomForestClassifier\nn_estimators: 50\n"})
    write({"mine/cv/sk.yaml": "_target_: sklearn.model_selection.StratifiedKFold\nshuffle: true\n"})
    keys = ["algo.n_estimators=3", "algo.criterion=entropy", "cv.n_splits=3", "seed=4", "metric=f1_weighted"]
    job = command("-cd", "mine", "dataset=iris", "algo=forest", "cv=sk", "tracking=none", *keys).job
    forest = RandomForestClassifier(3, criterion="entropy", random_state=4)
    cv = StratifiedKFold(3, shuffle=True, random_state=4)
    expected = cross_val_score(forest, *load_iris(return_X_y=True), cv=cv, scoring="f1_weighted")
    assert folds(job).f1_weighted.tolist() == pytest.approx(expected)
    assert (job["params"]["criterion"], job["params"]["algo_criterion"]) == ("auto", "entropy")
    assert not [*job["folder"].glob("tree.*"), *job["folder"].glob("model.json")]
    assert {"gaintree", "scikit-learn", "numba", "python"} < job["versions"].keys()


def test_a_group_splitter_gets_its_column(command, write, visits):
    write({"mine/cv/sk.yaml": "_target_: sklearn.model_selection.GroupKFold\nn_splits: 4\n"})
    assert "cv.column" in command("-cd", "mine", visits, "cv=sk", "tracking=none").err
    job = command("-cd", "mine", visits, "cv=sk", "cv.column=patient", "tracking=none").job
    fold = pd.read_csv(job["folder"] / "predictions.csv").fold
    expected = GroupKFold(4).split(fold, groups=np.arange(40) // 5)
    assert [np.flatnonzero(fold == k).tolist() for k in range(4)] == [test.tolist() for _, test in expected]


def test_a_pruner_in_the_config_folder_runs_and_its_tree_saves(command, write):
    write({"mine/own_pruner.py": CODE, "mine/prune/shallow.yaml": "_target_: own_pruner.Shallow\n"})
    job = command("-cd", "mine", "dataset=wine", "prune=shallow", "prune.depth=2", *QUICK).job
    assert trees.load(job["folder"] / "model.json").get_depth() == job["params"]["depth"] == 2


@pytest.mark.parametrize(("target", "task"), [("y", "classification"), ("dose", "regression")])
def test_the_baselines_take_text_dates_and_gaps(command, uncompared, visits, target, task):
    algos = "algo=random_forest,boosting,linear,sklearn_tree"
    done = command(
        "-m", visits, f"dataset.target={target}", algos, "algo.n_estimators=3", "prune=none,ccp", *QUICK
    )
    assert [(job["status"], job["task"]) for job in done.jobs] == [("FINISHED", task)] * 4


def test_the_encoding_is_learned_from_the_training_rows():
    X = pd.DataFrame({"x": [1, 3, np.nan, 100, np.nan], "c": pd.Categorical(["a", "b", None, "new", "a"])})
    encoded = Encoding(X[:3], fill=True)(X[3:])
    assert encoded.tolist() == [[100, 0, 1, 0, 0], [2, 1, 0, 1, 0]]
    assert np.isnan(Encoding(X[:3], fill=False)(X)[4, 0])


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("_target_: nowhere.Forest", "No module named 'nowhere'"),
        ("_target_: sklearn.svm.SVC\nkernal: rbf", "kernal"),
        ("_target_: sklearn.svm.SVC\nkernel: round", "kernel"),
        ("_target_: sklearn.svm.SVR", "is a regressor"),
        ("_target_: collections.OrderedDict", "fit and predict"),
        ("_target_: trees.cart\nmax_depht: 2", "Did you mean algo.max_depth?"),
        ("max_depth: 2", "needs a _target_"),
    ],
)
def test_a_bad_option_gets_a_short_message(command, write, option, message):
    write({"mine/algo/bad.yaml": option})
    done = command("-cd", "mine", "dataset=iris", "algo=bad", *QUICK)
    assert (done.status, done.jobs) == (2, [])
    assert message in done.err


def test_given_folds_are_the_users(command, write):
    write({"a.csv": "x,part,y\n" + "".join(f"{i % 4},{i % 3 - 1},{'ab'[i % 2]}\n" for i in range(12))})
    job = command("dataset.path=a.csv", "cv=given", "cv.column=part", "tracking=none").job
    tested = pd.read_csv(job["folder"] / "predictions.csv")
    assert dict(zip(tested.row, tested.fold, strict=True)) == {i: i % 3 - 1 for i in range(12) if i % 3}
    assert (job["metrics"]["n_features"], folds(job).n_train.tolist()) == (1, [8, 8])


@pytest.mark.parametrize("prune", ["none", "pep"])  # the depths share a tree, and do not
def test_tuning_chooses_as_a_grid_search_on_the_training_rows(command, prune):
    grid = {"max_depth": [1, 2, None], "min_samples_leaf": [20, 1]}
    typed = f"tune.grid={json.dumps(grid)}"
    job = command("dataset=iris", f"prune={prune}", typed, "tune.folds=3", *QUICK).job
    X, y = load_iris(return_X_y=True)
    for fold, line in zip(k_fold(y, None, 2, 1, 0).folds, folds(job).itertuples(), strict=True):
        train = fold.train(len(y))
        inner = [(part.train(len(train)), part.test) for part in k_fold(y[train], None, 3, 1, 0).folds]
        search = GridSearchCV(trees.CARTClassifier(prune=prune), grid, cv=inner).fit(X[train], y[train])
        depth = None if pd.isna(line.max_depth) else line.max_depth
        assert {"max_depth": depth, "min_samples_leaf": line.min_samples_leaf} == search.best_params_
        assert line.accuracy == pytest.approx(search.score(X[fold.test], y[fold.test]))


@pytest.mark.parametrize("cv", ["group", "time"])
def test_tuning_respects_groups_and_time(command, write, visits, cv):
    write({f"spy_{cv}.py": CODE, "mine/algo/spy.yaml": f"_target_: spy_{cv}.Spy\n"})
    tuned = ["algo=spy", "tune.grid.k=[1,2]", "tune.folds=2", f"cv={cv}", "cv.column=patient"]
    assert folds(command("-cd", "mine", visits, *tuned, *QUICK).job).k.tolist() == [1, 1]
    seen = [
        (train * 2 // 5, test * 2 // 5) for train, test in __import__(f"spy_{cv}").Spy.seen if len(test) < 40
    ]
    assert len(seen) > 10
    for train, test in seen:
        assert train.max() < test.min() if cv == "time" else not set(train) & set(test)


def test_a_teacher_is_a_nested_target(command):
    teacher = ["algo.teacher._target_=sklearn.tree.DecisionTreeClassifier", "algo.teacher.max_depth=1"]
    job = command("dataset=iris", "algo=distilled", *teacher, "algo.synthetic_rows=500", *QUICK).job
    assert (job["metrics"]["agreement"], job["metrics"]["n_leaves"]) == (1, 2)


def test_a_grid_applies_to_the_swept_options_that_have_its_keys(command, uncompared):
    grid = "tune.grid={max_depth:[1,2],prune.alpha:[0,1],logisticregression.C:[1]}"
    done = command("-m", "dataset=iris", "algo=cart,linear", "prune=none,ccp", grid, "tune.folds=2", *QUICK)
    tuned = [[key for key, value in job["params"].items() if value == "tuned"] for job in done.jobs]
    assert (done.status, tuned) == (0, [["max_depth"], ["max_depth", "alpha"], ["C"]])
    assert "Did you mean max_depth?" in command("tune.grid={max_depht:[1]}", *QUICK).err


def test_resume_notices_an_edit_to_ones_own_code(command, uncompared, write):
    write({"edited.py": CODE, "mine/prune/own.yaml": "_target_: edited.Shallow\n"})
    sweep = ("-cd", "mine", "-m", "dataset=fish", "prune=own,none", "resume=true", *QUICK)
    command(*sweep)
    write({"edited.py": CODE.replace(">=", ">")})
    assert "2 finished (1 reused)" in command(*sweep).out


def test_a_training_fold_may_lack_the_positive_class(command, write):
    write({"a.csv": "x,y\n" + "".join(f"{i % 5 / 2},{'bad' if i > 24 else 'good'}\n" for i in range(30))})
    keys = ["dataset.positive=bad", "algo.threshold=0.2", "algo.monotonic={x:1}", "algo.class_weight={bad:2}"]
    job = command("dataset.path=a.csv", "cv=time", *keys, *QUICK).job
    assert set(pd.read_csv(job["folder"] / "predictions.csv").predicted) == {"good"}
    assert command("dataset.path=a.csv", "cv=time", "algo=linear", *QUICK).status == 0


def test_a_baseline_is_said_to_save_no_model(command):
    folder = command("dataset=iris", "algo=sklearn_tree", "cv=none", "tracking=none").job["folder"]
    done = command(f"model={folder}", "format=text", main=export.main)
    assert done.status == 2 and "only gaintree's own trees are saved" in done.err
