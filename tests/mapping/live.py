"""What a real table holds."""

from raybulk.hbase.model import ALL_VERSIONS, Selection


def cells_in(cluster, *, raw=False):
    return list(cluster.scan(cluster.url.table, selection=Selection(versions=ALL_VERSIONS), raw=raw))


def newest(cells):
    """As happybase returns rows."""
    rows = {}
    for cell in reversed(cells):
        rows.setdefault(cell.row, {})[cell.family + b":" + cell.qualifier] = cell.value
    return rows
