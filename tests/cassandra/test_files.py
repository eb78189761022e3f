"""SSTables on their way between raybulk and Cassandra's own tools."""

import json
import shutil
from itertools import pairwise

import pyarrow as pa
import pytest

import raybulk
from raybulk.cassandra.sstable import SSTable, find_sstables
from raybulk.cassandra.verify import verify
from raybulk.errors import InputError
from raybulk.sandbox.cassandra import Node

COLUMNS = "(k text, c int, v text, PRIMARY KEY (k, c))"
ROWS = sorted((f"key{nth // 4}", nth % 4, f"{nth * 7919:x}" * 40) for nth in range(6000))


@pytest.fixture(scope="module")
def built(cql, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / "out"
    data = pa.table(dict(zip("kcv", zip(*ROWS, strict=True), strict=True)))
    raybulk.build(
        data, folder, create_table=f"CREATE TABLE shop.items {COLUMNS}", file_size=10_000, timestamp=9
    )
    return folder


def rows_of(cql, table):
    return sorted(cql(f"SELECT k, c, v FROM {table}"))


def test_files_end_at_their_size_and_do_not_overlap(built):
    spans = sorted(SSTable(url).metadata()["token_range"] for url in find_sstables(str(built)))
    assert len(spans) > 2
    assert all(one[1] < following[0] for one, following in pairwise(spans))


def test_sstableloader_accepts_them(cql, built):
    name, _ = cql.table(COLUMNS)
    ports = ("-d", "127.0.0.1", "-p", cql.port, "-sp", Node(cql.sandbox).settings["storage_port"])
    target = ("--target-keyspace", cql.session.keyspace, "--target-table", name)
    cql.java("org.apache.cassandra.tools.BulkLoader", *ports, *target, built / "shop" / "items")
    assert rows_of(cql, name) == ROWS


def test_streaming_keeps_to_its_rate(cql, built):
    report = raybulk.commit(built, cql.table(COLUMNS)[1], stream_rate="100KB")
    assert report.seconds["load"] > report["bytes_streamed"] / 100_000 * 0.9 > 0.5


def test_verify_finds_each_row_that_the_table_has_lost_or_changed(cql, built, cli):
    name, url = cql.table(COLUMNS)
    run = raybulk.commit(built, url).run_dir
    assert verify(run, None, {}).differences == []
    cql(f"DELETE FROM {name} WHERE k = 'key700' AND c = 3")
    cql(f"UPDATE {name} SET v = 'other' WHERE k = 'key9' AND c = 2")
    result = json.loads(cli("verify", built, "--to", url, "--json", code=5).stdout)
    assert sorted(result["differences"]) == [
        """column 'v' of row ("key9", 2) was overwritten""",
        'row ("key700", 3) is missing',
    ]


@pytest.mark.parametrize("component", ["Data.db", "Index.db", "Filter.db", "Statistics.db", "Summary.db"])
def test_a_damaged_component_is_refused_before_anything_is_sent(cql, built, tmp_path, component):
    name, url = cql.table(COLUMNS)
    shutil.copytree(built, copy := tmp_path / "copy")
    path = copy / "shop" / "items" / f"nb-1-big-{component}"
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0xFF
    path.write_bytes(data)
    for action in (lambda: verify(str(copy), None, {}), lambda: raybulk.commit(copy, url)):
        with pytest.raises(InputError, match="nb-1-big-"):
            action()
    assert not rows_of(cql, name)


@pytest.mark.parametrize(
    "columns", [COLUMNS.replace("v text", "v int"), f"{COLUMNS} WITH CLUSTERING ORDER BY (c DESC)"]
)
def test_files_of_another_schema_are_refused(cql, built, columns):
    with pytest.raises(InputError, match="does not fit"):
        raybulk.commit(built, cql.table(columns)[1])


def test_cassandras_own_files_can_be_inspected_and_committed(cql, cli):
    columns = "(k text, c int, v text, tags set<text>, s int static, PRIMARY KEY (k, c))"
    (name, _), (copy, url) = cql.table(columns), cql.table(columns)
    cql(
        f"INSERT INTO {name} (k, c, v, tags, s) VALUES ('a', 1, 'é', {{'t'}}, 5) "
        "USING TIMESTAMP 7 AND TTL 900"
    )
    cql(f"DELETE FROM {name} USING TIMESTAMP 8 WHERE k = 'a' AND c > 3")
    cql.nodetool("flush", cql.session.keyspace, name)
    [folder] = (cql.sandbox.data / "cassandra1" / "data" / cql.session.keyspace).glob(f"{name}-*")
    cells = map(json.loads, cli("inspect", folder, "--cells", "--json").stdout.splitlines())
    assert [(c["type"], c["column"], c["element"], c["value"], c["timestamp"], c["ttl"]) for c in cells] == [
        ("Put", "s", None, "5", 7, 900),
        ("Put", "v", None, "é", 7, 900),
        ("DeleteColumn", "tags", None, None, 6, None),
        ("Put", "tags", "t", None, 7, 900),
        ("DeleteRangeBound", None, None, None, 8, None),
        ("DeleteRangeBound", None, None, None, 8, None),
    ]
    assert raybulk.commit(folder, url)["read_back"]["rows"] == 2
    assert cql(f"SELECT * FROM {copy}") == cql(f"SELECT * FROM {name}")
