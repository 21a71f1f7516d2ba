"""From a run with a test file to its segments, drift and workbook, and a saved model on later rows."""

import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn import metrics

import trees
from runner import evaluate
from runner.artifacts.listings import departures
from runner.evaluation.drift import column_drift, distributions, stability

FORMULA = "=1+1"


def loans(n, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    debt, job = rng.normal(shift, 1, n).round(3), rng.choice([FORMULA, "clerk", "工人"], n)
    risk = 0.03 + 0.5 * (debt > 1 + 2 * shift) + 0.2 * (job == FORMULA)
    status = np.where(rng.random(n) < risk, "bad", "good")
    noise, weight = rng.random(n).round(3), rng.integers(1, 4, n)
    return pd.DataFrame({"debt": debt, FORMULA: job, "noise": noise, "w": weight, "status": status})


TRAIN, LATER = loans(1500, 0), loans(900, 1, shift=0.7)
OPTIONS = (
    "dataset.path=train.csv",
    "dataset.test=later.csv",
    "dataset.weight=w",
    "cv.folds=3",
    "tracking=none",
)


def write_tables(folder):
    TRAIN.to_csv(folder / "train.csv", index=False)
    LATER.to_csv(folder / "later.csv", index=False)


@pytest.fixture(scope="module")
def run(shell, tmp_path_factory):
    folder = tmp_path_factory.mktemp("loans")
    write_tables(folder)
    return shell.run(folder, "runner", *OPTIONS, "algo.max_depth=2", "prune=none")


@pytest.fixture
def evaluated(command, run, tmp_path):
    write_tables(tmp_path)

    def evaluated(*options, rows=LATER, model=run.job["folder"], output="out"):
        rows.to_csv("new.csv", index=False)
        return command(f"model={model}", "input=new.csv", f"output={output}", *options, main=evaluate.main)

    return evaluated


def psi(old, new):
    old, new = old / old.sum(), new / new.sum()
    return ((new - old) * np.log(new / old)).sum()


def saved(name):
    return json.loads(Path(name).read_text(encoding="utf-8"))


def test_the_test_file_is_scored_by_the_final_tree(run):
    folder, found = run.job["folder"], run.job["metrics"]
    model, predictions = trees.load(folder / "model.json"), pd.read_csv(folder / "test_predictions.csv")
    bad, chance, weights = LATER.status == "bad", model.predict_proba(LATER)[:, 0], {"sample_weight": LATER.w}
    assert list(predictions) == ["row", "actual", "predicted", "weight", "proba_bad", "proba_good"]
    assert predictions.predicted.tolist() == model.predict(LATER).tolist()
    assert predictions.proba_bad.tolist() == pytest.approx(chance)
    assert found["test_roc_auc"] == pytest.approx(metrics.roc_auc_score(bad, chance, **weights))
    assert found["test_brier"] == pytest.approx(metrics.brier_score_loss(bad, chance, **weights))
    assert found["test_average_precision"] == pytest.approx(
        metrics.average_precision_score(bad, chance, **weights)
    )
    sides = (chance[side].repeat(LATER.w[side]) for side in (bad, ~bad))
    assert found["test_ks"] == pytest.approx(ks_2samp(*sides).statistic)
    assert found["psi"] == pytest.approx(psi(*(t.w.groupby(model.apply(t)).sum() for t in (TRAIN, LATER))))


def test_segments_are_counted_on_both_files_and_marked(run):
    folder = run.job["folder"]
    model, segments = (
        trees.load(folder / "model.json"),
        pd.read_csv(folder / "segments.csv", index_col="node"),
    )
    for prefix, rows in (("", TRAIN), ("test_", LATER)):
        n, bad = (x.groupby(model.apply(rows)).sum() for x in (rows.w, rows.w * (rows.status == "bad")))
        assert segments[f"{prefix}n"].to_dict() == n.to_dict()
        assert segments[f"{prefix}rate"].to_dict() == pytest.approx((bad / n).to_dict())
    inside = segments.test_rate.between(segments.rate_low, segments.rate_high)
    assert segments.test_outside.equals(~inside) and 0 < inside.sum() < len(segments)
    assert f"[{segments.index[0]}] " in run.out.split("Top segments")[1]
    assert "(in-sample)" in run.out and "below its interval" in run.out
    assert re.findall(r"^([a-z_]+) +\d", run.out, re.MULTILINE)[:3] == ["roc_auc", "ks", "lift"]
    assert re.search(r"Columns that moved: debt [\d.]+ \(shifted\)\.", run.out)


def test_the_workbook_holds_the_same_figures_and_no_formula(run):
    folder = run.job["folder"]
    book = openpyxl.load_workbook(folder / "report.xlsx")
    assert book.sheetnames == ["Scores", "Segments", "Drift", "Tree", "Gain table", "Data and settings"]
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type == "f" for cell in cells)
    assert FORMULA in [cell.value for cell in cells]
    assert len(book["Tree"]._images) == 1
    auc = next(row for row in book["Scores"].values if row[0] == "ROC AUC")
    assert (auc[1], auc[4]) == pytest.approx([run.job["metrics"][key] for key in ("roc_auc", "test_roc_auc")])
    lines = [row for row in book["Segments"].values if isinstance(row[0], int)]
    segments = pd.read_csv(folder / "segments.csv")
    assert [row[4] for row in lines] == pytest.approx(segments.rate.tolist())
    assert [bool(row[-1]) for row in lines] == segments.test_outside.tolist()


def test_a_saved_model_on_the_test_file_gives_the_runs_figures(run, evaluated):
    assert evaluated("metric=f1").status == 0
    found, expected = saved("out/metrics.json"), run.job["metrics"]
    tested = {name.removeprefix("test_"): x for name, x in expected.items() if name.startswith("test_")}
    predictions = pd.read_csv(run.job["folder"] / "test_predictions.csv")
    f1 = metrics.f1_score(predictions.actual, predictions.predicted, pos_label="bad", sample_weight=LATER.w)
    assert found == pytest.approx(tested | {"psi": expected["psi"], "n_rows": 900, "f1": f1})
    now, then = (
        pd.read_csv(Path(folder, "segments.csv"), index_col="node").sort_index()
        for folder in ("out", run.job["folder"])
    )
    np.testing.assert_allclose(
        now[["n", "rate", "train_n", "train_rate"]], then[["test_n", "test_rate", "n", "rate"]]
    )
    assert now.outside.tolist() == then.test_outside.tolist()
    assert Path("out/drift.csv").read_bytes() == (run.job["folder"] / "drift.csv").read_bytes()


def test_drift_needs_no_labels(run, evaluated):
    done = evaluated(rows=LATER.drop(columns="status"))
    assert "have no status, so there are no scores" in done.out
    assert saved("out/metrics.json") == pytest.approx({"psi": run.job["metrics"]["psi"], "n_rows": 900})
    assert pd.read_csv("out/drift.csv").verdict.tolist() == ["shifted", "stable"]
    segments = pd.read_csv("out/segments.csv")
    assert segments.rate.isna().all() and segments.n.sum() == LATER.w.sum()


@pytest.mark.parametrize("target", ["status", "noise"])
def test_a_model_without_distributions_still_evaluates(evaluated, target):
    kind = trees.CARTClassifier if target == "status" else trees.CARTRegressor
    kind(max_depth=2, prune=None).fit(TRAIN[["debt"]], TRAIN[target]).save("model.json")
    done = evaluated(model="model.json", rows=TRAIN)
    assert "only the leaves' drift" in done.out and "just as many rows as in training" in done.out
    assert saved("out/metrics.json")["psi"] == pytest.approx(0)


def test_bad_input_is_refused_and_nothing_is_lost(run, evaluated):
    before = (run.job["folder"] / "metrics.json").read_bytes()
    refusals = {
        "holds a run": evaluated(output=run.job["folder"]),
        "is a file": evaluated(output="train.csv"),
        "training rows lack: unknown": evaluated(rows=LATER.replace("good", "unknown")),
        "the model needs: debt": evaluated(rows=LATER.drop(columns="debt")),
        "not for classification": evaluated("metric=rmse"),
        "no rows of data": evaluated(rows=LATER[:0]),
    }
    for message, done in refusals.items():
        assert done.status == 2 and message in done.err
    assert not Path("out").exists() and (run.job["folder"] / "metrics.json").read_bytes() == before
    LATER.to_csv("segments.csv", index=False)
    assert "is the input file" in evaluated("input=segments.csv", output=".").err


def test_an_estimator_that_is_not_ours_gets_scores_and_a_report_but_no_tree_files(command, tmp_path):
    write_tables(tmp_path)
    job = command(*OPTIONS, "algo=linear").job
    written = {path.name for path in job["folder"].iterdir() if path.suffix not in ("", ".log")}
    tables = {"folds.csv", "predictions.csv", "test_predictions.csv", "drift.csv"}
    assert written == {*tables, "job.json", "metrics.json", "report.html", "report.xlsx"}
    assert job["metrics"]["test_roc_auc"] > 0.6 and job["metrics"]["psi"] > 0.1


def test_a_columns_psi_is_over_its_deciles_and_missing_values():
    rng = np.random.default_rng(0)
    old, new = pd.Series(rng.normal(0, 1, 1001)), pd.Series(rng.normal(0.5, 1, 800))
    edges = [-np.inf, *old.quantile(np.arange(1, 10) / 10), np.inf]
    old, new = pd.concat([old, pd.Series([np.nan] * 50)]), pd.concat([new, pd.Series([np.nan] * 200)])
    expected = psi(*(pd.cut(x, edges).value_counts(dropna=False) for x in (old, new)))

    def table(x):
        return pd.DataFrame({"number": x, "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(x, "D")})

    training = json.loads(json.dumps(distributions(table(old), ["number", "date"], None)))
    drift = column_drift(training, table(new), None)
    assert drift.psi.tolist() == pytest.approx([expected] * 2)
    assert drift.new_missing.tolist() == [0.2, 0.2]


def test_unseen_levels_are_drift_and_few_rows_are_not():
    training = distributions(pd.DataFrame({"c": pd.Categorical(list("ab") * 500)}), ["c"], None)
    assert column_drift(training, pd.DataFrame({"c": list("abz") * 100}), None).verdict.item() == "shifted"
    rng = np.random.default_rng(0)
    index, verdict = stability(*(rng.multinomial(n, np.full(200, 1 / 200)) for n in (5000, 600)))
    assert index > 0.25 and verdict == "within chance"


def test_a_rate_outside_its_interval_is_told_from_chance():
    segments = pd.DataFrame({"n": 400, "rate": 0.5, "rate_low": 0.451, "rate_high": 0.549}, range(4))
    segments = segments.assign(test_n=[20, 20, 4000, 0], test_rate=[0.4, 0.8, 0.44, np.nan])
    assert departures(segments.assign(test_outside=[True, True, True, False])) == [
        ("below", "within chance"),  # Fisher's exact test gives 0.49, 0.01 and 0.02
        ("above", "beyond chance"),
        ("below", "beyond chance"),
        ("", ""),
    ]


@pytest.mark.parametrize("prune", ["rep", "early"])
def test_counts_that_leave_out_the_pruning_rows_say_so(command, prune):
    done = command("dataset=iris", f"prune={prune}", "cv=none", "tracking=none")
    assert "of the 100 rows that it was grown on; the other 50 judged its pruning" in done.out
    assert "not those that judged its pruning" in (done.job["folder"] / "rules.txt").read_text("utf-8")


def test_a_given_split_is_listed_once_and_is_no_sign_of_stability(command, write):
    rows = [f"{shop} street,{'pq'[shop in 'abc']}" for shop in "abcdef" * 5]
    write({"shops.csv": "\n".join(["shop,y", *rows])})
    done = command("dataset.path=shops.csv", "algo.start=shop", "cv.folds=2", "tracking=none")
    assert done.out.count("{a street, b…} | {d street, e…}") == 1
    assert "given, so no fold chose it" in (done.job["folder"] / "report.html").read_text("utf-8")


def test_a_model_tree_with_nothing_to_prune_has_no_pruning_curve(command):
    options = ("dataset=diabetes", "algo=model_tree", "algo.start=bmi", "algo.max_depth=1", "prune=pre")
    page = (command(*options, "cv=none", "tracking=none").job["folder"] / "report.html").read_text("utf-8")
    assert "<h2>Pruning</h2>" not in page and "terms are not counted" in page
