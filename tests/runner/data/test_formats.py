"""Files as other programs write them."""

import gzip
import io
import pickle
import sqlite3
import zipfile
from datetime import datetime, time
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest

from runner.data import DatasetConfig, load_dataset
from trees import InputError

N = np.arange(40)
TABLE = pd.DataFrame(
    {"size": N % 7 + 0.5, "shop": np.where(N < 20, "010", "020"), "y": np.where(N % 3, "p", "q")}
)
HEAD, BODY = TABLE.to_csv(index=False).split("\n", 1)
SHUFFLED = np.random.default_rng(0).permutation(60)[:40]


def table(data):
    return data.X.assign(**{data.y.name: data.y}).astype(object).where(pd.notna, None).to_dict("list")


def load(path, **keys):
    return load_dataset(DatasetConfig(path=str(path), **keys))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        (None, SHUFFLED),
        (None, N % 20),
        ("Unnamed: 0", SHUFFLED // 2 * 3),
        ("X", SHUFFLED),
        ("n", np.sort(SHUFFLED)),
        ("id", [*SHUFFLED[:37], SHUFFLED[0], None, "void"]),
        (None, SHUFFLED // 2 + N % 2 / 10),
        ("序号", N % 20),
        *((name, SHUFFLED + 1000) for name in ("用户id", "customerid", "CustNo")),
        ("订单号", [f"A{i % 36}" for i in N]),
    ],
)
def test_a_blemished_identifier_is_one(read, name, values):
    text = TABLE.set_axis(pd.Index(values, name=name)).to_csv()
    assert list(read(text).X) == ["size", "shop"] and len(read(text, keep="0").X.columns) == 3


def test_a_shuffled_counter_in_the_first_column_needs_no_name(read):
    counter = np.random.default_rng(0).permutation(300)[:120]
    frame = pd.concat([TABLE] * 3).assign(rank=counter).set_axis(pd.Index(counter, name="V1"))
    assert list(read(frame.to_csv(), target="y").X) == ["size", "shop", "rank"]


@pytest.mark.parametrize(
    ("name", "values"), [("col0", SHUFFLED), ("X", SHUFFLED**2), ("day", 20240100 + N + N // 5)]
)
def test_whole_numbers_that_are_no_identifier(read, name, values):
    assert name in read(TABLE.set_axis(pd.Index(values, name=name)).to_csv()).X


@pytest.mark.parametrize(
    "extra",
    ["大小,店,类别", "cm,-,label", "cm,-,n/a", "continuous,discrete,discrete\n,,class", "(1),(2),(3)"],
)
@pytest.mark.parametrize("keys", [{"target": "y"}, {"skip_rows": 0}])
def test_names_types_and_units_are_no_data(read, extra, keys):
    data = read(f"{HEAD}\n{extra}\n{BODY}", **keys)
    assert table(data) == TABLE.to_dict("list") and "below the header skipped" in data.reading.lines()[0]


@pytest.mark.parametrize("extra", ["大小,店,类别", "cm,-,label", "Size,Shop,Y"])
@pytest.mark.parametrize("places", [[20], [40], [30, 10]])
def test_names_and_units_further_down_are_no_data(read, extra, places):
    lines = BODY.splitlines()
    for place in places:
        lines.insert(place, extra)
    data = read("\n".join([HEAD, *lines]))
    assert table(data) == TABLE.to_dict("list") and "of names or units" in " ".join(data.reading.lines())


@pytest.mark.parametrize("row", ["unknown,refused,p", ",,rare", "3.5,other,rare"])
def test_a_row_with_a_number_or_a_known_level_or_only_its_class_is_data(read, row):
    assert len(read(f"{HEAD}\n{BODY}{row}\n").y) == 41


def test_words_in_a_row_of_a_numeric_class_are_data(read):
    rows = "".join(f"{i / 4},{i % 9 + 0.5},{i % 2}\n" for i in N)
    assert len(read(f"a,b,y\n{rows}unknown,refused,1\nA,B,Y\n").y) == 41


def test_joined_files_repeat_their_whole_heading(read):
    head, body = TABLE.to_csv().split("\n", 1)
    data = read(f"{head}\n,cm,,label\n{body}" * 2, target="y")
    assert table(data) == pd.concat([TABLE] * 2).to_dict("list")
    assert "Left out 2 rows repeating the header." in data.reading.lines()


def test_units_that_hold_a_number_are_asked_about(read):
    text = "n,x,town,y\n1,kg,-,-\n" + "".join(f"{i % 5 + 2},{i / 4},u,{'pq'[i % 2]}\n" for i in N)
    with pytest.raises(InputError, match="header_rows=2 if it is a heading"):
        read(text, target="y")
    assert len(read(text, header_rows=2).y) == 40


def test_a_heading_above_the_names(read):
    text = ",shop,shop,outcome\n" + TABLE.to_csv()
    assert table(read(text, target="y")) == TABLE.to_dict("list") and len(read(text, header_rows=2).y) == 40
    with pytest.raises(InputError, match="two rows that look like column names"):
        read(text)


@pytest.mark.parametrize("text", ["1 12:30 7\n0 13:45 8\n", "1 12:30\n0 13:45\n", "a,b|1|p\nc,d|2|q\n"])
def test_text_that_only_resembles_a_learners_format(read, text):
    assert read(text, "t.data", header=False).reading.how[0] == "text"


def test_a_doubtful_second_row_is_asked_about(read):
    text = "a,b,y\ntext,text,label\n" + "u,u,p\nv,u,q\n" * 10
    with pytest.raises(InputError, match="header_rows=1 if it is"):
        read(text, target="y")
    assert [len(read(text, header_rows=n).y) for n in (1, 2)] == [21, 20]
    assert len(read(text.replace("text,text,label", "w,w,r\nw,w,r"), target="y").y) == 22


@pytest.mark.parametrize("separator", ",; \t")
def test_a_bare_na_among_quoted_words_is_missing(read, small_blocks, separator):
    text = '"n","area","y"\n' + '1,"NA","p"\n2,NA,"q"\nNA,"is NA ok","q"\n3,"EU",NA\n' * 300
    data = read(text.replace(",", separator))
    assert table(data) == {
        "n": [1, 2, None] * 300,
        "area": ["NA", None, "is NA ok"] * 300,
        "y": [*"pqq"] * 300,
    }
    assert read('"area","y"\nNA,p\n"EU, west",q\n', header=True).X.area.tolist() == ["NA", "EU, west"]


def test_c45(read, tmp_path):
    text = "| patients\n39,1,7,sick.|436\n78,2,3,well. | seen, twice\n?,1,9,well\n"
    assert table(read(text, "t.data")) == {
        "col0": [39, 78, None],
        "col1": [1, 2, 1],
        "col2": [7, 3, 9],
        "col3": ["sick", "well", "well"],
    }
    (tmp_path / "t.names").write_text(
        "sick, well. | classes\nage: continuous.\nward: 1,\n 2.\nbed: ignore.\n"
    )
    (tmp_path / "t.test").write_text("|1x3 Cross validator\n50, 2, 1, sick.\n")
    data = read(text, "t.data", test=str(tmp_path / "t.test"))
    assert data.reading.kinds == {"age": "number", "ward": "category"} and data.test.y.tolist() == ["sick"]
    (tmp_path / "t.names").write_text(
        "ward.\nage: continuous.\nward: 1, 2.\nbed: label.\nstate: sick, well.\n"
    )
    assert (
        table(read(text, "t.data")).keys() == {"age", "state", "ward"}
        and read(text, "t.data").y.name == "ward"
    )
    (tmp_path / "t.names").write_text("1. Title: Patients\n2. Sources: unknown\n3. Rows: 3\n")
    assert read(text, "t.data").y.name == "col3"


def test_libsvm(read, tmp_path):
    (tmp_path / "later.txt").write_text("-1 1:2 9:1\n")
    data = read("+1 1:3 4:0.5\n-1 2:1 # note\n-1\n+1 4:2\n", "t.txt", test=str(tmp_path / "later.txt"))
    assert table(data) == {
        "f1": [3, 0, 0, 0],
        "f2": [0, 1, 0, 0],
        "f4": [0.5, 0, 0, 2],
        "label": [1, -1, -1, 1],
    }
    assert data.test.X.to_numpy().tolist() == [[2, 0, 0]]


@pytest.mark.parametrize("kind", ["dta", "sav", "por", "xport"])
def test_statistics_packages(tmp_path, kind):
    frame = pd.DataFrame({"AGE": [30.5, None, 41], "VIEW": [1, 2, 5], "Y": [1, 2, 1]})
    labels = {"VIEW": {1: "low", 5: "high"}, "Y": {1: "yes", 2: "no"}} if kind in ("dta", "sav") else {}
    path = tmp_path / f"t.{kind.replace('xport', 'xpt')}"
    getattr(pyreadstat, f"write_{kind}")(frame, path, **({"variable_value_labels": labels} if labels else {}))
    view, y = (["low", "2", "high"], ["yes", "no", "yes"]) if labels else ([1, 2, 5], [1, 2, 1])
    assert table(load(path)) == {"AGE": [30.5, None, 41], "VIEW": view, "Y": y}
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="Cannot read"):
        load(path)


def test_other_binary_files_are_named_as_such(read):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE t (x)")
    with pytest.raises(InputError, match="dataset=sql reads it"):
        read(database.serialize(), "t.db")
    for content in (gzip.compress(BODY.encode()), pickle.dumps(TABLE), pickle.dumps(list(range(99)))):
        with pytest.raises(InputError, match="binary file in an unsupported format"):
            read(content, "t.rds")


@pytest.mark.parametrize("form", ["{:03}xx", "9{:02}XX", "9{:03}x", "{:03}A"])
def test_masked_numbers_are_codes(read, form):
    codes = [form.format(i % 15) for i in N]
    assert read(TABLE.assign(shop=codes).to_csv(index=False)).X.shop.tolist() == codes


def test_parquet_decimals_and_old_timestamps(read):
    file, end = io.BytesIO(), datetime(9999, 12, 31)
    cents = [Decimal(i).scaleb(-2) for i in range(100)]
    content = pa.table({"x": cents, "until": [end] * 100, "y": [0, 1] * 50})
    pyarrow.parquet.write_table(content, file, use_deprecated_int96_timestamps=True)
    X = read(file.getvalue(), "t.parquet", missing="0.7").X
    assert X.x.dropna().tolist() == [i / 100 for i in range(100) if i != 70] and X.until[0] == end


def test_decimal_codes_are_whole_numbers(read):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.table({"x": pa.array([0, 1], pa.decimal128(38, 10)), "y": [0, 1]}), file)
    assert read(file.getvalue(), "t.parquet", categorical="x").X.x.tolist() == [0, 1]


def test_a_parquet_folder_and_a_saved_index(tmp_path):
    TABLE.set_axis(SHUFFLED).to_parquet(tmp_path / "pandas", partition_cols="shop")
    TABLE.set_axis(SHUFFLED).to_parquet(tmp_path / "t.parquet")
    bare = pa.table(TABLE.to_dict("list"))
    pyarrow.parquet.write_to_dataset(bare, tmp_path / "spark", partition_cols=["shop"])
    (tmp_path / "spark" / "_SUCCESS").touch()
    for name in ("pandas", "t.parquet", "spark"):
        data = load(tmp_path / name)
        assert table(data) == TABLE.to_dict("list") and data.y.name == "y"
    (tmp_path / "spark" / "_delta_log").mkdir()
    with pytest.raises(InputError, match="deleted rows"):
        load(tmp_path / "spark")


@pytest.mark.parametrize("orient", [None, "index", "split", "table", "records"])
@pytest.mark.parametrize("index", [SHUFFLED, [f"r{i}" for i in N]])
def test_json_from_pandas(read, orient, index):
    assert table(read(TABLE.set_axis(index).to_json(orient=orient), "t.json")) == TABLE.to_dict("list")


def test_a_key_that_the_first_record_lacks_is_not_the_target(read):
    assert read('{"a": 1, "y": "p"}\n{"a": 2, "b": 3, "y": "q"}\n', "t.jsonl").y.name == "y"


def test_arff_as_weka_reads_it(read):
    data = read(
        '@relation\tr\n@attribute\tday\tdate "yy-MM-dd"  % when\n@attribute at date "yyyy\'T\'HH"\n'
        "@attribute 'a rate' {'5 %',10%} % of what\n@attribute y\t{p,q}\n@data\n"
        "13-02-01\t2024T07\t'5 %'\tp\n? , ?, 10%, q, {2.5} % heavy\n",
        "t.arff",
    )
    days = {"day": [pd.Timestamp("2013-02-01"), None], "at": [pd.Timestamp("2024-01-01 07:00"), None]}
    assert table(data) == days | {"a rate": ["5 %", "10%"], "y": ["p", "q"]} and list(data.weight) == [1, 2.5]


def test_a_hidden_sheet_is_read_only_by_name(read):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for sheet, n in ((book.active, 4), (book.create_sheet("old"), 9)):
        for row in [["x", "y"], *[[i / 2, "pq"[i % 2]] for i in range(n)]]:
            sheet.append(row)
    book["old"].sheet_state = "hidden"
    book.save(file)
    assert [len(read(file.getvalue(), "t.xlsx", sheet=name).y) for name in (None, "old")] == [4, 9]


def test_merged_cells_in_opendocument(read):
    def cell(text, more=""):
        return (
            f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'
        )

    rows = [cell("area") + cell("y"), cell("E", 'table:number-rows-spanned="2"') + cell("p")]
    rows += ["<table:covered-table-cell/>" + cell("q"), cell("W") + cell("q")]
    spaces = [
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    ]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        sheet = f'<table:table table:name="s">{body}</table:table>'
        archive.writestr("content.xml", f"<office:document {' '.join(spaces)}>{sheet}</office:document>")
    assert read(file.getvalue(), "t.ods", target="y").X.area.tolist() == ["E", "E", "W"]


def test_levels_that_differ_only_in_form_are_named(read):
    towns = [*(f"t{i}" for i in range(1500)), "NA", "null", "Paris", "New York", "M"] * 2
    towns += ["paris", "Ｐａｒｉｓ", "New  York", "m"]
    said = " ".join(read(pd.DataFrame({"town": towns, "y": 1.5}).to_csv(index=False)).reading.lines())
    assert "'M' and 'm', 'New  York' and 'New York', 'Paris' and 'paris' and 'Ｐａｒｉｓ' differ only" in said


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_numbers_too_long_to_tell_apart_are_refused(read, name):
    def saved(x):
        frame = TABLE.assign(size=x)
        return frame.to_parquet() if "parquet" in name else frame.to_csv(index=False)

    for keys in ({}, {"numeric": "size"}, {"drop": "shop"}):
        with pytest.raises(InputError, match=r"size holds numbers such as 1152921504606846976, too long"):
            read(saved(2**60 + N), name, **keys)
    with pytest.raises(InputError, match="too long"):
        read(saved(2**60 + N), name, target="size")
    assert read(saved(2**60 + N % 2), name, categorical="size").X["size"].nunique() == 2
    assert read(saved(2**60 + N * 1024), name, numeric="size").X["size"].nunique() == 40


@pytest.mark.parametrize("form", ["%H:%M", "%H:%M:%S", "%I:%M %p", "0 days %H:%M:%S", None])
def test_times_of_day_are_seconds(read, form):
    times = [time(i // 2, i % 2 * 30) for i in N]
    frame = TABLE.assign(size=[t.strftime(form) for t in times] if form else times)
    assert read(frame.to_parquet(), "t.parquet").X["size"].tolist() == list(N * 1800)


def test_an_encoding_in_doubt(read, tmp_path):
    text = "town,x,y\n" + "Łódź,1,żonaty\nKraków,2,płeć\n" * 3
    with pytest.raises(InputError, match=r"Set dataset\.encoding=windows-1250 for \(Łódź"):
        read(text.encode("cp1250"))
    (tmp_path / "later.csv").write_bytes("sex,y\n女,p\n".encode("gbk"))  # which is also UTF-8, for Ů
    with pytest.raises(InputError, match=r"a garbled '女'\. Set dataset\.encoding=gb18030"):
        read("sex,y\n女,p\n男,q\n", target="y", test=str(tmp_path / "later.csv"))
