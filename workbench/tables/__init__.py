"""Reading and writing CSV and XLSX. Nothing here knows what the rows mean."""

from workbench.tables.columns import MAX_BYTES, MAX_ROWS, Column, ColumnKind, Conventions, Limits
from workbench.tables.dates import read_month
from workbench.tables.encodings import ENCODINGS, known_encoding
from workbench.tables.money import parse_money
from workbench.tables.problems import BadFile, BadRecord, Problem
from workbench.tables.reading import Table, TableRow, not_a_record, read_table
from workbench.tables.text import plain
from workbench.tables.writing import csv_chunks, xlsx_chunks

__all__ = [
    "ENCODINGS",
    "MAX_BYTES",
    "MAX_ROWS",
    "BadFile",
    "BadRecord",
    "Column",
    "ColumnKind",
    "Conventions",
    "Limits",
    "Problem",
    "Table",
    "TableRow",
    "csv_chunks",
    "known_encoding",
    "not_a_record",
    "parse_money",
    "plain",
    "read_month",
    "read_table",
    "xlsx_chunks",
]
