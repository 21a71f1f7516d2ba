"""Tables made for people to read: summary rows, merged cells, 万 and 亿, remarks in the last column."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

import trees
from runner.data import DatasetConfig
from runner.serving.score_file import score_file
from trees import InputError

HEAD = "region,shop,staff,kind,sales\n"
ROWS = [f"{'ENW'[i // 4]},{'ab'[i % 2]},{i * i % 7},{'uvw'[i % 3]},{i * 7 % 12}.5\n" for i in range(12)]
CLEAN = HEAD + "".join(ROWS)
BARE = "name,x,y\nGood,1,2.5\nPoor,2,3.5\nFair,6,9\n"


def assert_same(data, clean):
    pd.testing.assert_frame_equal(data.X, clean.X, check_exact=True)
    pd.testing.assert_series_equal(data.y, clean.y, check_exact=True)


def lines(name, cells):
    return f"{name},y\n" + "".join(f"{cell},{'pq'[i % 2]}\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("clean", "below", "note"),
    [
        (CLEAN, "合计,,31,,72\n平均,,2.6,,6\n", "2 summary rows: '合计', '平均'"),
        (CLEAN, "Total,,,,72\nAverage,,,,6\nSource: sales,,,,\n", "2 summary rows: 'Total', 'Average'"),
        (CLEAN, "合 计：,-,31, ,72\n", "1 summary row: '合 计：'"),
        (CLEAN, ",TOTAL,31,,72\n", "1 summary row: 'TOTAL'"),
        (BARE, "Total,9,15\nAverage,3,5\n", "2 summary rows: 'Total', 'Average'"),
        (BARE, "Average,3,5\n", "1 summary row: 'Average'"),
        ("year,y\n2020,1.5\n2022,2.5\n", "Mean,7\n", "1 summary row: 'Mean'"),
    ],
)
def test_summaries_below_the_table(read, clean, below, note):
    data = read(clean + below)
    assert_same(data, read(clean))
    assert f"Left out {note}." in data.reading.lines()


@pytest.mark.parametrize("row", ["小计,,9,,24", "Total,,,,24", "{} Total,,,,24", "{},小计,9,,24"])
def test_subtotals(read, small_blocks, row):
    groups = ["".join(ROWS[i : i + 4]) + row.format(ROWS[i][0]) + "\n" for i in (0, 4, 8)]
    data = read(HEAD + "".join(groups) * 50)
    assert_same(data, read(HEAD + "".join(ROWS) * 50))
    assert "Left out 150 summary rows" in data.reading.lines()[-1]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN + "Total,a,3,u,7\n",
        CLEAN + "Average,a,3,,7\n",
        CLEAN + "Average,a,3,u,7\nAverage,,2,,6\n",
        BARE + "Average,4,7\n",
        BARE + "Total,4,7\n",
        "fill,y\n0,1.5\nmean,2.5\n1,3.5\nmean,7\n",
        BARE + "Average,3,5\nAverage,3,5\n",
        "rating,reason,y\nGood,fast,1.5\nAverage,,2\nPoor,slow,3\nAverage,,4\n",
        "rating,town,y\nGood,Bonn,1.5\nAverage,,2\nPoor,Kiel,3\n",
    ],
)
def test_a_level_named_like_a_summary_stays(read, text):
    data = read(text, header=True)
    assert data.X.iloc[:, 0].tolist() == [line.split(",")[0] for line in text.splitlines()[1:]]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["8500", "2.57万", "1.1亿", "-3 萬", "(2万)"], [8500, 25700, 1.1e8, -3e4, -2e4]),
        (["1.5万", "2万", "8千", "3千万", "1.2万亿"], [15000, 2e4, 8000, 3e7, 1.2e12]),
        (["8500", "900元", "2.5万元", "¥1.1亿元"], [8500, 900, 25000, 1.1e8]),
        (["8500人", *(f"{i}.5万人" for i in range(12))], [8500, *range(5000, 125000, 10000)]),
        ([f"{i * i}千克" for i in range(12)], [i * i for i in range(12)]),
        (["1万", "2万", "3万", "1万5"], [1e4, 2e4, 3e4, np.nan]),
    ],
)
def test_multipliers(read, cells, values):
    np.testing.assert_array_equal(read(lines("x", cells)).X.x, values)


def test_bands_of_amounts_are_categories(read):
    cells = ["1万以下", "1-5万", "5万以上"] * 3
    assert read(lines("x", cells)).X.x.tolist() == cells


@pytest.mark.parametrize("unit", ["", "元", "人"])
def test_scoring_reads_multipliers_as_training_does(read, tmp_path, unit):
    data = read("x,y\n" + "".join(f"{i}万{unit},{'pq'[i > 10]}\n" for i in range(20, 0, -1)))
    model = trees.CARTClassifier().fit(data.X, data.y)
    model.metadata_["reading"] = data.reading.to_json()
    new, output = tmp_path / "new.csv", tmp_path / "scored.csv"
    new.write_text(f'x\n8500\n2万{unit}\n150000\n0.1亿{unit}\n="15万"\n', encoding="utf-8")
    score_file(model, DatasetConfig(path=str(new)), output, rule=False)
    assert pd.read_csv(output).prediction.tolist() == list("ppqqq")


def test_morning_and_afternoon(read):
    times = {
        "2020/5/9 下午 3:05:00": "15:05",
        "2020/5/9 上午 12:05:00": "00:05",
        "2020/5/9 下午 12:05": "12:05",
        "2020年5月9日上午9:05": "09:05",
        "2020-05-09 3:05:00 下午": "15:05",
        "2020/5/9 下午 15:05": "15:05",
        "2020/5/9 上午 0:05": "00:05",
    }
    assert_same(read(lines("x", times)), read(lines("x", [f"2020-05-09 {t}" for t in times.values()])))


@pytest.mark.parametrize("form", ['="{}"', '"=""{}"""'])
def test_cells_written_as_formulas(read, form):
    clean = "age,code,y\n26,010,p\n,020,q\n48,010,q\n"
    text = "".join(",".join(map(form.format, line.split(","))) + "\n" for line in clean.splitlines())
    assert_same(read(text), read(clean))


def test_merged_cells(read):
    book, file = openpyxl.Workbook(), io.BytesIO()
    sheet = book.active
    for line in ["Sales by shop", "", *CLEAN.splitlines(), "Source: sales"]:
        sheet.append(line.split(","))
    for cells in ("A1:E2", "A4:A7", "A8:A11", "A12:A15", "A16:E17", "G20:G22"):
        sheet.merge_cells(cells)
    book.save(file)
    assert_same(read(file.getvalue(), "t.xlsx"), read(CLEAN))


def test_text_named_xls(read):
    text = CLEAN.replace(",", "\t")
    with pytest.raises(InputError, match=r"dataset\.format=text"):
        read(text, "t.xls")
    assert_same(read(text, "t.xls", format="text"), read(CLEAN))


@pytest.mark.parametrize(
    ("name", "cells", "problem"),
    [
        ("备注", ["老客户", "新客户", *[""] * 10], "is filled in only 2 of 12 rows"),
        ("state", ["open"] * 12, "has only one class"),
        ("ref", [f"C{i}" for i in range(12)], "looks like an identifier"),
        ("id", range(100, 112), "looks like an identifier"),
    ],
)
def test_an_implausible_target_must_be_named(read, name, cells, problem):
    text = f"x,{name}\n" + "".join(f"{i / 2},{cell}\n" for i, cell in enumerate(cells))
    with pytest.raises(InputError, match=rf"{name}, {problem}\. .*dataset\.target"):
        read(text)
    assert read(text, target=name).y.tolist() == [cell for cell in cells if cell]
