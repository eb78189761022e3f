"""Takes rows through the mapper, the sort and the expansion into cells, without Ray."""

import pickle
import tempfile
from dataclasses import dataclass
from itertools import pairwise

import pyarrow as pa

from raybulk._native import Records, Sorted
from raybulk.hbase import hfile
from raybulk.job.cells import Cells
from raybulk.mapping import cell_format

NOW = 1_700_000_000_000


@dataclass
class Outcome:
    cells: list  # of raybulk.hbase.model.Cell, by family and then in HBase's order
    faults: list
    counts: dict
    encodings: dict
    files: list

    def values(self):
        return {
            (cell.row, f"{cell.family.decode()}:{cell.qualifier.decode()}"): cell.value for cell in self.cells
        }

    def brief(self):
        return [
            (cell.row.decode(), f"{cell.family.decode()}:{cell.qualifier.decode()}", cell.timestamp,
             cell.value.decode() if cell.type.name == "PUT" else cell.type.name)
            for cell in self.cells
        ]  # fmt: skip


def format_of(**job):
    return pickle.loads(pickle.dumps(cell_format(Cells(**{"key": "id", "family": "f", **job}), NOW)))


def map_blocks(cells, tables, block_rows):
    """A run for each block, then the facts, faults and counts of all."""
    runs, faults, mapper = [], [], cells.mapper()
    for number, table in enumerate(tables):
        for batch in pa.table(table).to_batches(block_rows):
            records = Records(len(runs))
            faults += mapper.add(batch, f"input {number}", records)
            runs += records.sort().cut_at([])
    return runs, mapper.facts(), faults, dict(mapper.counts())


def run(*tables, block_rows=None, windows=1, splits=(), file_size=1 << 30, table_families=(), **job):
    cells = format_of(**job)
    runs, facts, faults, counts = map_blocks(cells, tables, block_rows)
    options = {family: {} for family in (*cells.families_in(facts), *table_families)}
    edges = sorted({part.first_key for part in [*Sorted.merge(runs).cut_evenly(windows)][1:] if part.records})
    with tempfile.TemporaryDirectory() as folder:
        writer = cells.writers(facts, splits, options, file_size).open(folder, "0" * 24)
        files = [
            file
            for low, high in pairwise([b"", *edges, None])
            for file in writer.write(Sorted.merge(runs, low, high))
        ]
        files = sorted(files + writer.close(), key=lambda file: file.path)
        written = [cell for file in files for cell in hfile.cells(f"{folder}/{file.path}")]
    return Outcome(written, faults, {**counts, **writer.counts()}, cells.encodings(facts), files)


def stored(values, encoding=None, job=None, **column):
    """Each value's bytes: None if it gave no cell, and the cause if its row was bad."""
    ids = [f"{index:06}" for index in range(len(values))]
    column = {**column, "as": encoding} if encoding else column
    outcome = run({"id": ids, "v": values}, columns={"f:v": column}, **(job or {}))
    found = {int(cell.row): cell.value for cell in outcome.cells} | {
        row: cause for row, _, cause in outcome.faults
    }
    return [found.get(index) for index in range(len(values))]


def keys(table, *parts, **job):
    """Each row's key, or the cause if the row is bad."""
    numbers = [str(row) for row in range(len(pa.table(table)))]
    columns = {"f:*": {"qualifier": "number", "field": "number"}}
    outcome = run({**table, "number": numbers}, key=parts, family=None, columns=columns, **job)
    found = {int(cell.qualifier): cell.row for cell in outcome.cells}
    found |= {row: cause for row, _, cause in outcome.faults}
    return [found[row] for row in range(len(numbers))]
