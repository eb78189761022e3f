"""One job that writes several tables, on a real HBase."""

import pyarrow as pa
import pytest

import raybulk
from raybulk.errors import ClusterError, InputError, UsageError
from tests.mapping.live import cells_in, newest

ROWS = pa.table(
    {
        "kind": ["user", "order", "guest", "order"],
        "id": ["k", "k", "l", "z"],
        "name": ["Ada", None, "Bo", None],
        "total": [None, "5", None, "7"],
    }
)
USERS = {b"k": {b"f:name": b"Ada"}, b"l": {b"f:name": b"Bo"}}
ORDERS = {b"k": {b"g:total": b"5"}, b"z": {b"g:total": b"7"}}


@pytest.fixture
def job(table_name):
    tables = {"user": f"{table_name}u", "guest": f"{table_name}u", "order": f"{table_name}o"}
    return {
        "key": "id",
        "columns": {"f:name": "name", "g:total": "total"},
        "table_field": "kind",
        "tables": tables,
    }


@pytest.mark.parametrize("mode", ["files", pytest.param("direct", marks=pytest.mark.slow)])
def test_each_row_goes_to_its_table(mode, job, new_table, hbase_url):
    users, orders = new_table("u", families="f"), new_table("o", families="g", splits=[b"m"])
    report = raybulk.load(ROWS, hbase_url, mode=mode, **job)
    assert (newest(cells_in(users)), newest(cells_in(orders))) == (USERS, ORDERS)
    assert (report.rows_written, report.cells_written) == (4, 4)


@pytest.mark.slow
def test_no_table_is_touched_if_one_is_unfit(job, new_table, hbase_url):
    orders, _ = new_table("o", families="g"), new_table("u", families="x")
    with pytest.raises(ClusterError, match="has no family 'f'"):
        raybulk.load(ROWS, hbase_url, **job)
    with pytest.raises(InputError, match="'guest' is none of order"):
        raybulk.load(ROWS[1:], str(orders.url), **{**job, "tables": {"order": str(orders.url.table)}})
    assert cells_in(orders) == []


@pytest.mark.slow
def test_a_build_is_committed_to_new_tables_with_only_their_families(
    job, ray_session, hbase_url, thrift, table_name, tmp_path
):
    job["tables"]["unused"] = f"{table_name}x"
    cells = pa.table({"kind": ["order", "user"], "id": ["k", "k"], "q": ["total", "name"], "v": ["5", "Ada"]})
    long_form = {**job, "columns": {"f:*": {"qualifier": "q", "field": "v"}}}
    raybulk.build(cells, tmp_path / "long", **long_form)
    raybulk.build(ROWS, tmp_path / "out", **job)
    assert sorted(path.name for path in (tmp_path / "long/default").iterdir()) == [
        f"{table_name}{x}" for x in "ou"
    ]
    with pytest.raises(InputError, match="holds several tables"):
        raybulk.commit(tmp_path / "out", f"{hbase_url}/{table_name}u", create=True)

    raybulk.commit(tmp_path / "out", hbase_url, create=True, tables=job["tables"])
    for suffix, family, rows in (("u", b"f", USERS), ("o", b"g", ORDERS)):
        table = thrift.table(table_name + suffix)
        assert (list(table.families()), dict(table.scan())) == ([family], rows)


def test_a_dry_run_names_the_tables(job, table_name, tmp_path):
    report = raybulk.build(ROWS, tmp_path / "out", dry_run=True, **job)
    assert [(cell["table"][-1], cell["row"]) for cell in report["preview"]] == [
        ("o", "k"),
        ("o", "z"),
        ("u", "k"),
        ("u", "l"),
    ]
    assert [region["rows"] for region in report["regions"]] == [2, 2]


def test_to_names_no_other_table(job, hbase_url):
    with pytest.raises(UsageError, match="not among tables"):
        raybulk.load(ROWS, f"{hbase_url}/other", **job)
