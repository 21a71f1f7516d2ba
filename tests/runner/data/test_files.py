"""However a table is saved, it reads as the clean one does, cell for cell."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.data import DatasetConfig, delimited, load_dataset
from trees import InputError, Table


def make_table():
    random, n = np.random.default_rng(0), 40
    table = pd.DataFrame(
        {
            "金额": random.normal(1500, 2500, n).round(2),
            "age": random.integers(18, 80, n).astype(float),
            "joined": (pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 500, n), "D")).as_unit(
                "us"
            ),
            "城市": pd.Categorical(random.choice(["北京", "上海", "New York, NY"], n)),
            "是否流失": random.choice(["流失", "留存"], n),
        }
    )
    table.loc[3, "age"] = table.loc[5, "城市"] = table.loc[7, "joined"] = None
    return table


TABLE = make_table()
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
HEAD, BODY = CLEAN.split("\n", 1)


def saved(**options):
    return TABLE.to_csv(index=False, lineterminator="\n", **options)


def rejoined(separator, pad=""):
    rows = csv.reader(saved(na_rep="?").splitlines())
    return "".join(
        separator.join(f'"{c}"' if " " in c else f"{pad}{c}{pad}" for c in row) + "\n" for row in rows
    )


def workbook(**sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file) as writer:
        for name, (frame, options) in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, **options)
    return file.getvalue()


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


ARFF = (
    "% 客户\n@RELATION t\n@ATTRIBUTE 金额 REAL\n@attribute age integer\n@attribute joined date 'yyyy-MM-dd'\n"
    "@attribute '城市' {北京, 上海, 'New York, NY'}\n@attribute 是否流失 string\n@data\n"
) + saved(header=False, na_rep="?", quotechar="'")
JSON_LINES = TABLE.to_json(orient="records", lines=True, date_format="iso")
NOTES = pd.DataFrame({"about": ["exported in May"]})

SAVINGS = {
    **{f"{name}.csv": CLEAN.encode(name) for name in ("utf-8", "utf-8-sig", "gbk", "utf-16", "utf-16-le")},
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "data (1).CSV": CLEAN.rstrip(),
    "semicolons.csv": saved(sep=";", decimal=",", date_format="%d.%m.%Y"),
    "quoted-decimal-commas.csv": saved(decimal=","),
    "thousands.csv": saved(float_format="${:,.2f}".format),
    "tabs.tsv": saved(sep="\t", date_format="%m/%d/%Y"),
    "pipes.txt": saved(sep="|", date_format="%d/%m/%y"),
    "spaces.txt": rejoined("   "),
    "aligned.txt": rejoined("   ").replace('"', ""),
    "comma-space.data": rejoined(", "),
    "padded.csv": rejoined(",", pad="  "),
    "quote-all.csv": saved(quoting=csv.QUOTE_ALL, date_format="%b %d, %Y"),
    "chinese-dates.csv": saved(date_format="%Y年%m月%d日"),
    "empty-rows.csv": "\n" + CLEAN.replace("\n", "\n\n  \n,,,,\n", 3) + ",,,,\n\n",
    "title.csv": "客户名单, 2024\n\n" + CLEAN,
    "title-is-target.csv": "是否流失\n" + CLEAN,
    "padded-title.csv": "Customers,,,,\nExported,May,,,\n,,,,\n" + CLEAN,
    "full-title.csv": "Customers, by city, May, 2024, draft\n\n" + CLEAN,
    "ruler.txt": rejoined(" ").replace("\n", "\n---- --- ------ ---- ---\n", 1),
    "commented-header.txt": "# " + rejoined(" "),
    "sep-line.csv": "sep=;\n" + saved(sep=";"),
    "footer.csv": CLEAN + "合计,1900,,,40\nSource: sales\n",
    "joined-files.csv": CLEAN.replace(BODY.split("\n")[9], HEAD + "\n" + BODY.split("\n")[9]),
    "trailing-separator.csv": CLEAN.replace("\n", ",\n"),
    "trailing-separator-below-header.csv": HEAD + "\n" + BODY.replace("\n", ",\n"),
    "pandas-index.csv": TABLE.to_csv(),
    "r-row-names.csv": TABLE.to_csv(index_label=False),
    "t.csv.gz": gzip.compress(CLEAN.encode("gbk")),
    "t.csv.bz2": bz2.compress(CLEAN.encode()),
    "t.csv.xz": lzma.compress(CLEAN.encode()),
    "t.csv.zst": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "t.zip": zipped(**{"inner/t.parquet": TABLE.to_parquet(), "__MACOSX/t": ""}),
    "t.xlsx": workbook(data=(TABLE, {})),
    "offset.xlsx": workbook(notes=(NOTES, {}), data=(TABLE, {"startrow": 2, "startcol": 1, "na_rep": "?"})),
    "t.parquet": TABLE.to_parquet(row_group_size=7),
    "filtered.parquet": TABLE.set_axis(np.arange(40) ** 2).to_parquet(),
    "t.jsonl": JSON_LINES,
    "t.jsonl.gz": gzip.compress(JSON_LINES.replace("null", '"?"').encode()),
    "t.json": TABLE.to_json(orient="records", date_format="iso", indent=1),
    "t.arff": ARFF,
    "t.arff.gz": gzip.compress(ARFF.encode()),
}


@pytest.mark.parametrize("name", SAVINGS)
def test_same_table(read, name):
    data = read(SAVINGS[name], name, target="是否流失" if name.startswith(("title-is", "filtered")) else None)
    pd.testing.assert_frame_equal(data.X.assign(**{data.y.name: data.y}), TABLE, check_exact=True)
    assert data.digest == read(CLEAN).digest


def test_no_header(read):
    data = read(BODY)
    assert list(data.X) == ["col0", "col1", "col2", "col3"] and "no header" in data.reading.lines()[0]
    assert read(BODY, names=list(TABLE)).digest == read(CLEAN).digest
    assert read(BODY, target="1").y.tolist() == TABLE.age.dropna().tolist()


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("sky,play\nsun,no\nrain,yes\nsun,no\nrain,no\n", ["sky", "play"]),
        ("sun,no\nrain,yes\nsun,no\nrain,no\nsun,yes\n", ["col0", "col1"]),
        ("a,b,y\na,b,0\nb,a,1\na,a,1\n", ["a", "b", "y"]),
        ("2019,2020,grade\n1.5,2.5,A\n3.5,1.5,B\n2.5,0.5,A\n1.5,7,B\n", ["2019", "2020", "grade"]),
        ("0,1,2\n5.5,6,a\n7,8,b\n", ["0", "1", "2"]),
        ("5.1,3.5,rare\n4.9,3.0,a\n4.7,3.2,a\n4.6,3.1,a\n", ["col0", "col1", "col2"]),
        ("1,2,0\n3,4,1\n5,6,0\n", ["col0", "col1", "col2"]),
        ("x,x,,y\n1,2,3,a\n4,5,6,b\n", ["x", "x_2", "col2", "y"]),
        ('"weight\n(kg)",y\n1,a\n2,b\n', ["weight\n(kg)", "y"]),
    ],
)
def test_header_is_recognised(read, text, names):
    data = read(text)
    assert [*data.X, data.y.name] == names


def test_western_accent_far_down(read):
    text = "town;size;y\n" + "Bonn;1,5;a\n" * 120_000 + "Düsseldorf;2;b\nKöln;3;b\nMünchen;4;a\n"
    assert read(text.encode("cp1252")).X.town.cat.categories.tolist() == [
        "Bonn",
        "Düsseldorf",
        "Köln",
        "München",
    ]


@pytest.mark.parametrize(
    ("encoding", "name", "levels"),
    [
        ("gbk", "标签", ["u", "v"]),
        ("gbk", "sex", ["男", "女"]),
        ("gbk", "y", ["是", "否"]),
        ("big5", "類別", ["是", "否"]),
        ("big5hkscs", "y", ["香港深水埗", "九龍啲嘢"]),
        ("cp932", "y", ["はい", "いいえ"]),
        ("cp1251", "y", ["да", "нет"]),
        ("cp1252", "Größe", ["u", "v"]),
        ("cp1252", "y", ["España", "Peru"]),
        ("utf-8", "y", ["é", "😀"]),
    ],
)
def test_a_few_words_among_much_ascii(read, encoding, name, levels):
    text = f"n,work,{name}\n" + "".join(f"{i / 7},Private,{levels[i % 2]}\n" for i in range(300))
    y = read(text.encode(encoding)).y
    assert (y.name, y.tolist()) == (name, levels * 150)


def test_overrides(read):
    text = "a~b~y\nignored~row~here\nx~n~y\nété~1.234~p\nhiver~-99~q\n".encode("cp850")
    data = read(
        text,
        "t.xlsx",
        format="text",
        encoding="cp850",
        separator="~",
        skip_rows=2,
        decimal="comma",
        missing=-99,
    )
    assert data.X.x.tolist() == ["été", "hiver"]
    np.testing.assert_array_equal(data.X.n, [1234, np.nan])


def test_a_first_row_that_is_mostly_missing_is_data(read):
    assert read(",,,p\n1,2,3,q\n4,5,6,p\n").y.tolist() == ["p", "q", "p"]


def test_sheets(read):
    book = workbook(small=(TABLE[:9], {}), large=(TABLE, {}))
    assert "not small (dataset.sheet)" in read(book, "t.xlsx").reading.lines()[-1]
    assert len(read(book, "t.xlsx", sheet="small").y) == len(read(book, "t.xlsx", sheet="0").y) == 9


def test_short_rows_are_padded_and_reported(read):
    data = read("y,a,b\np,1,2\nq,3\np,5,6\n", target="y")
    np.testing.assert_array_equal(data.X.b, [2, np.nan, 6])
    assert "line 3" in data.reading.lines()[-1]


@pytest.mark.parametrize(
    ("content", "name", "keys", "message"),
    [
        ("", "t.csv", {}, "empty"),
        ("a,b\n", "t.csv", {}, "no rows of data"),
        ("y\np\nq\n", "t.csv", {}, "No column is left"),
        ("a,b,y\n1,2,p\n1,2,3,q\n3,4,p\n", "t.csv", {}, "Line 3 has 4 cells where the table has 3"),
        ("a b y\n1 2 p\n1 q\n3 4 p\n", "t.txt", {}, "Line 3 has 2 cells"),
        ('a,b,y\n1,2,p\n1,2,"q\n3,4,p\n', "t.csv", {}, "quote opens on line 3"),
        ('a,b,y\n1,2,p\n5,6,p\n1,"2,q\n3,4,p\n', "t.csv", {}, "quote opens on line 4"),
        ("p,a\np,b\nq,b\nq,b\np,b\n", "t.csv", {}, "dataset.header=true"),
        ("Sales, May\nx,y\n1.5,p\n2,q\n3,p\n4,q\n5,p\n", "t.csv", {}, r"skip_rows=1 for \(x, y\)"),
        ("{}\n", "t.jsonl", {}, "no columns"),
        ("n;y\n1,234;p\n2,500;q\n", "t.csv", {}, r"n: 1,234 .*dataset.decimal"),
        ("n;y\n1.234;p\n2.500;q\n", "t.csv", {}, r"n: 1.234 .*dataset.decimal"),
        ("d,y\n01/02/2024,p\n03/04/2024,q\n", "t.csv", {}, r"01/02/2024 .*dataset.day_first"),
        (CLEAN, "t.csv", {"encoding": "ascii"}, "dataset.encoding"),
        (CLEAN, "t.csv", {"encoding": "klingon"}, "dataset.encoding"),
        (CLEAN, "t.csv", {"separator": "ab"}, "one character"),
        (CLEAN, "t.csv", {"format": "xml"}, "Choose from: text"),
        (CLEAN, "t.csv", {"decimal": "dot"}, "point, comma"),
        (CLEAN, "t.csv", {"date_format": "%Q"}, "date_format"),
        (CLEAN, "t.csv", {"names": ["a"]}, "1 names for 5"),
        (CLEAN, "t.xlsx", {}, "as a workbook"),
        (CLEAN, "t.parquet", {}, "Cannot read"),
        (CLEAN, "t.arff", {}, "as ARFF"),
        (CLEAN, "t.csv.gz", {}, "Cannot read"),
        (SAVINGS["t.csv.gz"][:-30], "t.csv.gz", {}, "Cannot read"),
        (SAVINGS["t.xlsx"], "t.csv", {}, "dataset.(format|encoding)"),
        (SAVINGS["t.xlsx"], "t.xlsx", {"sheet": "dta"}, "Its sheets: data"),
        (zipped(a="", b=""), "t.zip", {}, "holds 2 files"),
        ('{"a": 1}\n\n{"a": }\n', "t.jsonl", {}, "Line 3"),
        ("[1, 2]\n", "t.jsonl", {}, "one JSON object"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_refusals_name_the_cause(read, content, name, keys, message):
    with pytest.raises(InputError, match=message):
        read(content, name, **keys)


def test_misspelt_path(read, tmp_path):
    read(CLEAN, "churn.csv")
    with pytest.raises(InputError, match=r"does not exist\. Did you mean 'churn.csv'"):
        load_dataset(DatasetConfig(path=str(tmp_path / "chrun.csv")))


@given(
    st.lists(st.tuples(*[st.text('a ,"\n是', max_size=6)] * 3), min_size=1, max_size=40), st.integers(8, 60)
)
def test_blocks_give_what_was_written(rows, block):
    file = io.StringIO()
    csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows([("p", "q", "r"), *rows])
    file.seek(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK", block)
        patch.setattr(delimited, "BLOCK_PER_COLUMN", 1)
        cells = delimited.read_delimited(file, DatasetConfig(header=True, separator=",", skip_rows=0), ())
        found = [row for t in cells.batches for row in zip(*(c.to_pylist() for c in t.columns), strict=True)]
    assert found == [tuple(cell or None for cell in row) for row in rows]


@pytest.mark.parametrize("late", ["", "?", "NA", "unknown"])
def test_measurements_across_blocks(read, small_blocks, late):
    values = np.random.default_rng(0).normal(size=2000)
    cells = list(map(str, values))
    cells[100], cells[1500] = "", late
    values[[100, 1500]] = np.nan
    data = read("x,y\n" + "".join(f"{cell},{i % 2}\n" for i, cell in enumerate(cells)))
    np.testing.assert_array_equal(data.X.x, values)
    assert ("1 cell with no number" in data.reading.lines()[-1]) == (late == "unknown")


@pytest.mark.parametrize("late", ["007", "A1", "110101199003070011"])
def test_codes_that_show_themselves_in_a_later_block(read, small_blocks, late):
    cells = ["12345678901234", "7"] * 400 + [late] * 200
    assert read("x,y\n" + "".join(f"{cell},p\n" for cell in cells), target="y").X.x.tolist() == cells


def test_numbers_reach_the_engine_without_a_copy(read):
    X = read("id,a,b,y\n" + "".join(f"{i},{i % 7},{i / 3},{i % 2}\n" for i in range(300))).X
    assert list(X) == ["a", "b"] and np.shares_memory(Table(X).values, X.b.to_numpy())


def test_line_numbers_across_blocks(read, small_blocks):
    with pytest.raises(InputError, match="Line 3003 "):
        read("Title\nx,y\n" + "1,a\n" * 3000 + "1,2,a\n")
