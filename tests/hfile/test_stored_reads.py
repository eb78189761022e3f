"""Snapshots and folders, read without servers. The judge is a scan of the live table."""

import random
import shutil
import time

import pytest

from raybulk.errors import InputError, RaybulkError, StorageError, UsageError
from raybulk.hbase import hfile
from raybulk.hbase.model import Cell, CellType, Family, TableName
from tests.hfile.samples import order, random_cells, row_keys, ttl_tag, visible
from tests.hfile.tables import as_cells, bulk_load, create, put, read_cells, read_records, splits_of

HOUR = 3_600_000
NOW = time.time_ns() // 1_000_000
TIMES = [NOW - hours * HOUR for hours in (1, 2, 3, 30, 31)]
ROWS = row_keys(120)
FAMILIES = [
    Family("keeps", {"VERSIONS": "5", "KEEP_DELETED_CELLS": "TRUE", "DATA_BLOCK_ENCODING": "FAST_DIFF"}),
    Family("least", {"VERSIONS": "3", "MIN_VERSIONS": "1", "TTL": "86400", "COMPRESSION": "SNAPPY"}),
    Family("one", {"VERSIONS": "1", "BLOCKSIZE": "1024"}),
    Family("ttl", {"VERSIONS": "2", "TTL": "86400"}),
]
NEVER_COMPACTED = {"COMPACTION_ENABLED": "false"}
SCANS = [
    {},
    {"versions": "all"},
    {"versions": 2, "start_time": TIMES[3], "end_time": TIMES[0]},
    {"versions": "all", "end_time": TIMES[1]},
    {"raw": True, "versions": "all"},
    {"raw": True, "versions": 2, "select": ["keeps", "one"], "start_time": TIMES[2]},
    {"select": ["keeps:ab", r"keeps:\xFF", "least"], "versions": 3},
    {"start_row": ROWS[17], "stop_row": ROWS[90]},
    {"row_prefix": b"\xff"},
]


def _layer(seed):
    rows = sorted(random.Random(seed).sample(ROWS, 90))
    return [
        cell
        for index, family in enumerate(FAMILIES)
        for cell in random_cells(family.name.encode(), rows, 10 * seed + index, times=TIMES)
    ]


def _assert_same(live, stored, scans=SCANS):
    for scan in scans:
        expected = read_cells(live, **scan)
        assert len(expected) > 20
        assert read_cells(stored, **scan) == expected, scan
    assert read_cells(stored, split_bytes=5000) == read_cells(live)


def _cell(row, value=b"v", timestamp=1, family=b"f", **more):
    return Cell(row, family, b"q", timestamp, CellType.PUT, value, **more)


def test_a_snapshot_gives_what_the_table_gives_through_splits_merges_and_clones(
    cluster, hbase_url, table_name, snapshot, tmp_path
):
    table = create(cluster, table_name, FAMILIES, [ROWS[30]], **NEVER_COMPACTED)
    live = f"{hbase_url}/{table}"
    # Equal keys meet across flushed and loaded files, so sequence ids decide.
    for seed in range(4):
        if seed % 2:
            mortal = [
                cell._replace(tags=ttl_tag(5 * HOUR // 2)) if cell.value else cell for cell in _layer(seed)
            ]
            bulk_load(cluster, table, mortal, tmp_path)
        else:
            put(cluster, table, _layer(seed))
            cluster.admin.flush(table)
    first = snapshot(table)
    _assert_same(live, first)
    assert len(splits_of(first)) == 2 < len(splits_of(first, split_bytes=5000))
    as_it_was = read_cells(live, versions="all")

    clone = TableName.parse(f"{table_name}_clone")
    cluster.admin.clone_snapshot(first.rpartition("=")[2], clone)
    cluster.admin.merge(*cluster.regions(clone))
    _assert_same(f"{hbase_url}/{clone}", snapshot(clone), SCANS[1:2])

    cluster.admin.split(table, ROWS[75])
    put(cluster, table, _layer(4))
    assert any("." in url.rpartition("/")[2] for url in cluster.store_files(cluster.regions(table)[-1]))
    _assert_same(live, snapshot(table), SCANS[1::3])

    cluster.admin.delete_table(table)
    assert read_cells(first, versions="all") == as_it_was, "its files are now in the archive"


def test_a_mob_value_is_read_live_and_its_reference_never_taken_for_it(
    cluster, hbase_url, table_name, snapshot
):
    mob = Family("f", {"IS_MOB": "true", "MOB_THRESHOLD": "10"})
    table = create(cluster, table_name, [mob, Family("g")])
    cells = [_cell(b"r", b"large" * 100), _cell(b"r", family=b"g")]
    put(cluster, table, cells)
    stored = snapshot(table)
    assert read_cells(f"{hbase_url}/{table}", is_copy=True) == cells
    assert read_cells(f"{hbase_url}/{table}", raw=True) == cells
    assert read_cells(stored, select="g") == cells[1:]
    with pytest.raises(InputError, match="r/f:q/1/Put refers to a MOB file"):
        read_cells(stored)
    with pytest.raises(InputError, match=f"is of table {table}, not other"):
        read_cells(stored.replace(f"/{table}?", "/other?"))


@pytest.mark.parametrize("name", ["test-snapshot", "test-snappy-snapshot"])
def test_public_snapshots_give_exactly_their_100_rows(shared_data, name):
    root = shared_data / "snapshots" / "data"
    expected = [(b"%02d" % number, b"cf", b"a", b"value%d" % number) for number in range(100)]
    for source in (f"{root}?snapshot={name}", root / ".hbase-snapshot" / name):
        assert [(*cell[:3], cell.value) for cell in read_cells(source)] == expected


@pytest.mark.parametrize(
    ("source", "settings", "cause"),
    [
        ("", {}, "holds snapshots; add .snapshot=NAME, one of test-snappy-snapshot, test-snapshot"),
        ("/archive/data/default/test-table", {}, "read a snapshot instead"),
        ("?snapshot=test-snapsot", {}, "did you mean 'test-snapshot'"),
        ("?snapshot=test-snapshot", {"select": "cg"}, "has no family 'cg'"),
        ("?snapshot=test-snapshot", {"row_regex": "a"}, "row_regex is applied by region servers"),
    ],
)
def test_what_would_give_wrong_rows_is_refused(shared_data, source, settings, cause):
    with pytest.raises(RaybulkError, match=cause):
        splits_of(f"{shared_data}/snapshots/data{source}", **settings)


def test_a_damaged_snapshot_is_refused_or_read_whole(shared_data, tmp_path):
    root = shutil.copytree(
        shared_data / "snapshots" / "data", tmp_path / "root", copy_function=shutil.copyfile
    )
    source, manifest = f"{root}?snapshot=test-snapshot", root / ".hbase-snapshot/test-snapshot/data.manifest"
    whole = manifest.read_bytes()
    for length in range(0, len(whole), 7):
        manifest.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"data\.manifest is damaged"):
            splits_of(source)
    for seed in range(300):
        chance, damaged = random.Random(seed), bytearray(whole)
        damaged[chance.randrange(len(whole))] = chance.randrange(256)
        manifest.write_bytes(damaged)
        try:
            assert len(read_cells(source)) in (0, 90, 100), "a manifest has no checksum"
        except RaybulkError as error:
            assert str(root) in str(error) or "test-snapshot" in str(error)
    manifest.write_bytes(whole)
    for file in (root / "archive/data/default/test-table").glob("*/cf/*"):
        file.unlink()
    with pytest.raises(StorageError, match="no such file"):
        splits_of(source)


@pytest.fixture
def folder(tmp_path):
    """Overlapping files in two families, and their cells."""
    cells = random_cells(b"_f", ROWS) + random_cells(b"g", ROWS, seed=1)
    for family in (b"_f", b"g"):
        for share in range(3):
            of_file = [cell for cell in cells if cell.family == family][share::3]
            hfile.write(str(tmp_path / family.decode() / f"{share}"), family, of_file, {"block_size": 512})
    (tmp_path / "_SUCCESS").touch()
    return tmp_path, cells


@pytest.mark.parametrize("split_bytes", [1, 3000, 1 << 30])
def test_a_folder_is_read_as_a_table_however_it_is_split(folder, split_bytes):
    path, cells = folder
    assert read_cells(path, split_bytes=split_bytes) == visible(cells, versions=1)
    assert read_cells(path, split_bytes=split_bytes, is_copy=True) == visible(cells)
    raw = read_cells(path, split_bytes=split_bytes, raw=True, versions="all", start_row=ROWS[9], select="g")
    assert raw == [cell for cell in sorted(cells, key=order) if cell.row >= ROWS[9] and cell.family == b"g"]


def test_a_truncated_file_in_a_folder_is_not_passed_over(folder):
    file = folder[0] / "g" / "1"
    file.write_bytes(file.read_bytes()[:-1])
    for source in (folder[0], file.parent, file):
        with pytest.raises(InputError, match=f"{file}: not an HFile"):
            splits_of(source)


def test_a_batch_holds_whole_rows(tmp_path):
    cells = [
        _cell(b"%d" % row, b"x" * 1000)._replace(qualifier=b"%05d" % column)
        for row in range(4)
        for column in range(3000)
    ]
    hfile.write(str(tmp_path / "file"), b"f", cells)
    (split,) = splits_of(tmp_path / "file")
    assert [batch.data.num_rows for batch in split.read()] == [3000] * 4


def _long_cells():
    """Enough for a thread to read each half ahead."""
    return [_cell(b"%05d" % row, bytes([row % 256]) * 1000) for row in range(24_000)]


def test_long_files_are_merged_whole_and_stop_in_time(hdfs_folder):
    cells = _long_cells()
    for half in range(2):
        own = [cell for row, cell in enumerate(cells) if row // 7 % 2 == half]
        hfile.write(f"{hdfs_folder}/f/{half}", b"f", own, {"compression": "snappy"})
    assert read_cells(hdfs_folder) == cells
    assert read_cells(hdfs_folder, start_row="00100", stop_row="15000") == cells[100:15_000]


def test_damage_far_into_a_file_stops_only_a_read_that_reaches_it(tmp_path):
    cells, file = _long_cells(), tmp_path / "file"
    hfile.write(str(file), b"f", cells)
    stored = bytearray(file.read_bytes())
    stored[stored.index(b"\x00\x0520200\x01f") + 100] ^= 1
    file.write_bytes(stored)
    assert read_cells(file, stop_row="20000") == cells[:20_000]
    with pytest.raises(InputError, match=f"{file}: .* fails its checksum"):
        read_cells(file)


def test_a_visibility_label_is_shown_only_by_a_raw_read(tmp_path):
    labelled = [_cell(b"r", tags=b"\x00\x02\x02\x01")]
    hfile.write(str(tmp_path / "file"), b"f", labelled, {"tags": True})
    assert as_cells(read_records(tmp_path / "file", raw=True)) == labelled
    with pytest.raises(InputError, match="file: r/f:q/1/Put has a visibility label"):
        read_cells(tmp_path / "file")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"start_row": "b", "stop_row": "a"}, "comes after stop_row"),
        ({"start_time": "2027-01-02", "end_time": "2027-01-01"}, "later than end_time"),
        ({"raw": True, "select": "f:q"}, "whole families"),
        ({"versions": 2, "read_as": {"key": "id", "family": "f"}}, "apply to cell records"),
    ],
)
def test_settings_at_odds_are_refused(settings, cause):
    with pytest.raises(UsageError, match=cause):
        splits_of("unread", **settings)
