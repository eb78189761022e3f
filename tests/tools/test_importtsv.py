"""importtsv and completebulkload, against HBase's own with the same arguments."""

import gzip
import json
from pathlib import Path

import pytest

from raybulk.errors import InputError, RaybulkError
from raybulk.sources.listing import list_files
from tests.sources.reading import write

COLUMNS = r"-Dimporttsv.columns=a:x,HBASE_ROW_KEY,a:y*\x41:z,b"
TIME = "-Dimporttsv.timestamp=1234"
BAD = [b"no separator", b"", b"1\tr9\t2\t3\texcess", b"1\t\tempty key"]
LINES = [
    b"\xef\xbb\xbf1\tr01\t00501\tZo\xc3\xab",
    b'"quoted"\tr25\t\xff\xfe\t"open',
    b"\tr02\t\tlast\r",
    b"short\tr30",
    b" padded \t r04\t\\N\tafter a lone return\rnew\tr05",
    *BAD,
    b"a:x\tHBASE_ROW_KEY\ta:y\tb",
    b"no newline\t\x00\xff",
]


@pytest.fixture
def lines(tmp_path):
    write(tmp_path / "in/part.csv", b"\n".join(LINES))
    write(tmp_path / "in/more.gz", gzip.compress(b"zipped\tr06\n"))
    write(tmp_path / "in/_SUCCESS", "a\tb\n")
    return f"file:{tmp_path}/in"


def test_puts(theirs, ours, tables, lines):
    expected, found = tables.new(2)
    counters = theirs("importtsv", COLUMNS, TIME, expected, lines)
    outcome = ours("importtsv", COLUMNS, TIME, found, lines)
    assert theirs.cells(found) == theirs.cells(expected)
    assert outcome.counters["Bad Lines"] == counters["Bad Lines"] == len(BAD)
    assert outcome.report.rows_read == counters["Map input records"] == 13
    assert outcome.exit_code == 3
    [rejects] = outcome.report.reject_files
    assert Path(rejects).read_bytes().splitlines() == BAD


def test_files_are_loaded_by_either_tool(theirs, ours, tables, lines, hdfs_folder):
    """Both importtsvs make the missing table, and each one's files go to the other's completebulkload."""
    expected, found, folder = tables.name(), tables.name(), "/" + hdfs_folder.split("/", 3)[3]
    options = [COLUMNS, TIME, "-Dimporttsv.skip.empty.columns=true", "-D", "importtsv.skip.bad.lines=true"]
    theirs("importtsv", *options, f"-Dimporttsv.bulk.output={folder}/theirs", expected, lines)
    outcome = ours("importtsv", *options, f"-Dimporttsv.bulk.output={folder}/ours", found, lines)
    assert outcome.exit_code == 0 and theirs.cells(found) == []
    theirs("completebulkload", f"{folder}/ours", found)
    report = ours("completebulkload", f"{folder}/theirs", expected).report
    assert theirs.cells(found) == theirs.cells(expected)
    assert report.cells_written == outcome.report.cells_written == len(theirs.cells(found)) == 17
    assert list_files([hdfs_folder]) == []


@pytest.mark.parametrize("by_files", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_special_columns(theirs, ours, tables, tmp_path, hdfs_folder, by_files):
    century = (0x0303 << 32).to_bytes(8)
    times = [b"7", b"+8", b"", b" 9", b"1.0", b"2020-01-01", b"99999999999999999", b"9" * 19]
    lines = [b"r%d|%s|v|k=>v|%s" % (n, time, bytes(8)) for n, time in enumerate(times)]
    lines += [b"r20|1700000000000|v||" + ttl for ttl in (b"1000", b"")] + [
        b"r21|1|v|",
        b"r0|8|newer||" + bytes(8),
    ]
    lines += [b"r22|1700000000000|v||" + century, b"r23|1700000000000|v||" + b"\xff" * 8]
    source = write(tmp_path / "in", b"\n".join(lines)).as_uri()
    columns = "-Dimporttsv.columns=HBASE_ROW_KEY,HBASE_TS_KEY,a:v,HBASE_ATTRIBUTES_KEY,HBASE_CELL_TTL"

    def run(tool, table):
        output = [f"-Dimporttsv.bulk.output={hdfs_folder}/{table}"] * by_files
        result = tool("importtsv", columns, "-Dimporttsv.separator=|", *output, table, source)
        if by_files:
            tool("completebulkload", f"{hdfs_folder}/{table}", table)
        return result

    expected, found = tables.new(2)
    assert run(theirs, expected)["Bad Lines"] == run(ours, found).counters["Bad Lines"] == 8
    compared = slice(-1 if by_files else None)  # ImportTsv's bulk output loses the TTLs
    assert [cell[compared] for cell in theirs.cells(found)] == [
        cell[compared] for cell in theirs.cells(expected)
    ]
    assert [cell[0] for cell in theirs.cells(found) if cell[-1]] == ["r22"]


def test_what_stops_importtsv_leaves_the_table_alone(theirs, ours, tables, lines, hdfs_folder):
    [table], missing = tables.new(1), tables.name()
    with pytest.raises(InputError, match=r"part\.csv, line 6: has 1 field"):
        ours("importtsv", COLUMNS, "-Dimporttsv.skip.bad.lines=false", table, lines)
    assert ours("importtsv", COLUMNS, "-Dimporttsv.dry.run=true", table, lines).report.rows_rejected == len(
        BAD
    )
    assert theirs.cells(table) == []
    output = f"-Dimporttsv.bulk.output={hdfs_folder}"
    ours("importtsv", COLUMNS, output, "-Dimporttsv.dry.run=true", missing, lines)
    for options in ([], [output, "-Dcreate.table=no"]):
        with pytest.raises(RaybulkError, match=missing):
            ours("importtsv", COLUMNS, *options, missing, lines)
    assert missing not in map(str, tables.cluster.list_tables())
    unknown_family = ["-Dimporttsv.columns=a:x,HBASE_ROW_KEY,c:y,b", output, table, lines]
    with pytest.raises(RaybulkError, match="famil"):
        ours("importtsv", *unknown_family)
    ours("importtsv", "-Dno.strict=true", *unknown_family)
    assert list_files([f"{hdfs_folder}/c"])


def test_completebulkload_makes_the_table_cuts_and_copies(theirs, ours, tables, lines, hdfs_folder):
    theirs("importtsv", COLUMNS, TIME, f"-Dimporttsv.bulk.output={hdfs_folder}/r", tables.name(), lines)
    expected, made, [split] = tables.name(), tables.name(), tables.new(1)
    copy, files = "-Dalways.copy.files=true", list_files([hdfs_folder])
    with pytest.raises(RaybulkError, match=made):
        ours("completebulkload", "-Dcreate.table=no", f"{hdfs_folder}/r", made)
    with pytest.raises(RaybulkError, match="region"):
        ours(
            "completebulkload",
            "-Dhbase.loadincremental.fail.if.need.split.hfile=true",
            f"{hdfs_folder}/r",
            split,
        )
    ours("completebulkload", copy, f"{hdfs_folder}/r", made)
    ours("completebulkload", copy, hdfs_folder, split, "-loadTable")
    assert list_files([hdfs_folder]) == files
    theirs("completebulkload", copy, f"{hdfs_folder}/r", expected)
    assert theirs.cells(made) == theirs.cells(split) == theirs.cells(expected) != []


def test_the_command(site, cli, theirs, tables, lines):
    [table] = tables.new(1)
    words = [
        "-Dmapreduce.map.speculative=false",
        "-libjars",
        "a.jar",
        "-Dimporttsv.log.bad.lines=true",
        COLUMNS,
    ]
    done = cli("importtsv", *words, table, lines, "--mode", "files", "--json", code=3)
    assert json.loads(done.stdout)["cells_written"] == len(theirs.cells(table)) == 19
    for line in ("on them: -libjars -Dmapreduce.map.speculative\n", "no separator\n", "Bad Lines=4\n"):
        assert line in done.stderr
