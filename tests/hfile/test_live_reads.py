"""Scans of live tables, `read_hbase`, tables as sources, and comparing tables."""

import json
import re
import time

import pyarrow as pa
import pytest

import raybulk
from raybulk.hbase.client import Cluster
from raybulk.hbase.model import Cell, CellType, Family, Selection, TableName
from raybulk.hbase.reading.compare import compare_tables
from raybulk.job.scanning import Scanning
from raybulk.sandbox import HBase, Hdfs
from tests.hfile.samples import TIMES, order, random_cells, row_keys, ttl_tag, visible
from tests.hfile.tables import as_cells, bulk_load, create, put, read_cells, splits_of
from tests.support.servers import drop_tables, running

ROWS = row_keys(150)
PAST = TIMES[:5]
CELLS = sorted(
    random_cells(b"a", ROWS, tags=True, times=PAST) + random_cells(b"a-b", ROWS, 1, times=PAST), key=order
)
FAMILIES = [Family("a", {"VERSIONS": "10"}), Family("a-b", {"VERSIONS": "10"})]
ALL = Selection(versions=10)


@pytest.fixture(scope="module")
def source(cluster, hbase_url, thrift, tmp_path_factory):
    """Three regions, with versions, markers and TTL tags."""
    table = create(cluster, f"source{time.time_ns()}", FAMILIES, [ROWS[50], ROWS[100]])
    bulk_load(cluster, table, CELLS, tmp_path_factory.mktemp("source"))
    yield f"{hbase_url}/{table}"
    drop_tables(thrift, str(table))


def _newest(keep=lambda cell: True):
    return [cell for cell in visible(CELLS, versions=1) if keep(cell)]


def test_scans_give_the_rows_columns_times_and_versions_asked_for(source):
    assert read_cells(source) == _newest()
    assert read_cells(source, versions=2) == visible(CELLS, versions=2)
    assert read_cells(source, is_copy=True) == visible(CELLS)
    assert read_cells(source, raw=True, versions="all") == CELLS
    in_range = read_cells(source, start_row=ROWS[40], stop_row=ROWS[100])
    assert in_range == _newest(lambda cell: ROWS[40] <= cell.row < ROWS[100])
    assert read_cells(source, row_prefix=r"\xFF") == _newest(lambda cell: cell.row.startswith(b"\xff"))
    assert read_cells(source, row_regex="^az") == _newest(lambda cell: cell.row.startswith(b"az"))
    selected = read_cells(source, select=["a:", r"a:\x00", "a-b"])
    assert selected == _newest(lambda cell: cell.family == b"a-b" or cell.qualifier in (b"", b"\0"))
    timed = read_cells(source, versions="all", start_time=255, end_time="2023-11-14T22:13:20.001")
    assert timed == [cell for cell in visible(CELLS) if 255 <= cell.timestamp <= 1_700_000_000_000]
    assert read_cells(source, start_row="a", stop_row="a") == []


def _big_table(cluster, name):
    table = create(cluster, name, [Family("f")])
    cells = [Cell(b"%05d" % row, b"f", b"q", 1, CellType.PUT, b"x" * 1000) for row in range(12_000)]
    put(cluster, table, cells)
    cluster.admin.flush(table)
    return table, [cell.row for cell in cells]


def _rows_read_around(url, disturbances):
    (split,), rows = splits_of(url), []
    for batch in split.read():
        rows += pa.record_batch(batch.data)["row"].to_pylist()
        if disturbances:
            disturbances.pop(0)()
    assert not disturbances, "the scan ended too soon to be disturbed"
    return rows


def test_a_scan_goes_on_through_a_split_and_a_reopening(cluster, hbase_url, table_name):
    table, rows = _big_table(cluster, table_name)

    def reopen():
        cluster.admin.disable(table)
        cluster.admin.enable(table)

    disturbances = [lambda: cluster.admin.split(table, b"06000"), reopen]
    assert _rows_read_around(f"{hbase_url}/{table}", disturbances) == rows


@pytest.mark.slow
def test_a_scan_goes_on_through_a_move_an_expired_lease_and_a_gateway_hanging_up(tmp_path):
    labels = "org.apache.hadoop.hbase.security.visibility.VisibilityController"
    settings = {
        "hbase.client.scanner.timeout.period": 2000,
        "hbase.server.thread.wakefrequency": 200,
        "hbase.thrift.server.socket.read.timeout": 2000,
        "hbase.coprocessor.master.classes": labels,
        "hbase.coprocessor.region.classes": labels,
    }
    with running(tmp_path, [Hdfs(), HBase(settings, extra_region_servers=1)]) as sandbox:
        url = f"{sandbox.status().hbase_url}/t"
        cluster = Cluster(url)
        table, rows = _big_table(cluster, "t")

        def move():
            (region,) = cluster.regions(table)
            cluster.admin.move(region, next(other for other in cluster.servers() if other != region.server))
            assert cluster.regions(table)[0].server != region.server

        assert _rows_read_around(url, [lambda: time.sleep(4), move]) == rows
        logs = "".join(log.read_text() for log in sandbox.processes.folder.glob("*.log"))
        assert re.search(r"Scanner lease \S+ expired", logs)
        with pytest.raises(raybulk.ClusterError, match="visibility labels"):
            splits_of(url, is_copy=True)
        gateway = f"hbase+thrift://127.0.0.1:{sandbox.status().thrift_port}/t"
        assert _rows_read_around(gateway, [lambda: time.sleep(4)]) == rows


def test_thrift_gives_the_newest_values_and_refuses_the_rest_by_name(source, sandbox):
    gateway = f"hbase+thrift://127.0.0.1:{sandbox.status().thrift_port}/{source.rpartition('/')[2]}"
    assert len(splits_of(gateway)) == 3
    assert read_cells(gateway) == [cell._replace(tags=b"") for cell in _newest()]
    narrow = {"select": "a-b:ab", "start_row": ROWS[20], "stop_row": ROWS[120]}
    assert read_cells(gateway, **narrow) == read_cells(source, **narrow)
    for settings, cause in [
        ({"raw": True}, "raw"),
        ({"versions": 2}, "versions"),
        ({"is_copy": True}, "TTL"),
    ]:
        with pytest.raises(raybulk.UsageError, match=f"a Thrift gateway cannot .*{cause}"):
            splits_of(gateway, **settings)


def test_read_hbase_gives_a_dataset_with_a_task_for_each_region(source, thrift, ray_session):
    dataset = raybulk.read_hbase(source, versions="all").materialize()
    assert dataset.num_blocks() == 3
    assert sorted(as_cells(dataset.take_all()), key=order) == visible(CELLS)
    through_gateway = raybulk.read_hbase(thrift.table(source.rpartition("/")[2]), columns=["a-b"])
    assert through_gateway.count() == len(_newest(lambda cell: cell.family == b"a-b"))
    nothing = raybulk.read_hbase(source, row_prefix="none")
    assert (nothing.take_all(), nothing.schema().names[0]) == ([], "row")


def test_mistakes_are_named_before_any_reading(source, hbase_url):
    with pytest.raises(raybulk.UsageError, match="did you mean 'versions'"):
        raybulk.read_hbase(source, version=2)
    with pytest.raises(raybulk.InputError, match="has no family 'b'"):
        raybulk.read_hbase(source, select="b")
    with pytest.raises(raybulk.ClusterError, match="does not exist"):
        raybulk.read_hbase(f"{hbase_url}/missing")
    with pytest.raises(raybulk.UsageError, match="start_row applies only where the source is a table"):
        raybulk.load("rows.csv", source, key="id", family="a", start_row="a")


def test_a_copy_keeps_versions_and_tags_and_verify_names_what_differs(
    source, cluster, hbase_url, table_name, cli, tmp_path
):
    copy, table = f"{hbase_url}/{table_name}", TableName.parse(table_name)
    raybulk.load(source, copy, create=True, regions=2, run_dir=tmp_path / "run")
    assert list(cluster.scan(table, selection=ALL)) == [cell._replace(tags=b"") for cell in visible(CELLS)]
    assert read_cells(copy, versions="all") == visible(CELLS)
    rows = sorted({cell.row for cell in visible(CELLS)})
    assert compare_tables(source, copy, Scanning()).to_json() == {
        "same": True,
        "rows": len(rows),
        **dict.fromkeys(("rows_missing", "rows_extra", "rows_different"), 0),
        "differences": [],
    }

    retagged = next(cell for cell in visible(CELLS) if cell.tags and cell.row > rows[80])
    bulk_load(cluster, table, [retagged._replace(tags=ttl_tag(2**59))], tmp_path)
    gone = [Cell(rows[0], name, b"", 2**62, CellType.DELETE_FAMILY, b"") for name in (b"a", b"a-b")]
    put(cluster, table, [*gone, Cell(b"\xff" * 12, b"a", b"", 1, CellType.PUT, b"")])
    found = json.loads(cli("verify", source, "--to", copy, "--json", code=5).stdout)
    assert [(entry["row"], entry["kind"]) for entry in found["differences"]] == [
        (raybulk._native.printable(row), kind)
        for row, kind in [(rows[0], "missing"), (retagged.row, "different"), (b"\xff" * 12, "extra")]
    ]


def test_a_raw_copy_of_a_snapshot_keeps_markers(source, snapshot, ray_session, tmp_path):
    stored = snapshot(TableName.parse(source.rpartition("/")[2]))
    raybulk.build(stored, tmp_path / "out", raw=True, regions=2, run_dir=tmp_path / "run")
    assert read_cells(tmp_path / "out", raw=True, versions="all") == CELLS
    raybulk.build(tmp_path / "out", tmp_path / "again", format="hfile", run_dir=tmp_path / "run2")
    assert read_cells(tmp_path / "again", raw=True, versions="all") == visible(CELLS)


def test_table_map_reduce_table_is_one_job(cluster, hbase_url, thrift, table_name, ray_session, tmp_path):
    table = create(cluster, table_name, [Family("f")], [b"2"])
    tags = {b"1": b"ray,hbase", b"2": b"hbase", b"3": b"rust,hbase,ray"}
    put(cluster, table, [Cell(row, b"f", b"tags", 1, CellType.PUT, value) for row, value in tags.items()])

    def each_tag(posts):
        pairs = [(tag, post["id"]) for post in posts.to_pylist() for tag in post["tags"].split(",")]
        return pa.table(list(zip(*pairs, strict=True)), ["tag", "id"])

    def joined(group):
        return pa.table({"tag": group["tag"][:1], "posts": [",".join(sorted(group["id"].to_pylist()))]})

    raybulk.load(
        f"{hbase_url}/{table}",
        f"{hbase_url}/{table}_index",
        read_as={"key": "id", "family": "f"},
        map=each_tag,
        reduce=joined,
        batch_format="arrow",
        key="tag",
        family="i",
        create=True,
        run_dir=tmp_path / "run",
    )
    index = {row: cells[b"i:posts"] for row, cells in thrift.table(f"{table}_index").scan()}
    assert index == {b"hbase": b"1,2,3", b"ray": b"1,3", b"rust": b"3"}
