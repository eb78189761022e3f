"""Copies of tables and snapshots, which go to the writers with no sort."""

import time

import pytest

import raybulk
from raybulk.hbase import hfile
from raybulk.hbase.model import Cell, CellType, Family, Selection, TableName
from raybulk.run.intake import Intake
from raybulk.storage import storage_for
from tests.hfile.samples import order, ttl_tag
from tests.hfile.tables import bulk_load, create, read_cells
from tests.support.servers import drop_tables

pytestmark = pytest.mark.usefixtures("ray_session")


def _put(row, family, qualifier=b"q", value=b"v", tags=b""):
    return Cell(b"%05d" % row, family, qualifier, 7, CellType.PUT, value, tags=tags)


def _families(names):
    return [Family(name, {"VERSIONS": "3"}) for name in names]


# Megabytes, and so several batches, pass before the first tag and before each further family.
CELLS = sorted(
    [
        *(_put(row, b"a", value=b"%04d" % row * 500) for row in range(9000)),
        _put(3000, b"a", b"tagged", tags=ttl_tag(2**60)),
        *(_put(4000, b"b", b"%04d" % column, b"w" * 2000) for column in range(3000)),
        *(_put(row, b"c") for row in range(8000, 9000, 7)),
    ],
    key=order,
)


@pytest.fixture(scope="module")
def table(cluster, thrift, tmp_path_factory):
    name = create(cluster, f"copied{time.time_ns()}", _families("abc"), [b"08500"])
    bulk_load(cluster, name, CELLS, tmp_path_factory.mktemp("copied"))
    yield name
    drop_tables(thrift, str(name))


@pytest.fixture(params=["live", "snapshot"])
def source(request, table, hbase_url, snapshot):
    return f"{hbase_url}/{table}" if request.param == "live" else snapshot(table)


@pytest.fixture
def no_sort(monkeypatch):
    monkeypatch.setattr(Intake, "run", lambda *_: pytest.fail("the copy was sorted"))


def test_tags_and_families_that_come_late_are_copied(source, cluster, hbase_url, table_name, no_sort):
    report = raybulk.load(source, f"{hbase_url}/{table_name}", create=True)
    assert report.rows_read == report.cells_written == len(CELLS)
    assert read_cells(f"{hbase_url}/{table_name}") == CELLS
    served = cluster.scan(TableName.parse(table_name), selection=Selection(versions=3))
    assert list(served) == [cell._replace(tags=b"") for cell in CELLS]


@pytest.mark.parametrize("regions", [1, 30])
def test_a_copy_takes_other_regions_and_family_names(
    table, snapshot, cluster, hbase_url, table_name, no_sort, regions
):
    splits = [b"%05d" % (9000 * number // regions) for number in range(1, regions)]
    copy, names = create(cluster, table_name, _families("az"), splits), {b"a": b"z", b"b": b"a", b"c": b"a"}
    renames = {old.decode(): new.decode() for old, new in names.items()}
    report = raybulk.load(snapshot(table), f"{hbase_url}/{copy}", rename_families=renames)
    renamed = sorted((cell._replace(family=names[cell.family]) for cell in CELLS), key=order)
    assert read_cells(f"{hbase_url}/{copy}") == renamed
    assert report.files <= regions + 12


def test_a_copy_has_the_cells_and_counts_of_a_sorted_one(source, tmp_path):
    rows = {"start_row": "02990", "stop_row": "08800", "splits": "04000,06000"}
    copied = raybulk.build(source, tmp_path / "copied", **rows)
    in_order = raybulk.build(source, tmp_path / "sorted", max_errors=1, **rows)
    assert copied.stages == in_order.stages
    expected = [cell for cell in CELLS if b"02990" <= cell.row < b"08800"]
    assert read_cells(tmp_path / "copied") == read_cells(tmp_path / "sorted") == expected
    for path in (tmp_path / "copied").glob("[abc]/*"):
        found = hfile.metadata(str(path))
        assert all((found.first_row < edge) == (found.last_row < edge) for edge in (b"04000", b"06000"))


def test_a_missing_family_that_comes_late_stops_the_load(
    source, cluster, hbase_url, table_name, hdfs_folder, tmp_path, no_sort
):
    copy = create(cluster, table_name, _families("ab"))
    with pytest.raises(raybulk.RaybulkError, match="has no family 'c'"):
        raybulk.load(source, f"{hbase_url}/{copy}", staging=hdfs_folder, run_dir=tmp_path / "run")
    assert list(cluster.scan(copy)) == []
    raybulk.abort(tmp_path / "run")
    assert storage_for(hdfs_folder).list(hdfs_folder) == []


def test_an_empty_copy_and_a_bad_cell_are_refused(source, tmp_path, no_sort):
    with pytest.raises(raybulk.InputError, match="the input has no rows"):
        raybulk.build(source, tmp_path / "none", row_prefix="none", splits="m")
    with pytest.raises(raybulk.InputError, match="max_errors lets bad rows go"):
        raybulk.build(source, tmp_path / "large", max_cell_size=1000, splits="m")
