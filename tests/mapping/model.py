"""Random awkward input, and a plain model of what a table holds after it is loaded."""

import random

import pyarrow as pa

from raybulk.hbase.model import Cell, CellType

FORMS = {
    "wide": {"columns": {"f:": "a", "f:\\x00": "b", "f:\\x00\\xFF": "c", "g:\\xFF": "d"}},
    "map": {"columns": {"f:*": {"map": "entries"}}},
    "long": {"columns": {"f:*": {"qualifier": "qualifier", "field": "value"}}},
    "cells": {"cell_records": True},
}
_WIDE = {"a": (b"f", b""), "b": (b"f", b"\0"), "c": (b"f", b"\0\xff"), "d": (b"g", b"\xff")}
_TYPES = {"timestamp": pa.int64(), "entries": pa.map_(pa.binary(), pa.binary()), "operation": pa.string()}


def job_for(form, **more):
    return {"key": "row", "family": None, "timestamp": "field:timestamp", **FORMS[form], **more}


def operations(form):
    """In long form, the cells of several replacing rows add up, which `visible` does not model."""
    deletes = ["delete_version", "delete_column", "delete_family", "delete_row"]
    return ["put"] * 6 + deletes + ["replace_row"] * (form != "long")


def random_rows(seed, form, count, operations=()):
    """Few keys and timestamps, so that they collide, and names that are prefixes of each other."""
    rng = random.Random(seed)

    def name(least):
        return bytes(rng.choices(b"\0\xffa", k=rng.randint(least, 3)))

    def value():
        return (
            None if rng.random() < 0.15 else rng.randbytes(rng.choices([0, 1, 9, 70_000], [9, 90, 90, 1])[0])
        )

    keys = [name(1) for _ in range(count // 5)] + [b"a" * 32767, b"a" * 32766 + b"\0"]
    rows, key = [], keys[-1]
    for _ in range(count):
        key = key if rng.random() < 0.5 else rng.choice(keys)
        row = {"row": key, "timestamp": rng.randint(1, 4)}
        if form == "wide":
            row |= {field: value() for field in _WIDE}
        elif form == "map":
            row["entries"] = list({name(0): value() for _ in range(rng.randint(0, 4))}.items())
        else:
            row |= {"qualifier": name(0), "value": value()}
        if form == "cells":
            row["family"] = rng.choice([b"f", b"g"])
        if operations:
            row["operation"] = rng.choice(operations)
        if form == "long":
            # In long form, a put cannot outlive its row's delete at the same timestamp.
            row["timestamp"] = 2 * row["timestamp"] - (
                row.get("operation") in ("delete_row", "delete_family")
            )
        rows.append(row)
    return rows


def as_table(rows):
    return pa.Table.from_pylist(rows, pa.schema({name: _TYPES.get(name, pa.binary()) for name in rows[0]}))


def columns_of(row):
    """Each (family, qualifier) that the row names, with its value."""
    if "entries" in row:
        return {(b"f", qualifier): value for qualifier, value in row["entries"]}
    if "qualifier" in row:
        return {(row.get("family", b"f"), row["qualifier"]): row["value"]}
    return {column: row[field] for field, column in _WIDE.items()}


def in_hbase_order(cells):
    return sorted(
        cells, key=lambda cell: (cell.row, cell.family, cell.qualifier, -cell.timestamp, -cell.type)
    )


def visible(rows, nulls="skip"):
    """What a scan for all versions finds. Of two things with one timestamp, the later row's wins."""
    table = {}
    for row in sorted(rows, key=lambda row: row["timestamp"]):
        cells, time = table.setdefault(row["row"], {}), row["timestamp"]
        operation, named = row.get("operation", "put"), columns_of(row)
        for column, version in list(cells):
            if {
                "put": nulls == "delete" and named.get(column, b"") is None,
                "delete_version": column in named and version == time,
                "delete_column": column in named,
                "delete_family": True,
                "delete_row": True,
                "replace_row": True,
            }[operation]:
                del cells[column, version]
        for column, value in named.items() if operation in ("put", "replace_row") else ():
            if value is not None or nulls == "empty":
                cells[column, time] = value or b""
    return in_hbase_order(
        Cell(key, *column, time, CellType.PUT, value)
        for key, cells in table.items()
        for (column, time), value in cells.items()
    )


def unmasked(cells):
    """HBase's rule for what markers hide."""

    def hides(marker, put):
        same_column = marker.qualifier == put.qualifier
        if marker.type == CellType.DELETE:
            return same_column and marker.timestamp == put.timestamp
        return marker.timestamp >= put.timestamp and (same_column or marker.type == CellType.DELETE_FAMILY)

    markers = {}
    for cell in cells:
        if cell.type != CellType.PUT:
            markers.setdefault((cell.row, cell.family), []).append(cell)
    puts = (cell for cell in cells if cell.type == CellType.PUT)
    return in_hbase_order(put for put in puts if not any(hides(m, put) for m in markers.get(put[:2], ())))
