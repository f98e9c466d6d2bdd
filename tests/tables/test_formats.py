import gzip
import io
import json
import struct
import zipfile
from datetime import date
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet
from scipy import sparse
from scipy.io import savemat

from shiftod.errors import InputError
from shiftod.tables.read import source

CELLS = {"name": ["a", "b", "c"], "size": [1.5, None, 4.0], "count": [7, 3, 9]}
FRAME = pd.DataFrame(CELLS)
ROWS = [list(CELLS), *zip(*CELLS.values(), strict=True)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("a.json", FRAME.to_json(orient=way)) for way in ["records", "columns", "index", "split"]),
        ("a.json", FRAME.to_json(orient="table", index=False)),
        *((name, FRAME.to_json(orient="records", lines=True)) for name in ["a.json", "a.jsonl", "a.ndjson", "a.txt"]),
        ("a.json", "\ufeff" + json.dumps(CELLS, indent=2)),
        ("a.json", json.dumps(ROWS)),
        ("a.json", json.dumps({"page": 1, "results": json.loads(FRAME.to_json(orient="records"))})),
        ("a.json.gz", gzip.compress(FRAME.to_json(orient="records").encode(), mtime=0)),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_json_in_its_usual_shapes(read, name, content):
    assert read(name, content).cells == CELLS


def test_nested_json(read):
    table = read("a.jsonl", '{"size": {"w": 1, "h": 2}, "tags": ["é", 1]}\n\n{"size": {"w": 3}, "id": "007"}\n')
    assert table.cells == {"size.w": [1, 3], "size.h": [2, None], "tags": ['["é", 1]', None], "id": [None, "007"]}
    assert table.lines.tolist() == [1, 3]


ARFF = r"""% a comment
@RELATION 'a b'
@attribute 'driver\'s age' numeric % years
@attribute name string
@attribute	kind {5, 'x y'}
@attribute day date "yyyy-MM-dd"
@data
31,'O\'Brien','x y',2020-01-02 % a comment, after a row
?, "50% \"off\"\n", 5, ?, {2}
{1 '?', 3 2021-03-04}
"""


def test_arff_as_weka_reads_it(read):
    table = read("a.arff", ARFF)
    assert table.cells == {
        "driver's age": ["31", None, "0"],
        "name": ["O'Brien", '50% "off"\n', "?"],
        "kind": ["x y", "5", "5"],
        "day": ["2020-01-02", None, "2021-03-04"],
    }
    assert (table.lines.tolist(), table.column("kind").role) == ([8, 9, 10], "categories")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '[{"a": 1},\n{"a": }]', "line 2 is not JSON"),
        ("a.jsonl", '{"a": 1}\n{"a": 2}\n{"a"', "line 3 is not JSON"),
        ("a.json", '{"a": 1, "b": "x"}', "no one table"),
        ("a.json", "[[1, 2], [3]]", "row 2"),
        ("a.arff", ARFF + "1,x\n", "line 11 has 2 cells"),
        ("a.arff", ARFF + "1,'x,5,?\n", "line 11: a quote"),
        ("a.arff", ARFF + "{9 1}\n", "line 11"),
    ],
    ids=range(7),
)
def test_refusals(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def save_ods(rows, repeats=1):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return (
            f'<table:table-cell office:value-type="float" office:value="{value}"/>' if value else "<table:table-cell/>"
        )

    body = "".join(
        f'<table:table-row table:number-rows-repeated="{repeats}">{"".join(map(cell, row))}</table:table-row>'
        for row in rows
    )
    with zipfile.ZipFile("a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml", f'<office:spreadsheet><table:table table:name="S">{body}</table:table></office:spreadsheet>'
        )


def save_xlsx(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("a.xlsx")


def save_xls(rows):
    book = pytest.importorskip("xlwt").Workbook()
    sheet = book.add_sheet("S")
    for line, row in enumerate(rows):
        for place, value in enumerate(row):
            sheet.write(line, place, value)
    book.save("a.xls")


@pytest.mark.parametrize(("name", "save"), [("a.xlsx", save_xlsx), ("a.xls", save_xls), ("a.ods", save_ods)])
def test_workbooks(read, name, save):
    save([["Stock"], [None], ROWS[0], [None, "cm", "pcs"], *ROWS[1:], [None], ["Source: our count"]])
    table = read(name)
    assert (table.cells, table.lines.tolist()) == (CELLS, [5, 6, 7])


def test_a_sheet_with_years_and_dates_as_headers_and_an_error(read):
    save_xlsx([["city", 2019, 2020, date(2021, 1, 1)], ["a", 1.5, 2, 3], ["b", 4.5, "#DIV/0!", 1], ["c", 3, 8, 2]])
    cells = read("a.xlsx").cells
    assert (list(cells), cells["2020"]) == (["city", "2019", "2020", "2021-01-01"], ["2", "#DIV/0!", "8"])


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])  # one saves no value, the other 0
def test_formulas_never_saved_are_named(features, engine):
    FRAME.assign(twice=["=C2*2", "=C3*2", "=C4*2"]).to_excel("a.xlsx", index=False, engine=engine)
    assert features("a.xlsx").left_out["twice"].startswith("formulas with no saved values")
    with pytest.raises(InputError, match='"twice" has only formulas'):
        features("a.xlsx", columns=["twice"])
    FRAME.assign(count=[7, "=1+2", 9]).to_excel("a.xlsx", index=False, engine=engine)
    assert '1 cell of "count" left empty, being formulas' in features("a.xlsx").table.notes[-1]


def test_a_sheet_of_notes_is_passed_over(read):
    def save(other):
        with pd.ExcelWriter("a.xlsx", engine="openpyxl") as book:
            other.to_excel(book, sheet_name="Other", index=False)
            FRAME.to_excel(book, sheet_name="Data", index=False)

    save(FRAME[["name"]])
    assert read("a.xlsx").cells == CELLS
    save(FRAME)
    with pytest.raises(InputError, match="--sheet"):
        read("a.xlsx")


def test_saved_formulas_are_their_values(read):
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "a")
        for line, value in enumerate([4, 0, 2.5], 1):
            sheet.write_formula(line, 0, f"={value}", value=value)
    assert read("a.xlsx").cells == {"a": [4, 0, 2.5]}


X = np.array([[1.5, 0], [0, 4], [5, 6]])


def save_mat73(is_sparse):
    with h5py.File("a.mat", "w", userblock_size=512) as file:
        file["y"] = [[0.0, 0, 1]]
        if is_sparse:
            group, columns = file.create_group("X"), sparse.csc_array(X)
            group.update(data=columns.data, ir=columns.indices, jc=columns.indptr)
            group.attrs["MATLAB_sparse"] = len(X)
        else:
            file["X"] = X.T
    with Path("a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("version", [5, 7.3])
def test_matlab(read, version, is_sparse):
    if version == 5:
        savemat("a.mat", {"X": sparse.csc_array(X) if is_sparse else X, "y": [0, 0, 1]})
    else:
        save_mat73(is_sparse)
    assert list(read("a.mat").cells.values()) == [*X.T.tolist(), [0, 0, 1]]


def test_a_folder_of_parquet(read):
    for year, part, cells in (2023, 10, {"a": [3]}), (2023, 2, {"a": [1, 2]}), (2024, 0, {"a": [4.5], "b": ["x"]}):
        (folder := Path(f"parts/year={year}")).mkdir(parents=True, exist_ok=True)
        parquet.write_table(pa.table(cells), folder / f"part-{part}.parquet")
    Path("parts/_SUCCESS").touch()
    assert read("parts").cells == {"a": [1, 2, 3, 4.5], "b": [None] * 3 + ["x"], "year": [2023] * 3 + [2024]}
    Path("parts/notes.txt").touch()
    with pytest.raises(InputError, match="not of Parquet files alone"):
        read("parts")


def pack(name):
    """Save a table that takes 8 MB in memory, and far less in its file."""
    zeros = np.zeros((2**19, 2), np.int8)
    if name == "a.npz":
        np.savez_compressed(name, X=zeros)
    elif name == "a.mat":
        savemat(name, {"X": sparse.csc_array(zeros)}, do_compression=True)
    elif name == "hdf5.mat":
        with h5py.File(name, "w") as file:
            file.create_dataset("X", zeros.shape, float)
    elif name == "a.csv.gz":
        Path(name).write_bytes(gzip.compress(b"0,0\n" * 2**21))
    elif name == "joined.csv.gz":  # states only its last part's size
        Path(name).write_bytes(gzip.compress(b"0,0\n" * 2**17) * 16)
    elif name in ("a.xlsx", "a.ods"):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("content.xml", b" " * 2**23)
    elif name == "repeats.ods":
        save_ods([[1, 2]], 2**19)
        Path("a.ods").rename(name)
    elif name == "corners.xlsx":
        with xlsxwriter.Workbook(name) as book:
            (sheet := book.add_worksheet()).write("A1", 1)
            sheet.write("XFD1048576", 1)
    elif name == "text.parquet":
        parquet.write_table(pa.table({"a": ["x" * 2**13] * 2**10}), name)
    elif name == "parts":  # each within the limit
        Path(name).mkdir()
        for part in range(8):
            parquet.write_table(pa.table({"a": zeros[: 2**17, 0]}), f"parts/{part}.parquet")
    else:
        parquet.write_table(pa.table({"a": zeros.ravel()}), name)


PACKED = (
    "a.npz a.mat hdf5.mat a.csv.gz joined.csv.gz a.xlsx a.ods repeats.ods corners.xlsx a.parquet text.parquet parts"
)


@pytest.mark.parametrize("name", PACKED.split())
def test_a_file_that_unpacks_past_the_limit_is_refused(read, monkeypatch, name):
    monkeypatch.setattr(source, "LARGEST_FILE", 2**22)
    pack(name)
    with pytest.raises(InputError, match="the limit for one file"):
        read(name)


def test_the_size_is_taken_from_metadata(read):
    """Neither file has the bytes that it states, so unpacking would give another error."""
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "|i1", "fortran_order": False, "shape": (2**29,)}
    )
    with zipfile.ZipFile("a.npz", "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    Path("a.csv.gz").write_bytes(b"\x1f\x8b" + bytes(2**22) + struct.pack("<I", 2**31 + 5))
    for name in "a.npz", "a.csv.gz":
        with pytest.raises(InputError, match="the limit for one file"):
            read(name)


def test_the_index_of_a_json_table_is_no_feature(features):
    found = features("a.json", FRAME.set_axis([70, 12, 45]).to_json(orient="table"))
    assert [column.name for column in found.used] == ["size", "count"]


def test_json_records_may_lie_deeper(read):
    records = json.loads(FRAME.to_json(orient="records"))
    assert read("a.json", json.dumps({"meta": {"n": 3}, "data": {"items": records}})).cells == CELLS


def test_json_rows_are_known_without_an_ending(read):
    assert read("a", json.dumps(ROWS, indent=1)).cells == CELLS


def test_a_nested_key_does_not_overwrite_one_with_a_dot(read):
    assert read("a.json", '[{"a": {"b": 1}, "a.b": 9}]').cells == {"a": ['{"b": 1}'], "a.b": [9]}


def test_a_column_of_lists_is_text_but_no_labels(features):
    FRAME.assign(tags=[["a"], ["b", "c"], []]).to_parquet("a.parquet")
    assert features("a.parquet", text="tags").X.tolist() == ['["a"]', '["b", "c"]', "[]"]
    with pytest.raises(InputError, match="is not a label"):
        features("a.parquet", label="tags")


def test_a_sheet_of_unsaved_formulas_alone_names_the_cause(read):
    book = openpyxl.Workbook()
    for row in [["a", "b"], *[["=1+2", "=2+3"]] * 5]:
        book.active.append(row)
    book.save("a.xlsx")
    with pytest.raises(InputError, match="formulas with no saved values"):
        read("a.xlsx")
