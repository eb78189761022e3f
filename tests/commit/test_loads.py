"""Whole loads, on Ray."""

import os
import struct

import pytest

import raybulk
from raybulk import storage
from raybulk.errors import InputError, UsageError
from raybulk.hbase import hfile
from raybulk.hbase.model import TableName
from tests.commit.tables import (
    as_returned,
    assert_holds_exactly,
    flip_byte,
    make_table,
    moments,
    puts,
    returned,
    run_command,
    stored_cells,
    write_files,
)


@pytest.fixture
def rows(tmp_path):
    """The rows of `puts(range(100))`."""
    lines = (f"{cell.row.decode()},{cell.value.decode()}\n" for cell in puts(range(100)))
    (source := tmp_path / "rows.csv").write_text("id,q\n" + "".join(lines))
    return source


@pytest.fixture
def on_ray(ray_session):
    import ray

    return {"RAY_ADDRESS": ray.get_runtime_context().gcs_address}


def test_creates_a_table_like_another(cluster, thrift, rows, tmp_path, ray_session):
    make_table(cluster, [b"\x00\xff", b"050"], COMPRESSION="ZSTD", DATA_BLOCK_ENCODING="FAST_DIFF")
    model, copy = cluster.url.table, TableName.parse(f"{cluster.url.table}_copy")
    settings = {"key": "id", "family": "a", "timestamp": 1000, "run_dir": tmp_path / "run"}
    with pytest.raises(UsageError, match="shape a new table"):
        raybulk.load(rows, str(cluster.url), regions=3, **settings)

    raybulk.load(rows, str(cluster.url.with_table(copy)), create=True, like=str(model), **settings)

    assert returned(thrift, copy) == as_returned(puts(range(100)))
    assert thrift.table(str(copy)).families() == thrift.table(str(model)).families()
    regions = cluster.regions(copy)
    assert [region.start_key for region in regions] == [b"", b"\x00\xff", b"050"]
    assert hfile.metadata(*cluster.store_files(regions[-1])).options["encoding"] == "fast_diff"


def test_stops_at_a_column_of_another_width_and_at_an_old_timestamp(cluster, thrift, tmp_path, ray_session):
    make_table(cluster, TTL="86400")
    thrift.table(str(cluster.url.table)).put(b"070", {b"a:n": struct.pack(">i", 7)})
    (source := tmp_path / "rows.csv").write_text("id,n\n001,5\n")

    def load(name, encoding, **settings):
        columns = {"a:n": {"field": "n", "as": encoding}}
        raybulk.load(source, str(cluster.url), key="id", columns=columns, run_dir=tmp_path / name, **settings)

    with pytest.raises(InputError, match=r"8-byte long values, but holds 4 bytes in the row 070.*width"):
        load("long", "long")
    with pytest.raises(InputError, match=r"expire at once.*ttl"):
        load("old", "int", timestamp="2001-01-01T00:00:00Z")
    assert stored_cells(cluster) == 0
    load("int", "int")
    assert thrift.table(str(cluster.url.table)).row(b"001") == {b"a:n": struct.pack(">i", 5)}


def test_a_byte_flipped_in_staging_is_found_by_the_same_run(
    cluster, rows, tmp_path, ray_session, monkeypatch
):
    from raybulk.run.folder import RunFolder

    def flip_and_seal(run, manifest, seal=RunFolder.seal):
        flip_byte(storage.join(manifest.folder, manifest.files[-1].path))
        seal(run, manifest)

    make_table(cluster)
    monkeypatch.setattr(RunFolder, "seal", flip_and_seal)

    with pytest.raises(InputError, match="checksum"):
        raybulk.load(rows, str(cluster.url), key="id", family="a", run_dir=tmp_path / "run")

    assert stored_cells(cluster) == 0
    raybulk.abort(tmp_path / "run")


@pytest.mark.slow
def test_the_driver_is_killed_at_each_step_of_a_load(cluster, thrift, rows, tmp_path, on_ray):
    def load(run, die_at=""):
        settings = ("--key", "id", "--family", "a", "--timestamp", 1000, "--create", "--splits", "050")
        return run_command(
            "load", rows, "--to", cluster.url, *settings, "--run-dir", run, die_at=die_at, **on_ray
        )

    assert load(tmp_path / "unbroken").returncode == 0
    steps = [
        "after:plan",
        "before:manifest",
        "after:manifest",
        *moments(tmp_path / "unbroken"),
        "before:report",
    ]
    assert len(steps) == 12

    for moment in steps:
        cluster.admin.delete_table(cluster.url.table)
        run = tmp_path / moment.replace(":", "-")
        assert load(run, die_at=moment).returncode != 0, moment
        assert not (run / "report.json").exists()
        raybulk.resume(run)
        assert returned(thrift, cluster.url.table) == as_returned(puts(range(100))), moment
        assert stored_cells(cluster) == 100


@pytest.mark.slow
@pytest.mark.parametrize(
    ("size", "cause"), [("4k", "bytes free and needs"), ("1m", "No space left on device")]
)
def test_a_full_scratch_disk(cluster, thrift, tmp_path, size, cause):
    """The disk is a small tmpfs that only the command, and the Ray that it starts, can see."""
    make_table(cluster, ())
    values = [os.urandom(500).hex() for _ in range(3000)]
    (source := tmp_path / "rows.csv").write_text(
        "id,q\n" + "".join(f"{n},{v}\n" for n, v in enumerate(values))
    )
    (scratch := tmp_path / "scratch").mkdir()
    mounted = ("unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size={size} none "$0" && exec "$@"', scratch)
    settings = ("--key", "id", "--family", "a", "--scratch", scratch, "--run-dir", tmp_path / "run")

    done = run_command(
        "load",
        source,
        "--to",
        cluster.url,
        *settings,
        prefix=mounted,
        RAY_ADDRESS="local",
        HADOOP_USER_NAME=cluster.user,
    )

    assert done.returncode == 1, done.stderr
    assert f"scratch folder {scratch}" in done.stderr and cause in done.stderr.splitlines()[-1]
    assert stored_cells(cluster) == 0
    assert run_command("resume", tmp_path / "run", RAY_ADDRESS="local").returncode == 0
    assert stored_cells(cluster) == 3000


@pytest.mark.slow
def test_commits_what_importtsv_wrote(cluster, thrift, commit, java, rows, hdfs_folder):
    make_table(cluster, [b"050"], COMPRESSION="SNAPPY")
    options = ("columns=HBASE_ROW_KEY,a:q", "separator=,", "timestamp=1000", f"bulk.output={hdfs_folder}")
    rows.write_text(rows.read_text().partition("\n")[2])
    tool = "org.apache.hadoop.hbase.mapreduce.ImportTsv"
    java(tool, *(f"-Dimporttsv.{option}" for option in options), cluster.url.table, f"file://{rows}")
    cluster.admin.split(cluster.url.table, b"070")

    assert commit(hdfs_folder, move=True)["files_recut"] == 1

    assert_holds_exactly(cluster, thrift, puts(range(100)))


@pytest.mark.slow
def test_a_hundred_files_for_one_store_never_fill_it(cluster, thrift, commit, tmp_path, monkeypatch):
    from raybulk.hbase.client import Cluster

    def counting(self, region, *call, bulk_load=Cluster.bulk_load, **options):
        loaded = bulk_load(self, region, *call, **options)
        counts.append(len(self.store_files(region, "a")))
        return loaded

    cells, counts = write_files(tmp_path / "files", {f"a/{row}": puts([row]) for row in range(100)}), []
    make_table(cluster, (), {"hbase.hstore.compaction.min": "3"})
    monkeypatch.setattr(Cluster, "bulk_load", counting)

    commit(tmp_path / "files")

    assert 10 < max(counts) < 16
    assert_holds_exactly(cluster, thrift, cells)


@pytest.mark.slow
def test_zstd_files_are_rewritten_in_the_form_that_the_servers_read(
    cluster, thrift, commit, tmp_path, sandbox, monkeypatch
):
    monkeypatch.setenv("HBASE_CONF_DIR", str(sandbox.conf))
    cells = write_files(tmp_path / "files", {"a/x": puts(range(9))}, {"compression": "zstd"})

    commit(tmp_path / "files", create=True)

    assert_holds_exactly(cluster, thrift, cells)
