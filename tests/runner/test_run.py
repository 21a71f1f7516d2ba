"""One run: its scores, its folder and what the terminal shows."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_wine

import trees
from runner.artifacts.report.pruning import pruning_section
from runner.record import RESULTS

OF_A_TEST_FILE = ("test_predictions.csv", "drift.csv")


def table(job, name):
    return pd.read_csv(job["folder"] / name, encoding="utf-8-sig", keep_default_na=False)


def test_the_folder_and_the_terminal_hold_the_results(command):
    done = command("algo=cart", "prune=ccp", "tracking=none")
    job = done.job
    assert all((job["folder"] / name).stat().st_size for name in set(RESULTS) - set(OF_A_TEST_FILE))
    scores = ["accuracy", "balanced_accuracy", "f1_macro", "roc_auc", "log_loss"]
    scores += ["ks", "lift", "average_precision", "brier"]
    facts = [
        "train_accuracy",
        "baseline_accuracy",
        "n_leaves",
        "n_leaves_mean",
        "depth",
        "n_rows",
        "n_features",
        "fit_seconds",
    ]
    assert set(job["metrics"]) == {*scores, *(f"{name}_std" for name in scores), *facts}

    predictions = table(job, "predictions.csv")
    assert predictions.row.tolist() == list(range(569))
    by_fold = (predictions.actual == predictions.predicted).groupby(predictions.fold).mean()
    assert table(job, "folds.csv").accuracy.tolist() == pytest.approx(by_fold.tolist())
    assert (job["metrics"]["accuracy"], job["metrics"]["accuracy_std"]) == pytest.approx(
        (by_fold.mean(), by_fold.std())
    )
    assert job["metrics"]["baseline_accuracy"] == pytest.approx(357 / 569, abs=1e-3)
    assert table(job, "pruning_path.csv").query("chosen").n_leaves.item() == job["metrics"]["n_leaves"]

    root = table(job, "gain_table.csv").query("node == 0 and chosen").feature.item()
    for expected in (
        f"{by_fold.mean():.4f}",
        "majority class",
        "Splits compared at the root",
        root,
        "report.html",
    ):
        assert expected in done.out


def test_each_fold_is_the_library_fitted_on_its_training_rows_alone(command, tmp_path):
    X, y = load_wine(return_X_y=True, as_frame=True)
    y = y.map("kind {}".format)
    weight = np.arange(len(y)) % 3 + 1.0
    X.assign(w=weight, y=y).to_csv("wine.csv", index=False)
    job = command("dataset.path=wine.csv", "dataset.weight=w", "cv.folds=3", "seed=7", "tracking=none").job
    predictions = table(job, "predictions.csv")
    for fold in range(3):
        test = (predictions.fold == fold).to_numpy()
        model = trees.CARTClassifier(random_state=7).fit(X[~test], y[~test], sample_weight=weight[~test])
        assert predictions[test].filter(like="proba_").to_numpy() == pytest.approx(
            model.predict_proba(X[test])
        )
        right = np.average(model.predict(X[test]) == y[test], weights=weight[test])
        assert table(job, "folds.csv").accuracy[fold] == pytest.approx(right)
    whole = trees.CARTClassifier(random_state=7).fit(X, y, sample_weight=weight)
    assert trees.load(job["folder"] / "model.json").to_dict() == whole.to_dict()


def test_adult_reaches_the_accuracy_of_rpart(command, shared_data):
    job = command(
        "dataset=file", f"dataset.path={shared_data / 'adult.csv'}", "prune=ccp", "tracking=none"
    ).job
    assert job["metrics"]["accuracy"] >= 0.855


def test_regression(command):
    done = command("dataset=diabetes", "cv=holdout", "tracking=none")
    predictions, metrics = table(done.job, "predictions.csv"), done.job["metrics"]
    assert len(predictions) == 110
    assert metrics["rmse"] == pytest.approx(
        np.sqrt(((predictions.actual - predictions.predicted) ** 2).mean())
    )
    assert metrics["train_rmse"] < metrics["baseline_rmse"]
    assert {"mae", "r2_std"} < set(metrics)


@pytest.mark.parametrize(("cv", "folds"), [("repeated", 50), ("loo", 14), ("none", 0)])
def test_other_kinds_of_cross_validation(command, cv, folds):
    job = command("dataset=weather", "algo=id3", f"cv={cv}", "tracking=none").job
    assert job["metrics"]["train_accuracy"] == 1
    assert ("accuracy" in job["metrics"]) == (job["folder"] / "folds.csv").exists() == bool(folds)
    if folds:
        predictions = table(job, "predictions.csv")
        assert len(table(job, "folds.csv")) == folds
        recall = (predictions.actual == predictions.predicted).groupby(predictions.actual).mean()
        assert job["metrics"]["balanced_accuracy"] == pytest.approx(recall.mean())


def test_groups_keep_both_the_score_and_the_pruning_honest(command):
    """Each patient has eight identical rows and a random label: only a leak can predict it."""
    rng = np.random.default_rng(0)
    patients = pd.DataFrame({"x": rng.random(200), "病人": range(200), "y": rng.choice(["a", "b"], 200)})
    patients.loc[patients.index.repeat(8)].to_csv("visits.csv", index=False)
    common = ["dataset.path=visits.csv", "cv.folds=4", "prune=ccp", "prune.rule=1se", "tracking=none"]
    leaky = command(*common, "dataset.drop=病人").job["metrics"]
    job = command(*common, "cv=group", "cv.column=病人").job
    assert leaky["accuracy"] > 0.95 > 0.62 > job["metrics"]["accuracy"]
    assert job["metrics"]["n_leaves"] < leaky["n_leaves"] / 3
    assert job["metrics"]["n_features"] == 1
    assert table(job, "predictions.csv").groupby("group").fold.nunique().max() == 1


def test_time_order_reaches_the_inner_folds(command, monkeypatch):
    day = np.random.default_rng(0).permutation(120)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")
    pd.DataFrame({"when": dates, "x": day % 7, "y": day + 0.5}).to_csv("days.csv", index=False)
    fits, fit = [], trees.CARTRegressor.fit

    def spy(self, X, y, **options):
        fits.append((y.tolist(), options["time_ordered"]))
        return fit(self, X, y, **options)

    monkeypatch.setattr(trees.CARTRegressor, "fit", spy)
    job = command("dataset.path=days.csv", "cv=time", "cv.column=when", "cv.folds=3", "tracking=none").job
    assert sorted(fits) == [([d + 0.5 for d in range(n)], True) for n in (30, 60, 90, 120)]
    assert table(job, "predictions.csv").groupby("fold").actual.min().tolist() == [30.5, 60.5, 90.5]


def test_a_class_of_one_row_and_fewer_rows_than_folds(command, tmp_path):
    (tmp_path / "few.csv").write_text("x,y\n.1,a\n.2,a\n.3,a\n.7,b\n.8,b\n.9,c\n", encoding="utf-8")
    costs = "algo.cost_matrix=[[0,1,1],[1,0,1],[5,5,0]]"
    done = command("dataset.path=few.csv", costs, "algo.class_weight={c:2}", "tracking=none")
    assert "6 folds are used, not 10" in done.out
    assert np.isfinite(list(done.job["metrics"].values())).all()
    assert table(done.job, "predictions.csv").proba_c.iloc[-1] == 0


def test_awkward_names_work_as_typed_and_labels_keep_their_spelling(command, tmp_path):
    labels = ["yes", "no", "010", "None", "NA"]
    rows = "".join(f"{label},level {i}\n" for i, label in enumerate(labels)) * 4
    (tmp_path / "data (1).csv").write_text("账户是否真实,[b]${x}\n" + rows, encoding="utf-8")
    done = command(
        "dataset=file",
        "dataset.path=data (1).csv",
        "dataset.target=账户是否真实",
        "algo=id3",
        "cv.folds=2",
        "tracking=none",
    )
    assert table(done.job, "predictions.csv").predicted.tolist() == labels * 4
    assert done.job["name"] == "data (1) id3"
    assert done.out.count("[b]${x}") > 1


def test_results_depend_on_the_seed_and_not_on_threads(command):
    def predictions(*argv):
        return table(command("dataset=iris", "cv.folds=3", "tracking=none", *argv).job, "predictions.csv")

    first = predictions("seed=0", "n_jobs=1")
    assert first.equals(predictions("seed=0", "n_jobs=8"))
    assert not first.equals(predictions("seed=1"))


def test_a_reused_folder_keeps_nothing_of_the_earlier_run(command, tmp_path):
    command("dataset=fish", "prune=ccp", "hydra.run.dir=我的 run", "tracking=none")
    assert (tmp_path / "我的 run/pruning_path.csv").exists()
    command("dataset=fish", "prune=none", "hydra.run.dir=我的 run", "tracking=none")
    assert not (tmp_path / "我的 run/pruning_path.csv").exists()


def test_the_first_run_says_that_it_is_compiling(command, monkeypatch):
    monkeypatch.setattr(trees, "is_compiled", lambda: False)
    assert "compiling" in command("dataset=fish", "tracking=none").err
    monkeypatch.setattr(trees, "is_compiled", lambda: True)
    assert "compiling" not in command("dataset=fish", "tracking=none").err


def test_a_textbook_run_shows_its_working(command):
    job = command("dataset=accounts", "algo=id3", "cv=none", "tracking=none").job
    for name in ("working.txt", "report.html"):
        assert "Gain = 0.881291 - 0.324511 = 0.556780" in (job["folder"] / name).read_text(encoding="utf-8")
    job = command("dataset=pruning_example", "prune=ccp", "prune.alpha=0.04", "tracking=none").job
    assert "(25/80 - 6/80) / (5 - 1) = 0.059375" in (job["folder"] / "working.txt").read_text(
        encoding="utf-8"
    )


def test_lookahead_says_how_it_chose(command):
    done = command("dataset=wine", "algo=lookahead", "cv=none", "tracking=none")
    assert "for the subtree that it leads to" in done.out
    assert "cross-validation of greedy trees" in (done.job["folder"] / "report.html").read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize(
    "options",
    [
        "dataset=diabetes",
        "dataset=wine algo=lookahead",
        "dataset=diabetes algo=lookahead",
        "algo.threshold=f1 dataset.positive=malignant",
        "algo=cart_textbook",
        "dataset=iris algo=distilled algo.synthetic_rows=500",
    ],
)
def test_the_printed_settings_give_the_printed_tree(command, options):
    common = [*options.split(), "cv=none", "tracking=none"]
    done = command(*common)
    settings = re.search("For the same tree, add: (.*)", done.out)[1]
    first = done.job["folder"]
    assert settings in (first / "report.html").read_text(encoding="utf-8")
    again = command(*common, *settings.split()).job["folder"]
    assert (again / "tree.txt").read_bytes() == (first / "tree.txt").read_bytes()
    np.testing.assert_allclose(*(trees.load(f / "model.json").tree_.estimate for f in (first, again)))
    assert len({trees.load(folder / "model.json").tree_.threshold for folder in (first, again)}) == 1


def test_every_alpha_in_the_report_gives_its_lines_tree():
    X, y = load_diabetes(return_X_y=True)
    for _, (leaves, alpha, *_) in pruning_section(trees.CARTRegressor().fit(X, y))["steps"]:
        model = trees.CARTRegressor(prune=trees.CostComplexity(alpha=float(alpha))).fit(X, y)
        assert model.get_n_leaves() == int(leaves)


def test_pooled_scores_show_no_spread(command):
    job = command("dataset=weather", "algo=id3", "cv.folds=3", "tracking=none").job
    tiles = re.findall('class="tile">(.*?)baseline', (job["folder"] / "report.html").read_text("utf-8"), re.S)
    assert [re.search(">(.*?)<", tile)[1] for tile in tiles if "±" in tile] == [
        "Accuracy",
        "Brier score",
        "Log loss",
    ]


def test_escape_codes_never_reach_the_terminal(command):
    code = "\x1b[2J\x1b]0;t\x07"
    rows = pd.DataFrame({f"x{code}": [f"a{code}", "b"] * 15, f"y{code}": [f"p{code}", "q"] * 15})
    rows.to_csv("t.csv", index=False)
    rows[:9].to_csv("later.csv", index=False)
    done = command("dataset.path=t.csv", "dataset.test=later.csv", "cv.folds=2", "tracking=none")
    assert r"x\x1b[2J" in done.out and not re.search("[\x1b\x07]", done.out + done.err)


def test_a_large_trees_files_stop_at_the_limit_and_say_how_to_get_the_rest(command, monkeypatch):
    monkeypatch.setattr("runner.evaluation.segments.LARGE_TREE", 100)
    monkeypatch.setattr("runner.evaluation.segments.WORDED_LEAVES", 20)
    job = command("dataset=diabetes", "prune=none", "cv=none", "tracking=none").job
    rules, segments = (job["folder"] / "rules.txt").read_text(encoding="utf-8"), table(job, "segments.csv")
    assert rules.count("IF ") == (segments.rule != "").sum() == 20
    assert "runner.export model=THIS_FOLDER format=rules" in rules
    assert len(segments) == trees.load(job["folder"] / "model.json").get_n_leaves() > 400


def test_the_terminal_marks_a_given_split_and_one_that_was_ruled_out(command):
    out = command("dataset=weather", "algo=id3", "algo.start=temperature", "cv=none", "tracking=none").out
    assert re.search(r"\* +temperature", out) and "* was given in algo.start; its gain is 0.2175 below" in out
    out = command("dataset=weather", "algo=id3", "algo.min_samples_leaf=7", "cv=none", "tracking=none").out
    assert re.search(r"x +outlook", out) and "x outlook was ruled out: a branch would have fewer rows" in out


def test_start_yaml_can_be_edited_and_fed_back(command):
    common = ["dataset=iris", "cv=none", "tracking=none"]
    first = command(*common).job["folder"]
    same = command(*common, f"algo.start={first / 'start.yaml'}").job["folder"]
    assert (same / "start.yaml").read_bytes() == (first / "start.yaml").read_bytes()
    Path("mine.yaml").write_text((first / "start.yaml").read_text("utf-8").replace("2.45", "2"), "utf-8")
    done = command("dataset=iris", "algo.start=mine.yaml", "cv=holdout", "tracking=none")
    assert "petal length (cm) <= 2 " in done.out and "the cross-validated scores flatter" in done.out


def test_a_distilled_tree_tells_its_agreement_and_a_model_tree_its_formulas(command):
    done = command("dataset=iris", "algo=distilled", "algo.synthetic_rows=500", "cv=holdout", "tracking=none")
    said = f"agrees with its teacher on {trees.wording.percent(done.job['metrics']['agreement'])}"
    assert said in done.out and said in (done.job["folder"] / "report.html").read_text(encoding="utf-8")
    done = command("dataset=diabetes", "algo=model_tree", "cv=none", "tracking=none")
    model, page = (
        trees.load(done.job["folder"] / "model.json"),
        (done.job["folder"] / "report.html").read_text("utf-8"),
    )
    assert f"linear formula: {model.n_terms_} terms" in done.out
    assert all(formula in page for formula in model.segments().formula)
    assert "Held-out squared error" in page and "For the same tree" not in page
