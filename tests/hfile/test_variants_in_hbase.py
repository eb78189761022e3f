"""Every codec, encoding and bloom filter, served by a real HBase, and as that HBase writes them."""

from raybulk.hbase import hfile
from raybulk.hbase.model import Selection
from tests.hfile.samples import VARIANTS, family_of, order, random_cells, row_keys, visible
from tests.hfile.tables import bulk_load, create, put

FAMILIES = [family_of(name, options) for name, options in VARIANTS.items()]
ROWS = row_keys(80)


def _cells(**settings):
    return [
        cell
        for seed, name in enumerate(VARIANTS)
        for cell in random_cells(name.encode(), ROWS, seed, **settings)
    ]


def _assert_served(cluster, thrift, table, cells):
    newest = {}
    for cell in visible(cells, versions=1):
        newest.setdefault(cell.row, {})[cell.family + b":" + cell.qualifier] = (cell.value, cell.timestamp)
    gateway, rows = thrift.table(str(table)), list(newest.items())
    assert list(gateway.scan(include_timestamp=True)) == rows
    assert list(gateway.scan(include_timestamp=True, reverse=True)) == rows[::-1]
    absent = [row + b"?" for row in ROWS]
    assert gateway.rows(ROWS + absent, include_timestamp=True) == rows

    # Only a Get of one column asks a ROWCOL filter.
    expected = visible(cells, versions=1)
    gets = [(cell.row, Selection({cell.family: [cell.qualifier]})) for cell in expected]
    assert cluster.get_each(table, gets) == [[cell._replace(tags=b"")] for cell in expected]
    every_version = list(cluster.scan(table, selection=Selection(versions=10)))
    assert every_version == [cell._replace(tags=b"") for cell in visible(cells)]


def _assert_stored(cluster, table, cells):
    (region,) = cluster.regions(table)
    found = []
    for url in cluster.store_files(region):
        metadata = hfile.metadata(url)
        options = VARIANTS[metadata.family.decode()]
        for setting in ("compression", "encoding", "bloom"):
            assert metadata.options[setting] == options[setting]
        assert b"BULKLOAD_SOURCE_TASK" not in metadata.info, "HBase did not write this file"
        assert hfile.check(url).cells == metadata.cells
        found += hfile.cells(url)
    assert sorted(found, key=order) == sorted(cells, key=order)


def test_hbase_serves_our_files_before_and_after_compaction(cluster, thrift, table_name, tmp_path):
    table, cells = create(cluster, table_name, FAMILIES), _cells(tags=True)
    options = {name: variant | {"tags": True} for name, variant in VARIANTS.items()}
    for index, name in enumerate(VARIANTS):
        if index % 2:
            options[name]["tags"] = False
            cells = [cell._replace(tags=b"") if cell.family == name.encode() else cell for cell in cells]
    bulk_load(cluster, table, cells, tmp_path, options)
    _assert_served(cluster, thrift, table, cells)
    cluster.admin.compact(table, major=True)
    _assert_served(cluster, thrift, table, cells)
    _assert_stored(cluster, table, visible(cells))


def test_we_read_the_files_that_hbase_flushes(cluster, table_name):
    keeping = [family_of(name, options, KEEP_DELETED_CELLS="TRUE") for name, options in VARIANTS.items()]
    table, cells = create(cluster, table_name, keeping), _cells()
    put(cluster, table, cells)
    cluster.admin.flush(table)
    _assert_stored(cluster, table, cells)
