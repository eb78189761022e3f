"""export, import, copytable and rowcounter, against HBase's own with the same arguments."""

import pyarrow as pa
import pytest

import raybulk
from raybulk.errors import StorageError, UsageError
from raybulk.hbase.model import TableName
from raybulk.sources.listing import list_files
from raybulk.storage import storage_for
from tests.sources.reading import rows

slow = pytest.mark.slow
RAW = "-Dhbase.mapreduce.include.deleted.rows=true"
WITH_TAGS = "-Dhbase.client.rpc.codec=org.apache.hadoop.hbase.codec.KeyValueCodecWithTags"
SCAN = "-Dhbase.mapreduce.scan"
COMPRESS = "-Dmapreduce.output.fileoutputformat.compress"


def compressed(unit, codec):
    codec = f"org.apache.hadoop.io.compress.{codec}Codec"
    return [f"{COMPRESS}=true", f"{COMPRESS}.type={unit}", f"{COMPRESS}.codec={codec}"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], []),
        ([RAW], ["2"]),
        ([f"{SCAN}.row.start=r05", f"{SCAN}.row.stop=r35", f"{SCAN}.column.family= a"], ["9", "110", "230"]),
        ([f"{SCAN}.row.start=r05", f"{SCAN}.row.stop=r05"], []),
        ([f"{COMPRESS}=true"], ["1", "0", "999", r"^[13]\d$"]),
        (compressed("BLOCK", "Snappy"), ["1", "0", "999", r"\x00"]),
    ],
    ids=["newest", "raw", "narrowed", "one row", "regex", "prefix"],
)
def test_export(theirs, ours, filled, tmp_path, options, words):
    counters = theirs("export", *options, filled, f"file://{tmp_path}/theirs", *words)
    outcome = ours("export", *options, filled, f"file://{tmp_path}/ours", *words)
    assert outcome.counters["Map output records"] == counters["Map output records"] > 0
    cells = rows(tmp_path / "theirs", ())
    assert sorted(rows(tmp_path / "ours", ()), key=str) == sorted(cells, key=str)
    assert outcome.report.cells_written == len(cells)


@pytest.mark.parametrize(
    "options",
    [
        [],
        compressed("BLOCK", "Snappy"),
        *(
            pytest.param(compressed(unit, codec), marks=slow)
            for unit in ("RECORD", "BLOCK")
            for codec in ("Default", "Gzip", "BZip2", "Lz4")
        ),
    ],
    ids=lambda options: "".join(option.rpartition(".")[2] for option in options[1:]),
)
def test_hbase_imports_our_export(theirs, ours, tables, filled, hdfs_folder, options):
    [copy] = tables.new(1)
    report = ours("export", RAW, *options, filled, hdfs_folder, "100").report
    names = [entry.name for entry in storage_for(hdfs_folder).list(hdfs_folder)]
    assert names == ["_SUCCESS", "part-m-00000", "part-m-00001", "part-m-00002"]
    assert theirs("import", copy, hdfs_folder)["Map input records"] == report.rows_written == 41
    assert theirs.cells(copy) == theirs.cells(filled)


@pytest.mark.parametrize("options", [[], pytest.param(compressed("BLOCK", "Default"), marks=slow)])
def test_hbase_splits_a_large_export_with_a_wide_row_and_ttls(
    theirs, ours, tables, tmp_path, monkeypatch, options
):
    monkeypatch.setattr("raybulk.tools.export.BYTES_WORTH_RAY", 0)
    source, copy = tables.new(2, splits=[])
    columns = [f"q{n}" for n in range(10)]
    records = [
        {"id": f"r{n}", **dict.fromkeys(columns, "x" * (1 << 20 if n == 5 else 50))} for n in range(900)
    ]
    raybulk.load(pa.Table.from_pylist(records), source, key="id", family="a", ttl="9d")
    report = ours("export", WITH_TAGS, *options, source, f"file://{tmp_path}/out").report
    split = f"-Dmapreduce.input.fileinputformat.split.maxsize={report.bytes_written // 4}"
    assert theirs("import", WITH_TAGS, split, copy, f"file://{tmp_path}/out")["Map input records"] == 901
    assert report.rows_written == 900
    cells = theirs.cells(copy)
    assert cells == theirs.cells(source) and all(tags for *_, tags in cells)


def test_we_import_hbases_export(theirs, ours, tables, filled, hdfs_folder):
    expected, direct, by_files = tables.new(3, families="ac")
    source, rename = f"{hdfs_folder}/export", "-DHBASE_IMPORTER_RENAME_CFS=b:c"
    theirs("export", RAW, "-Dhbase.export.scanner.batch=2", filled, source, "100")
    theirs("import", rename, expected, source)
    report = ours("import", rename, direct, source).report
    ours("import", rename, f"-Dimport.bulk.output={hdfs_folder}/files", by_files, source)
    assert theirs.cells(by_files) == []
    theirs("completebulkload", f"{hdfs_folder}/files", by_files)
    assert theirs.cells(direct) == theirs.cells(by_files) == theirs.cells(expected)
    assert report.cells_written == len(theirs.cells(filled))
    ours("import", rename, "-Dimport.wal.durability=SKIP_WAL", direct, source)
    assert all(map(tables.cluster.store_files, tables.cluster.regions(TableName.parse(direct))))


@pytest.mark.parametrize("bytes_for_ray", [0, 2**40])
def test_parquet_goes_out_and_in(theirs, ours, tables, filled, hdfs_folder, monkeypatch, bytes_for_ray):
    monkeypatch.setattr("raybulk.tools.export.BYTES_WORTH_RAY", bytes_for_ray)
    [copy] = tables.new(1)
    ours("export", RAW, filled, hdfs_folder, "100", format="parquet")
    files = list_files([hdfs_folder])
    assert files[0].name == "part-m-00000.parquet"
    with pytest.raises(StorageError, match="not an empty folder"):
        ours("export", filled, hdfs_folder)
    assert list_files([hdfs_folder]) == files
    ours("import", copy, hdfs_folder)
    assert theirs.cells(copy) == theirs.cells(filled)


@pytest.mark.parametrize(
    "options",
    [
        pytest.param("", marks=slow),
        "--all.cells --versions=100 --bulkload",
        "--startrow=r02 --stoprow=r34 --starttime=120 --endtime=325 --versions=2 --families=a:b --shuffle",
        pytest.param("--all.cells --versions=2 --batch=1", marks=slow),
    ],
)
def test_copytable(theirs, ours, tables, filled, options):
    expected, found = tables.new(2)
    theirs("copytable", *options.split(), f"--new.name={expected}", filled)
    report = ours("copytable", *options.split(), f"--new.name={found}", filled).report
    assert theirs.cells(found) == theirs.cells(expected)
    assert report.cells_written == len(theirs.cells(expected)) > 0


def test_copytable_from_a_snapshot_and_to_a_peer(theirs, ours, tables, filled, hbase_url):
    expected, from_snapshot, on_peer = tables.new(3)
    snapshot, peer = tables.name(), hbase_url.removeprefix("hbase://")
    tables.cluster.admin.snapshot(snapshot, TableName.parse(filled))
    try:
        theirs("copytable", "--snapshot", f"--new.name={expected}", snapshot)
        ours("copytable", "--snapshot", f"--new.name={from_snapshot}", snapshot)
    finally:
        tables.cluster.admin.delete_snapshot(snapshot)
    ours("copytable", f"--peer.adr={peer}:/hbase", f"--new.name={on_peer}", filled)
    assert theirs.cells(from_snapshot) == theirs.cells(on_peer) == theirs.cells(expected) != []


@pytest.mark.parametrize(
    "words",
    [
        "",
        "b",
        r"b:q a:q",
        "--starttime=320 --endtime=330",
        r"--range=\x00,r05;r03,r12;r35,",
        "--range=r07,r07",
        "--range=,r15 b --expectedCount=5",
    ],
)
def test_rowcounter(theirs, ours, filled, snapshot_url, words):
    outcome = ours("rowcounter", filled, *words.split())
    assert outcome.counters["ROWS"] == theirs("rowcounter", filled, *words.split())["ROWS"]
    assert outcome.exit_code == 0
    assert ours("rowcounter", snapshot_url, *words.split()).counters == outcome.counters


@pytest.mark.parametrize("bytes_for_ray", [0, 2**40])
def test_a_snapshot_is_never_taken_for_its_table(
    ours, tables, hbase_url, tmp_path, monkeypatch, bytes_for_ray
):
    monkeypatch.setattr("raybulk.tools.rowcounter.BYTES_WORTH_RAY", bytes_for_ray)
    [table], snapshot = tables.new(1), tables.name()
    url, columns = f"{hbase_url}/{table}?snapshot={snapshot}", "-Dimporttsv.columns=HBASE_ROW_KEY,a:q"
    for name in ("before", "after"):
        (tmp_path / name).write_text(f"{name}\tvalue\n")
    ours("importtsv", columns, table, (tmp_path / "before").as_uri())
    tables.cluster.admin.snapshot(snapshot, TableName.parse(table))
    try:
        with pytest.raises(UsageError, match="only be read as a source"):
            ours("importtsv", columns, url, (tmp_path / "after").as_uri())
        ours("importtsv", columns, table, (tmp_path / "after").as_uri())
        assert [ours("rowcounter", name).counters["ROWS"] for name in (url, table)] == [1, 2]
    finally:
        tables.cluster.admin.delete_snapshot(snapshot)


def test_rowcounter_fails_on_another_count(theirs, ours, filled):
    theirs("rowcounter", filled, "--expectedCount=1", exit_code=1)
    assert ours("rowcounter", filled, "--expectedCount=1").exit_code == 1
