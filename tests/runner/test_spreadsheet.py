import csv
import gc
import io

import numpy as np
import pandas as pd
import pytest

from runner.artifacts.excel import open_workbook
from runner.artifacts.spreadsheet import write_csv


def written(tmp_path, frame):
    write_csv(frame, tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("text", ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t=1", "-A1"])
@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_formulas_stay_text(tmp_path, text, dtype):
    frame = pd.DataFrame({text: [text, "a"]}, dtype=dtype)
    assert written(tmp_path, frame) == [[f"'{text}"], [f"'{text}"], ["a"]]


def test_other_text_is_unchanged(tmp_path):
    texts = ["+", "-", "-5", "-1,5", "+1e-3", "<= 2.5", 'x,"y"', "a\nb", "010", "NA", "${x}", "是"]
    assert written(tmp_path, pd.DataFrame({"t": texts})) == [[text] for text in ["t", *texts]]


def test_types(tmp_path):
    frame = pd.DataFrame({"x": [0.1 + 0.2, None], "n": [-1, 2**60], "b": [True, False], "mixed": [1, "a"]})
    assert written(tmp_path, frame)[1:] == [
        ["0.30000000000000004", "-1", "True", "1"],
        ["", str(2**60), "False", "a"],
    ]


@pytest.mark.parametrize(("text", "start"), [("a", b"t\n"), ("是", b"\xef\xbb\xbf")])
def test_byte_order_mark_only_where_excel_needs_it(tmp_path, text, start):
    write_csv(pd.DataFrame({"t": [text]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes().startswith(start)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_workbook_that_cannot_be_drafted_raises_the_disks_own_error(tmp_path):
    with pytest.raises(FileNotFoundError), open_workbook(io.BytesIO(), tmpdir=tmp_path / "gone") as book:
        book.add_worksheet()
    gc.collect()  # the zip file that XlsxWriter leaves open complains as it goes


def test_a_long_table_is_written_in_the_given_order_with_its_levels_defused(tmp_path, monkeypatch):
    monkeypatch.setattr("runner.artifacts.spreadsheet.ROWS_AT_ONCE", 3000)
    levels = pd.Categorical(["=1+1", None, "plain", "-2"] * 1750)
    order = np.arange(7000)[::-1]
    write_csv(pd.DataFrame({"row": range(7000), "level": levels}), tmp_path / "long.csv", order)
    lines = (tmp_path / "long.csv").read_text(encoding="utf-8").splitlines()
    assert lines[1:] == [
        f"{row},{level}" for row, level in zip(order, ["-2", "plain", "", "'=1+1"] * 1750, strict=True)
    ]
