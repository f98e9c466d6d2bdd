"""A small table of sales with one wrong price, and the ways in which people save it."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd

WRONG, GAP = 41, 7


def sales(n=200):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "Order": [f"{number:06}" for number in rng.permutation(900)[:n]],
            "Date": pd.date_range("2024-01-01", periods=n).strftime("%Y-%m-%d"),
            "Région": rng.choice(["NA", "Zürich", "São Paulo"], n),
            "Price": rng.normal(230, 20, n).round(2),
            "Weight": rng.normal(1200, 300, n).round(1),
            "Share": rng.uniform(5, 30, n).round(1),
        }
    )
    table.loc[WRONG, "Price"], table.loc[GAP, "Weight"] = 2400.5, np.nan
    return table


def spelled(table, spell):
    numbers = table.select_dtypes(float)
    return table.assign(**numbers.map(spell, na_action="ignore"))


def text(table, **options):
    return table.to_csv(index=False, lineterminator="\n", **options)


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(".,", ",."))


TEXTS = {
    "semicolons": lambda table: text(table, sep=";", decimal=","),
    "german_thousands": lambda table: text(spelled(table, german), sep=";"),
    "quoted_decimal_commas": lambda table: text(spelled(table, german)),
    "french_spaces": lambda table: text(spelled(table, lambda x: german(x).replace(".", "\u202f") + " €"), sep=";"),
    "tabs": lambda table: text(table, sep="\t"),
    "bars": lambda table: text(table, sep="|"),
    "spaces": lambda table: text(table, sep=" ", na_rep="NA"),
    "dollars": lambda table: text(spelled(table, "${:,.2f}".format)),
    "percent": lambda table: text(table.assign(Share=table["Share"].map("{}%".format))),
    "title": lambda table: "Sales, first half\nExported:,2024\n\n" + text(table),
    "padded_title": lambda table: "Sales,,,,,\n,,,,,\n" + text(table),
    "excel_hint": lambda table: "sep=;\n" + text(table, sep=";"),
    "empty_rows": lambda table: "\n" + text(table).replace("\n", "\n\n,,,,,\n", 9) + "\n\n",
    "padded_cells": lambda table: text(table).replace(",", " , "),
    "trailing_commas": lambda table: text(table).replace("\n", ",\n"),
    "other_dates": lambda table: text(table.assign(Date=pd.to_datetime(table["Date"]).dt.strftime("%d.%m.%Y"))),
    "compact_dates": lambda table: text(table.assign(Date=table["Date"].str.replace("-", ""))),
    "crlf": lambda table: text(table).replace("\n", "\r\n"),
    "cr": lambda table: text(table).replace("\n", "\r"),
    "no_header": lambda table: text(table, header=False),
}
WAYS = [*TEXTS, "utf-8-sig", "cp1252", "utf-16", "gzip", "xlsx", "parquet", "index"]


def save(table, way):
    path = Path(f"ventes d'été.{ {'gzip': 'csv.gz', 'xlsx': 'xlsx', 'parquet': 'parquet'}.get(way, 'csv') }")
    if way == "xlsx":
        table.assign(Date=pd.to_datetime(table["Date"])).to_excel(path, index=False, startrow=2, startcol=1)
    elif way == "parquet":
        table.to_parquet(path)
    elif way == "index":
        table.to_csv(path)
    elif way == "gzip":
        path.write_bytes(gzip.compress(text(table).encode()))
    else:
        path.write_bytes(TEXTS[way](table).encode() if way in TEXTS else text(table).encode(way))
    return path
