"""Scoring a file, and the logged model in MLflow."""

import errno
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import trees
from runner import predict
from runner.artifacts.spreadsheet import CsvWriter
from runner.data import DatasetConfig, load_dataset


def make_rows(n):
    """Every column matters, and each has a type that a fresh look at a few rows would get wrong."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "ref": [f"{i:06}" for i in range(n)],
            "code": random.choice(["010", "020", "A7"], n),
            "grade": random.integers(1, 4, n),
            "金额": random.normal(0, 1, n).round(4),
            "joined": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, n), "D"),
            "member": random.random(n) < 0.5,
        }
    )
    score = (
        (rows.code == "010") * 1
        + (rows.grade == 2)
        + (rows.金额 > 0)
        + (rows.joined > "2024-06-05")
        + rows.member
    )
    rows.loc[::9, "金额"] = None
    return rows.assign(label=np.array(["010", "否", "NA"])[score // 2])


ROWS = make_rows(300)


@pytest.fixture(scope="module")
def run(shell, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    ROWS.to_csv(folder / "train.csv", index=False, date_format="%d/%m/%Y")
    options = ["dataset=file", "dataset.path=train.csv", "dataset.categorical=grade", "prune=none", "cv=none"]
    job = shell.run(folder, "runner", *options).job
    model = trees.load(job["folder"] / "model.json")
    X = load_dataset(DatasetConfig(path=str(folder / "train.csv"), categorical="grade")).X
    assert len(model.tree_.used_columns) == 5
    return job | {"model": model, "X": X, "expected": model.predict(X).tolist()}


@pytest.fixture
def score(command, run):
    def score(source, *options, model=run["folder"], output="out.csv"):
        return command(f"model={model}", f"input={source}", f"output={output}", *options, main=predict.main)

    return score


def cells(path, **options):
    return pd.read_csv(path, dtype=str, keep_default_na=False, **options)


def test_every_row_and_column_is_kept(score, run, small_batches):
    given = ROWS[ROWS.columns[::-1]].assign(note=[' a, "b"\nc', "?", "-5"] * 100)
    given.to_csv("新 (1).csv", index=False, encoding="gbk", na_rep="NA")
    assert score("新 (1).csv", "rule=true").status == 0
    scored, given, model = cells("out.csv"), cells("新 (1).csv", encoding="gbk"), run["model"]
    assert list(scored) == [*given, "prediction", "proba_010", "proba_NA", "proba_否", "node", "rule"]
    pd.testing.assert_frame_equal(scored[given.columns], given)
    assert scored.prediction.tolist() == run["expected"]
    np.testing.assert_array_equal(scored.filter(like="proba_").map(float), model.predict_proba(run["X"]))
    assert scored.node.map(int).tolist() == model.apply(run["X"]).tolist()
    assert scored.rule.tolist() == model.rules_for(run["X"])


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("runner.data.delimited.SAMPLE_ROWS", 20)
    monkeypatch.setattr("runner.data.delimited.BLOCK", 1000)
    monkeypatch.setattr("runner.data.delimited.BLOCK_PER_COLUMN", 1)


SAVERS = {
    "t.parquet": lambda rows, path: rows.astype({"grade": float, "code": "category"}).to_parquet(path),
    "t.xlsx": lambda rows, path: rows.to_excel(path, index=False),
    "t.jsonl": lambda rows, path: rows.to_json(path, orient="records", lines=True, date_format="iso"),
    "german.csv.gz": lambda rows, path: rows.astype({"grade": float}).to_csv(path, sep=";", decimal=","),
    "upper-case.csv": lambda rows, path: rows.assign(member=rows.member.map(str).str.upper()).to_csv(path),
    "no-header.csv": lambda rows, path: rows.to_csv(path, header=False, index=False),
    "no-header-or-target.csv": lambda rows, path: rows.iloc[:, :-1].to_csv(path, header=False, index=False),
}


@pytest.mark.parametrize("name", SAVERS)
def test_any_format_gives_the_same_answers(score, run, name):
    SAVERS[name](ROWS, name)
    done = score(name)
    assert cells("out.csv").prediction.tolist() == run["expected"]
    assert "not seen" not in done.out


def test_a_few_rows_are_read_with_the_training_types(score, run):
    few = (ROWS.code != "A7") & (ROWS.joined.dt.day <= 12)  # codes that look like numbers, dates in doubt
    ROWS[few].to_csv("few.csv", index=False, date_format="%d/%m/%Y")
    score("few.csv")
    assert cells("out.csv").prediction.tolist() == np.array(run["expected"])[few].tolist()


def test_dates_in_the_other_order_need_a_word_from_the_user(score, run):
    ROWS.to_csv("us.csv", index=False, date_format="%m/%d/%Y")
    assert "dataset.day_first" in score("us.csv").err
    score("us.csv", "dataset.day_first=false")
    assert cells("out.csv").prediction.tolist() == run["expected"]


def test_parquet_keeps_its_types(score, run):
    ROWS.to_parquet("in.parquet")
    score("in.parquet", output="new/out.parquet")
    scored = pd.read_parquet("new/out.parquet")
    pd.testing.assert_frame_equal(scored[ROWS.columns], pd.read_parquet("in.parquet"))
    assert scored.prediction.tolist() == run["expected"]


def test_odd_rows_are_scored_and_reported(score):
    rows = ["code,grade,金额,joined,member,prediction", "10,9,lots,soon,True,=1+1", ",,,,,", "A7,1"]
    Path("odd.csv").write_text("\n".join(rows), encoding="utf-8")
    done = score("odd.csv", output="out.tsv")
    scored = cells("out.tsv", sep="\t")
    assert scored.prediction.tolist() == ["'=1+1", "", ""] and set(scored.prediction_2) <= set(ROWS.label)
    assert scored.filter(like="proba_").map(float).sum(axis=1).tolist() == pytest.approx([1] * 3)
    for said in ("code: 1 cell with a level not seen", "grade: 1 cell", "'lots'", "'soon'", "prediction_2"):
        assert said in done.out


@pytest.mark.parametrize("name", ["none.csv", "none.parquet"])
def test_no_rows(score, name):
    ROWS[:0].to_csv("none.csv", index=False)
    ROWS[:0].to_parquet("none.parquet")
    assert "Scored 0 rows" in score(name, "rule=true").out
    assert cells("out.csv").shape == (0, 13)


def test_a_run_id_or_model_file_and_the_default_output(command, run):
    ROWS.to_csv("new.csv", index=False)
    for model in ([run["run_id"], f"uri={run['tracking_uri']}"], [str(run["folder"] / "model.json")]):
        assert command(*model, "input=new.csv", main=predict.main).status == 0
        assert cells("new-scored.csv").prediction.tolist() == run["expected"]
        Path("new-scored.csv").unlink()


@pytest.mark.parametrize("table", [pd.DataFrame({"city": ["New York", "1,5", " a", None]}), np.eye(4)])
def test_models_from_the_library(score, table):
    trees.CARTRegressor(prune=None).fit(table, [1.5, 2.5, 3.5, 4.5]).save("model.json")
    pd.DataFrame(table).to_csv("new.csv", index=False)
    assert score("new.csv", model="model.json").status == 0
    expected = trees.load("model.json").predict(table)
    assert pd.read_csv("out.csv").prediction.tolist() == expected.tolist()


def test_only_the_columns_that_the_tree_asks_about_are_needed(score):
    trees.ID3Classifier().fit(pd.DataFrame({"a": ["u", "v"], "b": [1, 1]}), [0, 1]).save("model.json")
    Path("new.csv").write_text("a\nv\nu\n", encoding="utf-8")
    score("new.csv", model="model.json")
    assert Path("out.csv").read_bytes() == b"a,prediction,proba_0,proba_1,node\nv,1,0,1,2\nu,0,1,0,1\n"


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("in.csv", {"output": "in.csv"}, "is the input file"),
        ("in.csv", {"output": "link.csv"}, "is the input file"),
        ("in.csv", {"output": "out.xls"}, "must end in one of"),
        ("in.csv", {"model": "nowhere"}, "not a file, a run's folder or an MLflow run id"),
        ("in.csv", {"model": "."}, "holds no model.json"),
        ("in.csv", {"model": "in.csv"}, "not JSON"),
        ("ni.csv", {}, "does not exist"),
        ("renamed.csv", {}, "needs: grade. Did you mean 'Grade'"),
        ("swapped.csv", {}, "joined held dates in training, but now holds none: 000000"),
        ("late-fault.csv", {}, "Line 302"),
        ("late-fault.csv", {"output": "out.parquet"}, "Line 302"),
    ],
)
def test_a_refusal_changes_no_file(score, small_batches, tmp_path, source, options, message):
    text = ROWS.to_csv(index=False, lineterminator="\n")
    files = {"in.csv": text, "renamed.csv": text.replace("grade", "Grade"), "late-fault.csv": text + "1," * 9}
    files |= {"swapped.csv": ROWS.assign(joined=ROWS.ref).to_csv(), "out.csv": "earlier result"}
    for name, content in files.items():
        Path(name).write_text(content, encoding="utf-8")
    Path("link.csv").hardlink_to("in.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = score(source, **options)
    assert done.status == 2 and message in done.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_full_disk_leaves_no_output(score, monkeypatch, tmp_path):
    def fail(self, table):
        self.file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    ROWS.to_csv("in.csv")
    monkeypatch.setattr("runner.artifacts.spreadsheet.CsvWriter.write_table", fail)
    assert "No space left on device: out.csv" in score("in.csv").err
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


@pytest.mark.parametrize("name", ["in.csv", "in.parquet"])
def test_memory_does_not_grow_with_the_file(score, monkeypatch, name):
    monkeypatch.setattr("runner.data.delimited.BLOCK", 200_000)
    monkeypatch.setattr("runner.data.files.BATCH_CELLS", 1)
    held, write = [], CsvWriter.write_table
    monkeypatch.setattr(
        CsvWriter, "write_table", lambda *a: (write(*a), held.append(pa.total_allocated_bytes()))
    )
    large = pd.concat([ROWS] * 400, ignore_index=True)
    large.to_parquet(name) if name.endswith("parquet") else large.to_csv(name, index=False)
    before = pa.total_allocated_bytes()
    assert "Scored 120,000 rows" in score(name).out
    assert len(held) > 20 and max(held) - before < large.memory_usage(deep=True).sum() / 3


def test_totals_and_footnotes_keep_their_place_and_get_no_prediction(score, run):
    text = ROWS[:20].to_csv(index=False) + "Total,,40,1.5,,,\nSource: the ledger\n"
    Path("in.csv").write_text(text, encoding="utf-8")
    assert "Scored 20 rows" in score("in.csv").out
    scored = cells("out.csv")
    assert scored.ref.tolist()[-2:] == ["Total", "Source: the ledger"]
    assert scored.prediction.tolist() == [*run["expected"][:20], "", ""]


def test_a_batch_of_nothing_but_a_total_keeps_parquets_types(score, run, monkeypatch):
    monkeypatch.setattr("runner.serving.score_file.BATCH_CELLS", 1)
    text = pd.concat([ROWS] * 4)[:1024].to_csv(index=False) + "Total,,40,1.5,,,\n"
    Path("in.csv").write_text(text, encoding="utf-8")
    assert "Scored 1,024 rows" in score("in.csv", "rule=true", output="out.parquet").out
    assert pd.read_parquet("out.parquet").prediction.isna().tolist() == [False] * 1024 + [True]


def test_a_workbook_has_numbers_as_numbers_and_text_as_text(score, run):
    notes = ["=1+1", "http://a.example", "<r><t>b</t></r>", "1.10"]
    ROWS[:4].assign(note=notes, count=[1, 2, 3, 4], card=10**17 + 1).to_csv("in.csv", index=False)
    assert score("in.csv", output="out.xlsx").status == 0
    head, *rows = openpyxl.load_workbook("out.xlsx").active.iter_rows()
    assert not any(cell.data_type == "f" or cell.hyperlink for row in rows for cell in row)
    found = {name.value: [row[j].value for row in rows] for j, name in enumerate(head)}
    assert found["note"] == notes and found["ref"] == ROWS.ref[:4].tolist()
    assert found["金额"] == [None, *ROWS.金额[1:4]] and found["count"] == [1, 2, 3, 4]
    assert found["card"] == ["100000000000000001"] * 4
    assert found["prediction"] == run["expected"][:4]
    assert found["node"] == run["model"].apply(run["X"][:4]).tolist()


def test_a_workbook_keeps_the_dates_of_typed_input(score):
    ROWS[:3].assign(zoned=ROWS.joined[:3].dt.tz_localize("Asia/Shanghai")).astype(
        {"joined": "M8[ns]"}
    ).to_parquet("in.parquet")
    score("in.parquet", output="out.xlsx")
    scored = pd.read_excel("out.xlsx", engine="openpyxl")
    assert scored.joined.tolist() == ROWS.joined[:3].tolist()
    assert scored.zoned.str.endswith("00:00:00+08:00").all()


def test_what_excel_cannot_hold_is_refused(score, monkeypatch, tmp_path):
    ROWS.assign(note="x" * 40_000)[:2].to_csv("long.csv", index=False)
    assert "40,000 characters in a cell of note" in score("long.csv", output="out.xlsx").err
    monkeypatch.setattr("runner.artifacts.excel.MAX_ROWS", 299)
    ROWS.to_csv("in.csv", index=False)
    assert "Excel's limit. Write .csv or .parquet" in score("in.csv", output="out.xlsx").err
    assert not (tmp_path / "out.xlsx").exists()
