"""Rows to HBase cells. Python decides what each field becomes; native/mapping does it."""

from raybulk.mapping.facts import CellFacts, ColumnFacts
from raybulk.mapping.format import CellFormat, cell_format

__all__ = ["CellFacts", "CellFormat", "ColumnFacts", "cell_format"]
