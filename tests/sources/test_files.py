import bz2
import gzip
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import snappy
from pyarrow import orc

from raybulk import storage
from raybulk.errors import InputError
from raybulk.sources.sequence_header import SequenceHeader
from tests.sources.reading import plan, rows, write

TEXT = b"id\tv\n" + b"".join(b"%d\t%s\n" % (n, b"x" * 90) for n in range(30_000))


def hadoop_snappy(text):
    compressor = snappy.HadoopStreamCompressor()
    return b"".join(compressor.add_chunk(text[at : at + 100_000]) for at in range(0, len(text), 100_000))


CODECS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "deflate": zlib.compress,
    "zst": lambda text: pa.compress(text, "zstd", asbytes=True),
    "snappy": hadoop_snappy,
}


@pytest.mark.parametrize("suffix", CODECS)
def test_compressed_text(tmp_path, suffix):
    packed = CODECS[suffix](TEXT[:1001]) + CODECS[suffix](TEXT[1001:])
    path = write(tmp_path / f"a.tsv.{suffix}", packed)
    assert [row["id"] for row in rows(path, split=1000)] == list(map(str, range(30_000)))
    for damaged in (packed[:-5], TEXT):
        with pytest.raises(InputError, match=f"a.tsv.{suffix}: cannot be read"):
            rows(write(path, damaged))


def test_a_compressed_line_past_the_limit_is_refused(tmp_path):
    path = write(tmp_path / "a.tsv.gz", gzip.compress(b"id\n") + gzip.compress(b"x" * (1 << 20)) * 10_000)
    with pytest.raises(InputError, match="longer than the limit of 64 MiB"):
        rows(path)


@pytest.mark.parametrize("name", ["a.tsv.lzo", "a.tar.gz", "a.XLSX"])
def test_other_packings_are_not_taken_for_text(tmp_path, name):
    with pytest.raises(InputError, match="file cannot be read; give text"):
        plan(write(tmp_path / name, "a\tb\n"), names="id,v", format="importtsv")


def ids(*args, **options):
    return "".join(row["id"] for row in rows(*args, **options))


def test_folders_and_globs(tmp_path):
    names = [
        "a/1.tsv",
        "a/2.csv",
        "b/c/3.tsv",
        "_SUCCESS",
        "a/.1.tsv.crc",
        "_temporary/4.tsv",
        "b/5._COPYING_",
    ]
    for number, name in enumerate(names, 1):
        write(tmp_path / name, f"id\n{number}\n")
    assert ids(tmp_path) == "123"
    assert ids(tmp_path / "*/*.tsv") == "1"
    assert ids(tmp_path / "**/*.tsv") == "13"
    assert ids(tmp_path / "{b,a}") == "123"
    assert ids([tmp_path / "b", tmp_path, tmp_path / "_temporary"]) == "3126"
    with pytest.raises(InputError, match="no file matches"):
        plan(tmp_path / "*.orc")
    with pytest.raises(InputError, match=r"no such file or folder \(did you mean '1.tsv'\?\)"):
        plan(tmp_path / "a/1.tsvv")


def test_partition_folders_are_fields_when_named(tmp_path):
    write(tmp_path / "Day=01/kind=a%2Fb/000000_0", "id\n1\n")
    write(tmp_path / "Day=02/kind=__HIVE_DEFAULT_PARTITION__/000000_0", "id\n2\n")
    assert rows(tmp_path) == [{"id": "1"}, {"id": "2"}]
    assert rows(tmp_path, ["id", "day", "kind"]) == [
        {"id": "1", "day": "01", "kind": "a/b"},
        {"id": "2", "day": "02", "kind": None},
    ]


@pytest.mark.parametrize("fixture", ["hdfs_folder", "s3_folder"])
def test_every_format_on_a_remote_file_system(request, tmp_path, fixture):
    folder, table = request.getfixturevalue(fixture), pa.table({"key": [f"{n:030}" for n in range(2000)]})
    keys = table["key"].to_pylist()
    text = "".join(f"{key}\n" for key in ["key", *keys]).encode()
    header = SequenceHeader(
        ("org.apache.hadoop.io.Text", "org.apache.hadoop.io.NullWritable"), None, False, bytes(16)
    )
    write(tmp_path / "day=1/a.tsv", text)
    write(tmp_path / "day=1/b.csv.gz", gzip.compress(text))
    write(tmp_path / "day=1/c.jsonl", "".join(f'{{"key": "{key}"}}\n' for key in keys))
    write(
        tmp_path / "day=2/d",
        header.to_bytes() + b"".join(b"\0\0\0\x1f\0\0\0\x1f\x1e" + key.encode() for key in keys),
    )
    pq.write_table(table, tmp_path / "day=2/e", row_group_size=500)
    orc.write_table(table, tmp_path / "day=2/f")
    write(tmp_path / "day=2/_SUCCESS", "x")
    for path in tmp_path.glob("*/*"):
        storage.copy(str(path), f"{folder}/{path.relative_to(tmp_path)}")

    expected = [{"key": key, "day": day} for day in "111222" for key in keys]
    assert len(plan(folder, ["key"], split=30_000).splits) > 10
    assert rows(folder, ["key", "day"], split=30_000) == expected
    assert rows(f"{folder}/day=*/[a-d]*", ["key", "day"]) == expected[:8000]
    with pytest.raises(InputError, match=r"day=3: no such file or folder \(did you mean"):
        plan(f"{folder}/day=3")
