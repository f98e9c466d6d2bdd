import csv
import gzip
import io
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from shiftod.errors import InputError

SIZES = [1.5, 2.5, 4.5]
LETTERS = list("ab Zé€,;|\t\"'\n<&_\\")


def sheet(path):
    return list(openpyxl.load_workbook(path).active.iter_cols())


def random_rows(rng):
    """A header, and rows of text, whole numbers, floats with gaps, codes and dates."""
    rows = [
        [
            "w" + "".join(rng.choice(LETTERS, rng.integers(6))) + "z",
            int(rng.integers(-(10**12), 10**12)),
            None if row and rng.random() < 0.1 else float(rng.normal() * 10.0 ** rng.integers(-8, 14)),
            f"{rng.integers(999):06}",
            date(2020, 1, 1) + timedelta(int(rng.integers(999))),
        ]
        for row in range(rng.integers(5, 40))
    ]
    return [["wörd", "count", "size, net", "code", "day"], *rows]


def as_csv(rows, separator=",", decimal=".", **options):
    writer = csv.writer(text := io.StringIO(), delimiter=separator, **options)
    writer.writerows(
        [repr(cell).replace(".", decimal) if isinstance(cell, float) else cell for cell in row] for row in rows
    )
    return text.getvalue()


@pytest.mark.parametrize("seed", range(60))
def test_any_dialect_comes_back_byte_for_byte(convert, seed):
    rng = np.random.default_rng(seed)
    choices = (
        ",;\t|",
        ".,",
        [csv.QUOTE_MINIMAL, csv.QUOTE_ALL],
        ["\n", "\r\n"],
        ["utf-8", "utf-8-sig", "utf-16", "cp1252"],
    )
    separator, decimal, quoting, line_end, encoding = (each[rng.integers(len(each))] for each in choices)
    content = as_csv(random_rows(rng), separator, decimal, quoting=quoting, lineterminator=line_end).encode(encoding)
    assert convert("a.csv", "b.csv", content).read_bytes() == content
    assert gzip.decompress(convert("a.csv", "b.csv.gz").read_bytes()) == content


def test_a_byte_order_is_kept(convert):
    content = "\ufeffa\n1.5\n2.5\n4.5\n".encode("utf-16-be")
    assert convert("a.csv", "b.csv", content).read_bytes() == content


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("first", [".csv", ".tsv", ".csv.gz", ".xlsx", ".parquet"])
@pytest.mark.parametrize("last", [".xlsx", ".parquet"])
def test_values_outlast_any_chain_of_formats(convert, seed, first, last):
    rows = random_rows(np.random.default_rng(seed))
    path = convert(convert(convert("a.csv", "b.parquet", as_csv(rows)), f"c{first}"), f"d{last}")
    if last == ".xlsx":
        found = [[cell.value.date() if cell.is_date else cell.value for cell in column] for column in sheet(path)]
    else:
        found = [[name, *cells] for name, cells in parquet.read_table(path).to_pydict().items()]
    assert found == [list(column) for column in zip(*rows, strict=True)]


@pytest.mark.parametrize(
    ("name", "content", "out", "written"),
    [
        (
            "a.csv",
            "\ufeffa;b\r\n39,1;x\r\n2;y\r\n3;z\r\n",
            "b.csv",
            "\ufeffa;b;new\r\n39,1;x;-0,6\r\n2;y;1\r\n3;z;2\r\n",
        ),
        ("a.csv", "a;b\n39,1;x\n2;y\n3;z\n", "b.tsv", "a\tb\tnew\n39,1\tx\t-0,6\n2\ty\t1\n3\tz\t2\n"),
        ("a.tsv", "a\tb\n9.1\tx,\n2\ty\n3\tz\n", "b.csv", 'a,b,new\n9.1,"x,",-0.6\n2,y,1\n3,z,2\n'),
        ("a.csv", "a\r39,1\r2\r3,5\r", "b.csv", "a;new\r39,1;-0,6\r2;1\r3,5;2\r"),
        (
            "a.txt",
            '"a" "b"\n"1" 9.1 "x"\n"2" 2 NA\n"3" 3 "z"\n',
            "b.txt",
            '"a" "b" "new"\n"1" 9.1 "x" -0.6\n"2" 2 NA 1\n"3" 3 "z" 2\n',
        ),
        ("a.txt", "=1+1\nab\nac\n", "b.csv", "column_1,new\n'=1+1,-0.6\nab,1\nac,2\n"),
    ],
)
def test_added_columns_follow_the_dialect(convert, name, content, out, written):
    assert convert(name, out, content, {"new": [-0.6, 1, 2]}).read_bytes().decode() == written


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "1.5,,7\n2.5,,3\n4.5,,9\n"),
        ("a.csv", "a,a\nkg,m\n1.5,7\n2.5,3\n4.5,9\n"),
        ("a.csv", 'a\n1.5\n""\n2.5\n4.5\n'),
        ("a.csv", 'a\n"Oslo, Norway"\nRome\nBern\n'),
        ("a.txt", 'Oslo, Norway\n"Rome\n\nBern\n'),
    ],
)
def test_a_table_that_gains_no_column_keeps_its_shape(convert, name, content):
    assert convert(name, f"copy-{name}", content).read_text() == content


@pytest.mark.parametrize(
    ("texts", "value", "number_format"),
    [
        (["12", "NA", "7"], 12, "General"),
        (["000123", "000124", "100000"], "000123", "General"),
        (["+4712345678", "+4712345679", "+4712345670"], "+4712345678", "General"),
        (["12345678901234567890123", "1", "2"], "12345678901234567890123", "General"),
        (['"$1,200.50"', "$3.25", "$4.00"], 1200.5, '"$"#,##0.00'),
        (["12E3", "13E4", "14E5"], "12E3", "General"),
        (["$5", "€6", "$7"], "$5", "General"),
        (["7.0%", "12.5%", "3.1%"], 0.07, "0.0%"),
        (["TRUE", "FALSE", "TRUE"], True, "General"),
        (["01.02.2024", "02.02.2024", ""], date(2024, 2, 1), "yyyy-mm-dd"),
        (["1/2/2024", "1/13/2024", "1/14/2024"], date(2024, 1, 2), "yyyy-mm-dd"),
        (["1/2/2024", "1/3/2024", "1/4/2024"], "1/2/2024", "General"),
        (["2024-02-01 10:30:00"] * 3, datetime(2024, 2, 1, 10, 30), "yyyy-mm-dd hh:mm:ss"),
    ],
)
def test_text_gets_the_type_that_it_spells(convert, texts, value, number_format):
    content = "a,size\n" + "".join(f"{text},{size}\n" for text, size in zip(texts, SIZES, strict=True))
    stored = parquet.read_table(convert("a.csv", "b.parquet", content, columns=["size"]))["a"][0].as_py()
    assert (stored, type(stored)) == (value, type(value))
    cell = sheet(convert("a.csv", "b.xlsx", columns=["size"]))[0][1]
    assert (cell.value.date() if type(value) is date else cell.value, cell.number_format) == (value, number_format)


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        (Decimal("12.50"), 12.5),
        (Decimal("1234567890.123456789"), "1234567890.123456789"),
        (2**62 + 1, str(2**62 + 1)),
        (0.1 + 0.2, 0.1 + 0.2),
        (-np.inf, "-inf"),
        (np.nan, None),
        (date(2024, 2, 1), datetime(2024, 2, 1)),
        (date(1900, 2, 1), datetime(1900, 2, 1)),
        (date(1854, 8, 19), "1854-08-19"),
        (pd.Timestamp("2024-02-01 10:30", tz="Europe/Oslo"), datetime(2024, 2, 1, 10, 30)),
        (time(10, 30), time(10, 30)),
        (timedelta(2.5), timedelta(2.5)),
        ("007", "007"),
        ("=1+1", "=1+1"),
        ([1, 2], "[1, 2]"),
    ],
    ids=str,
)
def test_parquet_to_xlsx(convert, stored, shown):
    parquet.write_table(pa.table({"a": [stored, None, stored], "size": SIZES}), "a.parquet")
    cells = sheet(convert("a.parquet", "b.xlsx", columns=["size"]))[0]
    assert [cell.value for cell in cells] == ["a", shown, None, shown]
    assert cells[1].data_type != "f"


def test_control_characters_outlast_xlsx(convert, read):
    texts = ["a\0\a\x1b", " _x0041_x0042_ ", "b\r\nc"]
    parquet.write_table(pa.table({"a": texts, "size": SIZES}), "a.parquet")
    assert read(convert("a.parquet", "b.xlsx")).cells["a"] == texts


def test_a_sheet_keeps_each_cells_type_and_format(convert):
    book = openpyxl.Workbook()
    book.active.title = "Stock"
    rows = [
        [("share", "General"), ("mixed", "General"), ("zip", "General"), (date(2024, 1, 1), "mmm-yy")],
        [(0.125, "0.0%"), ("12", "General"), (123, "00000"), (1.5, '0.00 "€"')],
        [(9.0, "0.0%"), (3, "General"), (124, "00000"), (2.5, "0.00")],
        [(0.5, "0%"), (date(2024, 2, 1), "d/m/yy"), (10_125, "00000"), (4.5, '"$"0.00')],
        [(0.25, "0%"), (True, "General"), (126, "00000"), (3.5, "General")],
    ]
    for line, row in enumerate(rows, 1):
        for place, (value, number_format) in enumerate(row, 1):
            book.active.cell(line, place, value).number_format = number_format
    book.save("a.xlsx")
    path = convert("a.xlsx", "b.xlsx", kept=np.array([True, False, True, True]), columns=["share"])
    before, after = (
        [[(cell.value, cell.number_format) for cell in column] for column in sheet(each)] for each in ("a.xlsx", path)
    )
    assert after == [column[:2] + column[3:] for column in before]
    assert openpyxl.load_workbook(path).sheetnames == ["Stock"]
    assert convert("a.xlsx", "b.csv", columns=["share"]).read_text().splitlines()[1] == "0.125,12,00123,1.5"


def test_text_from_a_sheet_is_no_formula_in_csv(convert):
    frame = pd.DataFrame({"=a": ["=1+1", "@x", "-5"], "size": [-1.5, 2, 3]})
    frame.to_excel(
        "a.xlsx", index=False, engine="xlsxwriter", engine_kwargs={"options": {"strings_to_formulas": False}}
    )
    assert convert("a.xlsx", "b.csv", columns=["size"]).read_text() == "'=a,size\n'=1+1,-1.5\n'@x,2\n-5,3\n"


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([907, 113, 542], name="customer"),
        pd.Index([907, 113, 542]),
        pd.RangeIndex(100, 106, 2, name="customer"),
        pd.RangeIndex(5, 8),
        pd.date_range("2024", periods=3, tz="UTC"),
        pd.MultiIndex.from_tuples([("a", 9), ("a", 2), ("b", 5)], names=["shop", None]),
    ],
    ids=lambda index: type(index).__name__,
)
def test_a_pandas_index_is_kept_and_not_scored(convert, features, index):
    kinds = {"size": "float32", "count": "Int16", "kind": "category"}
    frame = pd.DataFrame({"size": SIZES, "count": [7, None, 2], "kind": list("xyx")}, index).astype(kinds)
    frame.to_parquet("a.parquet")
    assert [column.name for column in features("a.parquet").used] == ["size", "count"]
    found = pd.read_parquet(
        convert("a.parquet", "b.parquet", added={"new": [1, 5, 2]}, kept=np.array([True, False, True]))
    )
    pd.testing.assert_frame_equal(found, frame.iloc[[0, 2]].assign(new=[1, 2]), check_freq=False)
    assert convert("a.parquet", "b.csv").read_text().split("\n")[0].endswith(",size,count,kind")


def test_periods_are_written_as_they_show(convert):
    pd.DataFrame({"size": SIZES}, pd.period_range("2024", periods=3, freq="Q")).to_parquet("a.parquet")
    assert convert("a.parquet", "b.csv").read_text() == ",size\n2024Q1,1.5\n2024Q2,2.5\n2024Q3,4.5\n"


def test_string_views(convert, features):
    table = pa.table(
        {
            "name": pa.array(["a", "b", "c"], pa.string_view()),
            "tags": pa.array([["x"], [], None], pa.list_(pa.string_view())),
            "size": SIZES,
        }
    )
    try:
        parquet.write_table(table, "a.parquet")
    except pa.ArrowNotImplementedError:
        pytest.skip("this pyarrow cannot write string views")
    assert features("a.parquet", text="name").X.tolist() == ["a", "b", "c"]
    assert parquet.read_table(convert("a.parquet", "b.parquet", kept=np.ones(3, bool))).equals(table)


@pytest.mark.parametrize(
    ("text", "message"),
    [("x" * 40_000, "32,767 characters"), ("😀" * 20_000, "32,767"), ("a\uffff", "U.FFFF")],
    ids=range(3),
)
def test_a_cell_that_xlsx_cannot_hold(convert, text, message):
    with pytest.raises(InputError, match=f'line 3, column "a".*{message}'):
        convert("a.csv", "b.xlsx", f"a,size\nx,1.5\n{text},2.5\ny,4.5\n")
    assert [path.name for path in Path().iterdir()] == ["a.csv"]


def test_text_stays_quoted_where_the_first_rows_all_needed_it(convert):
    states = ["New South Wales"] * 300 + ["Victoria"]
    content = '"state" "x"\n' + "".join(f'"{row + 1}" "{state}" {row}.5\n' for row, state in enumerate(states))
    assert convert("a.txt", "b.txt", content).read_text() == content


def test_exact_decimals_get_no_exponent(convert):
    parquet.write_table(pa.table({"d": [Decimal("0.00000000"), Decimal("0.00000001"), Decimal(2)]}), "a.parquet")
    assert convert("a.parquet", "b.csv").read_text().split() == ["d", "0.00000000", "0.00000001", "2.00000000"]


def test_a_separator_at_the_end_of_each_line_is_kept(convert):
    content = b"name;a;b;\r\nx;1,5;7;\r\ny;2,5;;\r\nz;4,5;9;\r\n"
    assert convert("a.csv", "b.csv", content).read_bytes() == content
