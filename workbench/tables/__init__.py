"""Reading and writing CSV and XLSX. Nothing here knows what the rows mean."""

from .columns import Column, Conventions, Kind
from .dates import read_month
from .encodings import ENCODINGS, known_encoding
from .limits import MAX_BYTES, MAX_ROWS, Limits
from .money import parse_money
from .problems import BadFile, BadRecord, Problem
from .reading import Row, Table, not_a_record, read_table
from .text import plain
from .writing import csv_chunks
from .xlsx_writing import xlsx_chunks

__all__ = [
    "ENCODINGS",
    "MAX_BYTES",
    "MAX_ROWS",
    "BadFile",
    "BadRecord",
    "Column",
    "Conventions",
    "Kind",
    "Limits",
    "Problem",
    "Row",
    "Table",
    "csv_chunks",
    "known_encoding",
    "not_a_record",
    "parse_money",
    "plain",
    "read_month",
    "read_table",
    "xlsx_chunks",
]
