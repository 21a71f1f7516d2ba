"""report.html: its figures against scikit-learn's, its bounds, and a reader's way through it."""

import re
import shutil
import subprocess
import sys
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.base import clone
from sklearn.calibration import calibration_curve
from sklearn.datasets import load_wine
from sklearn.model_selection import KFold

import trees
from runner.artifacts.report import write_report
from runner.artifacts.report.chart import BOTTOM, TOP, Axis
from runner.artifacts.report.held_out import class_section
from runner.artifacts.report.partition import regions
from runner.artifacts.report.pruning import pruning_section
from runner.artifacts.report.ranking import calibration
from runner.artifacts.report.stability import top_splits
from runner.artifacts.results import Results, Scored
from runner.evaluation.outcomes import Outcomes, Ranking
from runner.evaluation.segments import segments_of
from tests.conftest import unavailable


def report(path, model, X, y, folds=4, **changes):
    """Cross-validate and write the report. Returns its Results."""
    splits = list(KFold(folds, shuffle=True, random_state=0).split(X)) if folds else []
    fitted = [clone(model).fit(X.iloc[train], y.iloc[train]) for train, _ in splits]
    classes = model.fit(X, y).tree_.classes

    def held_out(method):
        parts = [getattr(fold, method)(X.iloc[test]) for fold, (_, test) in zip(fitted, splits, strict=True)]
        return np.concatenate(parts)

    def encoded(labels):
        return np.asarray(labels, float) if classes is None else pd.Index(classes).get_indexer(labels)

    scored = []
    if folds:
        actual = encoded(np.concatenate([y.iloc[test] for _, test in splits]))
        shares = () if classes is None else (len(classes), held_out("predict_proba"), model.tree_.positive)
        rows = Outcomes(actual, encoded(held_out("predict")), np.ones(len(y)), *shares)
        scored = [
            Scored("cross-validated", rows, {"accuracy": 0.875}, {"accuracy": 0.399}, {"accuracy": 0.0312})
        ]
    arguments = {
        "title": "a run",
        "target": str(y.name),
        "classes": None if classes is None else classes.tolist(),
        "positive": model.tree_.positive,
        "prior": model.tree_.estimate[0],
        "model": model,
        "metrics": {"train_accuracy": 1.0},
        "scored": scored,
        "segments": segments_of(model, (X, y)),
        "training": (X, encoded(y)),
        "fold_models": fitted,
        "reading": [f"{len(y)} rows"],
    }
    results = Results(**arguments | changes)
    write_report(path, results)
    return results


def test_a_reader_clicks_through_the_report_in_a_sandboxed_frame(page, tmp_path):
    X, y = load_wine(return_X_y=True, as_frame=True)
    y = y.map({0: "甲级", 1: "<b>", 2: "a & b"})
    run = report(tmp_path / "report.html", trees.CARTClassifier(), X, y)
    model, tree = run.model, run.model.tree_
    rows = run.scored[0].outcomes
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith("data:") or problems.append(request.url))
    html = escape((tmp_path / "report.html").read_text(encoding="utf-8"))
    page.set_content(f'<iframe sandbox="allow-scripts" width="1450" height="930" srcdoc="{html}"></iframe>')
    frame = page.frame_locator("iframe")

    assert frame.locator(".tile").all_inner_texts() == ["Accuracy\n0.875 ± 0.031\nbaseline 0.399"]
    frame.locator('.node[data-node="2"] .box').click(position={"x": 4, "y": 12})
    assert frame.locator(".gains tr:has(td)").count() == len(model.gain_table(2))
    assert frame.locator("#segments td.wide").all_inner_texts() == run.segments.rule.tolist()
    assert frame.locator("#pruning .chosen td").first.inner_text() == str(model.get_n_leaves())
    counts = [int(cell) for cell in frame.locator(".matrix td").all_inner_texts()]
    assert counts == metrics.confusion_matrix(rows.y, rows.predicted).ravel().tolist()
    assert frame.locator(".classes td:first-child").all_inner_texts() == ["<b>", "a & b", "甲级"]
    area = metrics.roc_auc_score(rows.y == 2, rows.proba[:, 2])
    assert f"甲级: AUC {area:.3f}" in frame.locator("#roc").inner_text()
    assert (
        frame.locator("#importance td").first.inner_text() == X.columns[model.feature_importances_.argmax()]
    )
    alike = sum(fold.tree_.split(0).test.column == tree.split(0).test.column for fold in run.fold_models)
    assert frame.locator("#splits td").nth(3).inner_text() == f"{alike} of 4"
    assert "178 rows" in frame.locator("#data").inner_text()
    assert not problems


def test_pictures_and_the_report_leave_matplotlib_unloaded():
    code = "import sys, trees.plot.page, runner.artifacts.report; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(trees.__file__).parents[1])


def test_users_text_is_escaped_in_every_section(tmp_path):
    bad = "<img src=x>{{7*7}}"
    X, y = pd.DataFrame({bad: [bad, "b"] * 10}), pd.Series([bad, "no"] * 10, name=bad)
    path = tmp_path / "report.html"
    report(path, trees.CARTClassifier(), X, y, title=bad, reading=[bad], settings={bad: bad}, notes=[bad])
    html = path.read_text(encoding="utf-8")
    assert "<img" not in html
    sections = dict(re.findall('<section id="(.*?)"(.*?)</section>', html, re.DOTALL))
    assert [name for name, text in sections.items() if escape(bad) not in text] == ["tree", "pruning"]


@pytest.mark.parametrize(
    "target",
    [np.arange(40.0) % 7, np.full(40, 1234.567), 1e9 + np.arange(40) % 2, 1e-9 * np.arange(40), np.zeros(40)],
)
def test_regression_gets_finite_residual_charts(tmp_path, target):
    report(tmp_path / "r.html", trees.CARTRegressor(), pd.DataFrame({"x": range(40)}), pd.Series(target))
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    charts = re.findall(r'<svg [^>]*aria-label="([^"]* against [^"]*)"(.*?)</svg>', html)
    assert [name for name, _ in charts][:3] == [
        "Actual against Predicted",
        "Residual against Predicted",
        "Share of rows against Residual",
    ]
    assert not any(re.search("nan|inf", chart) for _, chart in charts)


def test_without_folds_or_pruning_those_sections_are_absent(tmp_path):
    X, y = pd.DataFrame({"x": range(6)}), pd.Series(list("aaabbb"))
    report(tmp_path / "r.html", trees.ID3Classifier(), X, y, folds=0)
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert re.findall('<section id="(.*?)"', html) == ["tree", "segments", "importance", "data"]
    assert "No rows were held out" in html


def test_size_is_bounded_for_many_leaves_and_classes(tmp_path):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.random((12_000, 4))).add_prefix("x"), pd.Series(rng.integers(0, 100, 12_000))
    run = report(
        tmp_path / "r.html", trees.CARTClassifier(prune=trees.CostComplexity(alpha=0)), X, y, folds=2
    )
    assert run.model.get_n_leaves() > 10_000
    assert (tmp_path / "r.html").stat().st_size < 4_000_000


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4), st.integers(1, 3)), max_size=30))
def test_roc_equals_scikit_learns(rows):
    positive, score, weight = map(np.array, zip((True, 2, 1), (False, 2, 1), *rows, strict=True))
    expected = metrics.roc_curve(positive, score, sample_weight=weight, drop_intermediate=False)[:2]
    ranking = Ranking.of(positive, score / 4, weight)
    np.testing.assert_allclose([ranking.false_positive_rate, ranking.recall], np.array(expected)[:, 1:])
    precision = metrics.precision_recall_curve(positive, score, sample_weight=weight)[0]
    np.testing.assert_allclose(ranking.precision, precision[-2::-1])


def test_calibration_groups_rows_by_tenths_and_keeps_ties_together():
    rng = np.random.default_rng(0)
    chance = rng.random(1000)
    happened = rng.random(1000) < chance
    rate, mean = calibration_curve(happened, chance, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(
        calibration(Ranking.of(happened, chance, np.ones(1000))), [mean[::-1], rate[::-1]]
    )
    tied = Ranking.of(happened, np.where(chance < 0.5, 0.2, 0.8), np.ones(1000))
    np.testing.assert_allclose(
        calibration(tied)[1], [happened[chance >= 0.5].mean(), happened[chance < 0.5].mean()]
    )


def test_the_partitions_boxes_are_the_leaves_and_a_third_column_makes_it_a_slice():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((300, 3)), columns=list("abc"))
    whole = {0: (0, 1), 1: (0, 1)}
    flat = X.assign(c=0.0)
    model = trees.CARTClassifier(prune=None).fit(flat, X.a > X.b)
    boxes, exact = regions(model.tree_, whole)
    centres = pd.DataFrame(
        [[np.mean(box[0]), np.mean(box[1]), 0] for box in boxes.values()], columns=X.columns
    )
    assert exact and model.apply(centres).tolist() == list(boxes) and len(boxes) == model.get_n_leaves()
    boxes, exact = regions(model.fit(X, X.a + X.c > 2 * X.b).tree_, whole)
    assert not exact
    assert sum(np.ptp(box[0]) * np.ptp(box[1]) for box in boxes.values()) == pytest.approx(1)


def test_printing_loses_nothing_and_many_classes_stay_apart(page, tmp_path):
    if not shutil.which("pdftotext"):
        unavailable("pdftotext")
    rng = np.random.default_rng(0)
    names = [f"a very long description that every class begins with, kind {i:02}" for i in range(19)]
    kind = np.arange(1900) % 19
    X = pd.DataFrame({"x": kind + rng.normal(0, 0.3, 1900), "z": rng.random(1900)})
    working = "start " + "0.123456 + " * 60 + "wide-end\n" + "line\n" * 90 + "last-line"
    model = trees.CARTClassifier(max_leaf_nodes=19, prune=None)
    run = report(tmp_path / "r.html", model, X, pd.Series(names).take(kind), folds=2, working=working)
    page.goto((tmp_path / "r.html").as_uri())

    heads = page.locator(".matrix th[scope=col]").all_inner_texts()
    assert [head[-2:] for head in heads] == [name[-2:] for name in names]
    legend = page.locator("#roc .key > span").all_inner_texts()
    assert all(re.search(rf"{name[-2:]}: AUC \d", text) for name, text in zip(names, legend, strict=True))
    colours = "all => all.map(swatch => swatch.getAttribute('style').split(':')[1])"
    for plot in ("roc", "gains", "partition"):
        assert page.eval_on_selector_all(f"#{plot} .swatch", colours) == trees.class_colours(model.tree_)

    page.pdf(path=tmp_path / "r.pdf", format="A4", print_background=False)
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "r.pdf", "-"], encoding="utf-8")
    assert "wide-end" in text and "last-line" in text
    rows = run.scored[0].outcomes
    for line in metrics.confusion_matrix(rows.y, rows.predicted):
        assert re.search(r"\s+".join(map(str, line)), text)
    page.emulate_media(media="print")
    kept = "all => all.every(mark => getComputedStyle(mark).printColorAdjust == 'exact')"
    assert page.eval_on_selector_all(".swatch, .meter, .range, .matrix td", kept)


def test_class_scores_are_weighted_and_rare_classes_are_pooled():
    rng = np.random.default_rng(0)
    (y, predicted), weight = rng.integers(0, 40, (2, 5000)), rng.random(5000)
    section = class_section(Outcomes(y, predicted, weight, 40), list(map(str, range(40))))
    expected = metrics.precision_recall_fscore_support(y, predicted, sample_weight=weight)
    np.testing.assert_allclose([row[1:] for row in section["scores"]], np.transpose(expected))
    *named, others = section["heads"]
    assert others == "10 others"
    named = [int(name) for name in named]
    y, predicted = (np.where(np.isin(labels, named), labels, 99) for labels in (y, predicted))
    matrix = metrics.confusion_matrix(y, predicted, sample_weight=weight)
    np.testing.assert_allclose(np.array(section["matrix"])[..., 0], matrix, atol=1e-9)


def test_stability_follows_the_same_levels_down_each_fold():
    def tree(nested):
        return trees.from_dict(nested).tree_

    def cut(column, at):
        return {column: {f"<= {at}": "a", f"> {at}": "b"}}

    def root(below, order=("p", "q")):
        return tree({"c": {level: below if level == "p" else "a" for level in order}})

    final = root(cut("x", 2))
    folds = [root(cut("x", 1)), root(cut("x", 3), order=("q", "p")), root("b"), tree("a")]
    first, second = top_splits(final, folds)
    assert (first["alike"], first["cuts"], first["instead"]) == (3, "same grouping in 3", [("no split", 1)])
    assert (second["where"], second["alike"], second["cuts"]) == (["c = p"], 2, "1 to 3")
    assert dict(second["instead"]) == {"no split": 1, "differs above": 1}


def test_a_long_path_is_thinned_around_its_chosen_step_and_enlarged():
    leaves = np.arange(100_000, 0, -1)
    error = 0.1 + 0.01 * np.log(leaves / 777) ** 2
    path = {"alpha": 1 / leaves, "n_leaves": leaves, "train_error": 1 / leaves, "cv_error": error}
    path |= {"cv_se": np.full(len(leaves), 0.001), "chosen": leaves == 777}
    model = trees.CARTClassifier().fit([[0], [1]] * 10, [0, 1] * 10)
    model.path_ |= path
    section = pruning_section(model)
    assert [int(cells[0]) for _, cells in section["steps"]] == list(range(772, 783))
    for chart in (section["chart"], section["close_up"]):
        *curve, chosen = (float(y) for y in re.findall(r'd="M\S+ (\S+)h0"', chart))
        assert len(curve) <= 61
        assert chosen == max(curve)


@given(st.lists(st.floats(-1e100, 1e100), min_size=1, max_size=3))
def test_an_axis_holds_its_values_and_labels_its_ticks_truly(values):
    axis = Axis.linear("", values)
    assert all(TOP <= at <= BOTTOM for at in axis.place([*values, *axis.ticks], BOTTOM, TOP).round(1))
    assert len(set(axis.ticks.values())) == len(axis.ticks) <= 8
    for tick, label in axis.ticks.items():
        assert abs(float(label.replace(",", "")) - tick) <= 0.01 * (axis.high - axis.low)
