"""Loading folders into real tables."""

import time

import pytest

import raybulk
from raybulk import storage
from raybulk.errors import ClusterError, InputError, PartialLoadError, ReadBackError, StorageError
from raybulk.hbase.model import CellType
from raybulk.hbase.verify import verify
from tests.commit.tables import (
    as_returned,
    assert_holds_exactly,
    flip_byte,
    leftovers,
    make_table,
    puts,
    returned,
    run_command,
    stored_cells,
    write_files,
    write_two_families,
)


def test_keeps_the_folder_and_cuts_files_that_span_regions(cluster, thrift, commit, tmp_path):
    cells = write_two_families(folder := tmp_path / "files")
    before = {path: path.read_bytes() for path in folder.glob("*/*")}
    make_table(cluster, [b"025", b"050"])

    report = commit(folder)

    assert_holds_exactly(cluster, thrift, cells)
    assert {path: path.read_bytes() for path in folder.glob("*/*")} == before
    assert (report["files_recut"], report["files_loaded"], report["load_calls"]) == (2, 6, 3)
    assert report["read_back"]["found"] == report["read_back"]["cells"] > 0
    assert 0 <= report["locality"] <= 1


def test_moves_files_that_share_a_name(cluster, thrift, commit, hdfs_folder):
    files = {"part-r-0/a/x": puts(range(0, 40, 2)), "part-r-1/a/x": puts(range(1, 40, 2)), "a/y": puts([70])}
    cells = write_files(hdfs_folder, files)
    make_table(cluster)

    commit(hdfs_folder.replace("127.0.0.1", "localhost"), move=True)

    assert_holds_exactly(cluster, thrift, cells)
    assert not any(storage.storage_for(hdfs_folder).stat(f"{hdfs_folder}/{path}") for path in files)


def test_creates_a_table_split_by_the_files_and_then_adds_a_family(cluster, thrift, commit, tmp_path):
    options = {"compression": "gz", "block_size": 1024}
    cells = write_files(tmp_path / "first", {"a/x": puts(range(400))}, options)
    with pytest.raises(ClusterError, match=r"does not exist.*--create"):
        commit(tmp_path / "first")

    assert commit(tmp_path / "first", create=True, regions=2, families="a.versions=3")["table_created"]

    [_, upper] = cluster.regions(cluster.url.table)
    assert b"150" < upper.start_key < b"250"
    family = thrift.table(str(cluster.url.table)).families()[b"a"]
    assert (family["max_versions"], family["compression"]) == (3, b"GZ")

    cells += write_files(tmp_path / "second", {"b/x": puts([1], "b")})
    with pytest.raises(ClusterError, match="no family 'b'"):
        commit(tmp_path / "second")
    commit(tmp_path / "second", create=True)
    assert_holds_exactly(cluster, thrift, cells)


def test_stops_before_loading_what_would_go_wrong(cluster, commit, tmp_path, sandbox, monkeypatch):
    write_two_families(folder := tmp_path / "files")
    make_table(cluster, [b"025"], TTL="3600", REPLICATION_SCOPE="1")
    monkeypatch.setenv("HBASE_CONF_DIR", str(sandbox.conf))

    with pytest.raises(ClusterError, match=r"peers would miss.*--skip-checks replication"):
        commit(folder)
    with pytest.raises(InputError, match=r"expire at once.*--skip-checks ttl"):
        commit(folder, skip_checks="replication")
    with pytest.raises(StorageError, match="not on HBase's file system"):
        commit(folder, skip_checks="replication,ttl", staging=tmp_path / "staging")
    with pytest.raises(InputError, match="spans several regions"):
        commit(folder, skip_checks="replication,ttl", recut=False)
    assert stored_cells(cluster) == 0

    read_back = commit(folder, skip_checks="replication,ttl")["read_back"]
    assert read_back["expired"] == read_back["cells"] > 0
    cluster.admin.disable(cluster.url.table)
    with pytest.raises(ClusterError, match="is disabled"):
        commit(folder)


def test_staging_that_is_not_writable(cluster, cli, tmp_path, hdfs_folder):
    (source := tmp_path / "rows.csv").write_text("id,name\n1,one\n")
    storage.storage_for(hdfs_folder).make_dirs(hdfs_folder, 0o755)
    make_table(cluster)

    done = cli(
        *("load", source, "--to", cluster.url, "--key", "id", "--family", "a"),
        *("--staging", hdfs_folder, "--run-dir", tmp_path / "run"),
        env={"HADOOP_USER_NAME": "guest"},
        code=1,
    )

    assert f"cannot write to the staging folder {hdfs_folder}" in done.stderr.splitlines()[-1]
    assert stored_cells(cluster) == 0


def test_a_flipped_byte_in_a_staged_file_stops_the_resumed_run(cluster, tmp_path):
    write_two_families(tmp_path / "files")
    make_table(cluster)
    run = tmp_path / "run"
    run_command(
        "commit", tmp_path / "files", "--to", cluster.url, "--run-dir", run, die_at="after:000000-cut"
    )
    [copies] = leftovers(cluster)
    flip_byte(damaged := storage.storage_for(copies).list(f"{copies}/b")[-1].url)

    with pytest.raises(InputError, match=f"{damaged}.*checksum"):
        raybulk.resume(run)

    assert stored_cells(cluster) == 0
    raybulk.abort(run)
    assert leftovers(cluster) == []


def test_waits_for_room_in_a_full_store(cluster, thrift, commit, tmp_path):
    files = {f"{family}/{row}": puts([row], family) for family in "ab" for row in range(5)}
    cells = write_files(tmp_path / "files", files)
    make_table(cluster, (), {"hbase.hstore.blockingStoreFiles": "5", "hbase.hstore.compaction.ratio": "0"})

    with pytest.raises(PartialLoadError, match=r"no room.*--max-store-files; 6 of 10 files"):
        commit(tmp_path / "files", compaction_wait="200ms")
    assert returned(thrift, cluster.url.table) == as_returned(cell for cell in cells if cell.row < b"003")

    cluster.admin.compact(cluster.url.table)
    raybulk.resume(tmp_path / "run-0")
    assert_holds_exactly(cluster, thrift, cells)


def test_explains_a_refusal(cluster, commit, tmp_path, before_first_load):
    write_files(tmp_path / "files", {"a/x": puts(range(9))})
    make_table(cluster, ())
    before_first_load(lambda region, files, token: flip_byte(files[0][1], -1))

    with pytest.raises(ClusterError, match=r"HBase refused 1 file.*HFile"):
        commit(tmp_path / "files")

    assert stored_cells(cluster) == 0


def test_read_back_explains_misses(cluster, thrift, commit, tmp_path):
    make_table(cluster, (), VERSIONS="1")
    table, now = thrift.table(str(cluster.url.table)), int(time.time() * 1000)
    table.put(b"001", {b"a:q": b"newer"}, timestamp=5000)
    table.delete(b"002", [b"a:q"], timestamp=now + 3_600_000)
    for row in (1, 2):
        write_files(tmp_path / str(row), {"a/x": puts([row])})
    write_files(tmp_path / "history", {"a/x": puts([1], timestamps=(10, 20))})

    with pytest.raises(ReadBackError, match=r"row 001, column a:q.* newer version with the timestamp 5000"):
        commit(tmp_path / "1")
    with pytest.raises(ReadBackError, match=f"row 002.* delete marker with the timestamp {now + 3_600_000}"):
        commit(tmp_path / "2")
    assert commit(tmp_path / "history")["read_back"]["hidden_by_newer_version"] > 0


def test_verify_ignores_other_cells_and_names_what_changed(cluster, thrift, commit, tmp_path):
    cells = puts(range(50))
    marker = cells[0]._replace(row=b"060", type=CellType.DELETE_COLUMN, value=b"")
    write_files(folder := tmp_path / "files", {"a/x": cells})
    write_files(tmp_path / "deletes", {"b/x": [marker._replace(family=b"b")]})
    make_table(cluster, [b"025"], VERSIONS="1")
    table, url, run = thrift.table(str(cluster.url.table)), str(cluster.url), str(tmp_path / "run-0")
    assert "row 000" in verify(str(folder), url).differences[0]
    commit(folder)
    commit(tmp_path / "deletes", move=True)
    table.put(b"003", {b"a:older": b""}, timestamp=5)
    table.put(b"003", {b"a:newer": b""})
    assert verify(run).differences == verify(str(folder), url).differences == []
    assert verify(str(tmp_path / "run-1")).differences == []

    table.put(b"007", {b"a:q": b"changed"})
    [overwritten] = verify(run).differences
    assert "row 007" in overwritten and "newer version" in overwritten

    table.delete(b"008")
    done = run_command("verify", folder, "--to", url)
    assert done.returncode == 5 and "row 008" in done.stdout

    (folder / "a/x").unlink()
    assert verify(run).differences == [
        "rows 000 to 049 of the family a hold 49 cells of the load's time, and the load had 50"
    ]


def test_moves_files_that_another_user_owns(cluster, thrift, tmp_path, hdfs_folder):
    """The server changes a file's mode as the caller, which only the file's owner may."""
    cells, hdfs = (
        write_files(f"{hdfs_folder}/files", {"a/x": puts(range(9))}),
        storage.storage_for(hdfs_folder),
    )
    for path in ("", "/files/a", "/files/a/x"):
        hdfs.chmod(hdfs_folder + path, 0o777)
    make_table(cluster, ())
    places = ("--staging", f"{hdfs_folder}/staging", "--run-dir", tmp_path / "run")

    done = run_command(
        "commit", f"{hdfs_folder}/files", "--to", cluster.url, "--move", *places, HADOOP_USER_NAME="guest"
    )

    assert done.returncode == 0, done.stderr
    assert_holds_exactly(cluster, thrift, cells)
    assert hdfs.list(f"{hdfs_folder}/files/a") == []


def test_verify_counts_a_marker_beside_older_cells(cluster, thrift, commit, tmp_path):
    [put] = puts([1])
    write_files(tmp_path / "files", {"a/x": [put._replace(type=CellType.DELETE, value=b"")]})
    make_table(cluster, ())
    table = thrift.table(str(cluster.url.table))
    table.put(b"001", {b"a:older": b"kept"}, timestamp=5)
    commit(tmp_path / "files", move=True)

    assert verify(str(tmp_path / "run-0")).differences == []
