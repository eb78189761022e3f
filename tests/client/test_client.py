"""The RPC client against a real HBase. The Thrift gateway is the second opinion."""

import pickle
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from raybulk.errors import ClusterError
from raybulk.hbase import hfile
from raybulk.hbase.client import Cluster
from raybulk.hbase.model import ALL_VERSIONS, Cell, CellType, Family, Selection, Table, TableName
from raybulk.hbase.rpc.cells import decode_cells
from raybulk.hbase.rpc.errors import RegionMovedError, RemoteError, TableNotFoundError
from raybulk.sandbox.processes import free_port
from tests.hfile.tables import mutate

SPLITS = [b"\x00\xff,", b"m", b"\xfe"]


def create(cluster, splits=(), **attributes):
    cluster.admin.create_table(Table(cluster.url.table, {"f": Family("f", attributes)}), splits)
    return cluster.url.table


def put(thrift, table, rows, timestamp=1):
    with thrift.table(str(table)).batch(timestamp=timestamp, batch_size=1000) as batch:
        for row, columns in rows.items():
            batch.put(row, columns)


def as_rows(cells):
    rows = {}
    for cell in cells:
        rows.setdefault(cell.row, {})[cell.family + b":" + cell.qualifier] = cell.value
    return rows


def test_the_cluster_describes_itself(cluster, sandbox):
    assert cluster.version().startswith("2.6")
    assert [server.host for server in cluster.servers()] == ["localhost"]
    assert cluster.file_system_url() == f"{sandbox.status().hdfs_url}/hbase"
    assert cluster.master_coprocessors() == []


def test_a_table_is_created_split_described_and_changed(cluster, thrift):
    table = create(cluster, SPLITS, COMPRESSION="SNAPPY", DATA_BLOCK_ENCODING="FAST_DIFF", VERSIONS="3")
    regions = cluster.regions(table)
    assert [region.start_key for region in regions] == [b"", *SPLITS]
    assert [(r.name, r.start_key, r.end_key, r.server.port) for r in regions] == [
        (r["name"], r["start_key"], r["end_key"], r["port"]) for r in thrift.table(str(table)).regions()
    ]
    assert set(cluster.region_loads(table)) == {region.name for region in regions}
    described = cluster.describe(table)
    family = described.families["f"]
    assert (family.compression, family.encoding, family.versions) == ("SNAPPY", "FAST_DIFF", 3)
    with pytest.raises(RemoteError, match="TableExistsException"):
        create(cluster)

    cluster.admin.modify_table(replace(described, families={"f": family, "g": Family("g", {"TTL": "60"})}))
    assert thrift.table(str(table)).families()[b"g"]["time_to_live"] == 60

    cluster.admin.disable(table)
    with pytest.raises(ClusterError, match="is disabled"):
        cluster.get_rows(table, [b"a"])
    cluster.admin.delete_table(table)
    assert not cluster.exists(table)


def test_a_missing_table_is_named_with_its_neighbour(cluster):
    table = create(cluster)
    missing = TableName("default", table.qualifier[:-1])
    for call in (cluster.describe, cluster.regions, cluster.is_enabled, lambda t: list(cluster.scan(t))):
        with pytest.raises(TableNotFoundError, match=f"{missing} does not exist .did you mean '{table}'"):
            call(missing)


def test_gets_and_scans_return_what_was_put(cluster, thrift):
    table = create(cluster, SPLITS, VERSIONS="3")
    rows = {bytes([a, b]): {b"f:": b"", b"f:\xff": bytes([b, a])} for a in range(256) for b in (0, 128, 255)}
    put(thrift, table, rows)
    assert list(as_rows(cluster.scan(table)).items()) == sorted(rows.items())
    assert list(as_rows(cluster.scan(table, b"l\x80", b"n\x00"))) == sorted(
        row for row in rows if b"l\x80" <= row < b"n\x00"
    )
    assert list(as_rows(cluster.scan(table, limit=5))) == sorted(rows)[:5]
    assert list(cluster.scan(table, b"m\x00", b"m\x00")) == []
    blocks = cluster.scan_blocks(table, first_cells=True, row_regex="^[mz]\x00$")
    assert as_rows(cell for block in blocks for cell in decode_cells(block)) == {
        row: {b"f:": b""} for row in (b"m\x00", b"z\x00")
    }

    keys = [b"absent", *reversed(rows)]
    copy = pickle.loads(pickle.dumps(cluster))
    with ThreadPoolExecutor(3) as threads:
        for found in threads.map(lambda client: client.get_rows(table, keys), [cluster, cluster, copy]):
            assert [as_rows(cells) for cells in found] == [{}, *({key: rows[key]} for key in keys[1:])]

    put(thrift, table, {b"m\x00": {b"f:": b"newer"}}, timestamp=2)
    selections = [Selection({b"f": [b""]}, ALL_VERSIONS, time_range) for time_range in (None, (0, 2))]
    found = cluster.get_each(table, [(b"m\x00", selection) for selection in selections])
    assert [[cell.value for cell in cells] for cells in found] == [[b"newer", b""], [b""]]
    with pytest.raises(RemoteError, match="NoSuchColumnFamily"):
        cluster.get_rows(table, [b"a"], Selection({b"g": []}))


def test_mutations_succeed_or_fail_one_by_one(cluster, thrift):
    table = create(cluster)
    (region,) = cluster.regions(table)
    cells = [Cell(row, b"f", b"q", 5, CellType.PUT, row) for row in (b"a", b"b")]
    assert mutate(cluster, region, cells) == {}
    marker = Cell(b"a", b"f", b"q", 6, CellType.DELETE_COLUMN, b"")
    stray = Cell(b"c", b"g", b"q", 5, CellType.PUT, b"")
    failures = mutate(cluster, region, [stray, marker])
    assert list(failures) == [0] and "NoSuchColumnFamily" in str(failures[0])
    assert dict(thrift.table(str(table)).scan()) == {b"b": {b"f:q": b"b"}}
    assert list(cluster.scan(table, selection=Selection(versions=ALL_VERSIONS), raw=True)) == [marker, *cells]


def test_a_flush_waits_out_one_that_is_running(cluster):
    table = create(cluster)
    (region,) = cluster.regions(table)
    for turn in range(2):
        cells = [Cell(b"%d-%05d" % (turn, n), b"f", b"q", 5, CellType.PUT, bytes(5000)) for n in range(4001)]
        assert mutate(cluster, region, cells[1:]) == {}
        with ThreadPoolExecutor(1) as beside:
            beside.submit(cluster.admin.flush, table)
            time.sleep(0.03)
            assert mutate(cluster, region, cells[:1]) == {}
            cluster.admin.flush(table)
            assert sum(hfile.metadata(url).cells for url in cluster.store_files(region)) == 4001 * (turn + 1)


def test_a_scan_survives_a_merge(cluster, thrift):
    table = create(cluster, [b"01000"])
    rows = {b"%05d" % number: {b"f:q": b"x" * 2000} for number in range(4000)}
    put(thrift, table, rows)
    left, right = cluster.regions(table)
    scan = cluster.scan(table)
    seen = [next(scan)]
    cluster.admin.merge(left, right)
    seen += [next(scan) for _ in range(1500)]
    with pytest.raises(RegionMovedError):
        cluster.prepare_bulk_load(left)
    assert [cell.row for cell in (*seen, *scan)] == list(rows)
    assert len(cluster.regions(table)) == 1


def test_a_scan_survives_a_split(cluster, thrift):
    table = create(cluster)
    rows = {b"%05d" % number: {b"f:q": b"x" * 2000} for number in range(2000)}
    put(thrift, table, rows)
    scan = cluster.scan(table)
    first = next(scan)
    cluster.admin.split(table, b"01000")
    assert [cell.row for cell in (first, *scan)] == list(rows)
    assert [region.start_key for region in cluster.regions(table)] == [b"", b"01000"]


def test_a_file_of_one_table_loads_into_another(cluster, thrift):
    source = create(cluster)
    put(thrift, source, {b"a": {b"f:q": b"1"}})
    cluster.admin.flush(source)
    (file,) = cluster.store_files(cluster.regions(source)[0], "f")
    target = TableName.parse(f"{source}_target")
    cluster.admin.create_table(Table(target, {"f": Family("f")}), [b"m"])

    for region, fits in zip(cluster.regions(target), (True, False), strict=True):
        token = cluster.prepare_bulk_load(region)
        assert cluster.bulk_load(region, [("f", file)], token, copy=True) == fits
        cluster.cleanup_bulk_load(region, token)
        assert cluster.store_file_count(region, "f") == fits
    assert dict(thrift.table(str(target)).scan()) == {b"a": {b"f:q": b"1"}}


def test_a_snapshot_is_cloned_and_restored(cluster, thrift):
    table = create(cluster)
    name, clone = f"{table}_snapshot", TableName.parse(f"{table}_clone")
    put(thrift, table, {b"a": {b"f:q": b"1"}})
    cluster.admin.snapshot(name, table)
    assert cluster.admin.list_snapshots()[name] == table
    put(thrift, table, {b"b": {b"f:q": b"2"}})
    with pytest.raises(ClusterError, match="exists"):
        cluster.admin.clone_snapshot(name, table)
    cluster.admin.clone_snapshot(name, clone)
    cluster.admin.disable(table)
    cluster.admin.restore_snapshot(name)
    cluster.admin.enable(table)
    cluster.admin.delete_snapshot(name)
    assert name not in cluster.admin.list_snapshots()
    for each in (table, clone):
        assert dict(thrift.table(str(each)).scan()) == {b"a": {b"f:q": b"1"}}


def test_meta_is_found_without_zookeeper(cluster):
    (server,) = cluster.servers()
    with Cluster(f"hbase://127.0.0.1:{free_port()},{server}/hbase:namespace?registry=rpc") as direct:
        assert direct.regions(direct.url.table) == cluster.regions(direct.url.table)


def test_a_wrong_znode_is_named(hbase_url):
    with pytest.raises(ClusterError, match="has no HBase under /other"):
        Cluster(f"{hbase_url}/t?znode=/other").version()


@pytest.mark.parametrize("option", ["", "?registry=rpc"])
@pytest.mark.parametrize("listens", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_an_unreachable_cluster_gives_one_line_soon(option, listens, capfd):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        started = time.monotonic()
        with pytest.raises(ClusterError, match=f"^[^\n]*at {address}[^\n]*$"):
            Cluster(f"hbase://{address}/t{option}").version()
        assert time.monotonic() - started < 15  # against the minutes that a known cluster is given
    assert capfd.readouterr().err == ""
