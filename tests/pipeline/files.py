"""Small inputs, and the cells of a built folder."""

from pathlib import Path

from raybulk.hbase import hfile


def write_tsv(path, rows, header=("id", "a", "b")):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in [header, *rows]))
    return path


def numbered_rows(count):
    """Keys in no order."""
    return [(f"{number * 7919 % count:08d}", f"a{number}", f"b{number % 13}") for number in range(count)]


def as_table(rows, columns=("f:a", "f:b")):
    names = [column.encode() for column in columns]
    return {key.encode(): dict(zip(names, map(str.encode, values), strict=True)) for key, *values in rows}


def built(folder):
    """As happybase gives a scan."""
    table = {}
    for path in Path(folder).glob("[!_]*/*"):
        for cell in hfile.cells(str(path)):
            row, column = table.setdefault(cell.row, {}), path.parent.name.encode() + b":" + cell.qualifier
            assert column not in row
            row[column] = cell.value
    return table
