import gzip

import numpy as np
import pytest

from shiftod.errors import InputError

BODY = "Chad,3.5,40.25,7.5\nPeru,12.5,9.75,8.25\nIraq,6.25,11.5,2.5\nFiji,8.5,2.25,30.5\n"
COUNTS = "Chad,35,4025,75\nPeru,125,975,825\nIraq,2625,115,25\nFiji,85,225,3050\n"


@pytest.mark.parametrize("body", [BODY, COUNTS], ids=["fractions", "counts"])
@pytest.mark.parametrize(
    "header",
    [
        "country,1952,1957,1962",
        "country,2021,2020,2019",
        ",1990,2000,2010",
        "country,2020Q1,2020Q2,2020Q3",
        "country,2020-01,2020-02,2020-03",
        "country,2020-01-31,2020-02-29,2020-03-31",
        "country,1/22/20,1/23/20,1/24/20",
        "country,202001,202002,202003",
        "country,01.2020,02.2020,03.2020",
        "country,area,2019,2020",
        "country,area,people,2020",
        "country,0-4,5-9,10-14",
        "Country Name,1500,1600,1700",
        "Land,2050,2075,2100",
        "sample_id,10,50,100",
    ],
)
def test_periods_head_columns(read, header, body):
    table = read("a.csv", f"{header}\n{body}")
    assert ([column.header for column in table.columns], len(table)) == (header.split(","), 4)


@pytest.mark.parametrize(
    "labels", [range(400, 480, 10), range(8), [1, 2, 5, 10, 20, 50, 100, 200], [1950, 1960, 1975, 1990, 2018]]
)
@pytest.mark.parametrize("title", ["", "Readings,2024\n\n", "Readings,,,\n"])
def test_an_axis_heads_columns_of_numbers_alone(read, labels, title):
    rows = np.random.default_rng(0).random((30, len(labels))).round(3).tolist()
    table = read("a.csv", title + "\n".join(",".join(map(str, row)) for row in [labels, *rows]))
    assert list(table.cells) == list(map(str, labels))


@pytest.mark.parametrize(
    "content",
    [
        "1950,1987\n1921,1999\n1960,2011\n1900,1945\n",
        "1,2,3\n4,5,6\n7,8,9\n2,3,4\n",
        BODY,
        BODY.replace("Chad", "Country"),
        "3,4,5\n1,5,2\n4,4,1\n5,1,5\n",
    ],
)
def test_a_first_row_like_the_rest_is_data(read, content):
    assert len(read("a.csv", content)) == 4


A_B = {"a": ["1.5", "2.5", "4.5"], "b": ["7", "3", "9"]}
ROWS = "1.5,7\n2.5,3\n4.5,9\n"


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("a,b\nkg,m/s\n" + ROWS, "units on line 2"),
        ("Trial 4\na,b\n[mm],(°C)\n" + ROWS, "units on line 3"),
        ("a,b\nKelvin,knots\n" + ROWS, "units on line 2"),
        ("a,b\n,%\n" + ROWS, "units on line 2"),
        ("a,b\ntonnes,tonnes\n" + ROWS, "units on line 2"),
        ("a,b\n---,---\n" + ROWS, "units on line 2"),
        ("Results, 2020\na,b\n" + ROWS, "1 title line skipped"),
        ("a, b\nkg,cm\n" + ROWS, "units on line 2"),
        ("Trial 4,\na,b\n" + ROWS, "1 title line skipped"),
        ("Station,Oslo\n\na,b\n" + ROWS, "1 title line skipped"),
        ("# site: Oslo, Norway, 2020\n" * 300 + "a,b\n" + ROWS, "300 title lines skipped"),
        ("a,b\n" + ROWS + "Source,World Bank\n", "1 footnote skipped"),
        ("a,b\n" + ROWS + "1) estimated,\nKälla: SCB,\n", "2 footnotes skipped"),
        ("a,b\n" + ROWS + "Source: World Bank\n", "1 footnote skipped"),
        ("a,b\n" + ROWS + "Source: World Bank, 2020\n", "1 footnote skipped"),
        ("a,b\n" + ROWS + ",\nNotes:,\n* provisional,\n", "2 footnotes skipped"),
        ("a,b\n" + ROWS + "\nAll rights reserved\n", "1 footnote skipped"),
        ("a,b\n" + ROWS + "(3 rows)\n", "1 footnote skipped"),
        ("a,b\n1.5,7,,\n  \n2.5,3\n,\n4.5,9,\n", "2 blank lines skipped"),
        ("  a    b\n1.5    7 \n2.5\t3\n4.5    9\n", "separated by spaces"),
        ('"a", "b"\n"1.5", "7"\n"2.5", "3"\n"4.5", "9"\n', "separated by commas"),
    ],
)
def test_what_surrounds_a_table_is_passed_over_and_told(read, content, note):
    table = read("a.csv", content)
    assert (table.cells, note in table.notes) == (A_B, True)


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        ("a,a,a_2\n1,2,3\n", {"a": ["1"], "a_3": ["2"], "a_2": ["3"]}),
        ("column_2,,x\n1,2,3\n4,6,5\n", {"column_2": ["1", "4"], "column_2_2": ["2", "6"], "x": ["3", "5"]}),
        ("a,b\nx\a,1\ny\0z,2\n", {"a": ["x\a", "y\0z"], "b": ["1", "2"]}),
        ('a\n""\n1\n""\n2\n\n3\n""\n\n', {"a": ["", "1", "", "2", "", "3", ""]}),
        (
            '"x" "y"\n"1" 2.5 "a  b"\n"2" NA "c \\"d\\""\n',
            {"column_1": ["1", "2"], "x": ["2.5", "NA"], "y": ["a  b", 'c "d"']},
        ),
        ("x\ty\nMazda\t21\t6\nFiat\t32\t4\n", {"column_1": ["Mazda", "Fiat"], "x": ["21", "32"], "y": ["6", "4"]}),
        ('"x"\n"1" 250\n"2" 350\n"3" 150\n', {"column_1": ["1", "2", "3"], "x": ["250", "350", "150"]}),
        ('a\tb\n"Big" Al\t1\n5" nail\t2\n', {"a": ['"Big" Al', '5" nail'], "b": ["1", "2"]}),
        ("a,b,c\nx,1,2\ny,3,4\nOslo,,\n", {"a": ["x", "y", "Oslo"], "b": ["1", "3", ""], "c": ["2", "4", ""]}),
        ('a,b\n"C:\\dir\\",1\n"x",2\n', {"a": ["C:\\dir\\", "x"], "b": ["1", "2"]}),
    ],
)
def test_cells(read, content, cells):
    assert read("a.csv", content).cells == cells


def test_lines_count_past_blank_lines_and_tall_cells(read):
    assert read("a.csv", 'Title\n\na,b\n"x\r\ny",1\n\nz,2,\n"p\nq",3\nw,4\n').lines.tolist() == [4, 7, 8, 10]


def test_any_separator_can_be_named(read):
    assert read("a.csv", 'a§b\n"x§y"§1\nz§2\n', sep="§").cells == {"a": ["x§y", "z"], "b": ["1", "2"]}


def names(*words, count=40):
    return "name,n\n" + "".join(f"{word},{at}.5\n" for at, word in enumerate(["Oslo"] * count + list(words)))


@pytest.mark.parametrize(
    ("words", "encoding", "told"),
    [
        (["Łódź", "東京"], "utf-8", "UTF-8"),
        (["Rome"], "ascii", "UTF-8"),
        (["Łódź"], "utf-8-sig", "UTF-8-SIG"),
        (["Łódź"], "utf-16", "UTF-16"),
        (["Łódź"], "utf-16-be", "UTF-16-BE"),
        (["+AGE-", "\x1b$B"], "ascii", "UTF-8"),
        *(([word], "cp1252", "Windows-1252") for word in ["café", "Ærø", "£5", "m²", "„groß“", "«\xa0été\xa0»"]),
        (["Zürich", "São Paulo", "5 €"] * 50, "cp1252", "Windows-1252"),
    ],
)
def test_encodings_need_no_option(read, words, encoding, told):
    table = read("a.csv", names(*words).encode(encoding))
    assert (table.cells["name"][40:], table.notes[0]) == (words, told)


def test_one_accent_far_down(read):
    assert read("a.csv", names("café", count=40_000).encode("cp1252")).cells["name"][-1] == "café"


def test_a_named_encoding_is_obeyed(read):
    assert read("a.csv", names("Łódź").encode("cp1250"), encoding="cp1250").cells["name"][-1] == "Łódź"
    assert read("a.csv", names("é").encode(), encoding="latin-1").cells["name"][-1] == "Ã©"


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        *(
            ("a.csv", names(word).encode() + b"caf\xe9,1\n", {}, "line 43: the byte 0xe9")
            for word in ["ü", "Łódź", "東京", "Σ", "😀"]
        ),
        ("a.csv", names("é").encode("cp1252"), {"encoding": "utf-8"}, "line 42: the byte 0xe9 is not utf-8"),
        ("a.csv", names("é").encode("utf-16") + b"\0\xd8x\0", {"encoding": "utf-16"}, "line 43"),
        ("a.csv", names().encode("utf-16"), {"encoding": "utf-8"}, "line 1"),
        ("a.csv", names("x").encode(), {"encoding": "utf-16"}, "utf-16"),
        ("a.csv", names(), {"encoding": "nosuch"}, "Unknown encoding"),
        ("a.csv", "a,b\n1,2\n3,4\n5,6\nOslo\n", {}, "line 5 has 1 cell"),
        ("a.csv", "Kiel,2020\nOslo,1200\nRome,3000\nBern,15\n", {}, "could be a header or data"),
        ("a.yaml", "a:\n- x\n- y\n- z\n", {}, "no format that is known"),
        ("a.xml", "<a>\n<b>1 2</b>\n<b>3 4</b>\n</a>", {}, "no format that is known"),
        ("a.csv.gz", gzip.compress(names().encode())[:-20], {}, "gzip"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_refusals(read, name, content, options, message):
    with pytest.raises(InputError, match=message):
        read(name, content, **options)


def test_dashes_under_the_header_are_units(read):
    assert read("a.csv", "country,a,b,c\n,-,,-\n" + BODY).lines.tolist() == [3, 4, 5, 6]


def test_two_years_head_columns_of_counts(read):
    assert len(read("a.csv", "country,1999,2000\nChad,745,2666\nPeru,37737,80488\nIraq,2122,2137\n")) == 3


def test_an_unknown_ending_is_told(read):
    assert "taken for text" in read("a.xls", "a\tb\n1\t2\n").notes[0]
    assert "taken for text, which the ending .out" in read("a.out", "a,b\n" + ROWS).notes[0]


@pytest.mark.parametrize(
    ("header", "is_used"),
    [
        *((header, True) for header in ["NO,NO2", "NO,x", "no,yes", "Roadside NO,x", "Index,x", "key,x", "ID,OD"]),
        *((header, True) for header in ["Mach number,x", "PodNumber,x", "Votes no,x", "copy_number,x"]),
        *((header, False) for header in ["Order No,x", "ORDER_NO,x", "id,x", "Store number,x", "zip,x"]),
    ],
)
def test_a_measurement_may_be_named_like_a_code(features, header, is_used):
    rows = np.random.default_rng(0).integers(1, 300, (50, 2))
    found = features("a.csv", header + "\n" + "".join(f"{a},{b}\n" for a, b in rows))
    assert len(found.used) == 1 + is_used


def test_numbers_may_share_a_unit(features):
    found = features("a.csv", "length;load\n39,1 mm;5 kg\n;700 g\n2 mm;1 kg\n4 mm;2 kg\n")
    np.testing.assert_array_equal(found.X, [[39.1], [np.nan], [2], [4]])
    assert found.left_out == {"load": "text"}


def test_wide_digits_are_digits(features):
    assert features("a.csv", "a,b\n1,5\n4,１２．５\n2,7\n").X[:, 1].tolist() == [5, 12.5, 7]


def test_numbers_in_order_under_no_are_identifiers(features):
    assert features("a.csv", "No,x\n1,5.5\n2,3.5\n7,4.5\n").left_out == {"No": "identifiers"}


def test_a_percentage_is_no_row_counter(features):
    found = features("a.csv", "share,x\n" + "".join(f"{10 + row}%,{row * row}.5\n" for row in range(10)))
    assert found.left_out == {}


def test_whole_numbers_in_order_over_fractions_are_not_taken_for_data(read):
    rows = np.random.default_rng(0).normal(50, 30, (20, 3)).round(2)
    with pytest.raises(InputError, match="could be a header or data"):
        read("a.csv", "mouse,10,50,100\n" + "".join(f"m{at},{a},{b},{c}\n" for at, (a, b, c) in enumerate(rows)))


@pytest.mark.parametrize("row", ["<0.5,<0.1", "inf,-inf", "N/D,N/D"])
def test_a_first_row_of_bad_values_is_no_row_of_units(read, row):
    assert len(read("a.csv", f"a,b\n{row}\n{ROWS}")) == 4


@pytest.mark.parametrize("units", [",m,1,kg", "yyyy-mm-dd,fathoms,Celsius,percent"])
def test_units_beside_a_column_of_text(read, units):
    assert "units on line 2" in read("a.csv", f"when,a,b,c\n{units}\n{BODY}").notes


@pytest.mark.parametrize(
    "content",
    [
        "film,a,b,c\n" + BODY + "End of Days,NA,NA,NA\n",
        "player,a,b,c\n" + BODY + "#13,,,\n",
        "a,b,remark\n1.5,7,x\n2.5,3,y\n4.5,9,x\n3.5,1,y\n,,did not show up\n",
    ],
)
def test_a_last_row_with_gaps_is_no_footnote(read, content):
    assert len(read("a.csv", content)) == 5


def test_a_table_of_text_may_have_a_footnote(read):
    assert len(read("a.csv", "name,city\nAl,Oslo\nBo,Rome\nCy,Bern\nSource: UN\n")) == 3


def test_settings_above_a_header_are_titles(read):
    assert len(read("a.csv", "Station,Oslo\nLat,59.9\nLon,10.7\n\nday,a,b\n" + "x,1.5,7\ny,2.5,3\n" * 4)) == 8


def test_one_column_of_text_from_r(read):
    assert read("a.txt", '"vote"\n"1" "did not"\n"2" "did"\n"3" "did"\n').cells["vote"] == ["did not", "did", "did"]
