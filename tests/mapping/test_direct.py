"""Direct writes and the Thrift gateway, on a real HBase."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import happybase
import pyarrow as pa
import pytest

import raybulk
from raybulk.errors import ClusterError, InputError, PartialLoadError, UsageError
from tests.mapping.live import cells_in, newest

DIRECT = {"key": "id", "family": "f", "mode": "direct"}


def numbered(count):
    return pa.table({"id": [f"{n:05}" for n in range(count)], "v": [str(n) for n in range(count)]})


def expected(count):
    return {b"%05d" % n: {b"f:v": b"%d" % n} for n in range(count)}


def test_a_direct_load_makes_its_table_and_stages_nothing(ray_session, hbase_url, thrift, table_name):
    to = f"{hbase_url}/{table_name}"
    report = raybulk.load(numbered(9000), to, create=True, regions=3, staging="/nowhere", **DIRECT)
    assert dict(thrift.table(table_name).scan()) == expected(9000)
    assert len(thrift.table(table_name).regions()) == 3
    assert (report.cells_written, report.files, report["table_created"]) == (9000, 0, True)


def test_bad_data_anywhere_leaves_the_table_untouched(new_table):
    cluster = new_table(splits=[b"03"])
    rows = pa.concat_tables([numbered(9000), pa.table({"id": ["08999"], "v": ["other"]})])
    with pytest.raises(InputError, match="duplicate key '08999'"):
        raybulk.load(rows, str(cluster.url), **DIRECT)
    assert cells_in(cluster) == []


def test_a_limited_load_keeps_its_rate_and_follows_a_split(new_table):
    cluster = new_table()
    table = cluster.url.table
    with ThreadPoolExecutor(1) as beside:
        loading = beside.submit(raybulk.load, numbered(6000), str(cluster.url), rate_limit=2000, **DIRECT)
        while not (loading.done() or cluster.get_rows(table, [b"00000"])[0]):
            time.sleep(0.05)
        cluster.admin.split(table, b"04100")
        report = loading.result()
    assert report.seconds["send"] >= 2.8
    assert len(cluster.regions(table)) == 2
    assert newest(cells_in(cluster)) == expected(6000)


@pytest.mark.slow
def test_a_refused_write_says_that_a_part_is_written_and_a_resume_repeats_it(new_table, tmp_path):
    cluster = new_table()
    source = tmp_path / "rows.tsv"
    source.write_text("id\tv\na\t1\nb\t" + "x" * (11 << 20) + "\n")
    job = {"max_cell_size": 12 << 20, "run_dir": tmp_path / "run", **DIRECT}
    with pytest.raises(PartialLoadError, match=r"a part of the rows is written: .*exceeds limit"):
        raybulk.load(source, str(cluster.url), **job)
    with pytest.raises(PartialLoadError):
        raybulk.resume(tmp_path / "run")


@pytest.mark.parametrize("mode", [pytest.param("files", marks=pytest.mark.slow), "direct"])
def test_cells_expire_by_their_own_ttl(mode, new_table):
    cluster = new_table()
    rows = pa.table({"id": ["gone", "kept", "lasting"], "life": ["60", "86400", ""], "v": ["1", "2", "3"]})
    an_hour_ago = int(time.time() - 3600) * 1000
    raybulk.load(rows, str(cluster.url), **{**DIRECT, "mode": mode}, ttl="field:life", timestamp=an_hour_ago)
    assert [cell.row for cell in cells_in(cluster)] == [b"kept", b"lasting"]


def test_a_happybase_table_serves_for_writes_and_regions(new_table, sandbox, table_name, tmp_path):
    cluster = new_table("_x", splits=[b"00100", b"00200"])
    connection = happybase.Connection("127.0.0.1", sandbox.status().thrift_port, table_prefix=table_name)
    raybulk.load(numbered(300), connection.table("x"), **DIRECT)
    assert newest(cells_in(cluster)) == expected(300)
    built = raybulk.build(numbered(300), tmp_path / "out", to=connection.table("x"), key="id", family="f")
    assert built.files == 3
    connection.close()


@pytest.mark.parametrize(
    ("settings", "what"),
    [
        ({"mode": "files"}, "bulk load"),
        ({"create": True}, "make a table"),
        pytest.param({"ttl": "1d"}, "TTL", marks=pytest.mark.slow),
        ({"operation": "delete_version"}, "delete one version"),
        ({"durability": "fsync_wal"}, "fsync_wal"),
    ],
)
def test_what_thrift_cannot_do_is_refused_by_name(settings, what, new_table, thrift_url):
    cluster = new_table()
    with pytest.raises(UsageError, match=f"a Thrift gateway cannot .*{what}"):
        raybulk.load(numbered(3), f"{thrift_url}/{cluster.url.table}", **{**DIRECT, **settings})
    assert cells_in(cluster, raw=True) == []


def test_thrift_failures_name_their_cause(thrift_url, table_name):
    with pytest.raises(ClusterError, match=f"the table {table_name} does not exist"):
        raybulk.load(numbered(1), f"{thrift_url}/{table_name}", **DIRECT)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        silent = f"hbase+thrift://127.0.0.1:{listener.getsockname()[1]}/t"
        threading.Thread(target=lambda: listener.accept()[0].close()).start()
        with pytest.raises(ClusterError, match="did not answer with the buffered transport"):
            raybulk.load(numbered(1), silent, **DIRECT)
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            with pytest.raises(ClusterError, match="cannot reach the Thrift gateway"):
                raybulk.load(numbered(1), f"hbase+thrift://127.0.0.1:{deaf.getsockname()[1]}/t", **DIRECT)
