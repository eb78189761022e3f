"""The main job, judged by HBase through its Thrift gateway and its own tools."""

import csv
import json
import random
import socket
import struct
import time

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import raybulk
from raybulk.hbase.client import Cluster
from tests.pipeline.files import as_table, numbered_rows, write_tsv


def rows_of(path, key):
    with path.open(newline="", encoding="utf-8") as file:
        return {
            row.pop(key).encode(): {f"f:{name}".encode(): value.encode() for name, value in row.items()}
            for row in csv.DictReader(file)
        }


def assert_holds(table, expected):
    assert dict(table.scan()) == expected
    assert dict(table.rows(list(expected))) == expected


@pytest.mark.parametrize(("name", "key"), [("zipcodes.csv", "zip_code"), ("world-cities.csv", "geonameid")])
def test_public_tables_load_with_no_java_on_the_path(
    name, key, shared_data, cli, hbase_url, thrift, table_name
):
    source = shared_data / "tables" / name
    arguments = (
        "--to",
        f"{hbase_url}/{table_name}",
        "--key",
        key,
        "--family",
        "f",
        "--create",
        "--regions",
        8,
    )
    done = cli("load", source, *arguments, "--json", env={"PATH": "/nowhere", "JAVA_HOME": "/nowhere"})

    expected, report = rows_of(source, key), json.loads(done.stdout)
    assert_holds(thrift.table(table_name), expected)
    assert len(thrift.table(table_name).regions()) == 8
    assert report["rows_read"] == len(expected)
    assert report["cells_written"] == sum(map(len, expected.values()))
    assert report["seconds"].keys() >= {"plan", "sort", "write", "load", "total"}


def test_binary_keys_from_parquet_are_found_by_get(ray_session, tmp_path, hbase_url, thrift, table_name):
    generator = random.Random(1)
    keys = list({generator.randbytes(generator.randint(1, 19)) for _ in range(5000)} | {b"\0", b"\xff" * 9})
    pq.write_table(pa.table({"id": keys, "n": range(len(keys))}), tmp_path / "rows.parquet")

    raybulk.load(tmp_path, f"{hbase_url}/{table_name}", key="id", family="f", create=True, regions=5)

    assert_holds(
        thrift.table(table_name), {key: {b"f:n": struct.pack(">q", n)} for n, key in enumerate(keys)}
    )


def test_data_in_memory_loads_like_a_file(ray_session, hbase_url, thrift, table_name):
    import ray.data

    rows = numbered_rows(3000)
    table = pa.table(list(map(list, zip(*rows, strict=True))), ["id", "a", "b"])
    sources = {
        "frame": pd.DataFrame(rows, columns=["id", "a", "b"]).set_index("id"),
        "table": table,
        "stream": table.to_reader(max_chunksize=700),
        "dataset": ray.data.from_arrow([table[:1000], table[1000:]]).map_batches(lambda batch: batch),
    }
    thrift.create_table(table_name, {family: {} for family in sources})

    for family, data in sources.items():
        report = raybulk.load(data, f"{hbase_url}/{table_name}", key="id", family=family)

        assert report.rows_written == 3000
        assert dict(thrift.table(table_name).scan(columns=[family])) == as_table(
            rows, (f"{family}:a", f"{family}:b")
        )


def test_completebulkload_takes_a_build_whole(
    ray_session, tmp_path, hbase_url, thrift, table_name, hdfs_folder, java
):
    rows, url = numbered_rows(20_000), f"{hbase_url}/{table_name}"
    source = write_tsv(tmp_path / "rows.tsv", rows)
    raybulk.load(
        write_tsv(tmp_path / "one.tsv", rows[:1]), url, key="id", family="f", create=True, splits="00005,0001"
    )
    report = raybulk.build(source, hdfs_folder, to=url, key="id", family="f")

    log = java("org.apache.hadoop.hbase.tool.BulkLoadHFilesTool", hdfs_folder, table_name).stderr

    assert log.count("Trying to load hfile") == report.files
    assert "Splitting" not in log
    table, expected = thrift.table(table_name), as_table(rows)
    assert_holds(table, expected)
    with Cluster(url) as cluster:
        cluster.admin.compact(cluster.url.table, True)
        assert_holds(table, expected)
        cluster.admin.split(cluster.url.table, b"00015")
    assert len(table.regions()) == 4
    assert_holds(table, expected)


def test_a_build_is_committed_and_kept(cli, tmp_path, hbase_url, thrift, table_name):
    rows, out = numbered_rows(500), tmp_path / "out"
    raybulk.build(write_tsv(tmp_path / "rows.tsv", rows), out, key="id", family="f", regions=4)
    files = sorted(out.rglob("*"))

    done = cli("commit", out, "--to", f"{hbase_url}/{table_name}", "--create")

    assert done.stdout.startswith("Loaded 1,000 cells in 4 files")
    assert_holds(thrift.table(table_name), as_table(rows))
    assert sorted(out.rglob("*")) == files


def test_common_mistakes_get_one_line_and_touch_nothing(cli, tmp_path, hbase_url, thrift, table_name):
    source, url = write_tsv(tmp_path / "rows.tsv", numbered_rows(3)), f"{hbase_url}/{table_name}"
    thrift.create_table(table_name, {"f": {}})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{closed.getsockname()[1]}"
        mistakes = {
            "row.tsv: no such file": (tmp_path / "row.tsv", url, "id", "f"),
            "no field 'idd' (did you mean 'id'?)": (source, url, "idd", "f"),
            f"{table_name}x": (source, f"{url}x", "id", "f"),
            "family 'g'": (source, url, "id", "g"),
            nowhere: (source, f"hbase://{nowhere}/t", "id", "f"),
        }
        for cause, (path, to, key, family) in mistakes.items():
            started = time.monotonic()
            done = cli("load", path, "--to", to, "--key", key, "--family", family, code=1)

            [line] = done.stderr.splitlines()
            assert cause in line
            assert time.monotonic() - started < 60, "it must fail at once, not after retries"
    assert not list(thrift.table(table_name).scan())
    assert f"{table_name}x".encode() not in thrift.tables()
